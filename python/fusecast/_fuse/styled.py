"""Statements with an operand that has a style of the user's.

Such a class may have no operators at all, so the original instructions cannot be the fallback.
Here one statement's steps run on real objects, and what touches a style gathers in a lazy tree.
"""

from __future__ import annotations

import itertools
import operator
from collections.abc import Callable
from typing import Any

from fusecast._fuse.known import Form, form_of
from fusecast._fuse.steps import Kind, Step
from fusecast._fuse.strict import check_shapes
from fusecast._lazy import Lazy, lazy
from fusecast._operators import ArrayOperators


class _Tree:
    """A tree of our own making, as against a `Lazy` that the function itself works with."""

    def __init__(self, tree: Lazy) -> None:
        self.tree = tree


def _has_style(value: Any) -> bool:
    return type(value) is _Tree or getattr(type(value), "__fusecast_style__", None) is not None


def _computed(value: Any) -> Any:
    return value.tree.materialize() if type(value) is _Tree else value


def _apply(
    function: Callable[..., Any], args: list[Any], kwargs: dict[str, Any], strict: bool
) -> Any:
    def as_tree(value: Any) -> Any:
        if type(value) is _Tree:
            return value.tree
        return lazy(value, strict=strict) if _has_style(value) else value

    result = function(*map(as_tree, args), **{k: _computed(v) for k, v in kwargs.items()})
    return _Tree(result) if isinstance(result, Lazy) else result


def _call(function: Any, args: list[Any], kwargs: dict[str, Any], strict: bool) -> Any:
    form = form_of(function)
    if form is not None and form <= Form.REDUCTION and any(map(_has_style, args)):
        return _apply(function, args, kwargs, strict)
    args = [_computed(x) for x in args]
    if strict and form in (Form.ELEMENTWISE, Form.FLOAT_ONLY, Form.CLIP):
        check_shapes(args)
    return function(*args, **{k: _computed(v) for k, v in kwargs.items()})


def watch(function: Any, strict: bool) -> Callable[..., Any]:
    """A known function, for a call that is in no region."""
    return lambda *args, **kwargs: _computed(_call(function, list(args), kwargs, strict))


def _operate(step: Step, operands: list[Any], strict: bool) -> Any:
    kind, _, function = step
    left = operands[0]
    has_own_way = kind is Kind.IN_PLACE and hasattr(left, f"__{function.__name__}__")
    is_styled = any(map(_has_style, operands)) and not (has_own_way and _has_style(left))
    if not is_styled or any(x is None or isinstance(x, str) for x in operands):
        operands = [_computed(x) for x in operands]
        if strict:
            check_shapes(operands)
        return function(*operands)
    if kind is not Kind.IN_PLACE or not (has_own_way or _has_style(left)):
        return _apply(function, operands, {}, strict)
    binary = getattr(operator, f"__{function.__name__[1:]}__")
    return _apply(binary, operands, {}, strict).tree.materialize(out=_computed(left))


def _attribute(value: Any, name: str, is_callee: bool, strict: bool) -> Any:
    is_borrowed = type(value) is _Tree or (_has_style(value) and not hasattr(value, name))
    if not is_borrowed or not (hasattr(ArrayOperators, name) or name == "dtype"):
        return getattr(_computed(value), name)
    if not is_callee:
        return _apply(getattr, [value, name], {}, strict)
    return lambda *args, **kwargs: _apply(getattr(Lazy, name), [value, *args], kwargs, strict)


def _item(value: Any, index: Any, strict: bool) -> Any:
    if _has_style(value) and not hasattr(type(value), "__getitem__"):
        return _apply(operator.getitem, [value, _computed(index)], {}, strict)
    return value[_computed(index)]


def _unpacked(value: Any, count: int) -> list[Any]:
    items = list(itertools.islice(value, count + 1))
    if len(items) != count:
        amount = "too many" if len(items) > count else "not enough"
        raise ValueError(f"{amount} values to unpack (expected {count})")
    return items[::-1]


def run_styled(
    region: tuple[Any, ...],
    entry: tuple[Any, ...],
    inputs: tuple[Any, ...],
    scope: dict[str, Any],
    builtin_names: dict[str, Any],
) -> tuple[Any, ...] | None:
    """Runs an entry's first statement, given the arguments of its Region and Entry."""
    steps, statements, _, strict = region
    _, first, _, stacked, _, numbers = entry
    steps = steps[statements[first - 1][0] if first else 0 : statements[first][0]]
    if any(k is Kind.GLOBAL and x not in scope and x not in builtin_names for k, _, x in steps):
        return None
    helpers = [code for kind, _, code in steps if kind is Kind.ENTER]
    if any(getattr(scope.get(code.co_name), "__code__", None) is not code for code in helpers):
        return None
    stack = list(inputs[:stacked])
    variables = dict(zip(numbers, inputs[stacked:], strict=True))
    stored = []

    def take(count: int) -> list[Any]:
        taken = stack[len(stack) - count :]
        del stack[len(stack) - count :]
        return taken

    for step in steps:
        match step:
            case Kind.LOAD, number, _:
                stack.append(variables[number])
            case Kind.STORE, number, _:
                variables[number] = _computed(stack.pop())
                stored.append(variables[number])
            case Kind.BIND, number, _:
                variables[number] = stack.pop()
            case Kind.CONSTANT, _, constant:
                stack.append(constant)
            case Kind.GLOBAL, _, name:
                stack.append(scope[name] if name in scope else builtin_names[name])
            case Kind.ATTRIBUTE, is_callee, name:
                stack.append(_attribute(stack.pop(), name, is_callee, strict))
            case Kind.ITEM, _, _:
                value, index = take(2)
                stack.append(_item(value, index, strict))
            case Kind.STORE_ITEM, _, _:
                value, target, index = map(_computed, take(3))
                target[index] = value
            case Kind.UNARY | Kind.BINARY | Kind.IN_PLACE as kind, _, _:
                stack.append(_operate(step, take(1 if kind is Kind.UNARY else 2), strict))
            case Kind.TUPLE | Kind.SLICE as kind, count, _:
                items = tuple(map(_computed, take(count)))
                stack.append(items if kind is Kind.TUPLE else slice(*items))
            case Kind.UNPACK, count, _:
                stack += _unpacked(_computed(stack.pop()), count)
            case Kind.CALL, count, keywords:
                kwargs = dict(zip(keywords, take(len(keywords)), strict=True))
                args = take(count - len(keywords))
                stack.append(_call(stack.pop(), args, kwargs, strict))
            case Kind.COPY, depth, _:
                stack[-depth] = _computed(stack[-depth])
                stack.append(stack[-depth])
            case Kind.SWAP, depth, _:
                stack[-depth], stack[-1] = stack[-1], stack[-depth]
            case Kind.POP, _, _:
                stack.pop()
    is_last = first == len(statements) - 1
    return (*stored, *map(_computed, reversed(stack))) if is_last else (*stored, None)
