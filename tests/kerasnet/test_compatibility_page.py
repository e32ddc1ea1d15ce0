"""The compatibility page's list of missing names is true."""

import functools
import re

import kerasnet
from tests.oracle import ROOT

MODULES = """
    keras keras.activations keras.applications keras.backend keras.callbacks keras.config keras.constraints
    keras.datasets keras.initializers keras.layers keras.losses keras.metrics keras.mixed_precision keras.models
    keras.ops keras.ops.image keras.ops.linalg keras.optimizers keras.optimizers.schedules keras.preprocessing
    keras.random keras.regularizers keras.saving keras.utils
""".split()  # noqa: SIM905
CLASSES = ["keras.Layer", "keras.Model", "keras.Optimizer", "keras.Metric"]


def at(keras, path):
    return functools.reduce(getattr, path.split(".")[1:], keras)


def public_names(keras):
    # A TensorFlow backend adds the attributes of a tracking base class, and `src` is Keras's inside.
    return {
        path: [name for name in dir(at(keras, path)) if name[0] != "_" and name != "src"] for path in MODULES + CLASSES
    }


def missing_names(oracle):
    layer = kerasnet.Model()
    holders = {path: at(kerasnet, path) for path in MODULES} | {"keras.Layer": kerasnet.Layer(), "keras.Model": layer}
    holders |= {"keras.Optimizer": kerasnet.optimizers.SGD(), "keras.Metric": kerasnet.metrics.Mean()}
    missing = {path: set(names) - set(dir(holders[path])) for path, names in oracle.keras(public_names).items()}
    missing["keras.Model"] -= missing["keras.Layer"]
    return {path: sorted(names) for path, names in missing.items() if names}


def test_the_page_lists_exactly_the_names_that_are_missing(oracle):
    page = (ROOT / "docs/compatibility.md").read_text()
    listed = {
        path: names.split(", ") for path, names in re.findall(r"^\| `(keras[\w.]*)` \| ([\w, ]+) \|$", page, re.M)
    }
    assert listed == missing_names(oracle)
