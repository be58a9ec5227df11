"""A function's instructions, in one form for every Python, with the stack's depth at each and the
variables that are still to be read."""

from __future__ import annotations

import re
import sys
from collections.abc import Iterator
from types import BuiltinFunctionType, CodeType, FunctionType
from typing import Any

from bytecode import Bytecode, Instr, Label
from bytecode.instr import TryBegin, TryEnd

# A call has its function and a NULL on the stack, in an order that changed.
NULL_COMES_FIRST = sys.version_info < (3, 13)

_PAIRS = {
    "LOAD_FAST_LOAD_FAST": ("LOAD_FAST", "LOAD_FAST"),
    "LOAD_FAST_BORROW_LOAD_FAST_BORROW": ("LOAD_FAST_BORROW", "LOAD_FAST_BORROW"),
    "STORE_FAST_LOAD_FAST": ("STORE_FAST", "LOAD_FAST"),
    "STORE_FAST_STORE_FAST": ("STORE_FAST", "STORE_FAST"),
}
_SYNONYMS = {
    "LOAD_FAST_CHECK": "LOAD_FAST",
    "LOAD_FAST_BORROW": "LOAD_FAST",
    "LOAD_SMALL_INT": "LOAD_CONST",
}
_READS = frozenset({"LOAD_FAST", "LOAD_FAST_AND_CLEAR"})
# A function that uses one of these names may read its variables in ways that we cannot see.
_SCOPE_READERS = frozenset(
    {"locals", "vars", "dir", "eval", "exec", "breakpoint", "set_trace", "embed"}
    | {"_getframe", "currentframe", "f_locals", "evaluate", "re_evaluate", "explain", "query"}
)


class Op:
    """One instruction, or the few that make up a call."""

    __slots__ = ("arg", "depth", "effect", "handler", "instrs", "labels", "live", "name", "target")

    def __init__(self, instr: Instr, handler: TryBegin | None) -> None:
        name = instr.name
        self.name: str = _SYNONYMS.get(name, name)
        self.arg: Any = instr.arg
        self.instrs = [instr]
        self.labels: list[Label] = []  # those that lead here
        self.target: Label | None = self.arg if isinstance(self.arg, Label) else None
        self.handler = handler
        # Before 3.13 the value that a generator is first sent is not counted.
        self.effect: int = 1 if name == "RETURN_GENERATOR" else instr.stack_effect(jump=False)
        self.depth = -1  # of the stack before it; -1 where it is never reached
        self.live = 0  # a bit for each variable that may be read from here on

    @property
    def line(self) -> int:
        return self.instrs[-1].lineno or 0


def _simple_parts(instr: Instr) -> tuple[Instr, ...]:
    name, location = instr.name, instr.location
    arg: Any = instr.arg
    if name in _PAIRS:
        return tuple(
            Instr(*part, location=location) for part in zip(_PAIRS[name], arg, strict=True)
        )
    if name == "LOAD_GLOBAL" and arg[0]:
        load = Instr(name, (False, arg[1]), location=location)
        parts = (Instr("PUSH_NULL", location=location), load)
        return parts if NULL_COMES_FIRST else parts[::-1]
    return (instr,)


def _join_call(ops: list[Op], call: Op) -> None:
    """Make the instructions of a call one op, whose argument is (count, keywords)."""
    keywords: tuple[str, ...] = ()
    prefixes = ("LOAD_CONST",) if call.name == "CALL_KW" else ("PRECALL", "KW_NAMES")
    for name in prefixes:
        if ops[-1].name == name and not call.labels:
            prefix = ops.pop()
            keywords = () if name == "PRECALL" else prefix.arg
            call.instrs[:0] = prefix.instrs
            call.labels = prefix.labels
            call.effect += prefix.effect
    if keywords or call.name == "CALL":
        call.name, call.arg = "CALL", (call.arg, keywords)


