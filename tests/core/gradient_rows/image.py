import numpy as np

from kerasnet import tf
from kerasnet.ops.image import affine_transform
from tests.core.gradient_table import row

image = tf.image


def resizing(method, antialias=False):
    def resize(x):
        return image.resize(x, [5, 3], method, antialias=antialias)

    return row(f"resize {method} {antialias}", resize, (1, 3, 4, 2), order=2, dtype=np.float32)


ROWS = [
    *(resizing(method) for method in ("bilinear", "nearest", "bicubic", "lanczos3")),
    resizing("bilinear", antialias=True),
    row("resize_with_pad", lambda x: image.resize_with_pad(x, 6, 6), (2, 3, 1), dtype=np.float32),
    row(
        "extract_patches",
        lambda x: image.extract_patches(x, [1, 3, 2, 1], [1, 2, 1, 1], [1, 1, 2, 1], "SAME"),
        (2, 4, 5, 3),
        order=2,
    ),
    row(
        "crop_and_resize",
        lambda x, boxes: image.crop_and_resize(x, boxes, [0], [2, 3]),
        (1, 4, 4, 2),
        np.float32([[0.1, 0.2, 0.8, 0.9]]),
        dtype=np.float32,
    ),
    row("adjust_contrast", image.adjust_contrast, (2, 3, 3), ()),
]

# The rule warps back, which is exact for a move by whole pixels and otherwise an estimate.
ROWS.append(
    row("affine_transform", lambda x: affine_transform(x, [1, 0, 1, 0, 1, -2, 0, 0]), (2, 5, 4, 2), dtype="float32")
)
