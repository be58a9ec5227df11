"""Runs a split tree over stores, a piece at a time and within a memory budget.

`(z - mean(z, axis=0)) / std(z, axis=0)` takes two *passes*. The first merges the states of both
reductions and holds their results, and the second writes the destination. What is held goes to a
temporary file if it is large. Reading and writing overlap with computing.
"""

import contextlib
import contextvars
import functools
import heapq
import itertools
import math
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from fusecast import _core
from fusecast._boxes import Box, hull, joined, shape_of, size_of, whole_box, within
from fusecast._cuts import Cuts, Grid, grid_of
from fusecast._lazy import Lazy, leaf
from fusecast._operands import as_plain
from fusecast._progress import Progress
from fusecast._reduction_states import Reduction, State
from fusecast._split import Split, Window, box_of, reduced_axes, regroups, stand_in, window_on
from fusecast._stores import InMemory, InTemporaryFile, Store
from fusecast._types import RunOptions, Shape, Step
from fusecast._winner import REDUCTIONS

# For the two pieces in flight and what is held in memory, unless the memory cap is lower.
BUDGET = 32 << 20
# While two states merge into a third, each of two float64 parts.
_STATE_BYTES = 48
_NOT_WORTH_A_FILE = 256

_Writing: TypeAlias = Callable[[], None]
# Takes a piece, its steps, their roots and the options. It may leave something to be written.
_Compute: TypeAlias = Callable[[Box, list[Step], list[int], Any], _Writing | None]


class _Pass(NamedTuple):
    held: list[Lazy]  # one call, or reductions that share the pass
    box: Box  # of the trees that it splits
    split: Split


def _box_of_operand(reduction: Lazy, box: Box) -> Box:
    axes, shape = reduced_axes(reduction), reduction.operands[0].shape
    kept = iter(
        [r for i, r in enumerate(box) if i not in axes or not reduction.options["keepdims"]]
    )
    return tuple([range(n) if i in axes else next(kept) for i, n in enumerate(shape)])


def _box_of_result(reduction: Lazy, box: Box) -> Box:
    axes, keeps = reduced_axes(reduction), reduction.options["keepdims"]
    return tuple(
        [range(1) if i in axes else r for i, r in enumerate(box) if keeps or i not in axes]
    )


def _earlier_passes(tree: Lazy, last: Split) -> list[_Pass]:
    """Those that compute the inputs of `last` that are not leaves, as far as they are seen."""
    nodes = list(tree.walk())
    depths: dict[int, int] = {}  # how many reductions must run one after another to give the node
    for x in nodes:
        below = max((depths[id(y)] for y in x.operands), default=0)
        depths[id(x)] = below + (x.function in REDUCTIONS)
    # A node comes off this heap after all that reads it, and beside the reductions of its depth.
    turns = {id(x): (-depths[id(x)], x.function in REDUCTIONS, -i) for i, x in enumerate(nodes)}
    waiting: list[tuple[int, bool, int]] = []
    seen: dict[int, list[Box]] = {}
    passes: list[_Pass] = []

    def ask_for_inputs(split: Split) -> None:
        for source, window in split.inputs:
            if source.function and id(source) not in seen:
                heapq.heappush(waiting, turns[id(source)])
            seen.setdefault(id(source), []).append(box_of(window))

    def add(held: list[Lazy], trees: list[Lazy], box: Box) -> None:
        passes.append(_Pass(held, box, Split(trees, box)))
        ask_for_inputs(passes[-1].split)

    ask_for_inputs(last)
    while waiting:
        turn = waiting[0]
        if turn[1]:
            groups: dict[tuple[Box, Hashable], list[Lazy]] = {}
            while waiting and waiting[0][:2] == turn[:2]:
                x = nodes[-heapq.heappop(waiting)[2]]
                box = _box_of_operand(x, hull(seen[id(x)]))
                groups.setdefault((box, reduced_axes(x)), []).append(x)
            for (box, _), group in groups.items():
                add(group, [x.operands[0] for x in group], box)
        elif regroups(x := nodes[-heapq.heappop(waiting)[2]]):
            add([x], [x.operands[0]], whole_box(x.operands[0].shape))
        else:
            add([x], [x], hull(seen[id(x)]))
    return passes[::-1]


