"""What recognisers share: masks of missing values, and reductions that skip NaN."""

import functools
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from fusecast._lazy import Lazy, node
from fusecast._libraries import Fused

NAN_SKIPPING = frozenset({"sum", "prod", "mean", "min", "max", "var", "std"})


def apply(function: str, *operands: Any) -> Lazy:
    return node(function, operands, {})


def values_of(operands: Iterable[Fused | Lazy]) -> list[Lazy]:
    return [x.values if isinstance(x, Fused) else x for x in operands]


def either(masks: Iterable[Lazy | None]) -> Lazy | None:
    """True wherever any of them is. None is a mask that hides nothing."""
    distinct = {id(mask): mask for mask in masks if mask is not None}
    return functools.reduce(_or, distinct.values()) if distinct else None


def _or(a: Lazy, b: Lazy) -> Lazy:
    return apply("bitwise_or", a, b)


def stretched(mask: Lazy | None, values: Lazy) -> Lazy | None:
    if mask is None or mask.shape == values.shape:
        return mask
    return node("broadcast_to", [mask], {"shape": values.shape})


def is_ufunc(name: str) -> bool:
    return isinstance(getattr(np, name, None), np.ufunc)


def skipping_nan(name: str, x: Lazy, options: Mapping[str, Any]) -> Lazy:
    """One of `NAN_SKIPPING`, from calls that chunked operands have too. `x` is real."""
    plain = node(name, [x], options)
    if x.dtype.kind != "f":
        return plain
    over = {"axis": options["axis"], "keepdims": options["keepdims"]}
    is_gap = apply("isnan", x)
    if name in ("sum", "prod"):
        return node(name, [apply("where", is_gap, int(name == "prod"), x)], options)
    if name in ("min", "max"):
        found = node(name, [apply("where", is_gap, np.inf if name == "min" else -np.inf, x)], over)
        return apply("where", node("all", [is_gap], over), np.nan, found)

    def total(terms: Lazy, keepdims: bool) -> Lazy:
        present = apply("where", is_gap, 0, terms)
        return node("sum", [present], {**over, "keepdims": keepdims, "dtype": np.dtype(float)})

    def count(keepdims: bool) -> Lazy:
        return node("sum", [~is_gap], {**over, "keepdims": keepdims})

    keepdims = over["keepdims"]
    if name == "mean":
        return (total(x, keepdims) / count(keepdims)).astype(plain.dtype)
    squares = total(apply("square", x - total(x, True) / count(True)), keepdims)
    freedom = count(keepdims) - options["ddof"]
    variance = apply("where", freedom > 0, squares / freedom, np.nan)
    return (apply("sqrt", variance) if name == "std" else variance).astype(plain.dtype)
