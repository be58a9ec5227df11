"""Element-wise trees over Dask arrays, as one task for each chunk.

Within such a tree a Dask array is a *stand-in*, an ndarray of its shape and dtype that takes no
memory. So the library checks and types the tree as a whole, before any task runs.
"""

import copy
from collections.abc import Callable, Sequence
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
    if type(array._meta) is not np.ndarray:
        raise TypeError(f"{what} has chunks of type {type(array._meta).__name__}, not ndarray")
    return np.broadcast_to(as_plain(np.zeros((), array.dtype), name), array.shape)


class Task:
    """What a worker runs: a tree, with the chunks that it is given in place of some leaves."""

    def __init__(self, steps: list[Step], places: list[int], root: int, options: Options) -> None:
        self.steps, self.places, self.root, self.options = steps, places, root, options

    def steps_over(self, chunks: Sequence[Any]) -> list[Step]:
        steps = self.steps.copy()
        for place, chunk in zip(self.places, chunks, strict=True):
            steps[place] = (None, np.asarray(as_plain(chunk)), None)
        return steps

    def __call__(self, *chunks: Any) -> Any:
        return _core.materialize_trees(tuple(self.steps_over(chunks)), (self.root,), self.options)[
            0
        ]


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
                return copy.copy(array)  # Dask's arrays can be assigned to
        return self.per_chunk(tree, None, tree.dtype)

    def per_chunk(
        self,
        tree: Lazy,
        wrap: Callable[[Task], Callable[..., Any]] | None,
        dtype: np.dtype[Any],
        reduced: Sequence[int] = (),
        extras: Sequence[tuple[DaskArray, tuple[int, ...]]] = (),
        result: Lazy | None = None,
    ) -> DaskArray:
        """Compute `tree`, or a `result` built on it, for each chunk of `tree`.

        `wrap` makes another function of that task, which also takes the chunks of `extras` along
        the given axes. A chunk comes to length 1 on the `reduced` axes.
        """
        cap = self._options.get("element_cap")
        if cap is not None and tree.size > cap:
            raise ValueError(f"a tree of {tree.size} elements is over the cap of {cap}")
        task, operands = self._task(tree if result is None else result)
        chunks = self.chunks(tree)
        arguments: list[Any] = []
        for values in operands:
            axes = _axes_within(tree, values.ndim)
            wanted = [
                (1,) if n == 1 else chunks[i] for i, n in zip(axes, values.shape, strict=True)
            ]
            arguments += [self._cut(values, tuple(wanted)), axes]
        return da.blockwise(
            wrap(task) if wrap else task,
            tuple(range(tree.ndim)),
            *arguments,
            *(part for extra in extras for part in extra),
            token="fusecast",
            adjust_chunks={i: (1,) * len(x) if i in reduced else x for i, x in enumerate(chunks)},
            align_arrays=False,
            meta=np.empty((0,) * tree.ndim, dtype),
        )

    def _task(self, result: Lazy) -> tuple[Task, list[np.ndarray[Any, Any]]]:
        listed, (root,) = linearize([result])
        steps = list(listed)
        places = [i for i, step in enumerate(steps) if isinstance(step[1], np.ndarray)]
        operands = [steps[place][1] for place in places]
        for place in places:
            steps[place] = (None, None, None)
        options: Options = {
            "align": result.rules.get("align", "trailing"),
            "order": self._options.get("order", "K"),
            "memory_cap": self._options.get("memory_cap"),
        }
        return Task(steps, places, root, options), operands

    def _cut(self, values: np.ndarray[Any, Any], chunks: Chunks) -> DaskArray:
        if id(values) not in self._arrays or values.size == 0:  # Dask rechunks nothing empty
            return da.from_array(values, chunks)
        array = self._arrays[id(values)][1]
        return array if array.chunks == chunks else array.rechunk(chunks)


def _axes_within(tree: Lazy, rank: int) -> tuple[int, ...]:
    """The axes of the tree that an operand of this rank lies along."""
    first = 0 if tree.rules.get("align") == "leading" else tree.ndim - rank
    return tuple(range(first, first + rank))