def read_ops(bytecode: Bytecode) -> list[Op]:
    ops: list[Op] = []
    labels: list[Label] = []
    handler = None
    for item in bytecode:
        if isinstance(item, Instr):
            for instr in _simple_parts(item):
                op = Op(instr, handler)
                if labels:
                    op.labels, labels = labels, []
                if op.name in ("CALL", "CALL_KW"):
                    _join_call(ops, op)
                elif op.name == "LOAD_GLOBAL":
                    op.arg = op.arg[1]
                elif op.name == "LOAD_ATTR" and isinstance(op.arg, tuple):
                    op.name, op.arg = "LOAD_METHOD" if op.arg[0] else "LOAD_ATTR", op.arg[1]
                ops.append(op)
        elif isinstance(item, Label):
            labels.append(item)
        elif isinstance(item, TryBegin | TryEnd):
            handler = item if isinstance(item, TryBegin) else None
    return ops


def _strings_in(constants: tuple[Any, ...]) -> Iterator[str]:
    for constant in constants:
        if isinstance(constant, str):
            yield constant
        elif isinstance(constant, tuple):
            yield from _strings_in(constant)


class Flow:
    def __init__(self, code: CodeType, bytecode: Bytecode, scope: dict[str, Any]) -> None:
        self.ops = read_ops(bytecode)
        self.bits = {name: 1 << i for i, name in enumerate(code.co_varnames)}
        self._at = {label: op for op in self.ops for label in op.labels}
        self._find_depths()
        self._find_live(self._read_unseen(code, scope))

    def live_in_handler(self, op: Op) -> int:
        return self._at[op.handler.target].live if op.handler else 0

    def _find_depths(self) -> None:
        ops = self.ops
        position = {op: i for i, op in enumerate(ops) if op.labels}
        starts = [(0, 0)]
        for handler in {op.handler for op in ops} - {None}:
            assert handler is not None
            depth = handler.stack_depth + handler.push_lasti + 1
            starts.append((position[self._at[handler.target]], depth))
        while starts:
            i, depth = starts.pop()
            while i < len(ops) and ops[i].depth < 0:
                op, last = ops[i], ops[i].instrs[-1]
                op.depth = depth
                if op.target:
                    target = position[self._at[op.target]]
                    starts.append((target, depth + last.stack_effect(jump=True)))
                if last.is_final():
                    break
                i, depth = i + 1, depth + op.effect

    def _read_unseen(self, code: CodeType, scope: dict[str, Any]) -> int:
        """The variables that a callee may read from the frame, as `table.query("x > @t")` does."""
        found: list[Any] = [dict.get(scope, name) for name in code.co_names]
        aliased = [x.__name__ for x in found if type(x) in (FunctionType, BuiltinFunctionType)]
        names = (*code.co_names, *code.co_freevars, *code.co_varnames, *aliased)
        if not _SCOPE_READERS.isdisjoint(names):
            return -1
        texts = _strings_in(tuple(op.arg for op in self.ops if op.name == "LOAD_CONST"))
        formulas = [text for text in texts if not text.isidentifier()]
        return sum(self.bits.get(word, 0) for word in set(re.findall(r"\w+", " ".join(formulas))))

    def _find_live(self, always: int) -> None:
        backwards = []
        for op in reversed(self.ops):
            read = self.bits.get(op.arg, 0) if op.name in _READS and type(op.arg) is str else 0
            stored = (
                self.bits.get(op.arg, 0) if op.name == "STORE_FAST" and type(op.arg) is str else 0
            )
            jump = op.target and self._at[op.target]
            catch = op.handler and self._at[op.handler.target]
            backwards.append((op, read | always, ~stored, op.instrs[-1].is_final(), jump, catch))
        goes_back = any(jump or catch for *_, jump, catch in backwards)
        has_changed = True
        while has_changed:
            has_changed, live = False, 0
            for op, read, kept, is_final, jump, catch in backwards:
                after = (0 if is_final else live) | (jump.live if jump else 0)
                live = after & kept | read | (catch.live if catch else 0)
                if live != op.live:
                    op.live, has_changed = live, goes_back
