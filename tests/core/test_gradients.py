import functools
from unittest import mock

import pytest

from kerasnet import tf
from kerasnet_core import autodiff
from tests.core.gradient_table import all_rows, check, row

ROWS = all_rows()


@functools.cache
def rules_checked_by(row):
    used = set()

    def spy(op_type, rule):
        return lambda *arguments: used.add(op_type) or rule(*arguments)

    with mock.patch.dict(autodiff.RULES, {op_type: spy(op_type, rule) for op_type, rule in autodiff.RULES.items()}):
        check(row)
    return used


@pytest.mark.parametrize("row", ROWS, ids=str)
def test_gradient_agrees_with_finite_differences(row):
    rules_checked_by(row)


def test_every_rule_has_a_row():
    assert sorted(set(autodiff.RULES).difference(*map(rules_checked_by, ROWS))) == []


@pytest.mark.parametrize(("op_type", "order"), [("Tanh", 1), ("TanhGrad", 2)])
def test_the_table_catches_a_wrong_rule(op_type, order):
    with (
        mock.patch.dict(autodiff.RULES, {op_type: lambda call, upstream: [upstream]}),
        pytest.raises(AssertionError, match=f"order {order}"),
    ):
        check(row("tanh", tf.tanh, (3,), order=2))
