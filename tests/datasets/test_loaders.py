import gzip
import importlib
import inspect
import json
import lzma
import os
import pickle
import struct
from pathlib import Path
from unittest import mock

import numpy as np
import pytest

import kerasnet_datasets
from kerasnet import config, datasets
from kerasnet.datasets import DownloadError, emnist, fashion_mnist, kmnist, mnist, qmnist
from kerasnet_datasets.mnist_style import FILES
from kerasnet_datasets.sample.draw import draw_balanced
from tests.datasets.files import contents, idx_of, npz_of, sha256, tar_of, zip_of
from tests.datasets.keras_loaders import load_in_keras

random = np.random.default_rng(0)


def images(count, shape=(28, 28)):
    return random.integers(0, 256, (count, *shape), dtype=np.uint8)


def labels(count, classes=10, dtype=np.uint8):
    return random.integers(0, classes, count).astype(dtype)


def texts(count):
    return np.array([random.integers(1, 40, random.integers(1, 12)).tolist() for _ in range(count)], dtype=object)


def cifar_batch(count, **classes):
    """Pickled as Python 2 did it: byte strings, NumPy 1's module names and integers for flags."""

    def string(content):
        return b"T" + struct.pack("<I", len(content)) + content

    dtype = b"cnumpy\ndtype\n" + string(b"u1") + b"K\0K\1\x87R"
    dtype += b"(K\3" + string(b"|") + b"NNN" + b"J\xff\xff\xff\xff" * 2 + b"K\0tb"
    array = b"cnumpy.core.multiarray\n_reconstruct\ncnumpy\nndarray\nK\0\x85" + string(b"b") + b"\x87R"
    array += b"(K\1K%cM\0\x0c\x86" % count + dtype + b"\x89" + string(images(count, (3072,)).tobytes()) + b"tb"
    lists = [
        string(key.encode()) + b"](" + b"K%c" * count % tuple(labels(count, n)) + b"e" for key, n in classes.items()
    ]
    return b"\x80\2}(" + string(b"data") + array + b"".join(lists) + b"u."


DIGITS = (images(6), labels(6)), (images(4), labels(4))
MNIST_STYLE = {name: gzip.compress(idx_of(array)) for name, array in zip(FILES, [*DIGITS[0], *DIGITS[1]], strict=True)}
WORDS = json.dumps({"the": 1, "café": 2}).encode()
CIFAR10_BATCHES = [*(f"data_batch_{number}" for number in range(1, 6)), "test_batch"]
PUBLISHED = {
    "mnist": {"mnist.npz": npz_of(x_train=images(6), y_train=labels(6), x_test=images(4), y_test=labels(4))},
    "fashion_mnist": MNIST_STYLE,
    "kmnist": MNIST_STYLE,
    "cifar100": {
        "cifar-100-python.tar.gz": tar_of(
            {
                f"cifar-100-python/{name}": cifar_batch(5, fine_labels=100, coarse_labels=20)
                for name in ("train", "test")
            },
            "gz",
        )
    },
    "imdb": {
        "imdb.npz": npz_of(x_train=texts(30), y_train=labels(30, 2, int), x_test=texts(20), y_test=labels(20, 2, int)),
        "imdb_word_index.json": WORDS,
    },
    "reuters": {"reuters.npz": npz_of(x=texts(50), y=labels(50, 46, int)), "reuters_word_index.json": WORDS},
    "california_housing": {"california_housing.npz": npz_of(x=random.random((700, 8), "f"), y=random.random(700, "f"))},
    "boston_housing": {"boston_housing.npz": npz_of(x=random.random((33, 13)), y=random.random(33))},
}


@pytest.fixture
def publish(mirror, monkeypatch):
    """Puts a set's files in the mirror, and their hashes in the loader's tables."""

    def put(name, files=None):
        source = importlib.import_module(f"kerasnet_datasets.{name}").SOURCE
        for file, content in (files or PUBLISHED[name]).items():
            assert file in source.hashes
            (mirror / file).write_bytes(content)
            monkeypatch.setitem(source.hashes, file, sha256(content))
            if file in source.content_hashes:
                monkeypatch.setitem(source.content_hashes, file, sha256(gzip.decompress(content)))
        return source

    return put


def assert_same(ours, theirs):
    for mine, other in zip([*ours[0], *ours[1]], [*theirs[0], *theirs[1]], strict=True):
        np.testing.assert_array_equal(mine, other, strict=True)
        assert mine.flags.writeable


