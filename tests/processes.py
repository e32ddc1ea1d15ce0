"""Child processes, for behaviour that could abort, hang or leak."""

import os
import subprocess
import sys
import textwrap

from tests.oracle import ROOT


def run_python(source, *args, timeout=180, env=None):
    """Runs `source` in a new interpreter and returns the finished process."""
    command = [sys.executable, "-c", textwrap.dedent(source), *map(str, args)]
    environment = {**os.environ, **(env or {})}
    return subprocess.run(command, cwd=ROOT, env=environment, capture_output=True, text=True, timeout=timeout)


def output_of(source, *args, **options):
    """What `source` prints, given that it ends well and says nothing on standard error."""
    process = run_python(source, *args, **options)
    assert (process.returncode, process.stderr) == (0, "")
    return process.stdout.strip()


def resident_megabytes():
    with open("/proc/self/statm") as statistics:
        return int(statistics.read().split()[1]) * os.sysconf("SC_PAGE_SIZE") / 1e6


def thread_count():
    return len(os.listdir("/proc/self/task"))


def memory_growth(action, repeats, warm_up):
    """Megabytes gained over `repeats` calls of `action`, after `warm_up` calls."""
    for _ in range(warm_up):
        action()
    before = resident_megabytes()
    for _ in range(repeats):
        action()
    return resident_megabytes() - before
