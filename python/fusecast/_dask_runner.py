"""Hands a tree to Dask, as one task for each chunk.

The library's splitter turns the tree into assignments, and says which *window* of each array they
read. Here each assignment becomes a Dask array, cut wherever one of its inputs is.

A reduction's task gives the state of its chunk. The states are again a Dask array, of records,
with one element for each chunk along the reduced axes. Neighbours are merged a few at a time until
one is left, so no task depends on many others.
"""

import copy
import math
import operator
from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

import dask.array as da
import numpy as np

from fusecast import _core
from fusecast._dask_tasks import ChunkState, Reduction, Task, Values, merge_records, records_of
from fusecast._lazy import Lazy, leaf, linearize, node
from fusecast._operands import as_plain, stand_in
from fusecast._types import Options, RunOptions, Shape, Step

DaskArray: TypeAlias = Any
# On one axis of an array: the first index, the step, the count, and the axis that they run along.
Span: TypeAlias = tuple[int, int, int, int | None]

# About how many states one task merges.
_FAN_IN = 16


def _common_chunks(length: int, chunkings: list[tuple[int, ...]]) -> tuple[int, ...]:
    """Cut an axis wherever any operand does. No chunk is empty."""
    cuts = {int(cut) for sizes in chunkings for cut in np.cumsum(sizes)}
    return tuple(np.diff(sorted(cuts | {0, length})).tolist())


def _places(lengths: tuple[int, ...]) -> DaskArray:
    starts = np.cumsum(lengths) - lengths
    return da.from_array(np.rec.fromarrays([starts, lengths]).view(np.ndarray), 1)


def _seen_through(array: Any, window: Sequence[Span]) -> Any:
    index: list[Any] = []
    for (first, step, count, along), length in zip(window, array.shape, strict=True):
        stop = first + (count - 1) * step + (1 if step > 0 else -1)
        part = (
            slice(None)
            if (step, count) == (1, length)
            else slice(first, stop if stop >= 0 else None, step)
        )
        index.append(first if along is None else part)
    return array if all(x == slice(None) for x in index) else array[tuple(index)]


class _Chunked:
    """The inputs of an assignment, all cut at the same places."""

    def __init__(self, shape: Shape, steps: list[Any], array_of: Callable[[Any], Any]) -> None:
        self.task = Task(len(shape), steps.copy())
        seen = []

        def add_input(step: int, array: Any, axes: tuple[int, ...]) -> None:
            self.task.steps[step : step + 1] = [(None, None, None)]
            self.task.holes.append((step, axes))
            seen.append((array, axes))

        for i, (kind, key, window) in enumerate(steps):
            if kind == "window":
                axes = tuple([along for *_, along in window if along is not None])
                add_input(i, _seen_through(array_of(key), window), axes)
        # The task learns a chunk's shape from its inputs, so one must lie along every axis.
        for axis, length in enumerate(shape):
            if not any(axis in axes for _, axes in seen):
                add_input(len(self.task.steps), stand_in((length,), bool, None), (axis,))
                self.task.is_stretched = True
        chunkings: list[list[tuple[int, ...]]] = [[] for _ in shape]
        for array, axes in seen:
            for axis, sizes in zip(axes, getattr(array, "chunks", ()), strict=False):
                chunkings[axis].append(sizes)
        self.chunks = tuple(map(_common_chunks, shape, chunkings))
        self._arguments: list[Any] = []
        for array, axes in seen:
            chunks = tuple([self.chunks[axis] for axis in axes])
            if not isinstance(array, da.Array):
                array = da.from_array(np.asarray(array), chunks)
            self._arguments += [array if array.chunks == chunks else array.rechunk(chunks), axes]

    def each(
        self,
        function: Callable[..., Any],
        dtype: np.dtype[Any],
        reduced: Sequence[int] = (),
        extras: Sequence[Any] = (),
    ) -> DaskArray:
        """A chunk comes to length 1 on the `reduced` axes."""
        chunks = {i: (1,) * len(x) if i in reduced else x for i, x in enumerate(self.chunks)}
        return da.blockwise(
            function,
            tuple(chunks),
            *self._arguments,
            *extras,
            token="fusecast",
            adjust_chunks=chunks,
            align_arrays=False,
            meta=np.empty((0,) * len(chunks), dtype),
        )


