import sys

import pytest

from kerasnet.utils import Progbar


@pytest.mark.parametrize(
    ("options", "figures"),
    [
        ({}, "a: 3.0000 - b: 3.0000"),
        ({"stateful_metrics": ["b"]}, "a: 3.0000 - b: 4.0000"),
        ({"stateless_metrics": ["b"]}, "a: 4.0000 - b: 3.0000"),
    ],
)
def test_a_log_gets_one_line_of_means(options, figures, capsys):
    bar = Progbar(3, unit_name="row", **options)
    bar.update(1, [("a", 1), ("b", 1)])
    bar.add(2, [("a", 4), ("b", 4)])
    (line,) = capsys.readouterr().out.splitlines()
    assert line.startswith("3/3 in ") and line.endswith(f"ms/row - {figures}")


@pytest.mark.parametrize(("verbose", "has_bar", "has_line"), [(0, False, False), (1, True, True), (2, False, True)])
def test_a_terminal_gets_a_bar(verbose, has_bar, has_line, capsys, monkeypatch):
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    bar = Progbar(4, width=6, verbose=verbose, interval=0)
    bar.update(2, [("loss", 0.5)])
    assert ("|███   | 2/4" in capsys.readouterr().out) == has_bar
    bar.update(3, finalize=True)
    assert ("3/4 in " in capsys.readouterr().out) == has_line
