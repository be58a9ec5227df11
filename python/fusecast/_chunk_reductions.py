"""Reductions across chunks.

Each chunk is reduced in the task that computes it, to the C library's state of that reduction. The
states are again a Dask array, of records, with one element for each chunk along the reduced axes.
Neighbours are merged a few at a time until one is left, so no task depends on many others.
"""

import math
from typing import Any

import dask.array as da
import numpy as np
from numpy.lib.array_utils import normalize_axis_tuple

from fusecast import _core
from fusecast._chunks import DaskArray, Planner, Task
from fusecast._lazy import Lazy, call, node
from fusecast._types import Step

# About how many states one task merges.
_FAN_IN = 16


class _Reduction:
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


class _ChunkState:
    """A task whose last arguments say where its chunk lies."""

    def __init__(self, task: Task, reduction: _Reduction) -> None:
        self.task, self.reduction = task, reduction

    def __call__(self, *arguments: Any) -> Any:
        task, count = self.task, len(self.reduction.axes)
        steps = task.steps_over(arguments[:-count])
        places = [x[0] for x in arguments[-count:]]
        return self.reduction.state(steps, task.root, task.options, places)


def _places(lengths: tuple[int, ...]) -> DaskArray:
    starts = np.cumsum(lengths) - lengths
    return da.from_array(np.rec.fromarrays([starts, lengths]).view(np.ndarray), 1)


def _across_chunks(planner: Planner, reduction: Lazy, axes: tuple[int, ...]) -> DaskArray:
    (operand,) = reduction.operands
    how, chunks = _Reduction(reduction, axes), planner.chunks(operand)
    states = planner.per_chunk(
        operand,
        lambda task: _ChunkState(task, how),
        how.record_dtype(),
        axes,
        [(_places(chunks[axis]), (axis,)) for axis in axes],
    )
    every_axis = tuple(range(operand.ndim))
    while True:
        left = [axis for axis in axes if states.shape[axis] > 1]
        # Along one axis at a time, unless they are short.
        width = _FAN_IN
        group = {}
        for axis in left:
            group[axis] = min(width, states.shape[axis])
            width //= group[axis]
        grouped = states.rechunk(group, method="tasks")
        finish = all(grouped.numblocks[axis] == 1 for axis in axes)
        states = da.blockwise(
            how.merged,
            every_axis,
            grouped,
            every_axis,
            token="fusecast-merge",
            adjust_chunks={axis: (1,) * grouped.numblocks[axis] for axis in axes},
            meta=np.empty((0,) * operand.ndim, reduction.dtype if finish else states.dtype),
            finish=finish,
        )
        if finish:
            return states


def _integer_spread(planner: Planner, reduction: Lazy, axes: tuple[int, ...]) -> DaskArray:
    """NumPy truncates the mean and then each square, so the chunks must be read twice."""
    (x,), dtype = reduction.operands, reduction.dtype
    count = math.prod(x.shape[axis] for axis in axes)

    def total(terms: Lazy) -> Lazy:
        options = {"axis": axes, "keepdims": True, "dtype": dtype}
        return planner.leaf(_kept(planner, node("sum", [terms], options), axes), None, x.rules)

    deviations = x - (total(x) / count).astype(dtype)
    freedom = max(count - reduction.options["ddof"], 0)
    variance = (total(deviations * deviations) / freedom).astype(dtype)
    is_root = reduction.function == "std"
    return planner.array(call("sqrt", variance).astype(dtype) if is_root else variance)


def _kept(planner: Planner, reduction: Lazy, axes: tuple[int, ...]) -> DaskArray:
    """The reduction with length 1 on its axes."""
    (operand,) = reduction.operands
    chunks = planner.chunks(operand)
    if not operand.size:
        values = reduction.materialize()
        return da.from_array(
            values if reduction.options["keepdims"] else np.expand_dims(values, axes)
        )
    if all(len(chunks[axis]) == 1 for axis in axes):
        assert reduction.function is not None
        whole = node(reduction.function, [operand], {**reduction.options, "keepdims": True})
        return planner.per_chunk(operand, None, whole.dtype, axes, result=whole)
    if reduction.function in ("var", "std") and reduction.dtype.kind not in "fc":
        return _integer_spread(planner, reduction, axes)
    return _across_chunks(planner, reduction, axes)


def reduce_chunks(planner: Planner, reduction: Lazy) -> DaskArray:
    """Compute a reduction whose operand is element-wise over stand-ins."""
    (operand,) = reduction.operands
    given = reduction.options["axis"]
    is_whole = given is None or operand.ndim == 0
    axes = range(operand.ndim) if is_whole else normalize_axis_tuple(given, operand.ndim)
    array = _kept(planner, reduction, tuple(sorted(axes)))
    if reduction.options["keepdims"] or not axes:
        return array
    return array[tuple([0 if axis in axes else slice(None) for axis in range(operand.ndim)])]
