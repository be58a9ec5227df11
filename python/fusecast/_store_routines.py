"""The routines that stream over stores, written as calls that the splitter knows."""

from collections.abc import Mapping, Sequence
from typing import Any

from numpy.lib.array_utils import normalize_axis_index

from fusecast._gaps import NAN_SKIPPING, skipping_nan
from fusecast._lazy import Lazy
from fusecast._stores import is_store
from fusecast._translate import translate

_HIGHEST_DIFFERENCE = 64


def _diff(x: Lazy, n: Any = 1, axis: Any = -1, *ends: Any, **named_ends: Any) -> Lazy | None:
    if ends or named_ends or type(n) is not int or not 0 < n <= _HIGHEST_DIFFERENCE or not x.ndim:
        return None
    before = (slice(None),) * normalize_axis_index(axis, x.ndim)
    for _ in range(n):
        later, earlier = x[(*before, slice(1, None))], x[(*before, slice(-1))]
        x = later != earlier if x.dtype == bool else later - earlier
    return x


def streamed(name: str, operands: Sequence[Lazy], options: Mapping[str, Any]) -> Lazy | None:
    """None for any other routine, and for operands that are not over stores."""
    if len(operands) != 1 or options["args"][:1] != ({"operand": 0},):
        return None
    (x,), args, kwargs = operands, options["args"][1:], options["kwargs"]
    if not all(is_store(y.value) for y in x.leaves() if y.is_foreign):
        return None
    if name == "diff":
        return _diff(x, *args, **kwargs)
    plain = name.removeprefix("nan")
    taken = (
        translate(plain, (x, *args), kwargs) if plain != name and plain in NAN_SKIPPING else None
    )
    if taken is None or "dtype" in taken.options or x.dtype.kind == "c":
        return None
    return skipping_nan(plain, x, taken.options)
