"""Matches each call in a function with the instructions that load what it calls."""

from __future__ import annotations

import builtins
import types
from dataclasses import dataclass
from typing import Any

import numpy as np

from fusecast._fuse.flow import NULL_COMES_FIRST, Op
from fusecast._fuse.known import FORMS_BY_NAME, Form, form_of

_CALLS = frozenset({"CALL", "CALL_KW", "CALL_FUNCTION_EX"})
_NAMED = frozenset({"LOAD_GLOBAL", "LOAD_FAST", "LOAD_DEREF", "LOAD_ATTR", "LOAD_METHOD"})
_PRODUCERS = _NAMED | {"BINARY_SUBSCR", "BINARY_OP", "CALL"}
# Looking for a helper behind each `list.append` would only slow it down.
_BUILTIN_METHODS = frozenset(
    name for kind in (list, dict, set, str, np.ndarray) for name in dir(kind)
) - {"update"}
_UNRESOLVED = object()


@dataclass(slots=True)
class Call:
    """Positions among the ops, and a guess at the callee. The guess is checked at each run."""

    opener: int  # pushes the NULL, or loads a method
    callee: int  # leaves the callee on top of the stack
    end: int
    text: str
    form: Form | None  # of a known function
    may_be_helper: bool
    is_global: bool
    is_numpy: bool


def _dotted_name(ops: list[Op], last: int) -> tuple[list[str], bool]:
    """The names in `a.b.c`, and whether the first is a global."""
    names = []
    for op in reversed(ops[max(0, last - 8) : last + 1]):
        if op.name not in _NAMED:
            break
        names.append(getattr(op.arg, "name", op.arg))
        if op.name not in ("LOAD_ATTR", "LOAD_METHOD") or op.labels:
            return names[::-1], op.name == "LOAD_GLOBAL"
    return names[::-1], False


def _resolve(names: list[str], scope: dict[str, Any]) -> Any:
    found = dict.get(scope, names[0], vars(builtins).get(names[0], _UNRESOLVED))
    for name in names[1:]:
        if type(found) is not types.ModuleType:
            return _UNRESOLVED
        found = vars(found).get(name, _UNRESOLVED)
    return found


def _describe(ops: list[Op], opener: int, callee: int, end: int, scope: dict[str, Any]) -> Call:
    names, is_global = _dotted_name(ops, callee)
    found = _resolve(names, scope) if is_global else _UNRESOLVED
    if found is _UNRESOLVED:
        name = names[-1] if names else ""
        is_attribute = ops[callee].name in ("LOAD_ATTR", "LOAD_METHOD")
        # `self.mean(x)` and `seen.add(x)` are hardly NumPy's.
        is_own = names[:-1] == ["self"] or (name == "add" and ops[end].arg == (1, ()))
        form = None if is_own else FORMS_BY_NAME.get(name)
        may_be_helper = names[:-1] == ["self"] or not (is_attribute and name in _BUILTIN_METHODS)
    else:
        form = form_of(found)
        may_be_helper = type(found) in (types.FunctionType, types.MethodType) and form is None
    is_numpy = is_global and dict.get(scope, names[0]) is np
    may_be_helper = may_be_helper and not is_numpy
    return Call(opener, callee, end, ".".join(names), form, may_be_helper, is_global, is_numpy)


def _callee_after(ops: list[Op], opener: int, end: int) -> int | None:
    """Where the NULL comes first, the callee is complete when the stack is last that deep."""
    callee = None
    for i in range(opener + 1, end):
        op = ops[i]
        if op.labels or op.target:
            break
        if op.depth + op.effect == ops[opener].depth + 2:
            callee = i
    return callee


def find_calls(ops: list[Op], scope: dict[str, Any]) -> list[Call]:
    """Inner calls come before those that they are arguments of."""
    calls = []
    waiting: list[tuple[int, int]] = []  # openers, with the place on the stack of their result
    for i, op in enumerate(ops):
        while waiting and op.depth <= waiting[-1][1]:
            waiting.pop()
        if op.name in ("PUSH_NULL", "LOAD_METHOD") and op.depth >= 0:
            waiting.append(
                (i, op.depth + op.effect - 2 + (op.name == "PUSH_NULL" and NULL_COMES_FIRST))
            )
        elif op.name in _CALLS:
            place = op.depth + op.effect - 1
            while waiting and waiting[-1][1] > place:
                waiting.pop()
            if not waiting or waiting[-1][1] != place:
                continue
            opener = waiting.pop()[0]
            if ops[opener].name == "LOAD_METHOD":
                callee: int | None = opener
            elif NULL_COMES_FIRST:
                callee = _callee_after(ops, opener, i)
            else:
                callee = None if ops[opener].labels else opener - 1
            if callee is not None and ops[callee].name in _PRODUCERS:
                calls.append(_describe(ops, opener, callee, i, scope))
    return calls
