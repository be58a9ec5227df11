"""NumPy's calls in the engine's terms.

Each translator takes the arguments of the NumPy function, as far as the engine has them. Any
other argument raises TypeError, which means that the call cannot be fused.
"""

import operator
import sys
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from fusecast import _core
from fusecast._shapes import integers


class Call(NamedTuple):
    function: str
    operands: tuple[Any, ...]
    options: dict[str, Any]


# NumPy's result shares memory with the operand.
VIEWS = frozenset({"getitem", "transpose", "reshape", "broadcast_to", "real", "imag"})


def _require(condition: bool) -> None:
    if not condition:
        raise TypeError("these arguments cannot be fused")


def _dtype(given: Any) -> np.dtype[Any]:
    dtype: np.dtype[Any] = np.dtype(given)
    _require(dtype.isnative and _core.is_plain(np.empty(0, dtype)))
    return dtype


def _total(
    name: str, a: Any, axis: Any = None, dtype: Any = None, out: None = None, keepdims: Any = False
) -> Call:
    _require(out is None and not isinstance(axis, list))
    options = {"axis": None if axis is None else integers(axis), "keepdims": bool(keepdims)}
    return Call(name, (a,), options if dtype is None else {**options, "dtype": _dtype(dtype)})


def _extreme(name: str, a: Any, axis: Any = None, out: None = None, keepdims: Any = False) -> Call:
    return _total(name, a, axis, None, out, keepdims)


def _position(name: str, a: Any, axis: Any = None, out: None = None, keepdims: Any = False) -> Call:
    return _extreme(name, a, None if axis is None else operator.index(axis), out, keepdims)


def _spread(
    name: str,
    a: Any,
    axis: Any = None,
    dtype: Any = None,
    out: None = None,
    ddof: Any = 0,
    keepdims: Any = False,
) -> Call:
    call = _total(name, a, axis, dtype, out, keepdims)
    call.options["ddof"] = operator.index(ddof)
    return call


def _clip(
    a: Any, a_min: Any = None, a_max: Any = None, *, min: Any = None, max: Any = None
) -> Call:
    low = min if a_min is None else a_min
    high = max if a_max is None else a_max
    if low is None:
        return Call("positive", (a,), {}) if high is None else Call("minimum", (a, high), {})
    return Call("maximum", (a, low), {}) if high is None else Call("clip", (a, low, high), {})


def _round(a: Any, decimals: Any = 0) -> Call:
    return Call("round", (a, operator.index(decimals)), {})


def _astype(x: Any, dtype: Any) -> Call:
    return Call("astype", (x,), {"dtype": _dtype(dtype)})


def _basic_index(item: Any) -> Any:
    if item is None or item is Ellipsis:
        return item
    if isinstance(item, slice):
        bounds = (item.start, item.stop, item.step)
        return slice(*(None if bound is None else operator.index(bound) for bound in bounds))
    _require(isinstance(item, int | np.integer) and not isinstance(item, bool))
    return int(item)


def _getitem(a: Any, index: Any) -> Call:
    items = index if isinstance(index, tuple) else (index,)
    return Call("getitem", (a,), {"index": tuple(map(_basic_index, items))})


def _transpose(a: Any, axes: Any = None) -> Call:
    return Call("transpose", (a,), {"axes": None if axes is None else integers(axes)})


def _reshaped(name: str, a: Any, shape: Any) -> Call:
    return Call(name, (a,), {"shape": integers(shape)})


def _elementwise(name: str, arity: int, *operands: Any) -> Call:
    _require(len(operands) == arity)
    return Call(name, operands, {})


TRANSLATORS: dict[str, Callable[..., Call]] = {
    **{name: partial(_elementwise, name, n) for name, n in _core.function_arities().items()},
    **{name: partial(_total, name) for name in ("sum", "prod", "mean")},
    **{name: partial(_extreme, name) for name in ("min", "max", "any", "all")},
    **{name: partial(_position, name) for name in ("argmin", "argmax")},
    **{name: partial(_spread, name) for name in ("var", "std")},
    **{name: partial(_reshaped, name) for name in ("reshape", "broadcast_to")},
    "astype": _astype,
    "clip": _clip,
    "getitem": _getitem,
    "round": _round,
    "transpose": _transpose,
}

_NAMES: dict[object, str] = {
    **{getattr(np, name): name for name in TRANSLATORS if hasattr(np, name)},
    np.amin: "min",
    np.amax: "max",
    np.around: "round",
    np.degrees: "rad2deg",
    np.radians: "deg2rad",
}


def name_of(function: Any, args: tuple[Any, ...]) -> str | None:
    """The engine's name for a NumPy function, or for one of SciPy's that it computes alike."""
    if function in _NAMES:
        return _NAMES[function]
    special = sys.modules.get("scipy.special")
    if special and function in (special.erf, special.erfc):
        return function.__name__ if getattr(args[0], "dtype", "") in ("f4", "f8") else None
    return None


def translate(name: str | None, args: tuple[Any, ...], kwargs: Mapping[str, Any]) -> Call | None:
    """Return None for a call that cannot be fused."""
    if name is None:
        return None
    try:
        return TRANSLATORS[name](*args, **kwargs)
    except TypeError:
        return None
