"""A digest of a user's own model, so that no change to it is met with the old model's folds."""

import dis
import functools
import hashlib
import sys
import sysconfig
import types
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import joblib

_LIBRARIES = tuple(sysconfig.get_path(kind) for kind in ("stdlib", "purelib", "platlib"))
_OURS = ("a2text", "ensembles")
# Python's own bookkeeping on a class, some of which changes as the class is used.
_BOOKKEEPING = ("_abc_", "_is_protocol", "_is_runtime", "_cloudpickle")


def digest(model: object) -> str:
    """A hash of the values that ``model`` holds, and of its code and the globals which that reads.

    Code from installed packages counts by its name alone.
    """
    return _digest(model, {})


def _is_installed(code: Any) -> bool:
    name = getattr(code, "__module__", None) or ""
    file = getattr(sys.modules.get(name), "__file__", None)
    is_built_in = name in sys.builtin_module_names
    is_ours = name.partition(".")[0] in _OURS
    return is_built_in or is_ours or bool(file and any(map(Path(file).is_relative_to, _LIBRARIES)))


def _globals_read(code: types.CodeType) -> set[str]:
    own = {step.argval for step in dis.get_instructions(code) if step.opname == "LOAD_GLOBAL"}
    return own.union(*(_globals_read(x) for x in code.co_consts if isinstance(x, types.CodeType)))


def _parts(value: Any) -> Any:
    """What ``value`` is made of: a string that stands for it, or more values."""
    if isinstance(value, types.ModuleType):
        return value.__name__
    if isinstance(value, type | types.FunctionType) and _is_installed(value):
        return f"{value.__module__}.{value.__qualname__}"
    if isinstance(value, type):
        own = {
            name: one
            for name, one in vars(value).items()
            if not name.startswith(_BOOKKEEPING)
            and (not name.startswith("__") or name in ("__init__", "__call__", "__post_init__"))
        }
        return [own, value.__bases__]
    if isinstance(value, types.FunctionType):
        read = {n: value.__globals__.get(n) for n in _globals_read(value.__code__)}
        cells = [cell.cell_contents for cell in value.__closure__ or ()]
        return [value.__code__, value.__defaults__, value.__kwdefaults__, cells, read]
    if isinstance(value, types.CodeType):
        return [value.co_code, value.co_consts, value.co_names]
    if isinstance(value, functools.partial):
        return [value.func, value.args, value.keywords]
    if isinstance(value, property | staticmethod | classmethod | types.MethodType):
        return [getattr(value, name, None) for name in ("fget", "__func__", "__self__")]
    for method in ("digest", "get_params", "get_config"):
        if callable(getattr(type(value), method, None)):
            return [type(value), getattr(value, method)()]
    is_ours = type(value).__module__.partition(".")[0] in _OURS
    if hasattr(value, "__dict__") and (is_ours or not _is_installed(type(value))):
        return [type(value), vars(value)]
    try:
        return joblib.hash(value)
    # Whatever cannot be pickled never reaches a worker either.
    except Exception:
        return type(value).__qualname__


def _digest(value: Any, known: dict[int, tuple[Any, str]]) -> str:
    """``known`` has each object that was met, which keeps its id from being given to another."""
    if isinstance(value, str | bytes | int | float | None):
        return repr(value)
    if id(value) not in known:
        known[id(value)] = value, "itself"
        if isinstance(value, Mapping):
            parts = [
                _digest(item, known) for item in sorted(value.items(), key=lambda x: repr(x[0]))
            ]
        elif isinstance(value, set | frozenset):
            parts = sorted(_digest(one, known) for one in value)
        else:
            listed = value if isinstance(value, list | tuple) else [_parts(value)]
            parts = [_digest(one, known) for one in listed]
        known[id(value)] = value, hashlib.sha256(repr(parts).encode()).hexdigest()
    return known[id(value)][1]
