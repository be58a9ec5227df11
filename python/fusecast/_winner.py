"""Which style wins a tree. Each pair of styles is decided by the library."""

import functools
from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np

from fusecast import _core
from fusecast._lazy import Lazy
from fusecast._style import Conflict, DenseStyle, Style, style_of

REDUCTIONS = frozenset(
    {"sum", "prod", "min", "max", "mean", "var", "std", "any", "all", "argmin", "argmax"}
)
AXIS_VIEWS = frozenset({"getitem", "transpose", "reshape", "broadcast_to"})

_Rule = Callable[[Style, Style], Style | None]
_R = TypeVar("_R", bound=_Rule)
_added_rules: list[_Rule] = []


def add_style_rule(rule: _R, /) -> _R:
    """Add a rule between styles that you do not own, for the rest of the process.

    `rule(left, right)` is asked in both orders. It returns the winner, or None to decline.
    This function returns the rule, so it can decorate one.
    """
    if not callable(rule):
        raise TypeError(f"a rule is a function of two styles, not {rule!r}")
    _added_rules.append(rule)
    return rule


def _name(rule: _Rule) -> str:
    return getattr(rule, "__name__", repr(rule))


def combine(left: Style, right: Style) -> Style:
    # The library's rules carry no data, so it is given one added rule at a time.
    rules = [rule for rule in _added_rules if rule(left, right) or rule(right, left)]
    winners = [_core.combine_styles(left, right, _name(rule), rule) for rule in rules]
    for rule, other in zip(rules, winners, strict=True):
        if other != winners[0]:
            raise TypeError(
                f"style rules disagree on {left} and {right}: rule '{_name(rules[0])}' gives "
                f"{winners[0]}, but rule '{_name(rule)}' gives {other}"
            )
    return (winners[0] if rules else _core.combine_styles(left, right)) or Conflict()


def _rank_of_call(call: Lazy, rank: int) -> int:
    """Found without shapes, which only the winner can give. `rank` is the operands' largest."""
    options = call.options
    if call.function in REDUCTIONS and not options["keepdims"]:
        return 0 if options["axis"] is None else max(rank - len(options["axis"]), 0)
    if call.function == "getitem":
        changes = ((item is None) - isinstance(item, int) for item in options["index"])
        return max(rank + sum(changes), 0)
    return len(options["shape"]) if "shape" in options else rank


def _style_of_call(call: Lazy, styles: list[Style], rank: int) -> Style:
    if call.function in REDUCTIONS:
        return styles[0].reduced(rank) or DenseStyle(rank)
    if call.function in AXIS_VIEWS:
        return styles[0].viewed(rank) or DenseStyle(rank)
    return functools.reduce(lambda right, left: combine(left, right), reversed(styles))


def _rank_of_operand(value: Any) -> int:
    return int(value.ndim if hasattr(value, "ndim") else np.ndim(value))


def _winner_among_leaves(tree: Lazy) -> Style:
    """A tree of a library's or over stores has no ranks to follow, and its style always lasts."""
    styles = dict.fromkeys(style_of(x.value) for x in tree.leaves() if x.is_foreign)
    return functools.reduce(combine, filter(None, styles))


def winner(tree: Lazy) -> Style:
    if tree.library or (tree.is_foreign and tree.is_over_stores):
        return _winner_among_leaves(tree)
    styles: dict[int, Style] = {}
    ranks: dict[int, int] = {}
    for node in tree.walk():
        if node.function and node.is_foreign:
            rank = _rank_of_call(node, max(ranks[id(x)] for x in node.operands))
            style = _style_of_call(node, [styles[id(x)] for x in node.operands], rank)
        elif node.is_foreign and (declared := style_of(node.value)):
            style, rank = declared, 0 if declared.free else _rank_of_operand(node.value)
        else:
            style, rank = DenseStyle(node.ndim), node.ndim
        styles[id(node)], ranks[id(node)] = style, rank
    return styles[id(tree)]


def winner_of_assignment(destination: object, tree: Lazy) -> Style:
    """The destination's style joins in. Where that gives unknown, the tree's stands."""
    style = winner(tree)
    try:
        return combine(style_of(destination) or DenseStyle(getattr(destination, "ndim", 0)), style)
    except TypeError as error:
        if str(error).startswith("unknown style"):
            return style
        raise
