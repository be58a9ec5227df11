"""Trees with styled operands: each question about one goes to the style that wins it."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from fusecast import _core
from fusecast._lazy import Lazy, leaf
from fusecast._operands import is_instance
from fusecast._style import outline, style_of
from fusecast._types import Options, RunOptions, Shape
from fusecast._winner import REDUCTIONS, winner, winner_of_assignment


def _destinations(out: Any, count: int) -> tuple[Any, ...]:
    given = (None,) * count if out is None else out if isinstance(out, tuple) else (out,)
    if len(given) != count:
        raise ValueError(f"out must have one array per result: {count}, not {len(given)}")
    return given


def _run(tree: Lazy, out: Any, options: RunOptions) -> Any:
    if out is None:
        return winner(tree).copy(tree, **options)
    winner_of_assignment(out, tree).copyto(out, tree, **options)
    return out


def _held(tree: Lazy, options: RunOptions) -> Lazy:
    """What the tree gives now, whatever is written next. A number stays weak."""
    is_number = not any(
        x.is_foreign or x.ndim or type(x.value) is np.ndarray for x in tree.leaves()
    )
    return tree if is_number else leaf(_run(tree, None, options), None, tree.rules)


class StyleHandler:
    """The `Handler` of `_foreign`."""

    def claims(self, value: object) -> bool:
        return style_of(value) is not None

    def can_trace(self, value: object) -> bool:
        style = style_of(value)
        return style is not None and style._can_trace(value)

    def can_fuse(self, tree: Lazy) -> bool:
        return tree.function not in REDUCTIONS or not winner(tree.operands[0])._has_own_reductions

    def result_class(self, operands: Sequence[object]) -> type | None:
        for package, name in (("xarray", "DataArray"), ("dask.array", "Array")):
            for operand in operands:
                if is_instance(operand, package, name):
                    return operand.__class__
        arrays = [x for x in operands if not np.isscalar(x)]
        is_sparse = all(is_instance(x, "scipy.sparse", "sparray") for x in arrays)
        return arrays[0].__class__ if arrays and is_sparse else None

    def describe(self, tree: Lazy) -> tuple[Shape, np.dtype[Any]]:
        plain = outline(winner(tree)._by_position(tree))
        return plain.shape, plain.dtype

    def explain(self, tree: Lazy) -> str:
        style = winner(tree)
        plain = _core.explain(outline(style._by_position(tree)))
        return f"{style} wins and decides the result. By position, the tree is this:\n\n{plain}"

    def materialize(self, trees: Sequence[Lazy], options: Options) -> tuple[Any, ...]:
        given = _destinations(options.get("out"), len(trees))
        # The trees carry `strict` and `align` themselves.
        rest: Any = {k: v for k, v in options.items() if k not in ("out", "strict", "align")}
        # Every operand is read before any destination is written.
        if len(trees) > 1 and any(out is not None for out in given):
            trees = [_held(tree, rest) for tree in trees]
        return tuple([_run(tree, out, rest) for tree, out in zip(trees, given, strict=True)])
