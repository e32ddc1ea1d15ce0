"""A type checker passes a user's script, flags its mistakes and sees every public name."""

import subprocess
import sys

from tests.oracle import ROOT
from tests.public_names import public_names

# With unused ignores as errors, a mistake in the script that goes unnoticed fails the test.
FLAGS = ["--check-untyped-defs", "--disallow-untyped-decorators", "--no-implicit-reexport", "--warn-unused-ignores"]


def test_mypy_agrees_with_a_users_script(tmp_path, request):
    (tmp_path / "script.py").write_text((ROOT / "tests/users_script.py").read_text())
    (tmp_path / "names.py").write_text("\n".join(["import kerasnet.tf", *public_names()]))
    cache = request.config.cache.mkdir("mypy")
    command = [sys.executable, "-m", "mypy", *FLAGS, f"--cache-dir={cache}", "script.py", "names.py"]
    checked = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert checked.returncode == 0, checked.stdout + checked.stderr
