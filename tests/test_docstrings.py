"""`help` has something to say about every public class and function."""

import inspect

from google.protobuf.message import Message

from tests.public_names import public_names


def is_ours(member):
    # Protobuf makes the classes of messages, from a schema that has no words.
    return not issubclass(member, Message) if inspect.isclass(member) else inspect.isroutine(member)


def test_every_public_class_and_function_has_a_docstring():
    names = public_names()
    assert {"kerasnet.layers.Dense", "kerasnet.ops.image.resize", "kerasnet.tf.io.gfile.GFile"} <= names.keys()
    assert [path for path, member in names.items() if is_ours(member) and not (member.__doc__ or "").strip()] == []
