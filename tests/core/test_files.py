import os
import signal
import stat

import pytest

from kerasnet_core.files import replacing
from tests.processes import run_python


def write(path, text):
    with replacing(path) as temporary:
        temporary.write_text(text)


def test_the_old_file_stays_until_the_block_ends(tmp_path):
    path = tmp_path / "file"
    write(path, "old")
    with replacing(path) as temporary:
        temporary.write_text("new")
        assert path.read_text() == "old"
    assert (path.read_text(), os.listdir(tmp_path)) == ("new", ["file"])


def test_a_failed_write_leaves_nothing_behind(tmp_path):
    path = tmp_path / "file"
    write(path, "old")
    with pytest.raises(KeyboardInterrupt), replacing(path) as temporary:
        temporary.write_text("half")
        raise KeyboardInterrupt
    assert (path.read_text(), os.listdir(tmp_path)) == ("old", ["file"])


def test_permissions_and_links_are_as_after_a_plain_write(tmp_path):
    plain, real, link = tmp_path / "plain", tmp_path / "real", tmp_path / "link"
    plain.write_text("")
    link.symlink_to("real")
    write(link, "first")
    assert real.stat().st_mode == plain.stat().st_mode
    real.chmod(0o640)
    write(link, "second")
    assert (link.is_symlink(), real.read_text(), stat.S_IMODE(real.stat().st_mode)) == (True, "second", 0o640)


def test_what_a_killed_writer_left_goes_with_the_next_write_of_that_file(tmp_path):
    source = """
        import os, signal, sys
        from kerasnet_core.files import replacing
        with replacing(sys.argv[1]) as temporary:
            temporary.write_text("half")
            os.kill(os.getpid(), signal.SIGKILL)
    """
    assert run_python(source, tmp_path / "[a]").returncode == -signal.SIGKILL
    write(tmp_path / "other", "")
    assert len(os.listdir(tmp_path)) == 2
    write(tmp_path / "[a]", "whole")
    assert sorted(os.listdir(tmp_path)) == ["[a]", "other"]


def test_a_write_under_way_is_not_swept(tmp_path):
    path = tmp_path / ("x" * 255)
    with replacing(path) as temporary:
        temporary.write_text("slow")
        write(path, "quick")
    assert path.read_text() == "slow"


def test_a_target_that_cannot_be_a_file_is_named(tmp_path):
    with pytest.raises(FileNotFoundError, match=r"no folder .*absent"):
        write(tmp_path / "absent" / "file", "")
    with pytest.raises(IsADirectoryError, match=tmp_path.name):
        write(tmp_path, "")
    os.mkfifo(tmp_path / "pipe")
    with pytest.raises(OSError, match="not a regular file"):
        write(tmp_path / "pipe", "")
