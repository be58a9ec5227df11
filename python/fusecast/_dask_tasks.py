"""What Dask's workers run: the steps for one chunk, and the states of reductions."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from fusecast import _core
from fusecast._operands import as_plain
from fusecast._types import Options, Shape, Step


class Task:
    """The steps that compute any one chunk, with holes for its inputs."""

    def __init__(self, rank: int, steps: list[Step]) -> None:
        self.rank, self.steps, self.root = rank, steps, len(steps) - 1
        self.holes: list[tuple[int, tuple[int, ...]]] = []  # a step, and the axes of its input
        self.is_stretched = False  # the root does not vary along every axis

    def over(self, parts: Sequence[Any]) -> tuple[list[Step], int]:
        """The steps and their root. A part has no axis where its window has a single index."""
        steps, shape = self.steps.copy(), [1] * self.rank
        for (hole, axes), part in zip(self.holes, parts, strict=True):
            values = np.asarray(as_plain(part))
            for axis, length in zip(axes, values.shape, strict=True):
                shape[axis] = length
            if axes:
                gaps = tuple([slice(None) if i in axes else None for i in range(self.rank)])
                values = values.transpose(sorted(range(len(axes)), key=axes.__getitem__))[gaps]
            steps[hole] = (None, values, None)
        if not self.is_stretched:
            return steps, self.root
        return [*steps, ("broadcast_to", (self.root,), {"shape": tuple(shape)})], len(steps)


class State(NamedTuple):
    elements: int  # that have gone into each result
    parts: tuple[Any, ...]  # the value, and for some reductions an extra


class Reduction:
    """What a worker needs to know of one. Its states and results keep the reduced axes."""

    def __init__(self, name: str, options: Any, shape: Shape, dtype: np.dtype[Any]) -> None:
        self.axes, self.rank, self.dtype = options["axis"], len(shape), dtype
        self.layout: Step = ("layout", shape, dtype)
        self.name, self.options = name, {**options, "keepdims": True}

    def _after(self, steps: list[Step]) -> tuple[tuple[Step, ...], int]:
        """The steps with the reduction's own at their end, and its position."""
        return (*steps, self.layout, (self.name, (len(steps),), self.options)), len(steps) + 1

    def whole(self, steps: list[Step], root: int, options: Any) -> Any:
        """The result for a piece that spans the reduced axes."""
        listed = (*steps, (self.name, (root,), self.options))
        return _core.materialize_trees(listed, (len(steps),), options)[0]

    def state(self, steps: list[Step], root: int, options: Any, places: Any) -> State:
        """The state of a piece. `places` has its start and length on each reduced axis."""
        corner, elements = [0] * self.rank, 1
        for axis, (start, length) in zip(self.axes, places, strict=True):
            corner[axis] = int(start)
            elements *= int(length)
        listed, own = self._after(steps)
        return State(elements, _core.reduce_piece(listed, (own, root), options, tuple(corner)))

    def _merge(self, states: Sequence[State], finish: bool) -> tuple[Any, ...]:
        steps: list[Step] = [(None, part, None) for state in states for part in state.parts]
        listed, own = self._after(steps)
        counts = tuple([state.elements for state in states])
        return _core.merge_states(listed, (own, *range(len(steps))), {}, counts, finish)

    def merged(self, states: Sequence[State]) -> State:
        return State(sum(state.elements for state in states), self._merge(states, False))

    def finished(self, states: Sequence[State]) -> Any:
        return self._merge(states, True)[0]


class Values:
    """Computes a chunk, and reduces it too if it spans the axes of a `reduction`."""

    def __init__(self, task: Task, options: Options, reduction: Reduction | None = None) -> None:
        self.task, self.options, self.reduction = task, options, reduction

    def __call__(self, *parts: Any) -> Any:
        steps, root = self.task.over(parts)
        if self.reduction:
            return self.reduction.whole(steps, root, self.options)
        return _core.materialize_trees(tuple(steps), (root,), self.options)[0]


class ChunkState:
    """Its last arguments say where its chunk lies."""

    def __init__(self, task: Task, options: Options, reduction: Reduction) -> None:
        self.task, self.options, self.reduction = task, options, reduction

    def __call__(self, *arguments: Any) -> Any:
        count = len(self.reduction.axes)
        steps, root = self.task.over(arguments[:-count])
        places = [x[0] for x in arguments[-count:]]
        return records_of(self.reduction.state(steps, root, self.options, places))


def records_of(state: State) -> Any:
    columns = (np.int64(state.elements), *state.parts)
    fields = dict(zip(("count", "value", "extra"), columns, strict=False))
    records = np.empty(state.parts[0].shape, [(name, x.dtype) for name, x in fields.items()])
    for name, values in fields.items():
        records[name] = values
    return records


def merge_records(records: Any, *, reduction: Reduction, finish: bool) -> Any:
    states = []
    for place in np.ndindex(*(records.shape[axis] for axis in reduction.axes)):
        index = [slice(None)] * reduction.rank
        for axis, i in zip(reduction.axes, place, strict=True):
            index[axis] = slice(i, i + 1)
        counts, *parts = (records[tuple(index)][name] for name in records.dtype.names)
        states.append(State(int(counts.flat[0]), tuple(parts)))
    return reduction.finished(states) if finish else records_of(reduction.merged(states))
