"""The splitter: what each piece of a tree reads, and what it then computes. It does no I/O.

Views are pushed down the tree until they meet a leaf or a reduction, where they become *windows*.
What is left above is element-wise, so one *task* serves every piece. With `z` of shape (9, 4):

    (z[1:] - z[:-1]).T      inputs   z, rows 1 to 8 along axis 1 and all columns along axis 0
                                     z, rows 0 to 7 along axis 1 and all columns along axis 0
                            task     subtract the second from the first

A runner cuts the result into boxes, and gives the task each input's part of a box. An input that
is not a leaf is a tree of its own, which it computes first. `_dask_runner` hands all that to Dask,
and `_store_runner` does it in turn.

In the tree a chunked operand is a *stand-in*, an ndarray of its shape and dtype that takes no
memory. So the library checks and types the tree as a whole, before any piece runs.
"""

import math
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.lib.array_utils import normalize_axis_tuple

from fusecast._boxes import Box, shape_of, slice_of, spelled_out
from fusecast._lazy import Lazy, call, leaf, node, walk
from fusecast._operands import as_plain
from fusecast._types import RunOptions, Shape, Step
from fusecast._winner import AXIS_VIEWS, REDUCTIONS

# A call that is seen through more windows is computed once, as an input. Otherwise the task of a
# stencil of stencils would grow with a power of their number.
_MOST_WINDOWS = 32


class Span(NamedTuple):
    """One axis of a window."""

    indices: range
    along: int | None  # the axis of the result on which they advance; None for a single index


Window: TypeAlias = tuple[Span, ...]


def _span(indices: range, along: int | None) -> Span:
    return Span(indices, along) if len(indices) != 1 else _single(indices[0])


def _single(index: int) -> Span:
    return Span(range(index, index + 1), None)


def window_on(box: Box) -> Window:
    return tuple([_span(indices, axis) for axis, indices in enumerate(box)])


def box_of(window: Window, piece: Box | None = None) -> Box:
    """What a piece of the result sees through the window, or else what all of it does."""
    return tuple(
        [r if piece is None or axis is None else r[slice_of(piece[axis])] for r, axis in window]
    )


def axes_of(window: Window) -> tuple[int, ...]:
    return tuple([axis for _, axis in window if axis is not None])


def window_under_index(window: Window, index: tuple[Any, ...], shape: Shape) -> Window:
    """The window on `x`, given that on `x[index]`."""
    spans, lengths, under = iter(window), iter(shape), []
    for item in spelled_out(index, len(shape)):
        if item is None:
            next(spans)
        elif isinstance(item, slice):
            indices, along = next(spans)
            under.append(_span(range(next(lengths))[item][slice_of(indices)], along))
        else:
            under.append(_single(range(next(lengths))[item]))
    return tuple(under)


def _window_under_broadcast(window: Window, operand: Lazy, parent: Lazy) -> Window:
    first = 0 if parent.rules.get("align") == "leading" else len(window) - operand.ndim
    return tuple([_single(0) if n == 1 else window[first + i] for i, n in enumerate(operand.shape)])


def _window_under(window: Window, parent: Lazy, operand: Lazy) -> Window:
    if parent.function == "getitem":
        return window_under_index(window, parent.options["index"], operand.shape)
    if parent.function == "transpose":
        rank = parent.ndim
        order = normalize_axis_tuple(parent.options["axes"] or tuple(range(rank))[::-1], rank)
        return tuple([window[order.index(axis)] for axis in range(rank)])
    if parent.function == "reshape":
        spans = (span for span, n in zip(window, parent.shape, strict=True) if n != 1)
        return tuple([_single(0) if n == 1 else next(spans) for n in operand.shape])
    return _window_under_broadcast(window, operand, parent)


def regroups(x: Lazy) -> bool:
    """Whether it is a reshape that does more than add or drop axes of length 1."""
    if x.function != "reshape":
        return False
    return [n for n in x.shape if n != 1] != [n for n in x.operands[0].shape if n != 1]


def reduced_axes(reduction: Lazy) -> tuple[int, ...]:
    rank, given = reduction.operands[0].ndim, reduction.options["axis"]
    is_whole = given is None or rank == 0
    return tuple(range(rank) if is_whole else sorted(normalize_axis_tuple(given, rank)))


# ---- Making a tree ready ----


def stand_in(shape: Shape, dtype: Any, name: str | None) -> np.ndarray[Any, Any]:
    return np.broadcast_to(as_plain(np.zeros((), dtype), name), shape)


def _in_two_passes(spread: Lazy) -> Lazy:
    """`var` or `std` to integers. NumPy truncates the mean and each square, so no state merges."""
    (x,), dtype, axes = spread.operands, spread.dtype, reduced_axes(spread)
    count = math.prod(x.shape[axis] for axis in axes)

    def total(terms: Lazy, keepdims: bool) -> Lazy:
        return node("sum", [terms], {"axis": axes, "keepdims": keepdims, "dtype": dtype})

    deviations = x - (total(x, True) / count).astype(dtype)
    freedom = max(count - spread.options["ddof"], 0)
    variance = (total(deviations * deviations, spread.options["keepdims"]) / freedom).astype(dtype)
    return call("sqrt", variance).astype(dtype) if spread.function == "std" else variance


