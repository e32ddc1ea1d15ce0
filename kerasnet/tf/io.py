"""`tf.io`."""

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
