"""The style of arrays in files. A new result is an ndarray, and `out` may be another store."""

import math
import tempfile
from collections.abc import Iterator
from typing import Any, Unpack

import numpy as np

from fusecast._lazy import Lazy, leaf
from fusecast._pieces import Pieces
from fusecast._stores import (
    Box,
    Store,
    box_under,
    is_store,
    open_store,
    slices_of,
    telling_how_much,
    view_of,
    whole_box,
)
from fusecast._style import DenseStyle, Style, style_of
from fusecast._types import RunOptions, Shape


class StoreStyle(Style):
    _yields_to_libraries = True

    def rule(self, other: Style) -> Style | None:
        """Beside any other style, a store is only its numbers."""
        return None if isinstance(other, StoreStyle | DenseStyle) else other

    def viewed(self, rank: int) -> Style:
        return self

    def reduced(self, rank: int) -> Style:
        return self

    def copy(self, tree: Lazy, **options: Unpack[RunOptions]) -> Any:
        _check_size(tree.shape, options)
        result = np.empty(tree.shape, tree.dtype, "F" if options.get("order") == "F" else "C")
        self.copyto(result, tree, **options)
        return result if result.ndim else result[()]

    def copyto(self, destination: Any, tree: Lazy, **options: Unpack[RunOptions]) -> None:
        if not all(is_store(x.value) for x in tree.leaves() if x.is_foreign):
            tree = tree.rebuild(_without_other_styles)
        if is_store(destination):
            _fill_store(StorePart(open_store(destination, "out")), tree, options)
        elif isinstance(destination, StorePart):
            _fill_store(destination, tree, options)
        elif isinstance(destination, np.ndarray):
            _fill_array(destination, tree, options)
        else:
            raise TypeError(f"out must be an array, not a {type(destination).__name__}")

    def _elements(self, operand: Any, name: str | None) -> Any:
        if isinstance(operand, StorePart):
            return np.asarray(operand)
        store = open_store(operand, name)
        return store.read(whole_box(store.shape))

    def _layout(self, operand: Any, name: str | None) -> Any:
        store = operand if isinstance(operand, StorePart) else open_store(operand, name)
        return np.broadcast_to(np.zeros((), store.dtype), store.shape)


class StorePart:
    """What `z[1:, 0]` means on the left of `=`, where the store itself would give a copy."""

    __fusecast_style__ = StoreStyle()

    def __init__(self, store: Store, box: Box | None = None, axes: list[int] | None = None) -> None:
        self.store, self.dtype = store, store.dtype
        self.box = whole_box(store.shape) if box is None else box
        self.axes = list(range(len(store.shape))) if axes is None else axes  # those that it keeps
        self.shape = tuple(len(self.box[axis]) for axis in self.axes)
        self.ndim = len(self.shape)

    def within_store(self, box: Box) -> Box:
        parts = dict(zip(self.axes, slices_of(box), strict=True))
        return tuple(r[parts.get(axis, slice(None))] for axis, r in enumerate(self.box))

    def __getitem__(self, index: tuple[Any, ...]) -> "StorePart":
        shape = np.broadcast_to(0, self.shape)[index].shape  # for NumPy's errors
        box, local = box_under(index, self.shape)
        if None in local:
            raise TypeError(
                f"a part of a store that is assigned to cannot gain axes, as {shape} has"
            )
        axes = [axis for axis, item in zip(self.axes, local, strict=True) if item != 0]
        return StorePart(self.store, self.within_store(box), axes)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> np.ndarray[Any, Any]:
        if copy is False:
            raise ValueError(
                "only a part of a store that is made of integers and slices can be assigned to"
            )
        return np.asarray(self.store.read(self.box).reshape(self.shape), dtype)


def _without_other_styles(x: Lazy) -> Any:
    style = style_of(x.value) if x.is_foreign and not is_store(x.value) else None
    return style._elements(x.value, x.label) if style else None


def _check_size(shape: Shape, options: RunOptions) -> None:
    cap = options.get("element_cap")
    if cap is not None and math.prod(shape) > cap:
        raise ValueError(f"a tree of {math.prod(shape)} elements is over the cap of {cap}")


def _checked(tree: Lazy, shape: Shape, dtype: np.dtype[Any], options: RunOptions) -> Pieces:
    """Refuses, before anything is read, what could not be assigned."""
    _check_size(shape, options)
    for x in tree.walk():
        _check_size(x.shape, options)
    extra = tree.ndim - len(shape)
    if extra > 0 and set(tree.shape[:extra]) == {1} and tree.rules.get("align") != "leading":
        tree = tree[(0,) * extra]
    pieces = Pieces(tree, is_store, options)
    axes = pieces.axes_within(len(shape), tree)
    if tree.ndim > len(shape) or any(
        n not in (1, shape[i]) for i, n in zip(axes, tree.shape, strict=True)
    ):
        raise ValueError(f"cannot assign {tree.shape} to a destination of {shape}")
    if tree.is_foreign:
        leaf(np.empty(0, tree.dtype)).materialize(
            np.empty(0, dtype), casting=options.get("casting", "same_kind")
        )
    return pieces


def _for_one_piece(options: RunOptions) -> Any:
    return {
        key: value for key, value in options.items() if key in ("casting", "memory_cap", "work_cap")
    }


def _fill_array(destination: np.ndarray[Any, Any], tree: Lazy, options: RunOptions) -> None:
    pieces = _checked(tree, destination.shape, destination.dtype, options)
    arrays = [x.value for x in tree.leaves() if isinstance(x.value, np.ndarray)]
    overlaps = any(np.may_share_memory(x, destination) for x in arrays)
    result = np.empty_like(destination) if overlaps else destination
    pieces.hold_reductions()
    for box, piece in pieces.each(pieces.tree, result.shape):
        piece.materialize(view_of(result, box), **_for_one_piece(options))
    if overlaps:
        destination[...] = result


def _through_a_file(computed: Iterator[tuple[Box, Any]]) -> Iterator[tuple[Box, Any]]:
    """The same pieces, but all are computed before the first is given."""
    with tempfile.TemporaryFile() as file:
        boxes = []
        for box, values in computed:
            boxes.append(box)
            np.save(file, values)
        file.seek(0)
        for box in boxes:
            yield box, np.load(file)


def _fill_store(part: StorePart, tree: Lazy, options: RunOptions) -> None:
    store = part.store
    pieces = _checked(tree, part.shape, store.dtype, options)
    with telling_how_much(math.prod(part.shape)) as written:
        pieces.hold_reductions()
        in_place = [aligned for other, aligned in pieces.stores_read() if other == store.identity()]
        chunks = [store.chunks[axis] for axis in part.axes]
        computed: Iterator[tuple[Box, Any]] = (
            (
                box,
                piece.materialize(
                    np.empty(tuple(map(len, box)), store.dtype), **_for_one_piece(options)
                ),
            )
            for box, piece in pieces.each(pieces.tree, part.shape, chunks, ahead=not in_place)
        )
        if in_place and not (all(in_place) and part.box == whole_box(store.shape)):
            computed = _through_a_file(computed)
        for box, values in computed:
            target = part.within_store(box)
            store.write(target, values.reshape(tuple(map(len, target))))
            written.append(values.size)


def style_for(operand: Any) -> Style:
    return StoreStyle()
