"""Inception V3 (Szegedy, Vanhoucke, Ioffe, Shlens and Wojna, 2015)."""

from typing import Any, NamedTuple

from kerasnet import layers
from kerasnet.applications.frame import Network, channel_axis, normalized
from kerasnet.applications.imagenet_utils import decode_predictions
from kerasnet.applications.imagenet_utils import preprocess_for_tf as preprocess_input
from kerasnet.applications.published import weight_files

__all__ = ["InceptionV3", "decode_predictions", "preprocess_input"]


class _Conv(NamedTuple):
    filters: int
    size: int | tuple[int, int] = 1
    stride: int = 1
    padding: str = "same"


class _Mixed(NamedTuple):
    """Branches whose outputs are joined. Each is a list of steps: a `_Conv`, "max", "average" or a `_Mixed`."""

    name: str | None
    branches: list[list[Any]]


def _halving(filters: int) -> _Conv:
    return _Conv(filters, 3, 2, "valid")


def _fine(name: str, pooled: int) -> _Mixed:
    deep = [_Conv(64), _Conv(96, 3), _Conv(96, 3)]
    return _Mixed(name, [[_Conv(64)], [_Conv(48), _Conv(64, 5)], deep, ["average", _Conv(pooled)]])


def _factorized(name: str, filters: int) -> _Mixed:
    start, wide, tall = _Conv(filters), _Conv(filters, (1, 7)), _Conv(filters, (7, 1))
    shallow, deep = [start, wide, _Conv(192, (7, 1))], [start, tall, wide, tall, _Conv(192, (1, 7))]
    return _Mixed(name, [[_Conv(192)], shallow, deep, ["average", _Conv(192)]])


def _coarse(name: str, fork_name: str) -> _Mixed:
    fork = [[_Conv(384, (1, 3))], [_Conv(384, (3, 1))]]
    shallow, deep = [_Conv(384), _Mixed(fork_name, fork)], [_Conv(448), _Conv(384, 3), _Mixed(None, fork)]
    return _Mixed(name, [[_Conv(320)], shallow, deep, ["average", _Conv(192)]])


_STEPS = [
    *(_halving(32), _Conv(32, 3, padding="valid"), _Conv(64, 3), "max"),
    *(_Conv(80, padding="valid"), _Conv(192, 3, padding="valid"), "max"),
    *(_fine("mixed0", 32), _fine("mixed1", 64), _fine("mixed2", 64)),
    _Mixed("mixed3", [[_halving(384)], [_Conv(64), _Conv(96, 3), _halving(96)], ["max"]]),
    *(_factorized("mixed4", 128), _factorized("mixed5", 160), _factorized("mixed6", 160), _factorized("mixed7", 192)),
    _Mixed(
        "mixed8",
        [[_Conv(192), _halving(320)], [_Conv(192), _Conv(192, (1, 7)), _Conv(192, (7, 1)), _halving(192)], ["max"]],
    ),
    *(_coarse("mixed9", "mixed9_0"), _coarse("mixed10", "mixed9_1")),
]


def _through(x: Any, steps: list[Any] = _STEPS) -> Any:
    for step in steps:
        match step:
            case _Conv():
                x = layers.Activation("relu")(normalized(layers.Conv2D(*step, use_bias=False)(x), scale=False))
            case _Mixed(name, branches):
                outputs = [_through(x, branch) for branch in branches]
                x = layers.Concatenate(channel_axis(), name=name)(outputs)
            case "max":
                x = layers.MaxPooling2D(3, 2)(x)
            case "average":
                x = layers.AveragePooling2D(3, 1, "same")(x)
    return x


InceptionV3 = Network(
    "inception_v3", _through, weight_files("inception_v3", "inception_v3"), size=299, least_size=75
).constructor("InceptionV3", "Inception V3, for images of 299x299 pixels or at least 75x75.")
