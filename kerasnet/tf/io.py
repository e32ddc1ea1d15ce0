"""`tf.io`."""

from typing import NoReturn as _NoReturn

from kerasnet_core.ops.image.codecs import (
    decode_bmp,
    decode_gif,
    decode_image,
    decode_jpeg,
    decode_png,
    encode_jpeg,
    encode_png,
    extract_jpeg_shape,
    is_jpeg,
)
from kerasnet_core.ops.io import gfile
from kerasnet_core.ops.io.contents import *
from kerasnet_core.ops.io.records import *


def __getattr__(name: str) -> _NoReturn:
    is_about_examples = "example" in name or "Feature" in name
    advice = " tf.Example records cannot be parsed. Store tensors with serialize_tensor." if is_about_examples else ""
    raise AttributeError(f"io.{name} is not supported.{advice}")
