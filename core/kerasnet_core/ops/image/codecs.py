"""Between image files' bytes and tensors of shape `(height, width, channels)`."""

from kerasnet_core import dtypes
from kerasnet_core.dispatch import apply, convert_to_tensor
from kerasnet_core.dtypes import DTypeLike, as_dtype
from kerasnet_core.ops import array
from kerasnet_core.ops.array.sizes import with_rank
from kerasnet_core.ops.image.colour import convert_image_dtype
from kerasnet_core.tensor import Tensor, TensorLike

__all__ = [
    "adjust_jpeg_quality",
    "decode_bmp",
    "decode_gif",
    "decode_image",
    "decode_jpeg",
    "decode_png",
    "encode_jpeg",
    "encode_png",
    "extract_jpeg_shape",
    "is_jpeg",
]


def decode_image(
    contents: TensorLike,
    channels: int | None = None,
    dtype: DTypeLike = dtypes.uint8,
    name: str | None = None,
    expand_animations: bool = True,
) -> Tensor:
    """A BMP, GIF, JPEG or PNG image. A GIF has a leading axis of frames, unless `expand_animations` is false."""
    decoded_as = as_dtype(dtype) if as_dtype(dtype) in (dtypes.uint8, dtypes.float32) else dtypes.uint16
    image = apply(
        "DecodeImage",
        contents,
        channels=channels or 0,
        dtype=decoded_as,
        expand_animations=expand_animations,
        name=name,
    )
    if not expand_animations:
        image.set_shape([None, None, channels or None])
    return convert_image_dtype(image, dtype)


def decode_jpeg(
    contents: TensorLike,
    channels: int = 0,
    ratio: int = 1,
    fancy_upscaling: bool = True,
    try_recover_truncated: bool = False,
    acceptable_fraction: float = 1,
    dct_method: str = "",
    name: str | None = None,
) -> Tensor:
    """A JPEG image as uint8, shrunk by a `ratio` of 1, 2, 4 or 8. With 0 `channels` it keeps the file's."""
    return apply(
        "DecodeJpeg",
        contents,
        channels=channels,
        ratio=ratio,
        fancy_upscaling=fancy_upscaling,
        try_recover_truncated=try_recover_truncated,
        acceptable_fraction=acceptable_fraction,
        dct_method=dct_method,
        name=name,
    )


def decode_png(
    contents: TensorLike, channels: int = 0, dtype: DTypeLike = dtypes.uint8, name: str | None = None
) -> Tensor:
    """A PNG image as uint8 or uint16. With 0 `channels` it keeps the file's."""
    return apply("DecodePng", contents, channels=channels, dtype=dtype, name=name)


def decode_bmp(contents: TensorLike, channels: int = 0, name: str | None = None) -> Tensor:
    """A BMP image as uint8. With 0 `channels` it keeps the file's."""
    return apply("DecodeBmp", contents, channels=channels, name=name)


def decode_gif(contents: TensorLike, name: str | None = None) -> Tensor:
    """The frames of a GIF, with shape `(frames, height, width, 3)`."""
    return apply("DecodeGif", contents, name=name)


def encode_jpeg(
    image: TensorLike,
    format: str = "",
    quality: int = 95,
    progressive: bool = False,
    optimize_size: bool = False,
    chroma_downsampling: bool = True,
    density_unit: str = "in",
    x_density: int = 300,
    y_density: int = 300,
    xmp_metadata: str = "",
    name: str | None = None,
) -> Tensor:
    """A uint8 image of 1 or 3 channels as a JPEG file, with a `quality` from 0 to 100."""
    return apply(
        "EncodeJpeg",
        image,
        format=format,
        quality=quality,
        progressive=progressive,
        optimize_size=optimize_size,
        chroma_downsampling=chroma_downsampling,
        density_unit=density_unit,
        x_density=x_density,
        y_density=y_density,
        xmp_metadata=xmp_metadata,
        name=name,
    )


def encode_png(image: TensorLike, compression: int = -1, name: str | None = None) -> Tensor:
    """A uint8 or uint16 image of 1 to 4 channels as a PNG file, or each image of a batch."""
    x = convert_to_tensor(image, dtype_hint=None if hasattr(image, "dtype") else dtypes.uint8)
    if x.shape.rank and 0 in x.shape[-3:]:
        raise ValueError(f"An empty image cannot be encoded, but got shape {x.shape}.")
    return apply("EncodePng", x, compression=compression, name=name)


def extract_jpeg_shape(contents: TensorLike, output_type: DTypeLike = dtypes.int32, name: str | None = None) -> Tensor:
    """The height, width and channels from a JPEG file's header."""
    return apply("ExtractJpegShape", contents, output_type=output_type, name=name)


def is_jpeg(contents: TensorLike, name: str | None = None) -> Tensor:
    """Whether `contents` starts as a JPEG file does."""
    return apply("Equal", apply("Substr", contents, 0, 3), b"\xff\xd8\xff", name=name)


def adjust_jpeg_quality(
    image: TensorLike, jpeg_quality: TensorLike, dct_method: str = "", name: str | None = None
) -> Tensor:
    """The image after being stored as a JPEG file of that quality, from 0 to 100."""
    x = with_rank(image, 3, "adjust_jpeg_quality")
    stored = apply(
        "EncodeJpegVariableQuality", convert_image_dtype(x, dtypes.uint8, True), array.cast(jpeg_quality, dtypes.int32)
    )
    restored = decode_jpeg(stored, x.shape[-1] or 0, dct_method=dct_method)
    restored.set_shape(x.shape)
    return convert_image_dtype(restored, x.dtype, True, name)
