"""What a user reads on asking for a name of Keras or TensorFlow that we lack."""

import difflib
import functools
import opcode
import re
import sys
from types import ModuleType
from typing import Any

COMPATIBILITY_PAGE = "docs/compatibility.md"

_ADVICE = {
    r"parse_\w*example|Len\w*Feature": "tf.Example records cannot be parsed. Store tensors with serialize_tensor.",
    r"(?i)csv_?dataset": "Read the file with pandas, and give its columns to from_tensor_slices.",
}

# Submodules of Keras 2 that scripts reach as attributes. Their names now belong to the module itself.
_FORMER_SUBMODULES = {
    "keras.layers": "advanced_activations convolutional core embeddings experimental merge noise",
    "keras.optimizers": "experimental legacy",
    "keras.utils": "data_utils generic_utils layer_utils np_utils vis_utils",
}


def users_name(module_name: str) -> str:
    """`kerasnet.tf.nn` is `tf.nn` to a user, and `kerasnet.layers` is `keras.layers`."""
    is_tf = f"{module_name}.".startswith("kerasnet.tf.")
    return module_name.removeprefix("kerasnet.") if is_tf else "keras" + module_name.removeprefix("kerasnet")


def unsupported(name: str, hint: str = "") -> str:
    return f"{name} is not supported by kerasnet.{hint} See {COMPATIBILITY_PAGE} for what is missing."


def former_submodule(package: ModuleType, name: str) -> ModuleType:
    """A module that has the names of `package`. It is not `package` itself, as an import writes to its parent."""
    module = ModuleType(package.__name__)
    vars(module).update(__path__=[], __getattr__=functools.partial(getattr, package))
    vars(module)["__all__"] = getattr(package, "__all__", [key for key in vars(package) if not key.startswith("_")])
    if (package.__name__, name) == ("kerasnet.layers", "experimental"):
        vars(module)["preprocessing"] = package
    return module


def explain_missing_names(package: ModuleType) -> None:
    """Makes `package`, and the modules of ours that it holds, say that a missing name is unsupported."""
    for name, member in list(vars(package).items()):
        if isinstance(member, ModuleType) and member.__name__ == f"{package.__name__}.{name}":
            explain_missing_names(member)
    if not isinstance(vars(package).get("__getattr__"), _Explainer):
        vars(package)["__getattr__"] = _Explainer(package)


class _Explainer:
    def __init__(self, module: ModuleType) -> None:
        self._module = module
        self._lazy_names = vars(module).get("__getattr__")

    def __call__(self, name: str) -> Any:
        if self._lazy_names is not None:
            try:
                return self._lazy_names(name)
            except AttributeError:
                pass
        if name in _FORMER_SUBMODULES.get(users_name(self._module.__name__), "").split():
            return former_submodule(self._module, name)
        if name.startswith("_"):
            raise AttributeError(f"module {self._module.__name__!r} has no attribute {name!r}")
        close = difflib.get_close_matches(name, dir(self._module), n=1, cutoff=0.8)
        advice = [text for pattern, text in _ADVICE.items() if re.search(pattern, name)]
        hint = f" {advice[0]}" if advice else f" Did you mean {close[0]}?" if close else ""
        message = unsupported(f"{users_name(self._module.__name__)}.{name}", hint)
        # `from module import name` drops the text of an AttributeError, yet `hasattr` needs that class.
        caller = sys._getframe(1)
        is_import = caller.f_code.co_code[caller.f_lasti] == opcode.opmap["IMPORT_FROM"]
        raise (ImportError if is_import else AttributeError)(message)
