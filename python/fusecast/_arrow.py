"""Arrow's arrays. They have few operators, so each call is the function of `pyarrow.compute`."""

import functools
from collections.abc import Mapping
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fusecast import _core
from fusecast._lazy import call as lazy_call
from fusecast._libraries import Library
from fusecast._written import COMPARISONS, Written

_FUNCTIONS = {
    **{name: name for name in (*COMPARISONS, "add", "subtract", "multiply", "power")},
    **{name: name for name in ("sum", "mean", "min", "max", "any", "all")},
    "negative": "negate",
    "absolute": "abs",
    "prod": "product",
    "cumsum": "cumulative_sum",
    "is_null": "is_null",
    "is_not_null": "is_valid",
    "fill_null": "fill_null",
}
_THREE_VALUED = {
    **dict.fromkeys(("bitwise_and", "logical_and"), "and_kleene"),
    **dict.fromkeys(("bitwise_or", "logical_or"), "or_kleene"),
    **dict.fromkeys(("invert", "logical_not"), "invert"),
}
_SPREADS = {"var": "variance", "std": "stddev"}


def _is_arrow(value: object) -> bool:
    return isinstance(value, Arrow.classes)


def _is_boolean(value: Any) -> bool:
    return bool(value.type == pa.bool_()) if _is_arrow(value) else np.asarray(value).dtype == bool


def _filled(value: Any) -> Any:
    """The numbers, with 1 for a null, which no function warns of."""
    if not _is_arrow(value):
        return value
    filled = pc.fill_null(value, pa.scalar(1).cast(value.type))
    if isinstance(filled, pa.Scalar):
        return np.dtype(filled.type.to_pandas_dtype()).type(filled.as_py())
    return filled.to_numpy(zero_copy_only=False)


def _by_engine(name: str, args: tuple[Any, ...], kwargs: Mapping[str, Any]) -> Any:
    """An element-wise function that Arrow lacks, or has with another meaning, as it has `/`."""
    values = lazy_call(name, *map(_filled, args), **kwargs).materialize()
    nulls = functools.reduce(pc.or_, [pc.is_null(x) for x in args if _is_arrow(x)])
    result = pa.array(values) if values.ndim else pa.scalar(values)
    return pc.if_else(nulls, pa.scalar(None, result.type), result)


class Arrow(Library):
    name = "Arrow"
    classes = (pa.Array, pa.ChunkedArray, pa.Scalar)
    priority = 2

    def call(self, call: Written) -> Any:
        form, name, args, kwargs, _ = call
        if name in ("getitem", "copy"):
            return super().call(call)
        kwargs = {k: x for k, x in kwargs.items() if k != "axis" or x not in (None, 0, -1)}
        if name in ("argmin", "argmax") and len(args) == 1 and not kwargs:
            return pc.index(*args, getattr(pc, name.removeprefix("arg"))(*args))
        if name in _THREE_VALUED and (name.startswith("logical") or all(map(_is_boolean, args))):
            return getattr(pc, _THREE_VALUED[name])(*map(self.truth, args))
        if name == "where" and form != "method":
            return pc.if_else(self.truth(args[0]), *args[1:])
        if name == "astype":
            return args[0].cast(pa.from_numpy_dtype(*args[1:], *kwargs.values()))
        if name in _SPREADS and len(args) == 1:
            return getattr(pc, _SPREADS[name])(*args, **kwargs)
        if name in _FUNCTIONS and not kwargs:
            return getattr(pc, _FUNCTIONS[name])(*args)
        if _core.function_named(name):
            return _by_engine(name, args, kwargs)
        raise TypeError(f"{name} is not supported for a {type(args[0]).__name__} of Arrow")

    def truth(self, value: Any) -> Any:
        return value if _is_boolean(value) else pc.not_equal(value, 0)

    def copy(self, value: Any) -> Any:
        return value  # it cannot change

    def numbers(self, value: Any) -> Any:
        if isinstance(value, pa.Scalar):
            return _filled(value) if value.is_valid else None
        return None if value.null_count else value.to_numpy(zero_copy_only=False)

    def memory(self, destination: Any) -> Any:
        raise TypeError("Arrow's arrays cannot be written to: take the result as a new one")


LIBRARY = Arrow()
