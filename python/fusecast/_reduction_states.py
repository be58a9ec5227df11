"""The C library's state of a reduction, as an array of records that pieces can merge."""

import math
from typing import Any

import numpy as np

from fusecast import _core
from fusecast._lazy import Lazy
from fusecast._types import Step


class Reduction:
    """What a worker needs to know of one. Its results keep the reduced axes."""

    def __init__(self, reduction: Lazy, axes: tuple[int, ...]) -> None:
        (operand,) = reduction.operands
        self.axes, self.rank, self.dtype = axes, operand.ndim, operand.dtype
        self.layout: Step = ("layout", operand.shape, operand.dtype)
        self.name, self.options = reduction.function, {**reduction.options, "keepdims": True}

    def _after(self, steps: list[Step]) -> tuple[tuple[Step, ...], int]:
        """The steps with the reduction's own at their end, and its position."""
        return (*steps, self.layout, (self.name, (len(steps),), self.options)), len(steps) + 1

    def state(self, steps: list[Step], root: int, options: Any, places: Any) -> Any:
        """The state of a chunk. `places` has its start and length on each reduced axis."""
        corner = [0] * self.rank
        for axis, (start, _) in zip(self.axes, places, strict=True):
            corner[axis] = int(start)
        listed, own = self._after(steps)
        parts = _core.reduce_piece(listed, (own, root), options, tuple(corner))
        return _records(math.prod(int(length) for _, length in places), parts)

    def record_dtype(self) -> np.dtype[Any]:
        sample = np.zeros((1,) * self.rank, self.dtype)
        dtype: np.dtype[Any] = self.state(
            [(None, sample, None)], 0, {}, [(0, 1)] * len(self.axes)
        ).dtype
        return dtype

    def merged(self, records: Any, *, finish: bool) -> Any:
        steps: list[Step] = []
        counts = []
        for place in np.ndindex(*(records.shape[axis] for axis in self.axes)):
            index = [slice(None)] * self.rank
            for axis, i in zip(self.axes, place, strict=True):
                index[axis] = slice(i, i + 1)
            state = records[tuple(index)]
            counts.append(int(state["count"].flat[0]))
            steps += [(None, state[part], None) for part in records.dtype.names[1:]]
        listed, own = self._after(steps)
        parts = _core.merge_states(listed, (own, *range(len(steps))), {}, tuple(counts), finish)
        return parts[0] if finish else _records(sum(counts), parts)


def _records(count: int, parts: tuple[Any, ...]) -> Any:
    fields = dict(zip(("count", "value", "extra"), (np.int64(count), *parts), strict=False))
    records = np.empty(parts[0].shape, [(name, x.dtype) for name, x in fields.items()])
    for name, values in fields.items():
        records[name] = values
    return records
