"""Puts an entry before each statement of a region, and a call site behind each possible helper.

In Python's terms, statement k of a region becomes

    start_k:  if entry_k and (link := entry_k[the variables that it and later ones read]):
    done_k:       the variables that it stores, link = link
                  goto done_k+1 if link else start_k+1
              the original instructions

so that one call can do many statements, and Python takes over wherever that stops.
"""

from __future__ import annotations

import itertools
import sys
from types import CodeType
from typing import Any

from bytecode import BinaryOp, Bytecode, Instr, Label
from bytecode.instr import TryBegin, TryEnd

from fusecast import _core
from fusecast._fuse import known
from fusecast._fuse.calls import Call, find_calls
from fusecast._fuse.flow import NULL_COMES_FIRST, Flow, Op
from fusecast._fuse.inlining import Inliner
from fusecast._fuse.regions import Statement, find_regions
from fusecast._fuse.report import Notes, keep_notes
from fusecast._fuse.scalars import discount_scalars
from fusecast._fuse.steps import Kind, find_meanings
from fusecast._fuse.strict import ShapeCheck

_FORWARD = "_FORWARD" if sys.version_info < (3, 12) else ""
_CHECKED_LOAD = "LOAD_FAST" if sys.version_info < (3, 12) else "LOAD_FAST_CHECK"
_SUBSCRIPT = ("BINARY_SUBSCR",) if sys.version_info < (3, 14) else ("BINARY_OP", BinaryOp["SUBSCR"])
# Entries after the first are seldom used, and each would load nearly every variable again.
_MOST_INPUTS_OF_LATER_ENTRIES = 8
# These run where they stand. Other nested functions are rewritten only if they are called from
# here, since they could be on their way to a compiler such as Numba.
_COMPREHENSIONS = ("<listcomp>", "<setcomp>", "<dictcomp>", "<genexpr>")


def is_rewritten(code: CodeType) -> bool:
    return any(type(constant) in (_core.Entry, _core.CallSite) for constant in code.co_consts)


def _inputs_of(region: list[Statement], first: int) -> tuple[list[Any], int]:
    """The variables that an entry loads, and the statement that it stops before."""
    inputs: list[Any] = []
    seen: set[Any] = set()
    for position in range(first, len(region)):
        statement = region[position]
        added = [name for name in statement.reads if name not in seen]
        if 0 < first < position and added and len(inputs + added) > _MOST_INPUTS_OF_LATER_ENTRIES:
            return inputs, position
        inputs += added
        seen.update(added, statement.stores)
    return inputs, len(region)


def _temporaries(ops: list[Op], statement: Statement) -> int:
    """A bit for each value from the stack that a call or an operator has just made."""
    top = ops[statement.start].depth
    place, floor, bits = top - 1, top - statement.stacked, 0
    for i in range(statement.start - 1, -1, -1):
        op = ops[i]
        if place < floor or ops[i + 1].labels or op.name in ("SWAP", "COPY"):
            break
        if op.depth + op.effect == place + 1:
            bits |= (op.name in ("CALL", "BINARY_OP")) << (place - floor)
            place -= 1
    return bits