TEXT_OPTIONS = [
    {},
    {"num_words": 20, "skip_top": 5, "seed": 1},
    {"maxlen": 6, "path": "mine.npz"},
    {"maxlen": 6, "start_char": None, "index_from": 0},
    {"oov_char": None, "num_words": 25, "skip_top": 8},
    {"start_char": 0, "oov_char": 0, "index_from": 7, "num_words": 30},
]
CASES = [
    ("mnist", {}),
    ("mnist", {"path": "mine.npz"}),
    ("cifar100", {}),
    ("cifar100", {"label_mode": "coarse"}),
    *((name, options) for name in ("imdb", "reuters") for options in TEXT_OPTIONS),
    ("reuters", {"test_split": 0.35, "maxlen": 9}),
    ("california_housing", {}),
    ("california_housing", {"version": "small", "test_split": 0.1, "seed": 2}),
    ("boston_housing", {}),
    ("boston_housing", {"test_split": 0, "seed": 2}),
]


@pytest.mark.parametrize(("name", "options"), CASES, ids=str)
def test_a_loader_agrees_with_keras_and_shares_its_cache(name, options, publish, oracle, cache):
    publish(name)
    ours = getattr(datasets, name).load_data(**options)
    assert_same(ours, oracle.keras(load_in_keras, name, "load_data", options, str(cache.parent)))


def test_fashion_mnist_agrees_with_keras_and_shares_its_cache(publish, oracle, cache, server, monkeypatch):
    source = publish("fashion_mnist")
    for file, content in MNIST_STYLE.items():
        server.publish(file, content)
    monkeypatch.setitem(vars(source), "address", f"{server.base}/")
    monkeypatch.delenv("KERASNET_DATASETS_MIRROR")
    ours = fashion_mnist.load_data()
    assert_same(ours, oracle.keras(load_in_keras, "fashion_mnist", "load_data", {}, str(cache.parent)))
    monkeypatch.setenv("KERASNET_DATASETS_MIRROR", f"{server.base}/nowhere")
    assert_same(fashion_mnist.load_data(), ours)


def test_cifar10_agrees_with_keras_and_shares_its_cache(publish, oracle, cache):
    # Keras's loader takes only training batches of the true size, or of one image, which it repeats.
    batches = {f"cifar-10-batches-py/{name}": cifar_batch(1, labels=10) for name in CIFAR10_BATCHES}
    publish("cifar10", {"cifar-10-python.tar.gz": tar_of(batches, "gz")})
    ours = datasets.cifar10.load_data()

    def one_of_each_batch(keras, home):
        (x, y), test = load_in_keras(keras, "cifar10", "load_data", {}, home)
        return (x[::10_000], y[::10_000]), test

    assert_same(ours, oracle.keras(one_of_each_batch, str(cache.parent)))
    assert ours[0][0].flags.c_contiguous


def test_cifar_follows_the_image_data_format(publish, oracle, cache):
    publish("cifar100")
    batches = {f"cifar-10-batches-py/{name}": cifar_batch(2, labels=10) for name in CIFAR10_BATCHES}
    publish("cifar10", {"cifar-10-python.tar.gz": tar_of(batches, "gz")})
    config.set_image_data_format("channels_first")
    try:
        ten, hundred = datasets.cifar10.load_data(), datasets.cifar100.load_data()
    finally:
        config.set_image_data_format("channels_last")
    assert_same(hundred, oracle.keras(load_in_keras, "cifar100", "load_data", {}, str(cache.parent), "channels_first"))
    np.testing.assert_array_equal(ten[0][0], datasets.cifar10.load_data()[0][0].transpose(0, 3, 1, 2))


@pytest.mark.parametrize(
    ("name", "function"), [("imdb", "get_word_index"), ("reuters", "get_word_index"), ("reuters", "get_label_names")]
)
def test_words_and_topics_agree_with_keras(name, function, publish, oracle, cache):
    publish(name)
    ours = getattr(getattr(datasets, name), function)()
    assert ours == oracle.keras(load_in_keras, name, function, {}, str(cache.parent))


def test_arguments_addresses_and_hashes_are_those_of_keras(oracle):
    def arguments(function):
        parameters = inspect.signature(function).parameters.values()
        return [(each.name, each.default) for each in parameters if each.kind != each.VAR_KEYWORD]

    def ask(keras):
        answers = []
        for name in (name for name in dir(keras.datasets) if not name.startswith("_")):
            for function in {"load_data", "get_word_index"} & set(dir(getattr(keras.datasets, name))):
                loader, asked = getattr(getattr(keras.datasets, name), function), {}

                def get_file(fname=None, origin=None, file_hash=None, asked=asked, **_):
                    asked[origin] = file_hash
                    return os.devnull

                with mock.patch.dict(loader.__globals__, get_file=get_file), pytest.raises(Exception):  # noqa: B017
                    loader()
                answers.append((name, function, arguments(loader), asked))
        return answers

    answers = oracle.keras(ask)
    assert len(answers) == 10
    for name, function, theirs, asked in answers:
        source = importlib.import_module(f"kerasnet_datasets.{name}").SOURCE
        assert arguments(getattr(getattr(datasets, name), function)) == theirs
        assert asked
        assert asked.items() <= {source.address + file: digest for file, digest in source.hashes.items()}.items()


