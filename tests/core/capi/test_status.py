import pytest

from kerasnet import tf
from kerasnet_core.capi.binding import api, take_error, thread_status


def test_each_status_code_becomes_tensorflows_exception(oracle):
    def class_names(tf):
        return [tf.errors.exception_type_from_error_code(code).__name__ for code in range(1, 17)]

    for code, name in enumerate(oracle.tf(lambda tf: class_names(tf.compat.v1)), start=1):
        api.TF_SetStatus(thread_status(), code, "caf\xe9".encode())
        error = take_error(thread_status())
        assert type(error) is getattr(tf.errors, name)
        assert (error.error_code, error.message) == (code, "caf\xe9")
        assert isinstance(error, tf.errors.OpError)


@pytest.mark.parametrize(
    ("parts", "sentence"),
    [
        (["Rows must lie in [0, 3), but got", 3], "Rows must lie in [0, 3), but got 3."),
        (["Got", -1.5, ". Use less."], "Got -1.5. Use less."),
        (["Wanted", [2, 3], "but got", [[1, 2], [3, 4]]], "Wanted [2 3] but got [[1 2][3 4]]."),
        (["The café's\nC:\\new!"], "The café's\nC:\\new!"),
    ],
)
def test_an_assertion_reads_as_a_sentence(parts, sentence):
    def fail():
        tf.Assert(False, parts, summarize=4)

    for run in (fail, tf.function(fail)):
        with pytest.raises(tf.errors.InvalidArgumentError) as caught:
            run()
        assert caught.value.message == sentence


def test_a_failed_op_leaves_nothing_behind_for_the_next(tmp_path):
    with pytest.raises(tf.errors.NotFoundError, match="absent"):
        tf.raw_ops.ReadFile(filename=str(tmp_path / "absent"))
    with pytest.raises(tf.errors.InvalidArgumentError, match="Incompatible shapes") as caught:
        tf.raw_ops.AddV2(x=[1, 2], y=[1, 2, 3])
    assert "function_node" not in str(caught.value)
    assert tf.raw_ops.AddV2(x=1, y=2).numpy() == 3
