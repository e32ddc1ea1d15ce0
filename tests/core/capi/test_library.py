import ctypes.util
import sys
from pathlib import Path

import pytest

from kerasnet_core.capi import library
from tests.processes import output_of, run_python


@pytest.fixture
def bare_machine(monkeypatch, tmp_path):
    """An environment with no library anywhere, and `tmp_path / "site"` as its only folder of packages."""
    monkeypatch.delenv(library.OVERRIDE, raising=False)
    monkeypatch.setattr(sys, "path", [str(tmp_path / "site")])
    monkeypatch.setattr(sys, "prefix", str(tmp_path / "env"))
    monkeypatch.setattr(ctypes.util, "find_library", lambda name: None)
    return tmp_path


def make_file(path):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.touch()
    return path


@pytest.mark.parametrize(
    ("platform", "in_wheel", "stand_alone"),
    [
        ("linux", "libtensorflow_cc.so.2", "lib/libtensorflow.so.2"),
        ("darwin", "libtensorflow_cc.2.dylib", "lib/libtensorflow.dylib"),
        ("win32", "python/_pywrap_tensorflow_common.dll", "Library/bin/tensorflow.dll"),
    ],
)
def test_each_platform_has_its_names_and_the_wheel_comes_first(bare_machine, platform, in_wheel, stand_alone):
    make_file(bare_machine / "site/tensorflow/__init__.py")
    paths = library.candidates(platform)
    assert paths[0] == bare_machine / "site/tensorflow" / in_wheel
    assert bare_machine / "env" / stand_alone in paths[1:]


def test_the_variable_beats_the_environment_which_beats_the_system(bare_machine, monkeypatch):
    monkeypatch.setattr(ctypes.util, "find_library", lambda name: f"lib{name}.so.2")
    assert library.find() == "libtensorflow.so.2"
    in_environment = make_file(library.candidates()[-1])
    assert Path(library.find()) == in_environment
    chosen = make_file(bare_machine / "chosen.so")
    monkeypatch.setenv(library.OVERRIDE, str(chosen))
    assert Path(library.find()) == chosen


def test_a_missing_library_says_where_it_looked_and_what_to_install(bare_machine):
    with pytest.raises(ImportError, match="pip install tensorflow") as caught:
        library.find()
    assert str(bare_machine / "env") in str(caught.value)
    assert library.OVERRIDE in str(caught.value)


@pytest.mark.parametrize(("exists", "message"), [(False, "was not found"), (True, "is not a usable")])
def test_a_bad_override_is_named(monkeypatch, tmp_path, exists, message):
    path = make_file(tmp_path / "empty.so") if exists else tmp_path / "absent.so"
    monkeypatch.setenv(library.OVERRIDE, str(path))
    with pytest.raises(ImportError, match=message) as caught:
        library.load()
    assert str(path) in str(caught.value)


def test_the_library_loads_on_first_use_without_a_word_or_tensorflows_python():
    source = """
        import os, sys
        os.environ.pop("TF_CPP_MIN_LOG_LEVEL", None)
        import kerasnet
        from kerasnet import tf
        from kerasnet.tf import config, test, version

        def is_loaded():
            return "libtensorflow" in open("/proc/self/maps").read()

        print(is_loaded())
        compiled = tf.function(lambda x: x * 2, jit_compile=True)
        print(compiled(tf.constant(2)).numpy(), is_loaded(), "tensorflow" in sys.modules or "keras" in sys.modules)
    """
    assert output_of(source).splitlines() == ["False", "4 True False"]


def test_the_runtimes_log_can_be_asked_for():
    source = """
        from kerasnet import tf
        tf.compat.v1.Session(config=tf.compat.v1.ConfigProto(log_device_placement=True))
    """
    process = run_python(source, env={"TF_CPP_MIN_LOG_LEVEL": "0"})
    assert process.returncode == 0
    assert "Device mapping" in process.stderr


def test_only_unwritten_read_only_parts_of_the_library_are_released():
    def mapping(start, access, file, own):
        return f"{start}0-{start}f {access} 0000 fe:00 7   /lib/{file}\nRss:  64 kB\nAnonymous:  {own} kB\nSwap: 0 kB\n"

    smaps = "".join(
        [
            mapping("a", "r--p", "libtensorflow_cc.so.2", 40),
            mapping("b", "r-xp", "libtensorflow_cc.so.2", 0),
            mapping("c", "rw-p", "libtensorflow_cc.so.2", 0),
            mapping("d", "r--p", "libc.so.6", 0),
        ]
    )
    assert library._CLEAN_MAPPING.findall(smaps.encode()) == [(b"b0", b"bf")]
