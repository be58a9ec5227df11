"""Statements with an operand that has a style of the user's, or is a library's large array.

A class with a style may have no operators, so the original instructions cannot be the fallback.
Here one statement's steps run on real objects, and what touches a style gathers in a lazy tree.
"""

from __future__ import annotations

import itertools
import operator
from collections.abc import Callable
from typing import Any

import numpy as np

from fusecast._fuse.deferred import Deferred, defer, is_inert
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
    if type(value) is Deferred:
        return value.computed()
    return value.tree.materialize() if type(value) is _Tree else value


def _apply(
    function: Callable[..., Any], args: list[Any], kwargs: dict[str, Any], strict: bool
) -> Any:
    def as_tree(value: Any) -> Any:
        if type(value) is _Tree:
            return value.tree
        return lazy(value, strict=strict) if _has_style(value) else _computed(value)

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
    if type(value) is Deferred:
        value = value.computed()
    if _has_style(value) and not hasattr(type(value), "__getitem__"):
        return _apply(operator.getitem, [value, _computed(index)], {}, strict)
    return value[_computed(index)]


def _unpacked(value: Any, count: int) -> list[Any]:
    items = list(itertools.islice(value, count + 1))
    if len(items) != count:
        amount = "too many" if len(items) > count else "not enough"
        raise ValueError(f"{amount} values to unpack (expected {count})")
    return items[::-1]


def _pure_call(step: Step, stack: list[Any]) -> tuple[Any, list[Any], int] | None:
    """An operator's or a ufunc's function and operands, and how much of the stack they take."""
    kind, count, detail = step
    if kind in (Kind.UNARY, Kind.BINARY):
        count = 1 if kind is Kind.UNARY else 2
        return detail, stack[-count:], count
    if kind is Kind.CALL and not detail:
        function = stack[-count - 1]
        if type(function) is np.ufunc and form_of(function) is not None and function.nin == count:
            return function, stack[-count:], count + 1
    return None


def _may_change_operands(step: Step, stack: list[Any]) -> bool:
    if pure := _pure_call(step, stack):
        return not all(map(is_inert, pure[1]))
    if step[0] in (Kind.ATTRIBUTE, Kind.ITEM):
        return not all(map(is_inert, stack[-1 if step[0] is Kind.ATTRIBUTE else -2 :]))
    return step[0] in (Kind.CALL, Kind.IN_PLACE, Kind.STORE_ITEM, Kind.UNPACK)


def run_styled(
    region: tuple[Any, ...],
    entry: tuple[Any, ...],
    inputs: tuple[Any, ...],
    scope: dict[str, Any],
    builtin_names: dict[str, Any],
    needs_style: bool,
    may_defer: bool,
) -> tuple[tuple[Any, ...] | None, bool]:
    """Runs an entry's first statement, given the arguments of its Region and Entry.

    Returns its link, or None to leave it to Python, and whether a library's operands were fused.
    """
    steps, statements, _, strict = region
    _, first, _, stacked, _, numbers = entry
    steps = steps[statements[first - 1][0] if first else 0 : statements[first][0]]
    if any(k is Kind.GLOBAL and x not in scope and x not in builtin_names for k, _, x in steps):
        return None, False
    if not needs_style and sum(k in (Kind.UNARY, Kind.BINARY, Kind.CALL) for k, _, _ in steps) < 2:
        return None, False
    helpers = [code for kind, _, code in steps if kind is Kind.ENTER]
    if any(getattr(scope.get(code.co_name), "__code__", None) is not code for code in helpers):
        return None, False
    stack = list(inputs[:stacked])
    variables = dict(zip(numbers, inputs[stacked:], strict=True))
    stored = []
    has_fused = False

    def take(count: int) -> list[Any]:
        taken = stack[len(stack) - count :]
        del stack[len(stack) - count :]
        return taken

    for step in steps:
        pure = _pure_call(step, stack) if may_defer and not strict else None
        if pure and (deferred := defer(pure[0], pure[1])):
            has_fused |= deferred.is_worth_fusing
            stack[-pure[2] :] = [deferred]
            del pure, deferred
            continue
        if may_defer and _may_change_operands(step, stack):
            for value in (*stack, *variables.values()):
                if type(value) is Deferred:
                    value.computed()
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
    rest = [_computed(x) for x in stack][::-1] if is_last else [None]
    return (*stored, *rest), has_fused
