"""Trees with styled operands: each question about one goes to the style that wins it."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from fusecast import _core
from fusecast._lazy import Lazy, leaf, linearize, walk
from fusecast._libraries import library_of
from fusecast._store_style import can_run_together, run_over_stores
from fusecast._style import style_of, with_plain_leaves
from fusecast._types import Options, RunOptions, Shape
from fusecast._undo import Undo
from fusecast._walk import LibraryStyle, Walk
from fusecast._winner import winner, winner_of_assignment


def _destinations(out: Any, count: int) -> tuple[Any, ...]:
    given = (None,) * count if out is None else out if isinstance(out, tuple) else (out,)
    if len(given) != count:
        raise ValueError(f"out must have one array per result: {count}, not {len(given)}")
    return given


def _run(tree: Lazy, out: Any, options: RunOptions) -> Any:
    if out is None:
        return winner(tree).copy(tree, **options)
    style = LibraryStyle() if library_of(out) else winner_of_assignment(out, tree)
    style.copyto(out, tree, **options)
    return out


def _held(tree: Lazy, options: RunOptions) -> Lazy:
    """What the tree gives now, whatever is written next. A number stays weak."""
    is_number = not tree.is_foreign and tree._described()[2] is not None
    return tree if is_number else leaf(_run(tree, None, options), None, tree.rules)


def _is_walked(tree: Lazy) -> bool:
    return tree.library is not None and isinstance(winner(tree), LibraryStyle)


def _are_all_walked(trees: Sequence[Lazy]) -> bool:
    """Or plain. Trees share nodes, so the leaves of all are asked first, and only once."""
    if any(tree.is_foreign and not tree.library for tree in trees):
        return False
    has_other_style = any(x.is_foreign and not x.library for x in walk(trees))
    return not has_other_style or all(_is_walked(x) for x in trees if x.is_foreign)


class StyleHandler:
    """The `Handler` of `_foreign`."""

    def claims(self, value: object) -> bool:
        return style_of(value) is not None

    def describe(self, tree: Lazy) -> tuple[Shape, np.dtype[Any]]:
        if _is_walked(tree):
            return Walk({}).describe(tree)
        if tree.is_over_stores and tree.function:
            return _core.describe_tree(*linearize([tree]), tree.rules)[:2]
        winner(tree)  # styles that cannot meet are refused here too
        plain = with_plain_leaves(tree)
        return plain.shape, plain.dtype

    def explain(self, tree: Lazy) -> str:
        if _is_walked(tree):
            return Walk({}).explain(tree)
        style = winner(tree)
        if tree.has_routine:  # a length may depend on what the stores hold
            plain = _core.explain_tree(*linearize([tree]), tree.rules)
        else:
            plain = _core.explain(with_plain_leaves(tree))
        return f"{style} wins and decides the result. By position, the tree is this:\n\n{plain}"

    def materialize(self, trees: Sequence[Lazy], options: Options) -> tuple[Any, ...]:
        given = _destinations(options.get("out"), len(trees))
        # The trees carry `strict` and `align` themselves.
        rest: Any = {k: v for k, v in options.items() if k not in ("out", "strict", "align")}
        if len(trees) > 1 and can_run_together(trees, given):
            return run_over_stores(trees, given, rest)
        if all(out is None for out in given):
            if _are_all_walked(trees):
                return Walk(rest).results(trees)
            return tuple([_run(tree, None, rest) for tree in trees])
        if len(trees) == 1:
            return (_run(trees[0], given[0], rest),)
        # Every operand is read before any destination is written.
        trees = [_held(tree, rest) for tree in trees]
        with Undo(rest) as undo:
            for out in given[:-1]:
                undo.save(out)
            return tuple([_run(tree, out, rest) for tree, out in zip(trees, given, strict=True)])
