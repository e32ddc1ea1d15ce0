"""Folders of examples, as people have them."""

import io

import numpy as np
from PIL import Image

LITTER = [".DS_Store", "a/Thumbs.db", "a/._0{}", "__MACOSX/a/._0{}", "b/__MACOSX/1{}", ".ipynb_checkpoints/0{}"]
LITTER += ["a/.ipynb_checkpoints/0-checkpoint{}"]


def write(folder, files):
    for name, contents in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(contents)
    return folder


def litter(suffix):
    return {name.format(suffix): b"\0\5\26\7\xff" for name in LITTER}


def picture(seed=0, height=12, width=10):
    return Image.fromarray(np.random.default_rng(seed).integers(0, 256, (height, width, 3), np.uint8))


def encoded(image, format="PNG", **options):
    file = io.BytesIO()
    image.save(file, format, **options)
    return file.getvalue()


def clean_folder(folder):
    """Two classes of seven images and seven texts each, with names whose order is easy to get wrong."""
    files = {}
    names = ["z", "B", "10", "9", "m/x", "m-n/y", "m/k/w"]
    for number, name in enumerate(f"{label}/{name}" for label in "ab" for name in names):
        suffix, format = (".JPG", "JPEG") if number % 3 == 0 else (".png", "PNG")
        files[name + suffix] = encoded(picture(number, 8 + number, 21 - number), format)
        files[name + ".txt"] = f"text {number}\nof {name}".encode()
    return str(write(folder, files))
