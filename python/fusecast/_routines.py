"""NumPy's calls that the library's table of routines has: `nanmean`, `roll`, `x[mask]` and so on.

The library matches and checks their arguments, so a node only records the call. Its options are
`args` and `kwargs` as they were given, with `{"operand": i}` in the place of each array.
"""

import inspect
import operator
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from fusecast import _core
from fusecast._libraries import OWN_CLASS, numpy_function
from fusecast._translate import Call
from fusecast._written import Written

NAMES = frozenset(_core.routine_names())

# A longer list of numbers is an array.
_LONGEST_LIST = 64
_LITERALS = (type(None), type(Ellipsis), bool, int, float, complex, str)
# People call these for an array to write into, or for a number.
_NEVER_LAZY = {"zeros_like", "ones_like", "full_like", "size", "ndim", "shape"}


_BY_FUNCTION: dict[object, str] = {
    **{getattr(np, name): name for name in NAMES - _NEVER_LAZY if hasattr(np, name)},
    np.linalg.norm: "linalg.norm",
    np.amin: "min",
    np.amax: "max",
}


def routine_of(function: Any) -> str | None:
    """The routine for a NumPy function, or for a method of a ufunc such as `np.add.reduce`."""
    owner: Any = getattr(function, "__self__", None)
    if not isinstance(owner, np.ufunc):
        return _BY_FUNCTION.get(function)
    name = owner.__name__
    is_known = _core.function_named(name) and getattr(np, name, None) is owner
    has_routine = function.__name__ in ("reduce", "accumulate", "outer")
    return f"{name}.{function.__name__}" if is_known and has_routine else None


def is_routine(name: str) -> bool:
    return name in NAMES or name[name.find(".") :] in NAMES


def _template(value: Any, operands: list[Any]) -> Any:
    if type(value) in _LITERALS:
        return value
    if isinstance(value, np.dtype | type):
        return np.dtype(value)
    if isinstance(value, slice):
        bounds = (value.start, value.stop, value.step)
        return slice(*(None if bound is None else operator.index(bound) for bound in bounds))
    if isinstance(value, list | tuple | range):
        if len(value) <= _LONGEST_LIST or any(type(item) not in _LITERALS for item in value):
            items = [_template(item, operands) for item in value]
            return tuple(items) if isinstance(value, tuple) else items
        value = np.asarray(value)
    operands.append(value)
    return {"operand": len(operands) - 1}


def routine_call(name: str, args: Sequence[Any], kwargs: Mapping[str, Any]) -> Call:
    if name in ("getitem", "setitem") or name.endswith(".at"):
        args = [x if i != 1 or isinstance(x, tuple) else (x,) for i, x in enumerate(args)]
    if kwargs.get("dtype") is not None:
        kwargs = {**kwargs, "dtype": np.dtype(kwargs["dtype"])}
    operands: list[Any] = []
    options = {
        "args": tuple([_template(value, operands) for value in args]),
        "kwargs": {key: _template(value, operands) for key, value in kwargs.items()},
    }
    return Call(name, tuple(operands), options)


def _filled(template: Any, operands: Sequence[Any]) -> Any:
    if isinstance(template, dict):
        return operands[template["operand"]]
    if isinstance(template, list | tuple):
        return type(template)(_filled(item, operands) for item in template)
    return template


def call_numpy(name: str, operands: Sequence[Any], options: Mapping[str, Any]) -> Any:
    """Make a node's call on other objects, so that their own library answers."""
    kwargs = {key: _filled(value, operands) for key, value in options["kwargs"].items()}
    form: Any = "operator" if name == "getitem" else "function"
    return OWN_CLASS.call(Written(form, name, _filled(options["args"], operands), kwargs))


def refuse_writing(name: str, args: Sequence[Any], kwargs: Mapping[str, Any]) -> None:
    """A formula's call may go to a library unchecked by the engine, and must only compute."""
    try:
        given = inspect.signature(numpy_function(name, None)).bind_partial(*args).arguments
    except ValueError:  # one written in C, in which `out` comes third at the earliest
        given = {"out": True} if len(args) > 2 + name.endswith(("reduce", "accumulate")) else {}
    for keyword, value in (*given.items(), *kwargs.items()):
        if keyword in ("out", "copy", "overwrite_input", "inplace") and value is not None:
            raise TypeError(f"in a formula {name} takes no '{keyword}': to write in place, assign")