def _merged(states: DaskArray, how: Reduction, dtype: np.dtype[Any]) -> DaskArray:
    every_axis = tuple(range(states.ndim))
    while True:
        # Along one axis at a time, unless they are short.
        width = _FAN_IN
        group = {}
        for axis in [axis for axis in how.axes if states.shape[axis] > 1]:
            group[axis] = min(width, states.shape[axis])
            width //= group[axis]
        grouped = states.rechunk(group, method="tasks")
        finish = all(grouped.numblocks[axis] == 1 for axis in how.axes)
        states = da.blockwise(
            merge_records,
            every_axis,
            grouped,
            every_axis,
            token="fusecast-merge",
            adjust_chunks={axis: (1,) * grouped.numblocks[axis] for axis in how.axes},
            meta=np.empty((0,) * states.ndim, dtype if finish else states.dtype),
            reduction=how,
            finish=finish,
        )
        if finish:
            return states


def _regroups(x: Lazy) -> bool:
    """Whether it is a reshape that does more than add or drop axes of length 1."""
    if x.function != "reshape":
        return False
    return [n for n in x.shape if n != 1] != [n for n in x.operands[0].shape if n != 1]


class DaskRunner:
    def __init__(self, options: RunOptions) -> None:
        self._cap = options.get("element_cap")
        self._options: Options = {
            "order": options.get("order", "K"),
            "memory_cap": options.get("memory_cap"),
        }

    def run(self, tree: Lazy) -> DaskArray:
        """Its operands are Dask's, or plain. Dask knows best how to regroup its chunks."""
        built: dict[int, Lazy] = {}
        for x in tree.walk():
            operands = [built[id(y)] for y in x.operands]
            if _regroups(x):
                built[id(x)] = leaf(da.reshape(self._split(operands[0]), x.shape), None, x.rules)
            elif x.function and any(map(operator.is_not, operands, x.operands)):
                built[id(x)] = node(x.function, operands, x.options)
            else:
                built[id(x)] = x
        return copy.copy(self._split(built[id(tree)]))  # Dask's arrays can be assigned to

    def _split(self, tree: Lazy) -> DaskArray:
        if not tree.size:
            return da.empty(tree.shape, dtype=tree.dtype, chunks=-1)
        stores: dict[int, object] = {}

        def as_store(x: Lazy) -> Any:
            array = x.value if isinstance(x.value, da.Array) else as_plain(x.value, x.label)
            if not isinstance(array, da.Array | np.ndarray):
                return array
            if id(x.value) not in stores:
                stores[id(x.value)] = _core.wrap_store(
                    array, array.shape, array.dtype, (), True, False, None
                )
            return stores[id(x.value)]

        held: dict[int, Any] = {}
        for key, shape, dtype, steps, reduction in _core.split_tree(
            *linearize([tree], as_store), tree.rules
        ):
            if self._cap is not None and math.prod(shape) > self._cap:
                raise ValueError(
                    f"a tree of {math.prod(shape)} elements is over the cap of {self._cap}"
                )
            result = held[key] = self._array(
                shape, dtype, steps, reduction, lambda x: held[x] if type(x) is int else x
            )
        return result

    def _array(
        self,
        shape: Shape,
        dtype: np.dtype[Any],
        steps: list[Step],
        reduction: Any,
        array_of: Callable[[Any], Any],
    ) -> DaskArray:
        if reduction and not math.prod(shape):
            name, options, operand_dtype = reduction
            return da.asarray(np.asarray(node(name, [np.empty(shape, operand_dtype)], options)))
        if reduction:
            return self._reduced(_Chunked(shape, steps, array_of), shape, dtype, *reduction)
        kind, key, window = steps[-1]
        if kind == "window" and list(window) == [
            (0, 1, n, i if n > 1 else None) for i, n in enumerate(shape)
        ]:
            array = array_of(key)
            if isinstance(array, da.Array) and (array.shape, array.dtype) == (shape, dtype):
                return array
        chunked = _Chunked(shape, steps, array_of)
        return chunked.each(Values(chunked.task, self._options), dtype)

    def _reduced(
        self,
        chunked: _Chunked,
        shape: Shape,
        dtype: np.dtype[Any],
        name: str,
        options: Any,
        operand_dtype: np.dtype[Any],
    ) -> DaskArray:
        how = Reduction(name, options, shape, operand_dtype)
        axes = how.axes
        if all(len(chunked.chunks[axis]) == 1 for axis in axes):
            array = chunked.each(Values(chunked.task, self._options, how), dtype, axes)
        else:
            sample = np.zeros((1,) * how.rank, how.dtype)
            record = records_of(
                how.state([(None, sample, None)], 0, {}, [(0, 1)] * len(axes))
            ).dtype
            places = [x for axis in axes for x in (_places(chunked.chunks[axis]), (axis,))]
            task = ChunkState(chunked.task, self._options, how)
            array = _merged(chunked.each(task, record, axes, places), how, dtype)
        if options["keepdims"] or not axes:
            return array
        return array[tuple([0 if axis in axes else slice(None) for axis in range(how.rank)])]
