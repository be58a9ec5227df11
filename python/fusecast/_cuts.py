"""Where to cut a result into pieces that fit a budget, and split few of the stores' chunks."""

import math
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from fusecast._boxes import Box
from fusecast._split import Window
from fusecast._types import Shape

# A reduction's piece is this deep before it grows wide, so that merging its state costs little.
_LEAST_DEPTH = 16


class Grid(NamedTuple):
    """The chunks of one store, as they lie over the result."""

    lengths: list[int]
    before: list[int]  # how much of the first chunk lies before the result begins


def grid_of(chunks: Shape, window: Window, shape: Shape) -> Grid:
    grid = Grid([1] * len(shape), [0] * len(shape))
    for chunk, (indices, axis) in zip(chunks, window, strict=True):
        if axis is not None:
            stride, offset = abs(indices.step), indices.start % chunk
            grid.lengths[axis] = -(-chunk // stride)
            grid.before[axis] = (offset if indices.step > 0 else chunk - 1 - offset) // stride
    return grid


class Cuts:
    """`cost` gives the bytes that a piece of some shape needs. Unless the budget is `firm`, a piece
    may pass it to hold one chunk, since reading part of one costs as much as reading it all."""

    def __init__(
        self,
        shape: Shape,
        read: Sequence[Grid],
        written: Grid | None,
        cost: Callable[[Shape], int],
        budget: int,
        *,
        firm: bool,
        reduced: Sequence[int] = (),
    ) -> None:
        self._shape, self._reduced = shape, reduced
        self._cost: Callable[[Sequence[int]], int] = lambda x: cost(tuple(map(min, x, shape)))
        self._lengths, self._before = list(shape), [0] * len(shape)
        if self._cost(shape) <= budget:
            return
        grids = [*read, *([written] if written else [])]
        # To write a chunk twice costs more than to read one twice.
        unit = written.lengths if written else [1] * len(shape)
        limit = budget if firm else max([budget, *(self._cost(x.lengths) for x in grids)])
        self._lengths = self._smallest(grids, unit, limit)
        self._grow(budget)
        for axis, length in enumerate(self._lengths):
            leader = (
                written
                if unit[axis] > 1
                else max(grids, key=lambda x: x.lengths[axis], default=None)
            )
            if (
                leader
                and length % leader.lengths[axis] == 0
                and length < shape[axis] + leader.before[axis]
            ):
                self._before[axis] = leader.before[axis]

    def _smallest(self, grids: Sequence[Grid], unit: list[int], limit: int) -> list[int]:
        columns = list(zip(unit, *(x.lengths for x in grids), strict=True))
        lengths = [math.lcm(*column) for column in columns]
        if self._cost(lengths) > limit:
            lengths = [max(column) for column in columns]
        lengths = [
            -(-min(x, n) // u) * u for x, n, u in zip(lengths, self._shape, unit, strict=True)
        ]
        while self._cost(lengths) > limit and math.prod(lengths) > 1:
            if lengths == unit:
                unit = [1] * len(unit)
            axis = max((i for i, u in enumerate(unit) if lengths[i] > u), key=lengths.__getitem__)
            lengths[axis] = -(-lengths[axis] // unit[axis] // 2) * unit[axis]
        return lengths

    def _grow(self, budget: int) -> None:
        def double(axis: int) -> bool:
            longer = [2 * n if i == axis else n for i, n in enumerate(self._lengths)]
            fits = self._lengths[axis] < self._shape[axis] and self._cost(longer) <= budget
            self._lengths = longer if fits else self._lengths
            return fits

        for axis in reversed(self._reduced):
            while math.prod(self._lengths[i] for i in self._reduced) < _LEAST_DEPTH and double(
                axis
            ):
                pass
        for axis in reversed(range(len(self._shape))):
            while double(axis):
                pass

    def __iter__(self) -> Iterator[Box]:
        """In C order, but that the pieces which reduce to the same results come together."""
        axes = list(zip(self._shape, self._lengths, self._before, strict=True))
        starts = [range(-before, n, length) for n, length, before in axes]
        order = sorted(range(len(axes)), key=lambda axis: axis in self._reduced)
        for number in range(math.prod(map(len, starts))):
            piece, rest = [range(0)] * len(axes), number
            for axis in reversed(order):
                rest, i = divmod(rest, len(starts[axis]))
                start = starts[axis][i]
                piece[axis] = range(
                    max(start, 0), min(start + self._lengths[axis], self._shape[axis])
                )
            yield tuple(piece)
