"""Boxes: the indices that are wanted along each axis of an array, which may step or run back."""

import math
from collections.abc import Iterable, Sequence
from typing import Any, TypeAlias

from fusecast._types import Shape

Box: TypeAlias = tuple[range, ...]


def whole_box(shape: Shape) -> Box:
    return tuple(map(range, shape))


def shape_of(box: Box) -> Shape:
    return tuple(map(len, box))


def size_of(box: Box) -> int:
    return math.prod(map(len, box))


def slice_of(indices: range) -> slice:
    if not indices:
        return slice(0)
    stop = indices[-1] + (1 if indices.step > 0 else -1)
    return slice(indices.start, stop if stop >= 0 else None, indices.step)


def slices_of(box: Box) -> tuple[slice, ...]:
    return tuple(map(slice_of, box))


def hull(boxes: Sequence[Box]) -> Box:
    """The smallest box that holds them all, none of which is empty. It runs forwards."""
    around = []
    for ranges in zip(*boxes, strict=True):
        ends = [end for r in ranges for end in (r[0], r[-1])]
        low = min(ends)
        step = math.gcd(*(r.step for r in ranges if len(r) > 1), *(end - low for end in ends))
        around.append(range(low, max(ends) + 1, step or 1))
    return tuple(around)


def within(box: Box, outer: Box) -> Box:
    """Where a box lies in an array that holds only `outer`."""
    inner = []
    for r, around in zip(box, outer, strict=True):
        start, step = around.index(r[0]), r.step // around.step if len(r) > 1 else 1
        inner.append(range(start, start + step * len(r), step))
    return tuple(inner)


def joined(boxes: Iterable[Box]) -> list[tuple[Box, list[Box]]]:
    """Gather boxes that overlap, as a stencil's do, wherever their hull is no more to read."""
    groups: list[tuple[Box, list[Box]]] = []
    for box in boxes:
        for i, (around, members) in enumerate(groups):
            wider = hull([around, box])
            if size_of(wider) <= size_of(around) + size_of(box):
                groups[i] = wider, [*members, box]
                break
        else:
            groups.append((hull([box]), [box]))
    return groups


def spelled_out(index: tuple[Any, ...], rank: int) -> tuple[Any, ...]:
    """A basic index without its ellipsis, and with an item for every axis."""
    rest = [slice(None)] * (rank - sum(x is not None and x is not ... for x in index))
    at = next((i for i, x in enumerate(index) if x is ...), len(index))
    return (*index[:at], *rest, *index[at + 1 :])
