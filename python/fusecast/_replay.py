"""A formula over foreign operands, as lazy trees.

The library binds a formula by position, which labelled or chunked operands cannot go through.
It has parsed and checked the text already, and its grammar is a part of Python's, so Python's
syntax tree of the same text is followed here. None of it is executed.
"""

import ast
import unicodedata
from typing import Any

import numpy as np

from fusecast import _core
from fusecast._lazy import Lazy, call, leaf, materialize, node
from fusecast._operators import replace_within
from fusecast._translate import TRANSLATORS
from fusecast._types import Options, Rules, RunOptions

_OPERATORS: dict[type, str] = {
    ast.Add: "add",
    ast.Sub: "subtract",
    ast.Mult: "multiply",
    ast.Div: "divide",
    ast.FloorDiv: "floor_divide",
    ast.Mod: "remainder",
    ast.Pow: "power",
    ast.BitAnd: "bitwise_and",
    ast.BitOr: "bitwise_or",
    ast.BitXor: "bitwise_xor",
    ast.LShift: "left_shift",
    ast.RShift: "right_shift",
    ast.USub: "negative",
    ast.UAdd: "positive",
    ast.Invert: "invert",
    ast.Not: "logical_not",
    ast.And: "logical_and",
    ast.Or: "logical_or",
    ast.Eq: "equal",
    ast.NotEq: "not_equal",
    ast.Lt: "less",
    ast.LtE: "less_equal",
    ast.Gt: "greater",
    ast.GtE: "greater_equal",
}
_ALIASES = {"amin": "min", "amax": "max", "around": "round"}
_CONSTANTS = {"pi": np.pi, "e": np.e, "inf": np.inf, "nan": np.nan, "newaxis": None}


def _is_numpy(expression: ast.expr) -> bool:
    return isinstance(expression, ast.Name) and expression.id in ("np", "numpy")


def _constant(value: Any) -> Any:
    """Axes, lengths and indices are Python's integers, however the formula arrives at them."""
    return replace_within(value, lambda x: x.materialize().item() if isinstance(x, Lazy) else x)


def _dtype_name(expression: ast.expr) -> str:
    return ast.unparse(expression).strip("'").rpartition(".")[2]


