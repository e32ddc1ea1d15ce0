"""Every name that a user can reach from `kerasnet` and `kerasnet.tf`."""

import importlib
import inspect

import kerasnet

# Packages without `__all__` also hold their private modules, so the public ones are named here.
_SUBMODULES = {"kerasnet.ops": ["image", "linalg", "nn", "numpy"], "kerasnet.optimizers": ["schedules"]}
_PLUMBING = ["Catalog", "aliases", "housekeeping", "operators", "placeholders", "symbolic_calls", "variables"]


def _members(module, path):
    for name in getattr(module, "__all__", [name for name in vars(module) if name[0] != "_" and name not in _PLUMBING]):
        member = getattr(module, name)
        if not inspect.ismodule(member):
            yield f"{path}.{name}", member
        elif hasattr(module, "__all__") or name in _SUBMODULES.get(path, []) or _is_part_of_tf(member):
            yield from _members(member, f"{path}.{name}")


def _is_part_of_tf(module):
    return module.__name__.startswith(("kerasnet.tf.", "kerasnet_core."))


def public_names():
    """What each dotted path stands for."""
    return dict(_members(kerasnet, "kerasnet")) | dict(_members(importlib.import_module("kerasnet.tf"), "kerasnet.tf"))
