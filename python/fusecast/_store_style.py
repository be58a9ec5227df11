"""The style of arrays in files. A new result is an ndarray, and `out` may be another store."""

from __future__ import annotations

import math
from typing import Any, Unpack

import numpy as np

from fusecast._boxes import slice_of, whole_box
from fusecast._lazy import Lazy, leaf
from fusecast._split import (
    Span,
    Window,
    box_of,
    splittable,
    stand_in,
    window_on,
    window_under_index,
)
from fusecast._store_runner import StoreRunner
from fusecast._stores import InMemory, Store, is_store, open_store
from fusecast._style import DenseStyle, Style, unstyled
from fusecast._types import RunOptions, Shape
from fusecast._winner import REDUCTIONS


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
        statement = _Statement(tree, options)
        shape, dtype = statement.tree.shape, statement.tree.dtype
        statement.check(shape, dtype)
        result = np.empty(shape, dtype, "F" if options.get("order") == "F" else "C")
        statement.run(StorePart(InMemory(result)))
        return result if result.ndim else result[()]

    def copyto(self, destination: Any, tree: Lazy, **options: Unpack[RunOptions]) -> None:
        if isinstance(destination, StorePart):
            part = destination
        elif is_store(destination):
            part = StorePart(open_store(destination, "out"))
        elif isinstance(destination, np.ndarray):
            part = StorePart(InMemory(np.asarray(destination)))
        else:
            raise TypeError(f"out must be an array, not a {type(destination).__name__}")
        if part.store.is_read_only:
            raise ValueError("the destination is read-only")
        statement = _Statement(tree, options)
        statement.check(part.shape, part.dtype)
        try:
            statement.run(part)
        except BaseException as error:
            done, size = statement.runner.written, math.prod(part.shape)
            error.add_note(f"{done} of the destination's {size} elements had been written")
            raise

    def _elements(self, operand: Any, name: str | None) -> Any:
        is_part = isinstance(operand, StorePart)
        return np.asarray(operand if is_part else StorePart(open_store(operand, name)))

    def _layout(self, operand: Any, name: str | None) -> Any:
        store = operand if isinstance(operand, StorePart) else open_store(operand, name)
        return stand_in(store.shape, store.dtype, name)


class StorePart:
    """What `z[1:, 0]` means on the left of `=`, where the store itself would give a copy."""

    __fusecast_style__ = StoreStyle()

    def __init__(self, store: Store, window: Window | None = None, shape: Shape = ()) -> None:
        self.store, self.dtype = store, store.dtype
        self.window = window_on(whole_box(store.shape)) if window is None else window
        self.shape = store.shape if window is None else shape
        self.ndim = len(self.shape)

    def __getitem__(self, index: tuple[Any, ...]) -> StorePart:
        shape = np.broadcast_to(0, self.shape)[index].shape
        inner = window_under_index(window_on(whole_box(shape)), index, self.shape)
        window = [
            Span(r, None) if i is None else Span(r[slice_of(inner[i].indices)], inner[i].along)
            for r, i in self.window
        ]
        return StorePart(self.store, tuple(window), shape)

    def __repr__(self) -> str:
        return f"<part of shape {self.shape} of {self.store.source!r}>"

    def _refuse_view(self, *args: Any, **kwargs: Any) -> Any:
        # After a TypeError, np.reshape would go on with a copy, and the write would be lost.
        raise ValueError("only a part of a store made of integers and slices can be assigned to")

    reshape = transpose = _refuse_view
    T = real = imag = property(_refuse_view)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> np.ndarray[Any, Any]:
        if copy is False:
            self._refuse_view()
        return np.asarray(self.store.read(box_of(self.window)).reshape(self.shape), dtype)


class _Statement:
    """A tree with stand-ins for its stores, on its way to one destination."""

    def __init__(self, tree: Lazy, options: RunOptions) -> None:
        for unknown in options.keys() - RunOptions.__annotations__.keys():
            raise TypeError(f"unexpected keyword argument {unknown!r}")
        leaves: dict[int, Lazy] = {}  # by operand, which may stand in several
        self._stores: dict[int, Store] = {}

        def replace(x: Lazy) -> Lazy:
            if not is_store(x.value):
                return unstyled(x)
            if id(x.value) not in leaves:
                store = open_store(x.value, x.label)
                leaves[id(x.value)] = leaf(
                    stand_in(store.shape, store.dtype, x.label), x.label, x.rules
                )
                self._stores[id(leaves[id(x.value)])] = store
            return leaves[id(x.value)]

        self.tree, self._options = tree.rebuild(replace), options
        self.runner = StoreRunner(self._stores, options)

    def check(self, shape: Shape, dtype: np.dtype[Any]) -> None:
        """Refuse, before anything is read, what could not be assigned."""
        tree, cap = self.tree, self._options.get("element_cap")
        sizes = [x.operands[0].size for x in tree.walk() if x.function in REDUCTIONS]
        if cap is not None and (size := max([math.prod(shape), *sizes])) > cap:
            raise ValueError(f"a tree of {size} elements is over the cap of {cap}")
        is_leading = tree.rules.get("align") == "leading"
        while tree.ndim > len(shape) and tree.shape[-1 if is_leading else 0] == 1:
            self.tree = tree = tree[..., 0] if is_leading else tree[0]
        pairs = zip(
            tree.shape, shape if is_leading else shape[len(shape) - tree.ndim :], strict=False
        )
        if tree.ndim > len(shape) or any(n not in (1, wanted) for n, wanted in pairs):
            raise ValueError(f"cannot assign {tree.shape} to a destination of {shape}")
        is_weak = tree._described()[2] is not None  # then its value says whether it fits
        sample = tree if is_weak else leaf(np.zeros((), tree.dtype))
        sample.materialize(np.empty((), dtype), casting=self._options.get("casting", "same_kind"))

    def run(self, destination: StorePart) -> None:
        if math.prod(destination.shape):
            ready = splittable(self.tree, lambda x: id(x) in self._stores, self._options)
            self.runner.run(ready, destination.store, destination.window, destination.shape)


def style_for(operand: Any) -> Style:
    return StoreStyle()
