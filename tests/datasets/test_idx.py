import gzip
import lzma
import struct
import tracemalloc

import numpy as np
import pytest

from kerasnet.datasets import load_idx
from tests.datasets.files import IDX_CODES, idx_of, noise

GOOD = idx_of(np.frombuffer(noise(600), np.uint8).reshape(20, 30))
COMPRESSORS = pytest.mark.parametrize("compress", [bytes, gzip.compress, lzma.compress], ids=["plain", "gzip", "xz"])


def test_a_file_spelt_out_byte_by_byte(tmp_path):
    (tmp_path / "a").write_bytes(bytes.fromhex("00000b02 00000001 00000002 0102 fffe"))
    assert load_idx(tmp_path / "a").tolist() == [[258, -2]]


@COMPRESSORS
@pytest.mark.parametrize("dtype", IDX_CODES)
def test_every_element_type_and_rank(dtype, compress, tmp_path):
    for shape in [(), (5,), (0, 3), (2, 3, 4, 5)]:
        array = np.random.default_rng(0).uniform(0, 127, shape).astype(dtype)
        (tmp_path / "a").write_bytes(compress(idx_of(array)))
        loaded = load_idx(str(tmp_path / "a"))
        np.testing.assert_array_equal(loaded, array, strict=True)
        assert loaded.flags.writeable


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "the header takes 4 bytes"),
        (GOOD[:6], "shape of rank 2"),
        (GOOD[:-1], "takes 600 bytes, but the file ends after 599"),
        (GOOD + b"\n", "goes on after"),
        (b"<html>", "starts with b'<htm'"),
        (b"\0\0\x0a\0", "element type"),
        (gzip.compress(GOOD)[:-20], "ended before"),
        (gzip.compress(GOOD)[:-8] + bytes(8), "CRC"),
        (lzma.compress(GOOD)[:-20], "ended before"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_short_or_wrong_file_is_named(content, cause, tmp_path):
    (tmp_path / "mine.idx").write_bytes(content)
    with pytest.raises(ValueError, match=f"mine.idx.*{cause}"):
        load_idx(tmp_path / "mine.idx")


@COMPRESSORS
@pytest.mark.parametrize("rows", [1000, 2**32 - 1])
def test_a_short_file_claims_no_memory(rows, compress, tmp_path):
    (tmp_path / "a").write_bytes(compress(struct.pack(">HBB3I", 0, 8, 3, rows, 1000, 1000) + bytes(100)))
    tracemalloc.start()
    try:
        with pytest.raises(ValueError, match="ends after 100 "):
            load_idx(tmp_path / "a")
        assert tracemalloc.get_traced_memory()[1] < 20_000_000
    finally:
        tracemalloc.stop()