def _overlapped(
    pieces: Iterable[Box],
    read: Callable[[Box], Any],
    compute: Callable[[Box, Any], Any],
    finish: Callable[[Box, Any], None],
) -> None:
    """Compute each piece on another thread, while this one finishes the last and reads the next.

    The files stay with the calling thread because netCDF is not thread-safe, and because the
    caller may hold h5py's lock, as it does within `visititems`.
    """
    following = iter(pieces)
    piece, after = next(following), next(following, None)
    if after is None:
        finish(piece, compute(piece, read(piece)))
        return
    context = contextvars.copy_context()  # for np.errstate
    with ThreadPoolExecutor(1, "fusecast") as worker:
        pending = worker.submit(context.run, compute, piece, read(piece))
        for upcoming in itertools.chain([after], following):
            parts = read(upcoming)
            result = pending.result()
            pending = worker.submit(context.run, compute, upcoming, parts)
            finish(piece, result)
            piece = upcoming
            del parts, result
        finish(piece, pending.result())


class StoreRunner:
    """One statement. `stores` are by the id of the leaf that stands in for each."""

    def __init__(self, stores: Mapping[int, Store], options: RunOptions) -> None:
        # By node: where its elements are, and which of them.
        self._sources = {key: (x, whole_box(x.shape)) for key, x in stores.items()}
        cap = options.get("memory_cap")
        self._memory_cap: Any = cap
        budget = BUDGET if cap is None else min(BUDGET, cap)
        self._room = budget // 4  # for what is held
        self._budget = budget - self._room
        self._work_cap = options.get("work_cap")
        self._files = contextlib.ExitStack()
        self.written = 0

    def run(self, tree: Lazy, destination: Store, window: Window, shape: Shape) -> None:
        """Write the tree, broadcast to `shape`, through a window on the destination."""
        box = whole_box(shape)
        last = Split([tree], box)
        passes = _earlier_passes(tree, last)
        read = [(self._source(x)[0], seen) for x, seen in last.inputs if x.function is None]
        shared = [(x, seen) for x, seen in read if destination.may_overlap(x)]
        # A piece may replace what it has read itself, but nothing that a later one will read.
        is_staged = any(seen != window or not destination.is_same(x) for x, seen in shared)
        total = sum(size_of(x.box) for x in passes) + size_of(box) * (1 + is_staged)
        self._progress = Progress(total)
        with self._files:
            for earlier in passes:
                self._hold(earlier)
            if not is_staged:
                self._write(last, destination, window, is_last=True)
                return
            stage = self._new_store(shape, destination.dtype)
            self._write(last, stage, window_on(box))
            staged = leaf(stand_in(shape, stage.dtype, None))
            self._sources[id(staged)] = stage, box
            self._write(Split([staged], box), destination, window, is_last=True)

    # ---- Reading ----

    def _source(self, x: Lazy) -> tuple[Store, Box]:
        found = self._sources.get(id(x))
        return found or (InMemory(as_plain(x.value)), whole_box(x.shape))

    def _reads(self, split: Split, piece: Box) -> dict[int, list[tuple[Box, list[Box]]]]:
        """By source that is not in memory, the boxes to read and those that each of them holds."""
        boxes: dict[int, list[Box]] = {}
        for source, window in split.inputs:
            if id(source) in self._sources and type(self._sources[id(source)][0]) is not InMemory:
                boxes.setdefault(id(source), []).append(box_of(window, piece))
        return {key: joined(wanted) for key, wanted in boxes.items()}

    def _read(self, split: Split, piece: Box) -> list[Any]:
        found: dict[tuple[int, Box], tuple[Store, Box]] = {}
        for key, reads in self._reads(split, piece).items():
            store, holds = self._sources[key]
            for around, members in reads:
                values = InMemory(store.read(within(around, holds)))
                found |= {(key, box): (values, around) for box in members}
        parts = []
        for source, window in split.inputs:
            box = box_of(window, piece)
            store, holds = found.get((id(source), box)) or self._source(source)
            singles = tuple([i for i, span in enumerate(window) if span.along is None])
            parts.append(store.read(within(box, holds)).squeeze(singles))
        return parts

    def _cuts(
        self,
        split: Split,
        written: Grid | None,
        own_cost: Callable[[Shape], int],
        reduced: Sequence[int] = (),
    ) -> Cuts:
        def cost(shape: Shape) -> int:
            reads = self._reads(split, whole_box(shape)).items()
            read = sum(
                self._sources[k][0].dtype.itemsize * size_of(x) for k, r in reads for x, _ in r
            )
            return 2 * read + own_cost(shape)

        stores = [(self._source(source)[0], window) for source, window in split.inputs]
        grids = [grid_of(x.chunks, window, split.shape) for x, window in stores if x.chunks]
        return Cuts(
            split.shape,
            grids,
            written,
            cost,
            self._budget,
            firm=self._memory_cap is not None,
            reduced=reduced,
        )

    def _each(self, split: Split, cuts: Cuts, compute: _Compute) -> None:
        largest = 0

        def work(piece: Box, parts: list[Any]) -> _Writing | None:
            nonlocal largest
            options = {"memory_cap": self._memory_cap}
            # One piece of a size speaks for the rest, by keeping to its share of the cap.
            if self._work_cap is not None and size_of(piece) > largest:
                largest = size_of(piece)
                options["work_cap"] = self._work_cap * largest / math.prod(split.shape)
            return compute(piece, *split.task.over(parts), options)

        def finish(piece: Box, write: _Writing | None) -> None:
            if write:
                write()
            self._progress.advance(size_of(piece))

        _overlapped(cuts, functools.partial(self._read, split), work, finish)

    # ---- Passes ----

    def _new_store(self, shape: Shape, dtype: np.dtype[Any]) -> InMemory | InTemporaryFile:
        size = math.prod(shape) * dtype.itemsize
        if size > max(self._room, _NOT_WORTH_A_FILE):
            return InTemporaryFile.create(self._files, shape, dtype)
        self._room -= size
        return InMemory(np.empty(shape, dtype))

    def _hold(self, current: _Pass) -> None:
        x = current.held[0]
        if x.function in REDUCTIONS:
            self._reduce(current)
            return
        shape = shape_of(current.box)
        store = self._new_store(shape, x.dtype)
        self._write(current.split, store, window_on(whole_box(shape)))
        self._sources[id(x)] = (
            (store.reshaped(x.shape), whole_box(x.shape)) if regroups(x) else (store, current.box)
        )

    def _write(self, split: Split, store: Store, window: Window, *, is_last: bool = False) -> None:
        is_direct = type(store) is InMemory

        def write(box: Box, values: Any) -> None:
            store.write(box, values)
            self.written += values.size * is_last

        def compute(piece: Box, steps: list[Step], roots: list[int], options: Any) -> Any:
            box = box_of(window, piece)
            values = store.read(box) if is_direct else np.empty(shape_of(box), store.dtype)
            out = values.reshape(shape_of(piece))  # only axes of length 1 differ, so it is a view
            # Casts were checked for the whole tree.
            options = {**options, "out": out, "casting": "unsafe"}
            _core.materialize_trees(tuple(steps), tuple(roots), options)
            if not is_direct:
                return functools.partial(write, box, values)
            self.written += values.size * is_last
            return None

        grid = grid_of(store.chunks, window, split.shape) if store.chunks else None
        itemsize = 0 if is_direct else store.dtype.itemsize
        cuts = self._cuts(split, grid, lambda shape: 2 * itemsize * math.prod(shape))
        self._each(split, cuts, compute)

    def _reduce(self, current: _Pass) -> None:
        reductions, shape = current.held, current.split.shape
        hows = [Reduction(x) for x in reductions]
        axes = hows[0].axes
        boxes = [_box_of_result(x, current.box) for x in reductions]
        stores = [
            self._new_store(shape_of(b), x.dtype) for x, b in zip(reductions, boxes, strict=True)
        ]
        states: dict[int, State] = {}

        def compute(piece: Box, steps: list[Step], roots: list[int], options: Any) -> None:
            places = [(piece[axis].start, len(piece[axis])) for axis in axes]
            for i, (how, root) in enumerate(zip(hows, roots, strict=True)):
                if all(len(piece[axis]) == shape[axis] for axis in axes):
                    values = how.whole(steps, root, options)
                else:
                    state = how.state(steps, root, options, places)
                    both = [states.pop(i), state] if i in states else [state]
                    if any(piece[axis].stop < shape[axis] for axis in axes):
                        states[i] = how.merged(both) if len(both) > 1 else state
                        continue
                    values = how.finished(both)
                box = _box_of_result(reductions[i], piece)
                stores[i].write(box, np.reshape(values, shape_of(box)))

        def cost(piece: Shape) -> int:
            results = math.prod(n for axis, n in enumerate(piece) if axis not in axes)
            return _STATE_BYTES * len(hows) * results

        self._each(current.split, self._cuts(current.split, None, cost, axes), compute)
        self._sources |= zip(map(id, reductions), zip(stores, boxes, strict=True), strict=True)
