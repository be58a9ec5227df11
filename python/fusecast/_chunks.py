"""Element-wise trees over Dask arrays, as one task for each chunk.

Within such a tree a Dask array is a *stand-in*, an ndarray of its shape and dtype that takes no
memory. So the library checks and types the tree as a whole, before any task runs.
"""

import math
from collections.abc import Sequence
from typing import Any, TypeAlias

import dask.array as da
import numpy as np

from fusecast import _core
from fusecast._lazy import Lazy, leaf, linearize
from fusecast._operands import as_plain
from fusecast._types import Options, Rules, RunOptions, Step

DaskArray: TypeAlias = Any
Chunks: TypeAlias = tuple[tuple[int, ...], ...]


def stand_in(array: DaskArray, name: str | None = None) -> np.ndarray[Any, Any]:
    what = f"'{name}'" if name else "a Dask array"
    if any(map(math.isnan, array.shape)):
        raise ValueError(f"{what} has chunks of unknown size: call its .compute_chunk_sizes()")
    if type(array._meta) is not np.ndarray:
        raise TypeError(f"{what} has chunks of type {type(array._meta).__name__}, not ndarray")
    return np.broadcast_to(as_plain(np.zeros((), array.dtype), name), array.shape)


class _Task:
    """What a worker runs: trees, with the chunks that it is given in place of some leaves."""

    def __init__(
        self, steps: list[Step], places: list[int], roots: tuple[int, ...], options: Options
    ) -> None:
        self.steps, self.places, self.roots, self.options = steps, places, roots, options

    def __call__(self, *chunks: Any) -> Any:
        steps = self.steps.copy()
        for place, chunk in zip(self.places, chunks, strict=True):
            steps[place] = (None, np.asarray(as_plain(chunk)), None)
        results = _core.materialize_trees(tuple(steps), self.roots, self.options)
        if len(results) == 1:
            return results[0]
        return np.asarray(np.rec.fromarrays(results), _record(results))


def _record(fields: Sequence[Any]) -> np.dtype[Any]:
    """A task has one result, so several are the fields of a record."""
    return np.dtype([("", field.dtype) for field in fields])


def _common_chunks(length: int, chunkings: list[tuple[int, ...]]) -> tuple[int, ...]:
    """Cut an axis wherever any operand does. No chunk is empty unless the axis is."""
    cuts = {int(cut) for sizes in chunkings if sum(sizes) == length for cut in np.cumsum(sizes)}
    return tuple(np.diff(sorted(cuts | {0, length})).tolist()) or (0,)


class Planner:
    """Turns trees over stand-ins into Dask arrays, for one evaluation."""

    def __init__(self, options: RunOptions) -> None:
        self._options = options
        self._arrays: dict[int, tuple[Any, DaskArray]] = {}  # by the id of the stand-in, kept alive

    def leaf(self, array: DaskArray, name: str | None = None, rules: Rules | None = None) -> Lazy:
        values = stand_in(array, name)
        self._arrays[id(values)] = values, array
        return leaf(values, name, rules)

    def is_chunked(self, tree: Lazy) -> bool:
        return any(id(x.value) in self._arrays for x in tree.leaves())

    def chunks(self, tree: Lazy) -> Chunks:
        chunkings: list[list[tuple[int, ...]]] = [[] for _ in tree.shape]
        for x in tree.leaves():
            if id(x.value) in self._arrays:
                chunks = self._arrays[id(x.value)][1].chunks
                for axis, sizes in zip(_axes_within(tree, x.ndim), chunks, strict=True):
                    chunkings[axis].append(sizes)
        return tuple(map(_common_chunks, tree.shape, chunkings))

    def array(self, tree: Lazy) -> DaskArray:
        if id(tree.value) in self._arrays:
            array = self._arrays[id(tree.value)][1]
            if (array.dtype, array.chunks) == (tree.dtype, self.chunks(tree)):
                return array.copy()
        return self.per_chunk(tree, [tree])[0]

    def per_chunk(
        self, tree: Lazy, results: Sequence[Lazy], reduced: Sequence[int] = ()
    ) -> list[DaskArray]:
        """Compute `results`, which are built on `tree`, together for each chunk of `tree`.

        Each leaves a chunk with length 1 on the `reduced` axes.
        """
        cap = self._options.get("element_cap")
        if cap is not None and tree.size > cap:
            raise ValueError(f"a tree of {tree.size} elements is over the cap of {cap}")
        task, operands = self._task(results)
        chunks = self.chunks(tree)
        arguments: list[Any] = []
        for values in operands:
            axes = _axes_within(tree, values.ndim)
            wanted = [
                (1,) if n == 1 else chunks[i] for i, n in zip(axes, values.shape, strict=True)
            ]
            arguments += [self._cut(values, tuple(wanted)), axes]
        dtype = results[0].dtype if len(results) == 1 else _record(results)
        array = da.blockwise(
            task,
            tuple(range(tree.ndim)),
            *arguments,
            token="fusecast",
            adjust_chunks={i: (1,) * len(x) if i in reduced else x for i, x in enumerate(chunks)},
            align_arrays=False,
            meta=np.empty((0,) * tree.ndim, dtype),
        )
        return [array[field] for field in dtype.names] if dtype.names else [array]

    def _task(self, results: Sequence[Lazy]) -> tuple[_Task, list[np.ndarray[Any, Any]]]:
        listed, roots = linearize(results)
        steps = list(listed)
        places = [i for i, step in enumerate(steps) if isinstance(step[1], np.ndarray)]
        operands = [steps[place][1] for place in places]
        for place in places:
            steps[place] = (None, None, None)
        options: Options = {
            "align": results[0].rules.get("align", "trailing"),
            "order": self._options.get("order", "K"),
            "memory_cap": self._options.get("memory_cap"),
        }
        return _Task(steps, places, roots, options), operands

    def _cut(self, values: np.ndarray[Any, Any], chunks: Chunks) -> DaskArray:
        if id(values) not in self._arrays or values.size == 0:  # Dask rechunks nothing empty
            return da.from_array(values, chunks)
        array = self._arrays[id(values)][1]
        return array if array.chunks == chunks else array.rechunk(chunks)


def _axes_within(tree: Lazy, rank: int) -> tuple[int, ...]:
    """The axes of the tree that an operand of this rank lies along."""
    first = 0 if tree.rules.get("align") == "leading" else tree.ndim - rank
    return tuple(range(first, first + rank))
