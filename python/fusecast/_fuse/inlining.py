"""A helper that only computes a value becomes part of the statement that calls it.

Its result is then never stored. The original call stays, for when the statement declines.
"""

from __future__ import annotations

import inspect
from types import CodeType, FunctionType
from typing import Any

from bytecode import Bytecode

from fusecast._fuse.calls import Call, find_calls
from fusecast._fuse.flow import Flow, Op
from fusecast._fuse.steps import HelperVariable, Kind, Meaning, Step, find_meanings

_LONGEST_CODE, _MOST_VARIABLES, _MOST_NESTED = 2000, 24, 3
_SPECIAL = (
    inspect.CO_VARARGS
    | inspect.CO_VARKEYWORDS
    | inspect.CO_GENERATOR
    | inspect.CO_COROUTINE
    | inspect.CO_ASYNC_GENERATOR
)


def _parameters(code: CodeType, count: int, keywords: tuple[str, ...]) -> list[str] | None:
    """The parameter for each argument, if the call gives every one exactly once."""
    names = code.co_varnames[: code.co_argcount + code.co_kwonlyargcount]
    positional = count - len(keywords)
    if not code.co_posonlyargcount <= positional <= code.co_argcount:
        return None
    given = [*names[:positional], *keywords]
    return given if sorted(given) == sorted(names) else None


class Inliner:
    def __init__(self, scope: dict[str, Any], callers: tuple[CodeType, ...]) -> None:
        self.scope, self.callers = scope, callers
        self.bodies: dict[str, Meaning | None] = {}

    def _read_body(self, code: CodeType) -> Meaning | None:
        bytecode = Bytecode.from_code(code, conserve_exception_block_stackdepth=True)
        ops = Flow(code, bytecode, self.scope).ops
        if ops[0].name != "RESUME" or ops[-1].name != "RETURN_VALUE":
            return None
        inner = Inliner(self.scope, (*self.callers, code))
        meanings = find_meanings(ops, find_calls(ops, self.scope), inner.meaning_of)[1:-1]
        body = [meaning for meaning in meanings if meaning is not None]
        if len(body) < len(meanings) or not any(meaning.is_work for meaning in body):
            return None
        steps: list[Step] = []
        bound = set(code.co_varnames[: code.co_argcount + code.co_kwonlyargcount])
        for kind, name, detail in (step for meaning in body for step in meaning.steps):
            is_own = type(name) is str and kind in (Kind.LOAD, Kind.STORE)
            if kind in (Kind.IN_PLACE, Kind.STORE_ITEM) or (
                kind is Kind.LOAD and is_own and name not in bound
            ):
                return None
            if is_own:
                bound.add(name)
                kind = Kind.LOAD if kind is Kind.LOAD else Kind.BIND
            steps.append((kind, HelperVariable(id(code), name) if is_own else name, detail))
        # NumPy may reuse a returned variable as a temporary, which would show in some layouts.
        if steps[-1][0] is Kind.LOAD:
            if steps[-2][:2] != (Kind.BIND, steps[-1][1]):
                return None
            del steps[-2:]
        return Meaning(tuple(steps), needs=code.co_stacksize + max(x.needs for x in body))

    def _body(self, name: str, helper: FunctionType) -> Meaning | None:
        code = helper.__code__
        if name not in self.bodies:
            is_simple = not (code.co_flags & _SPECIAL or code.co_freevars or code.co_cellvars)
            is_small = len(code.co_code) <= _LONGEST_CODE and code.co_nlocals <= _MOST_VARIABLES
            is_new = len(self.callers) <= _MOST_NESTED and code not in self.callers
            self.bodies[name] = self._read_body(code) if is_simple and is_small and is_new else None
        return self.bodies[name]

    def meaning_of(self, call: Call, end: Op) -> Meaning | None:
        helper = dict.get(self.scope, call.text) if call.is_global else None
        if type(helper) is not FunctionType or helper.__globals__ is not self.scope:
            return None
        code, (count, keywords) = helper.__code__, end.arg
        parameters = _parameters(code, count, keywords)
        body = self._body(call.text, helper) if code.co_name == call.text else None
        if parameters is None or body is None:
            return None
        binds = [(Kind.BIND, HelperVariable(id(code), name), None) for name in parameters[::-1]]
        steps = ((Kind.ENTER, count, code), *binds, (Kind.POP, 0, None), *body.steps)
        return Meaning(steps, count + 2, is_work=True, needs=body.needs)