class Replay:
    def __init__(
        self, operands: dict[str, Lazy], rules: Rules, from_scope: bool, options: Options
    ) -> None:
        self.operands = {unicodedata.normalize("NFKC", name): x for name, x in operands.items()}
        self.temporaries: dict[str, Lazy] = {}
        self.rules = rules
        self.from_scope = from_scope
        self.options = options

    def run(self, text: str) -> Any:
        *earlier, last = self._parse(text)
        for statement in earlier:
            self._execute(statement, write=True)
        value = self._execute(last, write=True)
        is_written = not isinstance(value, Lazy | tuple)
        if is_written and "out" not in self.options:
            return value
        trees = value if isinstance(value, tuple) else (value,)
        results = materialize(*trees, **self._run_options())
        return results if isinstance(value, tuple) else results[0]

    def values(self, text: str) -> list[Lazy]:
        """The trees of the last statement, with nothing written."""
        value = [self._execute(statement, write=False) for statement in self._parse(text)][-1]
        return list(value) if isinstance(value, tuple) else [value]

    def _parse(self, text: str) -> list[ast.stmt]:
        return ast.parse("\n".join(line.strip("\ufeff").strip() for line in text.splitlines())).body

    def _run_options(self, **changes: Any) -> RunOptions:
        kept = {name: x for name, x in self.options.items() if name in RunOptions.__annotations__}
        return {**kept, **changes}  # type: ignore[typeddict-item]

    def _execute(self, statement: ast.stmt, *, write: bool) -> Any:
        match statement:
            case ast.Assign(targets=[target], value=value):
                tree = self._read(value)
            case ast.AugAssign(target=target, op=op, value=value):
                tree = call(_OPERATORS[type(op)], self._read(target), self._read(value))
            case ast.Expr(value=value):
                return self._read(value)
            case _:
                raise SyntaxError(f"formulas have no statement like {ast.unparse(statement)!r}")

        if isinstance(target, ast.Name) and not self._is_array(target.id):
            self.temporaries[target.id] = tree
            return tree
        if isinstance(statement, ast.Assign) and isinstance(target, ast.Name) and self.from_scope:
            raise ValueError(
                f"'{target.id}' is an array in your scope: write {target.id}[...] = to "
                "overwrite it, or choose another name for a temporary"
            )
        return self._write(target, tree) if write else tree

    def _is_array(self, name: str) -> bool:
        operand = self.operands.get(name)
        return operand is not None and (operand.is_foreign or isinstance(operand.value, np.ndarray))

    def _write(self, target: ast.expr, tree: Lazy) -> Any:
        destination = self._destination(target)
        # A temporary means the values that its operands had, and those are about to change.
        held = materialize(*self.temporaries.values(), **self._run_options(out=None))
        (written,) = materialize(tree, **self._run_options(out=destination))
        for name, value in zip(self.temporaries, held, strict=True):
            self.temporaries[name] = leaf(value, name, self.rules)
        return written

    def _destination(self, target: ast.expr) -> Any:
        match target:
            case ast.Name(id=name) if self._is_array(name):
                return self.operands[name].value
            case ast.Subscript(value=base, slice=index):
                items = index.elts if isinstance(index, ast.Tuple) else [index]
                key = tuple(map(self._index, items))
                array = self._destination(base)
                if key == (...,):
                    return array
                # With an ellipsis NumPy gives a view even of one element.
                return array[key if ... in key else (*key, ...)]
            case ast.Attribute(value=base, attr=attribute):
                return getattr(self._destination(base), attribute)
        raise TypeError(f"cannot assign to {ast.unparse(target)}: it is no array that was passed")

    def _index(self, item: ast.expr) -> Any:
        if isinstance(item, ast.Slice):
            bounds = (item.lower, item.upper, item.step)
            return slice(*(bound and _constant(self._read(bound)) for bound in bounds))
        return _constant(self._read(item))

    def _literal(self, value: Any) -> Any:
        return value if value is None or value is ... else leaf(value, None, self.rules)

    def _read(self, expression: ast.expr) -> Any:
        match expression:
            case ast.Constant(value=value):
                return self._literal(value)
            case ast.Name(id=name):
                for names in (self.temporaries, self.operands):
                    if name in names:
                        return names[name]
                if name not in _CONSTANTS:
                    raise NameError(f"name '{name}' is not defined")
                return self._literal(_CONSTANTS[name])
            case ast.Tuple(elts=items) | ast.List(elts=items):
                return tuple(map(self._read, items))
            case ast.UnaryOp(op=op, operand=operand):
                return call(_OPERATORS[type(op)], self._read(operand))
            case ast.BinOp():
                return self._chain(expression)
            case ast.BoolOp(op=op, values=values):
                return self._fold(_OPERATORS[type(op)], [self._read(value) for value in values])
            case ast.Compare(left=left, ops=ops, comparators=rest):
                sides = [self._read(side) for side in (left, *rest)]
                tests = [call(_OPERATORS[type(op)], *sides[i : i + 2]) for i, op in enumerate(ops)]
                return self._fold("logical_and", tests)
            case ast.IfExp(test=test, body=body, orelse=orelse):
                return call("where", *map(self._read, (test, body, orelse)))
            case ast.Subscript(value=base, slice=index):
                items = index.elts if isinstance(index, ast.Tuple) else [index]
                return self._read(base)[tuple(map(self._index, items))]
            case ast.Attribute(value=base, attr=name) if _is_numpy(base) and name in _CONSTANTS:
                return self._literal(_CONSTANTS[name])
            case ast.Attribute(value=base, attr="T" | "real" | "imag" as name):
                return getattr(self._read(base), name)
            case ast.Call(func=ast.Name(id=name), args=args, keywords=keywords):
                return self._call(name, args, keywords)
            case ast.Call(func=ast.Attribute(value=base, attr=name), args=args, keywords=keywords):
                return self._call(name, args if _is_numpy(base) else [base, *args], keywords)
        raise SyntaxError(f"formulas have no expression like {ast.unparse(expression)!r}")

    def _chain(self, expression: ast.expr) -> Any:
        """Follow `a + b + c ...` in a loop, since it may be long."""
        links = []
        while isinstance(expression, ast.BinOp):
            links.append(expression)
            expression = expression.left
        tree = self._read(expression)
        for link in reversed(links):
            tree = call(_OPERATORS[type(link.op)], tree, self._read(link.right))
        return tree

    def _fold(self, function: str, trees: list[Lazy]) -> Lazy:
        tree = trees[0]
        for other in trees[1:]:
            tree = call(function, tree, other)
        return tree

    def _call(self, name: str, args: list[ast.expr], keywords: list[ast.keyword]) -> Lazy:
        name = _ALIASES.get(name) or _core.function_named(name) or name
        x = self._read(args[0])
        if name == "copy":
            return x  # type: ignore[no-any-return]
        if name == "ones_like":
            return call("logical_or", x, True).astype(x.dtype)
        if name == "complex" and len(args) == 2:
            return node("complex", (x, self._read(args[1])), {})
        if name not in TRANSLATORS:
            return call("astype", x, name)

        takes_operands = name != "round" and _core.function_named(name) is not None
        dtype_position = (
            0 if name == "astype" else 1 if name not in ("reshape", "transpose") else -1
        )

        def argument(place: int | str | None, expression: ast.expr) -> Any:
            if takes_operands:
                return self._read(expression)
            if place in ("dtype", dtype_position):
                return _dtype_name(expression)
            return _constant(self._read(expression))

        rest = [argument(place, arg) for place, arg in enumerate(args[1:])]
        if name in ("reshape", "transpose") and len(rest) > 1:
            rest = [tuple(rest)]
        return call(name, x, *rest, **{str(k.arg): argument(k.arg, k.value) for k in keywords})
