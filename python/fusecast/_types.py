"""The types that signatures share."""

from typing import Any, Literal, Protocol, TypeAlias, TypedDict

import numpy as np

Shape: TypeAlias = tuple[int, ...]
Order: TypeAlias = Literal["K", "A", "C", "F"]
Casting: TypeAlias = Literal["no", "equiv", "safe", "same_kind", "unsafe"]
Align: TypeAlias = Literal["trailing", "leading"]

# A tree's shape and dtype, and if it is a weak number its value, or `...` for a huge integer.
Description: TypeAlias = tuple[Shape, np.dtype[Any], Any]

# One node of a tree on its way to the extension; python/src/steps.c lists the forms.
Step: TypeAlias = tuple[str | None, Any, Any]


class Scope(Protocol):
    """Any mapping, or anything else that is indexed by name and raises KeyError."""

    def __getitem__(self, name: str, /) -> Any: ...


class Rules(TypedDict, total=False):
    """Variations on the shape rule."""

    strict: bool
    align: Align


class RunOptions(TypedDict, total=False):
    """Where results go, and what computing them may use."""

    out: Any
    order: Order
    casting: Casting
    memory_cap: int | None
    element_cap: int | None
    work_cap: float | None


class Options(Rules, RunOptions, total=False):
    """Every option of `evaluate`."""
