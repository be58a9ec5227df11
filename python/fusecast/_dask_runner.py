"""Hands a split tree to Dask, as one task for each chunk.

A reduction's task gives the state of its chunk. The states are again a Dask array, of records,
with one element for each chunk along the reduced axes. Neighbours are merged a few at a time until
one is left, so no task depends on many others.
"""

import copy
from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

import dask.array as da
import numpy as np

from fusecast import _core
from fusecast._boxes import slice_of, whole_box
from fusecast._lazy import Lazy
from fusecast._operands import as_plain
from fusecast._reduction_states import Reduction, State
from fusecast._split import Split, Task, axes_of, regroups
from fusecast._types import Options, RunOptions
from fusecast._winner import REDUCTIONS

DaskArray: TypeAlias = Any

# About how many states one task merges.
_FAN_IN = 16


# ---- What workers run ----


class _Values:
    """Computes a chunk, and reduces it too if it spans the axes of a `reduction`."""

    def __init__(self, task: Task, options: Options, reduction: Reduction | None = None) -> None:
        self.task, self.options, self.reduction = task, options, reduction

    def __call__(self, *parts: Any) -> Any:
        steps, (root,) = self.task.over(parts)
        if self.reduction:
            return self.reduction.whole(steps, root, self.options)
        return _core.materialize_trees(tuple(steps), (root,), self.options)[0]


class _ChunkState:
    """Its last arguments say where its chunk lies."""

    def __init__(self, task: Task, options: Options, reduction: Reduction) -> None:
        self.task, self.options, self.reduction = task, options, reduction

    def __call__(self, *arguments: Any) -> Any:
        count = len(self.reduction.axes)
        steps, (root,) = self.task.over(arguments[:-count])
        places = [x[0] for x in arguments[-count:]]
        return _records(self.reduction.state(steps, root, self.options, places))


def _records(state: State) -> Any:
    columns = (np.int64(state.elements), *state.parts)
    fields = dict(zip(("count", "value", "extra"), columns, strict=False))
    records = np.empty(state.parts[0].shape, [(name, x.dtype) for name, x in fields.items()])
    for name, values in fields.items():
        records[name] = values
    return records


def _merge_records(records: Any, *, reduction: Reduction, finish: bool) -> Any:
    states = []
    for place in np.ndindex(*(records.shape[axis] for axis in reduction.axes)):
        index = [slice(None)] * reduction.rank
        for axis, i in zip(reduction.axes, place, strict=True):
            index[axis] = slice(i, i + 1)
        counts, *parts = (records[tuple(index)][name] for name in records.dtype.names)
        states.append(State(int(counts.flat[0]), tuple(parts)))
    return reduction.finished(states) if finish else _records(reduction.merged(states))


# ---- Building the graph ----


def _common_chunks(length: int, chunkings: list[tuple[int, ...]]) -> tuple[int, ...]:
    """Cut an axis wherever any operand does. No chunk is empty."""
    cuts = {int(cut) for sizes in chunkings for cut in np.cumsum(sizes)}
    return tuple(np.diff(sorted(cuts | {0, length})).tolist())


def _places(lengths: tuple[int, ...]) -> DaskArray:
    starts = np.cumsum(lengths) - lengths
    return da.from_array(np.rec.fromarrays([starts, lengths]).view(np.ndarray), 1)


class _Chunked:
    """A tree's inputs, all cut at the same places."""

    def __init__(self, tree: Lazy, array_of: Callable[[Lazy], Any]) -> None:
        split = Split([tree], whole_box(tree.shape))
        seen = []
        chunkings: list[list[tuple[int, ...]]] = [[] for _ in tree.shape]
        for source, window in split.inputs:
            array, axes = array_of(source), axes_of(window)
            if window and (
                len(axes) < len(window) or tuple(r for r, _ in window) != whole_box(source.shape)
            ):
                array = array[tuple([r[0] if i is None else slice_of(r) for r, i in window])]
            if isinstance(array, da.Array):
                for axis, sizes in zip(axes, array.chunks, strict=True):
                    chunkings[axis].append(sizes)
            seen.append((array, axes))
        self.task = split.task
        self.chunks = tuple(map(_common_chunks, tree.shape, chunkings))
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
            _merge_records,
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


class DaskRunner:
    """One evaluation. `arrays` are the Dask arrays, by the id of the leaf that stands in."""

    def __init__(self, arrays: dict[int, DaskArray], options: RunOptions) -> None:
        self._arrays = arrays.copy()  # and of each call that has become one
        self._cap = options.get("element_cap")
        self._options: Options = {
            "order": options.get("order", "K"),
            "memory_cap": options.get("memory_cap"),
        }

    def run(self, tree: Lazy) -> DaskArray:
        if not tree.size:
            return da.empty(tree.shape, dtype=tree.dtype, chunks=-1)
        for x in tree.walk():  # operands first, so that a long chain does not recurse
            if x.function in REDUCTIONS or regroups(x):
                self._array_of(x)
        array = self._arrays.get(id(tree))
        if array is None or array.dtype != tree.dtype:
            return self._values(tree)
        return copy.copy(array)  # Dask's arrays can be assigned to

    def _array_of(self, x: Lazy) -> Any:
        if id(x) not in self._arrays:
            if x.function is None:
                return as_plain(x.value)
            if x.function in REDUCTIONS:
                self._arrays[id(x)] = self._reduced(x)
            elif regroups(x):
                self._arrays[id(x)] = da.reshape(self._array_of(x.operands[0]), x.shape)
            else:
                self._arrays[id(x)] = self._values(x)
        return self._arrays[id(x)]

    def _chunked(self, tree: Lazy) -> _Chunked:
        if self._cap is not None and tree.size > self._cap:
            raise ValueError(f"a tree of {tree.size} elements is over the cap of {self._cap}")
        return _Chunked(tree, self._array_of)

    def _values(self, tree: Lazy) -> DaskArray:
        chunked = self._chunked(tree)
        return chunked.each(_Values(chunked.task, self._options), tree.dtype)

    def _reduced(self, reduction: Lazy) -> DaskArray:
        how, chunked = Reduction(reduction), self._chunked(reduction.operands[0])
        axes = how.axes
        if all(len(chunked.chunks[axis]) == 1 for axis in axes):
            array = chunked.each(_Values(chunked.task, self._options, how), reduction.dtype, axes)
        else:
            sample = np.zeros((1,) * how.rank, how.dtype)
            record = _records(how.state([(None, sample, None)], 0, {}, [(0, 1)] * len(axes))).dtype
            places = [x for axis in axes for x in (_places(chunked.chunks[axis]), (axis,))]
            task = _ChunkState(chunked.task, self._options, how)
            array = _merged(chunked.each(task, record, axes, places), how, reduction.dtype)
        if reduction.options["keepdims"] or not axes:
            return array
        return array[tuple([0 if axis in axes else slice(None) for axis in range(how.rank)])]