@pytest.mark.parametrize("split", ["byclass", "bymerge", "balanced", "letters", "digits", "mnist"])
def test_emnist_is_upright(split, publish):
    upright = (images(70), labels(70)), (images(3), labels(3))
    members = {}
    for part, (x, y) in zip(["train", "test"], upright, strict=True):
        members[f"gzip/emnist-{split}-{part}-images-idx3-ubyte.gz"] = gzip.compress(idx_of(x.transpose(0, 2, 1)))
        members[f"gzip/emnist-{split}-{part}-labels-idx1-ubyte.gz"] = gzip.compress(idx_of(y))
    publish("emnist", {"gzip.zip": zip_of(members)})
    assert_same(emnist.load_data(split), upright)


def test_qmnist_has_its_test_sets_and_extended_labels(publish):
    x = np.resize(images(7), (10_003, 28, 28))
    table = np.column_stack([labels(10_003), random.integers(0, 300_000, (10_003, 7))]).astype(np.int32)
    y = table[:, 0].astype(np.uint8)
    files = {"xnist-images-idx3-ubyte.xz": idx_of(x[:9]), "xnist-labels-idx2-int.xz": idx_of(table[:9])}
    files = {name: lzma.compress(content) for name, content in files.items()}
    for part, rows in [("train", slice(5)), ("test", slice(None))]:
        files[f"qmnist-{part}-images-idx3-ubyte.gz"] = gzip.compress(idx_of(x[rows]), 1)
        files[f"qmnist-{part}-labels-idx2-int.gz"] = gzip.compress(idx_of(table[rows]), 1)
    publish("qmnist", files)
    assert_same(qmnist.load_data(), ((x[:5], y[:5]), (x, y)))
    assert_same(qmnist.load_data("test10k"), ((x[:5], y[:5]), (x[:10_000], y[:10_000])))
    assert_same(qmnist.load_data("test50k", extended_labels=True), ((x[:5], table[:5]), (x[-3:], table[-3:])))
    assert_same((qmnist.load_nist(), qmnist.load_nist(extended_labels=True)), ((x[:9], y[:9]), (x[:9], table[:9])))


@pytest.mark.parametrize(
    ("name", "arguments", "count", "last"),
    [
        ("mnist", [], 10, "9"),
        ("qmnist", [], 10, "9"),
        ("fashion_mnist", [], 10, "Ankle boot"),
        ("kmnist", [], 10, "を"),
        ("cifar10", [], 10, "truck"),
        ("cifar100", [], 100, "worm"),
        ("cifar100", ["coarse"], 20, "vehicles_2"),
        ("imdb", [], 2, "positive"),
        ("emnist", [], 47, "t"),
        ("emnist", ["byclass"], 62, "z"),
        ("emnist", ["letters"], 27, "z"),
    ],
    ids=str,
)
def test_label_names_need_no_download(name, arguments, count, last):
    names = getattr(datasets, name).get_label_names(*arguments)
    assert (len(names), len(set(names)), names[-1]) == (count, count, last)


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("cifar100", {"label_mode": "medium"}),
        ("emnist", {"split": "train"}),
        ("qmnist", {"test_set": "nist"}),
        ("california_housing", {"version": "huge"}),
        ("boston_housing", {"test_split": 1}),
        ("reuters", {"test_split": -0.1}),
    ],
    ids=str,
)
def test_a_bad_argument_is_named_before_any_download(name, options):
    with pytest.raises(ValueError, match=f"{next(iter(options))} must be"):
        getattr(datasets, name).load_data(**options)


def test_a_maxlen_that_leaves_nothing_is_an_error(publish):
    publish("imdb")
    with pytest.raises(ValueError, match="maxlen=2; the shortest has 2"):
        datasets.imdb.load_data(maxlen=2)


