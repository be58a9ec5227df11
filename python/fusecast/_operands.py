"""Turning whatever holds numbers into an ndarray over the same memory."""

import sys
from typing import Any

import numpy as np

from fusecast import _core
from fusecast._libraries import library_of

# What marks an object as more than the numbers that NumPy would take from it.
_MEANINGS = ("unit", "units", "mask", "__arrow_c_array__", "__arrow_c_stream__")


def is_instance(value: object, module: str, name: str) -> bool:
    """Test for a class without importing its module: if that is not loaded, it has no instances."""
    return module in sys.modules and isinstance(value, getattr(sys.modules[module], name, ()))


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


def _refuse_loss(value: object, what: str) -> None:
    library = library_of(value)
    if library is not None and library.numbers(value) is None:
        raise TypeError(
            f"{what} is a {type(value).__name__}, which means more than its numbers: "
            "pass it as an operand of its own, or convert it yourself"
        )


def _refuse_loss_within(items: list[Any] | tuple[Any, ...], what: str, depth: int = 0) -> None:
    if set(map(type, items)) <= {int, float} or depth > 64:  # NumPy refuses one so deep
        return
    for item in items:
        if isinstance(item, list | tuple):
            _refuse_loss_within(item, what, depth + 1)
        else:
            _refuse_loss(item, what)


def _convert(value: Any, what: str, copy: bool | None) -> np.ndarray[Any, Any]:
    if isinstance(value, list | tuple):
        _refuse_loss_within(value, f"an item of {what}")
    elif isinstance(value, bytes):
        value = memoryview(value)  # NumPy would take it for one string
    elif library_of(value):
        _refuse_loss(value, what)
    elif not hasattr(type(value), "__fusecast_style__"):
        for meaning in _MEANINGS:
            if getattr(value, meaning, None) is not None:
                raise TypeError(
                    f"{what} is a {type(value).__name__}, which has no arithmetic, and an array "
                    f"made of it would lose its {meaning if meaning[0] != '_' else 'gaps'}"
                )
    if hasattr(type(value), "__dlpack__") and not _has_array_protocol(value):
        return np.from_dlpack(value)
    array = np.array(value, copy=copy, subok=True)
    _refuse_loss(array, f"the array of {what}")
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


def stand_in(shape: tuple[int, ...], dtype: Any, name: str | None) -> np.ndarray[Any, Any]:
    """An ndarray of a shape and dtype that takes no memory."""
    return np.broadcast_to(as_plain(np.zeros((), dtype), name), shape)


def checked_out(out: object) -> np.ndarray[Any, Any]:
    """Check an `out` that is not exactly an ndarray. The extension calls this."""
    if not isinstance(out, np.ndarray):
        raise TypeError(f"out must be a NumPy array, not a {type(out).__name__}")
    return out
