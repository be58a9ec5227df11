"""The shape rule on its own."""

import operator
from collections.abc import Iterable
from typing import SupportsIndex

from fusecast import _core
from fusecast._types import Align, Shape


def integers(given: SupportsIndex | Iterable[SupportsIndex]) -> tuple[int, ...]:
    """Read a shape or a list of axes, where NumPy lets one integer stand for a tuple."""
    if isinstance(given, Iterable) and getattr(given, "ndim", 1) > 0:
        return tuple(map(operator.index, given))
    return (operator.index(given),)  # type: ignore[arg-type]


def broadcast_shapes(
    *shapes: SupportsIndex | Iterable[SupportsIndex],
    strict: bool = False,
    align: Align = "trailing",
) -> Shape:
    """Return the shape that operands of these shapes give, or raise ValueError saying why not."""
    return _core.broadcast_shapes(tuple(map(integers, shapes)), {"strict": strict, "align": align})