@pytest.mark.parametrize("name", ["reuters", "cifar100"])
def test_pickled_code_is_not_run(name, publish, tmp_path):
    class MakesFolder:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "proof"),)

    if name == "reuters":
        publish(name, {"reuters.npz": npz_of(x=np.array([MakesFolder()]), y=labels(1))})
    else:
        publish(name, {"cifar-100-python.tar.gz": tar_of({"cifar-100-python/train": pickle.dumps(MakesFolder())})})
    with pytest.raises(ValueError, match=r"mkdir, and only arrays"):
        getattr(datasets, name).load_data()
    assert not (tmp_path / "proof").exists()


@pytest.mark.parametrize("subfolder", ["", "kmnist/"])
@pytest.mark.parametrize("kind", ["folder", "file address", "server"])
def test_a_mirror_is_a_folder_or_an_address(kind, subfolder, publish, mirror, server, monkeypatch):
    publish("kmnist")
    (mirror / subfolder).mkdir(exist_ok=True)
    for file, content in MNIST_STYLE.items():
        (mirror / file).rename(mirror / subfolder / file)
        server.publish(f"m/{subfolder}{file}", content)
    location = {"folder": str(mirror), "file address": mirror.as_uri(), "server": f"{server.base}/m/"}[kind]
    monkeypatch.setenv("KERASNET_DATASETS_MIRROR", location)
    assert_same(kmnist.load_data(), DIGITS)
    if kind == "server":
        assert server.requests[0][0] == f"/m/kmnist/{FILES[0]}"
        assert len(server.requests) == (4 if subfolder else 8)


def test_a_mirror_is_the_only_source(server, mirror, cache):
    origin = server.publish("weights.h5", b"weights")
    with pytest.raises(DownloadError, match=f"{mirror}/vgg/weights.h5, no such file.*{mirror}/weights.h5, no such"):
        kerasnet_datasets.fetch_published("vgg", origin, sha256(b"weights"), cache_subdir="models")
    (mirror / "weights.h5").write_bytes(b"weights")
    path = kerasnet_datasets.fetch_published("vgg", origin, sha256(b"weights"), cache_subdir="models")
    assert path == Path(kerasnet_datasets.cache_folder("models"), "weights.h5") == cache.parent / "models/weights.h5"
    assert server.requests == []


def test_a_mirrors_file_is_checked(mirror, cache):
    (mirror / "mnist.npz").write_bytes(PUBLISHED["mnist"]["mnist.npz"])
    with pytest.raises(DownloadError, match="its sha256 hash is"):
        mnist.load_data()
    assert contents(cache) == {}


@pytest.mark.parametrize("form", ["recompressed", "decompressed"])
def test_any_faithful_copy_of_fashion_mnist_serves_but_not_under_the_names_of_keras(form, publish, mirror, cache):
    publish("fashion_mnist")
    plain = {file.removesuffix(".gz"): gzip.decompress(content) for file, content in MNIST_STYLE.items()}
    (mirror / "fashion-mnist").mkdir()
    for file, content in plain.items():
        (mirror / f"{file}.gz").unlink()
        name, copy = (f"{file}.gz", gzip.compress(content, 0)) if form == "recompressed" else (file, content)
        (mirror / "fashion-mnist" / name).write_bytes(copy)
    assert_same(fashion_mnist.load_data(), DIGITS)
    assert contents(cache / "fashion-mnist") == plain


def test_an_unfaithful_copy_of_fashion_mnist_is_refused(publish, mirror, cache):
    publish("fashion_mnist")
    (mirror / FILES[0]).write_bytes(gzip.compress(idx_of(images(6))))
    with pytest.raises(DownloadError, match="its sha256 hash is"):
        fashion_mnist.load_data()
    assert contents(cache) == {}


def test_the_sample_is_balanced_and_its_labels_belong_to_its_images(cache):
    (x_train, y_train), (x_test, y_test) = fashion_mnist.load_sample()
    for x, y, count in [(x_train, y_train, 6000), (x_test, y_test, 1000)]:
        assert (x.shape, x.dtype, y.dtype, x.flags.writeable) == ((count, 28, 28), np.uint8, np.uint8, True)
        assert np.bincount(y).tolist() == [count // 10] * 10
    means = np.stack([x_train[y_train == label].mean(axis=0) for label in range(10)])
    nearest = np.square(x_test[:, None] - means).sum(axis=(2, 3)).argmin(axis=1)
    assert (nearest == y_test).mean() > 0.6
    assert not cache.exists()


def test_the_script_draws_each_class_equally_and_no_row_twice():
    rows = np.arange(90)
    x, y = draw_balanced((rows, np.minimum(rows % 5, 2)), per_class=15)
    assert (np.bincount(y).tolist(), len(set(x))) == ([15] * 3, 45)
    np.testing.assert_array_equal(np.minimum(x % 5, 2), y)
