"""Formulas whose operands are not all plain arrays and numbers. The extension calls these."""

from typing import Any

from fusecast import _core, _foreign
from fusecast._lazy import Lazy, leaf, linearize, needs_handler, rules_of
from fusecast._operands import as_plain, check_indexes, is_array, is_series
from fusecast._replay import Replay
from fusecast._types import Options, Rules


def _tree_of(value: Any, name: str, is_assigned: bool, rules: Rules) -> Lazy:
    if isinstance(value, Lazy):
        if is_assigned:
            raise TypeError(f"'{name}' is assigned to, so it must be an array, not a lazy tree")
        return value if value.rules == rules else leaf(value.materialize(), name, rules)
    if _core.is_plain(value) or _foreign.claims(value):
        return leaf(value, name, rules)
    if is_series(value) and not is_assigned:  # its index is checked against those in any tree
        return leaf(value, name, rules)
    return leaf(as_plain(value, name, written=is_assigned), name, rules)


def run(
    formula: _core.Formula,
    operands: dict[str, Any],
    known_names: list[Any],
    from_scope: bool,
    explain: bool,
    options: Options,
) -> Any:
    reads, assigns = formula.reads, formula.assigns
    if from_scope:
        # The name of a temporary may mean anything else in the caller's scope, except an array.
        operands = {
            name: value
            for name, value in operands.items()
            if name in reads or is_array(value) or _foreign.claims(value)
        }
    check_indexes(operands.values())
    rules = rules_of(options.get("strict", False), options.get("align", "trailing"))
    trees = {name: _tree_of(x, name, name in assigns, rules) for name, x in operands.items()}

    if needs_handler(trees.values(), options):
        replay = Replay(trees, rules, from_scope, options)
        if explain:
            return "\n".join(map(explain_lazy, replay.values(formula.text)))
        return replay.run(formula.text)

    steps, positions = linearize(list(trees.values()))
    roots = tuple(map(dict(zip(trees, positions, strict=True)).get, formula.names))
    return _core.run_formula(formula, steps, roots, known_names, from_scope, explain, options)


def explain_lazy(tree: object) -> str:
    if not isinstance(tree, Lazy):
        raise TypeError(f"explain takes a formula or a lazy tree, not a {type(tree).__name__}")
    if tree.is_foreign:
        return _foreign.claimant().explain(tree)
    return _core.explain_tree(*linearize([tree]), tree.rules)
