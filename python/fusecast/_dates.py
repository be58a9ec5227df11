"""NumPy's dates and durations. Fused, they are counts of one unit, and NaT is the least int64."""

from collections.abc import Callable
from typing import Any

import numpy as np

from fusecast._gaps import apply, either
from fusecast._lazy import Lazy, leaf, node
from fusecast._libraries import Fused, Library
from fusecast._written import COMPARISONS, Written

_NAT = int(np.iinfo(np.int64).min)


def _in_unit(x: Fused, dtype: np.dtype[Any]) -> Lazy | None:
    """The counts in the unit of `dtype`. Only a single date or duration is converted."""
    if x.labels == dtype:
        return x.values
    if x.values.function is not None or x.values.shape:
        return None
    converted = np.asarray(x.values.value).view(x.labels).astype(dtype)
    return leaf(converted.view(np.int64), None, x.values.rules)


class Dates(Library):
    name = "NumPy"

    def numbers(self, value: Any) -> Any:
        return np.asarray(value)

    def memory(self, destination: Any) -> Any:
        return destination

    def open(self, value: Any, leaf: Callable[[Any], Lazy]) -> Fused | None:
        if not value.dtype.isnative:
            return None
        return Fused(self, leaf(np.asarray(value).view(np.int64)), value.dtype)

    def fuse(
        self, current: Lazy, call: Written, operands: list[Fused | Lazy]
    ) -> Fused | Lazy | None:
        name = call.name
        dates = [x for x in operands if isinstance(x, Fused)]
        is_known = name in COMPARISONS or name in ("add", "subtract")
        if not is_known or len(dates) != 2 or call.form not in ("operator", "function"):
            return None
        *wanted, dtype = getattr(np, name).resolve_dtypes((dates[0].labels, dates[1].labels, None))
        counts = [x for x in map(_in_unit, dates, wanted) if x is not None]
        if len(counts) != 2:
            return None
        result = node(name, counts, {})
        is_nat = either(x == _NAT for x in counts)
        if name in COMPARISONS:
            return apply("where", is_nat, name == "not_equal", result)
        return Fused(self, apply("where", is_nat, _NAT, result), dtype)

    def dtype(self, fused: Fused) -> Any:
        return fused.labels

    def bare(self, fused: Fused) -> Fused | Lazy:
        return fused

    def wrap(self, labels: Any, values: Any, gaps: Any) -> Any:
        return values.view(labels)


LIBRARY = Dates()
