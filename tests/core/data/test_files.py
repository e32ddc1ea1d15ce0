"""Lines, records and lists of files."""

import gzip

import pytest

from kerasnet import tf
from tests.core.data.helpers import numbers, summary

LINES = [b"first", b"", "na\u00efve".encode(), b"\xff not UTF-8", b"last"]
MARK = b"\xef\xbb\xbf"


@pytest.fixture
def paths(tmp_path):
    for number in range(4):
        (tmp_path / f"{number}.txt").write_text("".join(f"{number}.{line}\n" for line in range(number + 1)))
    return [str(path) for path in sorted(tmp_path.iterdir())]


@pytest.mark.parametrize(
    "build",
    [
        lambda data, paths: data.TextLineDataset(paths[2]),
        lambda data, paths: data.TextLineDataset(paths, buffer_size=3),
        lambda data, paths: data.TextLineDataset(paths, num_parallel_reads=3),
        lambda data, paths: data.TextLineDataset(paths, num_parallel_reads=data.AUTOTUNE),
        lambda data, paths: data.TextLineDataset(data.Dataset.from_tensor_slices(paths).skip(1)),
        lambda data, paths: data.Dataset.from_tensor_slices(paths).interleave(data.TextLineDataset, 2),
        lambda data, paths: data.Dataset.list_files(paths[0].replace("0.txt", "*.txt"), shuffle=False),
        lambda data, paths: data.Dataset.list_files([paths[0].replace("0.txt", "[12].txt"), paths[3]], seed=2).repeat(
            3
        ),
    ],
)
def test_text_files_agree_with_tensorflow(build, paths, oracle):
    oracle.agree_with_tf(lambda tf: summary(build(tf.data, paths)))


@pytest.mark.parametrize("compression", [None, "GZIP", "ZLIB"])
def test_tensorflows_records_are_read(compression, tmp_path, oracle):
    def write(tf, path):
        with tf.io.TFRecordWriter(path, compression) as writer:
            for record in LINES:
                writer.write(record)

    oracle.tf(write, str(tmp_path / "records"))
    dataset = tf.data.TFRecordDataset([tmp_path / "records"] * 2, compression)
    assert list(dataset.as_numpy_iterator()) == LINES * 2


@pytest.mark.parametrize("compression", [None, "GZIP"])
@pytest.mark.parametrize(
    "content", [b"\n".join(LINES), b"\r\n".join(LINES) + b"\r\n", MARK + b"\r\n".join(LINES)], ids=str
)
def test_line_ends_and_byte_order_marks_do_not_show(content, compression, tmp_path):
    path = tmp_path / "lines"
    path.write_bytes(gzip.compress(content) if compression else content)
    assert list(tf.data.TextLineDataset([path, path], compression).as_numpy_iterator()) == LINES * 2


def test_an_empty_file_has_no_lines(tmp_path):
    (tmp_path / "empty").touch()
    assert numbers(tf.data.TextLineDataset(tmp_path / "empty")) == []


def test_mistakes_get_clear_errors(paths, tmp_path):
    with pytest.raises(tf.errors.InvalidArgumentError, match=r"No files match.*\.png"):
        tf.data.Dataset.list_files(tmp_path / "*.png")
    with pytest.raises(tf.errors.NotFoundError, match="missing"):
        list(tf.data.TextLineDataset(tmp_path / "missing"))
    with pytest.raises(tf.errors.DataLossError):
        list(tf.data.TFRecordDataset(paths[3]))
    with pytest.raises(ValueError, match="GZIP"):
        tf.data.TextLineDataset(paths, "zip")
    with pytest.raises(TypeError, match="one path in each element"):
        tf.data.TextLineDataset(tf.data.Dataset.range(2))
