"""Formulas whose operands are not all plain arrays and numbers. The extension calls these."""

from typing import Any

from fusecast import _core, _foreign
from fusecast._lazy import Lazy, has_library, lazy, leaf, linearize, rules_of
from fusecast._libraries import library_of
from fusecast._operands import as_plain, is_array
from fusecast._reading import Reading
from fusecast._recipes import taken_apart
from fusecast._text import Text as Text
from fusecast._types import Options, Rules


def _is_writable_kind(value: object) -> bool:
    """Whether assigning to its name means writing to it. A date or a fraction is a value."""
    if isinstance(value, Lazy):
        return False
    return is_array(value) or (_foreign.claims(value) and not library_of(value))


def _tree_of(value: Any, name: str, is_assigned: bool, rules: Rules) -> Lazy:
    if isinstance(value, Lazy):
        if is_assigned:
            raise TypeError(f"'{name}' is assigned to, so it must be an array, not a lazy tree")
        return value if value.rules == rules else leaf(value.materialize(), name, rules)
    if _core.is_plain(value) or library_of(value) or _foreign.claims(value):
        return leaf(value, name, rules)
    return leaf(as_plain(value, name, written=is_assigned), name, rules)


def _is_text(value: object) -> bool:
    """Whether it is something that a library's operand may be compared with or searched for."""
    if isinstance(value, list | tuple | set | frozenset):
        return isinstance(value, set | frozenset) or not all(map(_is_numeric, value))
    return isinstance(value, str)


def _is_numeric(item: object) -> bool:
    return _core.is_plain(item) or isinstance(item, list | tuple) or is_array(item)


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
            if name in reads or isinstance(value, Lazy) or _is_writable_kind(value)
        }
    repeated = None
    if not explain and assigns.isdisjoint(operands):
        repeated = taken_apart(formula, operands, options)
    if repeated and (recalled := repeated.recalled()):
        return recalled[0]

    rules = rules_of(options.get("strict", False), options.get("align", "trailing"))
    takes_text = any(map(has_library, operands.values()))
    trees = {
        name: x if takes_text and _is_text(x) else _tree_of(x, name, name in assigns, rules)
        for name, x in operands.items()
    }

    is_foreign = takes_text or any(tree.is_foreign for tree in trees.values())
    if is_foreign or _foreign.claims_out(options.get("out")):
        written = {name for name in assigns if _is_writable_kind(operands.get(name))}
        reading = Reading(formula, trees, written, options)
        if assigns or len(operands) < len(formula.names):
            reading.check_names(known_names, from_scope)
        if explain:
            value = reading.value()
            return "\n".join(
                map(explain_lazy, map(lazy, value if type(value) is tuple else [value]))
            )
        result = reading.run()
        if repeated:
            repeated.remember(Reading(formula, trees, written, options).value)
        return result

    steps, positions = linearize(list(trees.values()))
    roots = tuple(map(dict(zip(trees, positions, strict=True)).get, formula.names))
    return _core.run_formula(formula, steps, roots, known_names, from_scope, explain, options)


def explain_lazy(tree: object) -> str:
    if not isinstance(tree, Lazy):
        raise TypeError(f"explain takes a formula or a lazy tree, not a {type(tree).__name__}")
    if tree.is_foreign:
        return _foreign.claimant().explain(tree)
    return _core.explain_tree(*linearize([tree]), tree.rules)
