"""Turning whatever holds numbers into an ndarray over the same memory."""

import sys
from collections.abc import Iterable
from typing import Any

import numpy as np

from fusecast import _core


def is_instance(value: object, module: str, name: str) -> bool:
    """Test for a class without importing its module: if that is not loaded, it has no instances."""
    return module in sys.modules and isinstance(value, getattr(sys.modules[module], name, ()))


def is_series(value: object) -> bool:
    return is_instance(value, "pandas", "Series")


def _has_buffer(value: Any) -> bool:
    try:
        memoryview(value).release()
    except TypeError:
        return False
    return True


def _has_array_protocol(value: object) -> bool:
    return hasattr(type(value), "__array__") or hasattr(value, "__array_interface__")


def is_array(value: object) -> bool:
    """Whether it has elements in memory of its own, as a list or a number does not."""
    if isinstance(value, np.generic):
        return False
    return _has_array_protocol(value) or hasattr(type(value), "__dlpack__") or _has_buffer(value)


def _refuse_mask(value: object, what: str) -> None:
    if is_instance(value, "numpy.ma", "MaskedArray"):
        raise TypeError(
            f"{what} is a masked array, and its mask would be lost: "
            "pass its .filled(value) or its .data, and its mask as another operand"
        )


def _convert(value: Any, what: str, copy: bool | None) -> np.ndarray[Any, Any]:
    if isinstance(value, list | tuple):
        for item in value:
            _refuse_mask(item, f"an item of {what}")
    elif isinstance(value, bytes):
        value = memoryview(value)  # NumPy would take it for one string
    elif hasattr(type(value), "__dlpack__") and not _has_array_protocol(value):
        return np.from_dlpack(value)
    array = np.array(value, copy=copy, subok=True)
    _refuse_mask(array, what)
    return np.asarray(array)


def as_plain(value: Any, name: str | None = None, *, written: bool = False) -> Any:
    """Return a number or an ndarray for the engine. One that is `written` is never a copy."""
    if _core.is_plain(value):
        return value
    what = f"'{name}'" if name else "an operand"
    kind = type(value).__name__
    if written and not is_array(value):
        raise TypeError(f"{what} is assigned to, so it must be an array, not a {kind}")
    array = _convert(value, what, copy=False if written else None)
    if _core.is_plain(array):
        return array
    if is_array(value) or array.ndim > 0:
        raise TypeError(f"{what} has dtype {array.dtype}, which Fusecast does not compute with")
    raise TypeError(f"{what} is a {kind}, not an array or a number")


def checked_out(out: object) -> np.ndarray[Any, Any]:
    """Check an `out` that is not exactly an ndarray. The extension calls this."""
    _refuse_mask(out, "out")
    if not isinstance(out, np.ndarray):
        raise TypeError(f"out must be a NumPy array, not a {type(out).__name__}")
    return out


def check_indexes(values: Iterable[Any]) -> None:
    """Series combine by position, which is what pandas does only if their indexes are equal."""
    indexes = [value.index for value in values if is_series(value)]
    if not all(index.equals(indexes[0]) for index in indexes[1:]):
        raise ValueError(
            "the indexes of two Series differ, and operands combine by position: "
            "align them first, or pass .to_numpy() if position is what you mean"
        )