def splittable(tree: Lazy, is_stand_in: Callable[[Lazy], bool], options: RunOptions) -> Lazy:
    """The same tree, in which whatever cannot be split and reads no chunks has been computed."""
    built: dict[int, Lazy] = {}
    chunked: set[int] = set()
    caps: Any = {cap: options.get(cap) for cap in ("memory_cap", "element_cap", "work_cap")}

    def computed(x: Lazy) -> Lazy:
        return leaf(np.asarray(x.materialize(**caps)), None, x.rules)

    for old in tree.walk():
        if not old.size:
            new = leaf(np.empty(old.shape, old.dtype), None, old.rules)
        elif old.function is None:
            new = old
            if is_stand_in(old):
                chunked.add(id(old))
        else:
            new = node(old.function, [built[id(x)] for x in old.operands], old.options)
            if not chunked.isdisjoint(map(id, old.operands)):
                chunked.add(id(old))
                if old.function in ("var", "std") and old.dtype.kind not in "fc":
                    new = _in_two_passes(new)
            elif old.function in REDUCTIONS or "args" in old.options or regroups(old):
                new = computed(new)
            elif old.function in AXIS_VIEWS and not old.operands[0].shape:
                # A view of a Python number is not weak, and must stay so when the view is gone.
                new = node(old.function, [computed(new.operands[0])], old.options)
        built[id(old)] = new
    return built[id(tree)]


# ---- Splitting ----


class Input(NamedTuple):
    source: Lazy
    window: Window


class Task:
    """The steps that compute any one piece, with holes for its inputs. Dask pickles it."""

    def __init__(self, rank: int) -> None:
        self.rank = rank
        self.steps: list[Step] = []
        self.holes: list[tuple[int, tuple[int, ...]]] = []  # a step, and the axes of its input
        self.roots: list[tuple[int, bool]] = []  # a step, and whether it must be stretched

    def over(self, parts: Sequence[Any]) -> tuple[list[Step], list[int]]:
        """The steps and their roots. A part has no axis where its window has a single index."""
        steps, shape = self.steps.copy(), [1] * self.rank
        for (hole, axes), part in zip(self.holes, parts, strict=True):
            values = np.asarray(as_plain(part))
            for axis, length in zip(axes, values.shape, strict=True):
                shape[axis] = length
            if axes:
                gaps = tuple([slice(None) if i in axes else None for i in range(self.rank)])
                values = values.transpose(sorted(range(len(axes)), key=axes.__getitem__))[gaps]
            steps[hole] = (None, values, None)
        roots = []
        for root, is_stretched in self.roots:
            if is_stretched:
                steps.append(("broadcast_to", (root,), {"shape": tuple(shape)}))
            roots.append(len(steps) - 1 if is_stretched else root)
        return steps, roots


class Split:
    """`splittable` trees, broadcast to a box that is not empty, as inputs and a task."""

    def __init__(self, trees: Sequence[Lazy], box: Box) -> None:
        self.shape = shape_of(box)
        self.inputs: list[Input] = []
        self.task = Task(len(box))
        self._steps: dict[tuple[int, Window], int] = {}  # by node and window

        tops = [(x, _window_under_broadcast(window_on(box), x, x)) for x in trees]
        self._reached: list[
            frozenset[int]
        ] = []  # for each step, the axes that its inputs lie along
        for x, windows, is_input in reversed(_pushed_down(tops)):
            for window in windows:
                step = self._input(x, window) if is_input else self._call(x, window)
                self._steps[id(x), window] = step
        for x, window in tops:
            step = self._steps[id(x), window]
            is_weak = x._described()[2] is not None
            self.task.roots.append((step, len(self._reached[step]) < len(box) and not is_weak))
        # The task learns a piece's shape from its inputs, so one must lie along every axis.
        for axis, length in enumerate(self.shape):
            if not any(axis in axes for _, axes in self.task.holes):
                self._input(leaf(stand_in((length,), bool, None)), (Span(range(length), axis),))

    def _add(self, step: Step, axes: frozenset[int]) -> int:
        self.task.steps.append(step)
        self._reached.append(axes)
        return len(self._reached) - 1

    def _input(self, x: Lazy, window: Window) -> int:
        if x.function is None and not isinstance(value := as_plain(x.value), np.ndarray):
            return self._add((None, value, None), frozenset())
        self.inputs.append(Input(x, window))
        self.task.holes.append((len(self.task.steps), axes_of(window)))
        return self._add((None, None, None), frozenset(axes_of(window)))

    def _call(self, x: Lazy, window: Window) -> int:
        operands = tuple([self._steps[id(y), _window_under(window, x, y)] for y in x.operands])
        if x.function in AXIS_VIEWS:
            return operands[0]
        axes = frozenset().union(*(self._reached[i] for i in operands))
        return self._add((x.function, operands, x.options), axes)


def _pushed_down(tops: list[tuple[Lazy, Window]]) -> list[tuple[Lazy, list[Window], bool]]:
    """From the roots to the inputs: each node, its windows, and whether it is an input."""
    wanted: dict[int, dict[Window, None]] = {}  # dicts for their order, which Dask's keys follow
    for x, window in tops:
        wanted.setdefault(id(x), {})[window] = None
    found = []
    for x in reversed(list(walk([x for x, _ in tops]))):
        if id(x) not in wanted:
            continue
        windows = list(wanted[id(x)])
        is_input = (
            not x.function
            or x.function in REDUCTIONS
            or regroups(x)
            or len(windows) > _MOST_WINDOWS
        )
        found.append((x, windows, is_input))
        for operand in () if is_input else x.operands:
            under = (_window_under(window, x, operand) for window in windows)
            wanted.setdefault(id(operand), {}).update(dict.fromkeys(under))
    return found
