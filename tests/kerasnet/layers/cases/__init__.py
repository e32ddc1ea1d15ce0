"""The rows of the layer table. Each module here has a list `CASES` of `layer_case` rows."""

import importlib
import pkgutil


def all_cases():
    modules = [importlib.import_module(f"{__name__}.{module.name}") for module in pkgutil.iter_modules(__path__)]
    return [case for module in modules for case in module.CASES]