class _Writer:
    def __init__(self, code: CodeType, scope: dict[str, Any], package: str, strict: bool) -> None:
        self.bytecode = Bytecode.from_code(code, conserve_exception_block_stackdepth=True)
        self.flow = Flow(code, self.bytecode, scope)
        self.ops = self.flow.ops
        self.code, self.scope, self.package, self.strict = code, scope, package, strict
        self.notes = Notes(code.co_qualname, code.co_filename)
        self.items: list[Any] = []
        self.location: Any = None
        self.handler: TryBegin | None = None
        self.open_block: TryBegin | None = None
        self.most_inputs = 0

    # ---- Instructions ----

    def add(self, name: str, *argument: Any) -> None:
        self.items.append(Instr(name, *argument, location=self.location))

    def handle_errors_by(self, handler: TryBegin | None) -> None:
        if handler is self.handler:
            return
        if self.open_block:
            self.items.append(TryEnd(self.open_block))
        self.handler, self.open_block = handler, handler and handler.copy()
        if self.open_block:
            self.items.append(self.open_block)

    # ---- Regions ----

    def new_region(self, region: list[Statement], numbers: dict[Any, int]) -> _core.Region:
        steps, statements = [], []
        bits = [(self.flow.bits.get(name, 0), 1 << number) for name, number in numbers.items()]
        cells = sum(1 << number for name, number in numbers.items() if type(name) is tuple)
        for statement in region:
            for step in statement.steps:
                is_variable = step[0] in (Kind.LOAD, Kind.STORE, Kind.BIND)
                steps.append((step[0], numbers[step[1]], None) if is_variable else step)
            # A handler may read what is left behind when the next instruction raises.
            live = self.ops[statement.end].live | self.flow.live_in_handler(
                self.ops[statement.start]
            )
            own = cells + sum([own_bit for bit, own_bit in bits if live & bit])
            statements.append((len(steps), own.to_bytes(len(bits) // 8 + 1, "little")))
        return _core.Region(tuple(steps), tuple(statements), len(numbers), self.strict)

    def expendable(self, statement: Statement, inputs: list[Any]) -> int:
        """A bit for each input that may hold a result, if it is dead and nothing else has it."""
        bits = _temporaries(self.ops, statement)
        # After Ctrl-C a handler could find the old array half overwritten.
        kept = self.flow.live_in_handler(self.ops[statement.start])
        # Since 3.14 an argument may be borrowed from the caller, and so go uncounted.
        borrowed = self.bytecode.argnames if sys.version_info >= (3, 14) else ()
        for place, name in enumerate(inputs, statement.stacked):
            if name in self.flow.bits and not self.flow.bits[name] & kept and name not in borrowed:
                bits |= 1 << place
        return bits & 0xFFFFFFFF

    def call_entry(
        self, entry: _core.Entry, statement: Statement, inputs: list[Any], declined: Label
    ) -> None:
        first = self.ops[statement.start]
        self.add("LOAD_CONST", entry)
        for _ in range(statement.stacked):
            self.add("COPY", statement.stacked + 1)
        if inputs:  # an unbound variable is for the original instructions to report
            self.handle_errors_by(TryBegin(declined, False, first.depth))
        for name in inputs:
            if type(name) is str:
                self.add(_CHECKED_LOAD, name)
            else:
                self.add("LOAD_DEREF", name[0](name[1]))
        self.handle_errors_by(first.handler)
        self.add("BUILD_TUPLE", statement.stacked + len(inputs))
        self.add(*_SUBSCRIPT)
        self.add("COPY", 1)
        self.add(f"POP_JUMP{_FORWARD}_IF_NONE", declined)
        for _ in range(statement.stacked):
            self.add("SWAP", 2)
            self.add("POP_TOP")
        self.most_inputs = max(
            self.most_inputs, statement.stacked + len(inputs), len(statement.stores)
        )

    def write_region(self, region: list[Statement], sites: dict[int, Call]) -> None:
        names = itertools.chain.from_iterable(s.reads + s.stores + s.binds for s in region)
        numbers = {name: i for i, name in enumerate(dict.fromkeys(names))}
        machine = self.new_region(region, numbers)
        self.notes.regions.append((machine, [self.ops[s.start].line for s in region]))
        done = Label()
        for position, statement in enumerate(region):
            inputs, stop = _inputs_of(region, position)
            expendable = self.expendable(statement, inputs)
            variables = bytes([numbers[name] for name in inputs])
            entry = _core.Entry(machine, position, stop, statement.stacked, expendable, variables)
            declined, original, following = Label(), Label(), Label()

            self.arrive_at(self.ops[statement.start])
            self.add("LOAD_CONST", entry)
            if sys.version_info >= (3, 13):
                self.add("TO_BOOL")
            self.add(f"POP_JUMP{_FORWARD}_IF_FALSE", original)
            self.call_entry(entry, statement, inputs, declined)

            self.items.append(done)
            is_last = position == len(region) - 1
            self.add("UNPACK_SEQUENCE", len(statement.stores) + (statement.left if is_last else 1))
            for name in statement.stores:
                self.add("STORE_FAST", name)
            if not is_last:
                done = Label()
                self.add("COPY", 1)
                self.add(f"POP_JUMP{_FORWARD}_IF_NOT_NONE", done)
                self.add("POP_TOP")
            self.add("JUMP_FORWARD", following)

            self.items.append(declined)
            self.add("POP_TOP")
            self.items.append(original)
            for i in range(statement.start, statement.end):
                self.write_op(self.ops[i], sites.get(i))
            self.items.append(following)

    # ---- The original instructions ----

    def arrive_at(self, op: Op) -> None:
        self.handle_errors_by(op.handler)
        self.items += op.labels
        self.location = op.instrs[0].location

    def write_site(self, op: Op) -> None:
        site = _core.CallSite(self.package, self.strict)
        self.notes.sites.append(site)
        is_method = op.name == "LOAD_METHOD"
        if is_method:
            self.add("LOAD_ATTR", op.arg if sys.version_info < (3, 12) else (False, op.arg))
        else:
            self.items += op.instrs
        self.add("LOAD_CONST", site)
        self.add("SWAP", 2)
        self.add(*_SUBSCRIPT)
        if is_method:
            self.add("PUSH_NULL")
            if NULL_COMES_FIRST:
                self.add("SWAP", 2)

    def write_op(self, op: Op, site: Call | None) -> None:
        if site:
            self.location = op.instrs[0].location
            self.write_site(op)
            return
        if self.strict and ShapeCheck.applies_to(op):
            self.location = op.instrs[0].location
            self.add("LOAD_CONST", ShapeCheck())
            self.add("COPY", 3)
            self.add("COPY", 3)
            self.add("BUILD_TUPLE", 2)
            self.add(*_SUBSCRIPT)
            self.add("POP_TOP")
        elif op.name == "LOAD_CONST" and getattr(op.arg, "co_name", "") in _COMPREHENSIONS:
            inner = rewrite(op.arg, self.scope, self.package, self.strict)
            self.notes.comprehensions.append(inner)
            op.instrs[0].arg = inner
        self.items += op.instrs

    def write(self) -> CodeType:
        calls = find_calls(self.ops, self.scope)
        meanings = find_meanings(self.ops, calls, Inliner(self.scope, (self.code,)).meaning_of)
        discount_scalars(self.flow, meanings, calls, len(self.bytecode.argnames))
        regions = {region[0].start: region for region in find_regions(self.ops, meanings)}
        sites = {}
        for call in calls:
            is_work = call.form is not None and call.form <= known.Form.FULL_LIKE
            # A known function outside any region may yet meet a style, or break the strict rule.
            is_watched = is_work and (self.strict or meanings[call.end] is None)
            if call.may_be_helper or is_watched:
                sites[call.callee] = call
            if call.is_numpy and meanings[call.end] is None:
                self.notes.unfused_calls.append((self.ops[call.end].line, call.text, is_work))
        position = 0
        while position < len(self.ops):
            if position in regions:
                self.write_region(regions[position], sites)
                position = regions[position][-1].end
            else:
                self.arrive_at(self.ops[position])
                self.write_op(self.ops[position], sites.get(position))
                position += 1
        self.handle_errors_by(None)

        self.bytecode[:] = self.items
        stack_size = self.code.co_stacksize + self.most_inputs + 4
        code = self.bytecode.to_code(stacksize=stack_size, compute_exception_stack_depths=False)
        keep_notes(code, self.notes)
        return code


def rewrite(code: CodeType, scope: dict[str, Any], package: str, strict: bool) -> CodeType:
    """`scope` has the globals, from which to guess what is called. `package` is the user's own."""
    known.add_scipy()
    return code if is_rewritten(code) else _Writer(code, scope, package, strict).write()
