"""Computes a tree over stores in pieces that fit in memory.

A box of the result is followed down the tree to the boxes of the stores that it needs, so for
`z[1:] - z[:-1]` rows 0 to 99 of the result read rows 1 to 100 and 0 to 99. Over what was read, the
tree is a plain one. A reduction with a small result is computed first, by merging the states of its
pieces, and one with a large result is computed for each box that is asked of it.
"""

import itertools
import math
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

import numpy as np
from numpy.lib.array_utils import normalize_axis_tuple

from fusecast._lazy import Lazy, leaf, linearize, node, walk
from fusecast._reduction_states import Reduction
from fusecast._stores import Box, Store, box_under, open_store, slices_of, view_of, whole_box
from fusecast._types import Rules, RunOptions, Shape
from fusecast._winner import AXIS_VIEWS, REDUCTIONS

_T = TypeVar("_T")

# Of all the stores in one piece, and of a reduction that is held whole.
PIECE_BYTES = 32 << 20


def cut(box: Box, grain: Sequence[int], most: int) -> Iterator[tuple[slice, ...]]:
    """Cut a box into parts of about `most` elements, which are multiples of `grain`."""
    lengths = list(map(len, box))
    steps = [max(min(g, n), 1) for g, n in zip(grain, lengths, strict=True)]
    for axis in reversed(range(len(box))):
        steps[axis] = max(min(steps[axis] * max(most // math.prod(steps), 1), lengths[axis]), 1)
        if steps[axis] < lengths[axis]:
            break
    parts = ([slice(i, i + s) for i in range(0, n, s)] for n, s in zip(lengths, steps, strict=True))
    return itertools.product(*parts)


def part_of(box: Box, part: Sequence[slice]) -> Box:
    return tuple(r[s] for r, s in zip(box, part, strict=True))


def one_ahead(make: Callable[[Any], _T], items: Iterable[Any]) -> Iterator[_T]:
    """`map`, with the next item being made on another thread."""
    with ThreadPoolExecutor(1) as reader:
        pending = None
        for item in items:
            following = reader.submit(make, item)
            if pending:
                yield pending.result()
            pending = following
        if pending:
            yield pending.result()


def _reduced_axes(reduction: Lazy) -> tuple[int, ...]:
    rank, given = reduction.operands[0].ndim, reduction.options["axis"]
    return tuple(
        range(rank) if given is None or not rank else sorted(normalize_axis_tuple(given, rank))
    )


def _long_axes(shape: Shape) -> list[int]:
    return [axis for axis, length in enumerate(shape) if length != 1]


class Pieces:
    """One evaluation. Its tree has arrays that take no memory in place of the stores."""

    def __init__(self, tree: Lazy, is_store: Callable[[Any], bool], options: RunOptions) -> None:
        self._options = options
        # The whole tree has been checked, and `strict` could mistake a piece for an outer product.
        self._rules: Rules = {"align": "leading"} if tree.rules.get("align") == "leading" else {}
        self._stores: dict[int, Store] = {}  # by the id of the leaf
        self._held: dict[int, Lazy] = {}  # by the id of the node that it takes the place of
        leaves: dict[int, Lazy] = {}

        def stand_in(x: Lazy) -> Lazy:
            if not is_store(x.value):
                return leaf(x.value, x.label, self._rules)
            if id(x.value) not in leaves:
                store = open_store(x.value, x.label)
                values = np.broadcast_to(np.zeros((), store.dtype), store.shape)
                leaves[id(x.value)] = leaf(values, x.label, self._rules)
                self._stores[id(leaves[id(x.value)])] = store
            return leaves[id(x.value)]

        self.tree = tree.rebuild(stand_in)
        self._over_stores = set(self._stores)
        for x in self.tree.walk():
            if not self._over_stores.isdisjoint(map(id, x.operands)):
                self._over_stores.add(id(x))
        self._most = max(
            PIECE_BYTES // (8 + sum(x.dtype.itemsize for x in self._stores.values())), 1
        )

    # ---- How nodes map onto their operands ----

    def axes_within(self, rank: int, operand: Lazy) -> range:
        first = 0 if self._rules else rank - operand.ndim
        return range(first, first + operand.ndim)

    def broadcast_box(self, box: Box, operand: Lazy) -> Box:
        axes = self.axes_within(len(box), operand)
        return tuple(
            range(1) if n == 1 else box[i] for i, n in zip(axes, operand.shape, strict=True)
        )

    def _axes_of_operand(self, x: Lazy, operand: Lazy) -> list[int | None]:
        """For each axis of the operand, the axis of `x` that runs along it."""
        if x.function == "transpose":
            order = normalize_axis_tuple(x.options["axes"] or range(x.ndim)[::-1], x.ndim)
            return [order.index(axis) for axis in range(x.ndim)]
        if x.function == "getitem":
            local = box_under(x.options["index"], operand.shape)[1]
            axes = itertools.count()
            kept = [(item, None if item == 0 else next(axes)) for item in local]
            return [axis for item, axis in kept if item is not None]
        if x.function == "reshape":
            pairs = dict(zip(_long_axes(operand.shape), _long_axes(x.shape), strict=False))
            return [pairs.get(axis) for axis in range(operand.ndim)]
        if x.function in REDUCTIONS:
            reduced, axes = _reduced_axes(x), itertools.count()
            keeps = x.options["keepdims"]
            return [
                None if i in reduced else i if keeps else next(axes) for i in range(operand.ndim)
            ]
        within = self.axes_within(x.ndim, operand)
        return [None if n == 1 else i for i, n in zip(within, operand.shape, strict=True)]

    def _operand_box(self, x: Lazy, box: Box, operand: Lazy) -> Box:
        if x.function == "getitem":
            return box_under(x.options["index"], operand.shape, box)[0]
        axes = self._axes_of_operand(x, operand)
        return tuple(
            range(n) if i is None else box[i] for i, n in zip(axes, operand.shape, strict=True)
        )

    def _open_nodes(self, trees: Sequence[Lazy]) -> list[Lazy]:
        """The nodes that are over a store and are not held, operands first."""
        nodes = [x for x in walk(trees) if id(x) in self._over_stores and id(x) not in self._held]
        reached = set(map(id, trees))
        for x in reversed(nodes):
            if id(x) in reached:
                reached.update(map(id, x.operands))
        return [x for x in nodes if id(x) in reached]

    def _common_grain(self, grains: Sequence[Sequence[int]], shape: Shape) -> list[int]:
        """Lengths that split no chunk of any, or else as few as will fit in memory."""
        columns = list(zip(*grains, [1] * len(shape), strict=True))
        common = [min(math.lcm(*column), n) for column, n in zip(columns, shape, strict=True)]
        if math.prod(common) > self._most:
            common = [min(max(column), n) for column, n in zip(columns, shape, strict=True)]
        limit = max([self._most, *map(math.prod, grains)])
        while math.prod(common) > limit:
            longest = common.index(max(common))
            common[longest] = -(-common[longest] // 2)
        return [max(length, 1) for length in common]

    def _grain(self, tree: Lazy) -> list[int]:
        grains: dict[int, list[int]] = {}
        for x in self._open_nodes([tree]):
            found = [list(self._stores[id(x)].chunks)] if id(x) in self._stores else []
            for operand in x.operands:
                if id(operand) in grains:
                    along = dict(
                        zip(self._axes_of_operand(x, operand), grains[id(operand)], strict=True)
                    )
                    found.append([along.get(axis, 1) for axis in range(x.ndim)])
            grains[id(x)] = self._common_grain(found, x.shape)
        return grains.get(id(tree), [1] * tree.ndim)

    # ---- A box of a tree, as a plain tree ----

    def _plain_part(self, x: Lazy, box: Box) -> Lazy:
        if id(x) not in self._held:
            is_costly = x.has_routine or any(y.function in REDUCTIONS for y in x.walk())
            self._held[id(x)] = (
                leaf(np.asarray(x.materialize(**self._caps())), None, self._rules)
                if is_costly
                else x
            )
        return self._held[id(x)][slices_of(box)] if box else self._held[id(x)]

    def _caps(self) -> Any:
        return {cap: self._options.get(cap) for cap in ("memory_cap", "work_cap")}

    def _over(self, x: Lazy, box: Box, operands: list[Lazy]) -> Lazy:
        assert x.function
        if x.function == "getitem":
            return operands[0][box_under(x.options["index"], x.operands[0].shape, box)[1]]
        if x.function == "reshape":
            bare = operands[0][tuple(slice(None) if n != 1 else 0 for n in x.operands[0].shape)]
            return bare[tuple(slice(None) if n != 1 else None for n in x.shape)]
        options = {"shape": tuple(map(len, box))} if x.function == "broadcast_to" else x.options
        return node(x.function, operands, options)

    def _read(self, trees: Sequence[Lazy], nodes: list[Lazy], box: Box) -> list[Lazy]:
        """`nodes` are the open ones of the trees."""
        wanted: dict[int, set[Box]] = {id(x): {box} for x in trees}
        for x in reversed(nodes):
            for operand in () if x.function in REDUCTIONS else x.operands:
                boxes = (self._operand_box(x, own, operand) for own in wanted.get(id(x), ()))
                wanted.setdefault(id(operand), set()).update(boxes)
        built: dict[tuple[int, Box], Lazy] = {}

        def part(x: Lazy, own: Box) -> Lazy:
            return built[id(x), own] if (id(x), own) in built else self._plain_part(x, own)

        for x in nodes:
            for own in wanted.get(id(x), ()):
                if id(x) in self._stores:
                    result = leaf(self._stores[id(x)].read(own), None, self._rules)
                elif x.function in REDUCTIONS:
                    (result,) = self._reduce([x], self._operand_box(x, own, x.operands[0]))
                else:
                    result = self._over(
                        x, own, [part(y, self._operand_box(x, own, y)) for y in x.operands]
                    )
                built[id(x), own] = result
        return [part(x, box) for x in trees]

    # ---- Reductions ----

    def _reduce(self, reductions: Sequence[Lazy], box: Box) -> list[Lazy]:
        """Reduce a box of their operands, which have one shape, in one reading."""
        operands = [x.operands[0] for x in reductions]
        nodes = self._open_nodes(operands)
        grain = self._common_grain([self._grain(x) for x in operands], operands[0].shape)
        hows = [Reduction(x, _reduced_axes(x)) for x in reductions]
        states: list[dict[Box, Any]] = [{} for _ in reductions]
        local = whole_box(tuple(map(len, box)))
        options = {**self._rules, **self._caps()}

        def read(part: tuple[slice, ...]) -> tuple[Box, list[Lazy]]:
            return part_of(local, part), self._read(operands, nodes, part_of(box, part))

        for place, pieces in one_ahead(read, cut(box, grain, self._most)):
            for how, piece, earlier in zip(hows, pieces, states, strict=True):
                steps, (root,) = linearize([piece])
                state = how.state(
                    list(steps), root, options, [(place[i].start, len(place[i])) for i in how.axes]
                )
                key = tuple(range(1) if i in how.axes else r for i, r in enumerate(place))
                if key in earlier:
                    state = how.merged(
                        np.concatenate([earlier[key], state], how.axes[0]), finish=False
                    )
                earlier[key] = state

        results = []
        for x, how, merged in zip(reductions, hows, states, strict=True):
            values = np.empty([1 if i in how.axes else len(r) for i, r in enumerate(box)], x.dtype)
            for key, state in merged.items():
                values[slices_of(key)] = how.merged(state, finish=True)
            results.append(
                leaf(
                    values if x.options["keepdims"] else values.squeeze(how.axes), None, self._rules
                )
            )
        return results

    def _needs_whole_operand(self, x: Lazy) -> bool:
        if x.function == "reshape":
            before = x.operands[0].shape
            return [n for n in before if n != 1] != [n for n in x.shape if n != 1]
        truncates = x.function in ("var", "std") and x.dtype.kind not in "fc"
        return x.function in REDUCTIONS and (
            truncates or not _reduced_axes(x) or not x.operands[0].size
        )

    def _is_held(self, x: Lazy) -> bool:
        is_small = x.size * x.dtype.itemsize <= PIECE_BYTES // 4
        return not x.size or self._needs_whole_operand(x) or (x.function in REDUCTIONS and is_small)

    def hold_reductions(self) -> None:
        """Compute what the pieces of the result share, innermost first."""
        while True:
            waiting: set[int] = set()
            groups: dict[Shape, list[Lazy]] = {}
            for x in self._open_nodes([self.tree]):
                is_blocked = any(id(y) in waiting for y in x.operands)
                if is_blocked or self._is_held(x):
                    waiting.add(id(x))
                if is_blocked or id(x) not in waiting:
                    continue
                if not x.size:
                    self._held[id(x)] = leaf(np.empty(x.shape, x.dtype), None, self._rules)
                elif self._needs_whole_operand(x):
                    assert x.function
                    whole = leaf(self._computed(x.operands[0]), None, self._rules)
                    values = node(x.function, [whole], x.options).materialize(**self._caps())
                    self._held[id(x)] = leaf(np.asarray(values), None, self._rules)
                else:
                    groups.setdefault(x.operands[0].shape, []).append(x)
            for shape, group in groups.items():
                self._held |= zip(
                    map(id, group), self._reduce(group, whole_box(shape)), strict=True
                )
            if not waiting:
                return

    def _computed(self, tree: Lazy) -> np.ndarray[Any, Any]:
        cap = self._options.get("memory_cap")
        if cap is not None and tree.size * tree.dtype.itemsize > cap:
            raise MemoryError(f"holding {tree.size} elements of a store would pass the memory cap")
        values = np.empty(tree.shape, tree.dtype)
        for box, piece in self.each(tree, tree.shape):
            piece.materialize(view_of(values, box), **self._caps())
        return values

    # ---- The result ----

    def each(
        self, tree: Lazy, shape: Shape, chunks: Sequence[int] = (), *, ahead: bool = True
    ) -> Iterator[tuple[Box, Lazy]]:
        """The boxes of a destination with these `chunks`, and the plain tree for each."""
        nodes = self._open_nodes([tree])
        along = dict(zip(self.axes_within(len(shape), tree), self._grain(tree), strict=True))
        own = [along.get(axis, 1) for axis in range(len(shape))]
        grain = self._common_grain([own, chunks] if chunks else [own], shape)
        if chunks:  # to write a chunk twice costs more than to read one twice
            grain = [max(g // c, 1) * c for g, c in zip(grain, chunks, strict=True)]

        def read(part: tuple[slice, ...]) -> tuple[Box, Lazy]:
            box = part_of(whole_box(shape), part)
            return box, self._read([tree], nodes, self.broadcast_box(box, tree))[0]

        return (one_ahead if ahead else map)(read, cut(whole_box(shape), grain, self._most))

    def stores_read(self) -> Iterator[tuple[Hashable, bool]]:
        """Each store that the pieces read, and whether only at the indices of the result."""
        nodes = self._open_nodes([self.tree])
        moved: set[int] = set()
        for x in reversed(nodes):
            if id(x) in moved or x.function in REDUCTIONS | AXIS_VIEWS:
                moved.update(map(id, x.operands))
            if id(x) in self._stores:
                yield self._stores[id(x)].identity(), id(x) not in moved
