"""The style of arrays in files. A new result is an ndarray, and `out` may be another store.

The library runs trees over them in pieces (fusecast/store.h), so they only have to be handed over.
"""

from __future__ import annotations

import functools
from collections.abc import Sequence
from typing import Any, Unpack

import numpy as np

from fusecast import _core
from fusecast._lazy import Lazy, leaf, linearize, shared_rules, step_value, walk
from fusecast._operands import stand_in
from fusecast._progress import progress_callback
from fusecast._stores import Capsules, are_told_apart, is_store, open_store
from fusecast._style import DenseStyle, Style, style_of, unstyled
from fusecast._types import RunOptions

BUDGET = 0  # in bytes; 0 for the library's own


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
        return run_over_stores([tree], [None], options)[0]

    def copyto(self, destination: Any, tree: Lazy, **options: Unpack[RunOptions]) -> None:
        if not is_destination(destination) and not isinstance(destination, np.ndarray):
            raise TypeError(f"out must be an array, not a {type(destination).__name__}")
        run_over_stores([tree], [destination], options)

    def _elements(self, operand: Any, name: str | None) -> Any:
        return np.asarray(
            operand if isinstance(operand, StorePart) else StorePart(leaf(operand, name))
        )

    def _layout(self, operand: Any, name: str | None) -> Any:
        store = operand if isinstance(operand, StorePart) else open_store(operand, name)
        return stand_in(store.shape, store.dtype, name)


class StorePart:
    """What `z[1:, 0]` means on the left of `=`, where the store itself would give a copy."""

    __fusecast_style__ = StoreStyle()

    def __init__(self, view: Lazy) -> None:
        self.view, self.shape, self.dtype, self.ndim = view, view.shape, view.dtype, view.ndim

    def __getitem__(self, index: tuple[Any, ...]) -> StorePart:
        return StorePart(self.view[index])

    def __repr__(self) -> str:
        return f"<part of shape {self.shape} of {self.view.leaves()[0].value!r}>"

    def _refuse_view(self, *args: Any, **kwargs: Any) -> Any:
        # After a TypeError, np.reshape would go on with a copy, and the write would be lost.
        raise ValueError("only a part of a store made of integers and slices can be assigned to")

    reshape = transpose = _refuse_view
    T = real = imag = property(_refuse_view)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> np.ndarray[Any, Any]:
        if copy is False:
            self._refuse_view()
        return np.asarray(run_over_stores([self.view], [None], {})[0], dtype)


def is_destination(out: object) -> bool:
    is_plain = isinstance(out, np.ndarray) and style_of(out) is None
    return is_plain or isinstance(out, StorePart) or is_store(out)


def _over_stores(tree: Lazy) -> Lazy:
    if tree.is_over_stores:
        return tree
    return tree.rebuild(lambda x: None if x.is_over_stores else unstyled(x))


def _view_of(out: Any) -> Lazy:
    if isinstance(out, StorePart):
        return out.view
    return leaf(np.asarray(out) if isinstance(out, np.ndarray) else out, "out")


def _stores_in(trees: Sequence[Lazy]) -> list[Any]:
    return [x.value for x in walk(trees) if x.function is None and x.is_foreign]


def can_run_together(trees: Sequence[Lazy], outs: Sequence[Any]) -> bool:
    given = [out for out in outs if out is not None]
    if not all(x.is_over_stores for x in trees) or not all(map(is_destination, given)):
        return False
    return are_told_apart(_stores_in(trees), _stores_in(list(map(_view_of, given))))


def run_over_stores(
    trees: Sequence[Lazy], outs: Sequence[Any], options: RunOptions
) -> tuple[Any, ...]:
    """Compute the trees together. Where an `out` is None, the result is a new ndarray."""
    written = [_view_of(out) for out in outs if out is not None]
    capsules = Capsules(_stores_in(written), may_use_threads=True)
    steps, positions = linearize(
        [*map(_over_stores, trees), *written], functools.partial(step_value, capsules)
    )
    places = iter(positions[len(trees) :])
    roots = (*positions[: len(trees)], *(None if out is None else next(places) for out in outs))
    chosen = {**options, **shared_rules(trees)}
    try:
        results = _core.materialize_stores(steps, roots, chosen, BUDGET, progress_callback())
    except RuntimeError as error:
        if (cause := capsules.failure_elsewhere()) is None or cause is error:
            raise
        cause.__notes__ = getattr(cause, "__notes__", []) + getattr(error, "__notes__", [])
        raise cause from cause.__cause__
    return tuple([new if out is None else out for new, out in zip(results, outs, strict=True)])


def style_for(operand: Any) -> Style:
    return StoreStyle()
