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

from fusecast._chunks import DaskArray, Planner, Task
from fusecast._lazy import Lazy, call, node
from fusecast._reduction_states import Reduction

# About how many states one task merges.
_FAN_IN = 16


class _ChunkState:
    """A task whose last arguments say where its chunk lies."""

    def __init__(self, task: Task, reduction: Reduction) -> None:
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
    how, chunks = Reduction(reduction, axes), planner.chunks(operand)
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
