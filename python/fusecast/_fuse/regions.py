"""Finds regions: straight runs of statements that we understand, with work on arrays in them.

A *statement* here runs until the stack is empty again. So that what stands around an unknown call
is fused too, the first of a region may take values from the stack, and the last may leave some.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from fusecast._fuse.flow import Op
from fusecast._fuse.steps import HelperVariable, Kind, Meaning, Step

# The machine's limits, from python/src/fuse/region.h, and a bound on the depth of its trees.
_MOST_VARIABLES, _DEEPEST_STACK, _MOST_STORES, _MOST_STEPS = 256, 64, 256, 3000


@dataclass(slots=True)
class Statement:
    start: int  # positions among the ops
    end: int
    stacked: int  # how many values it takes from the stack
    left: int  # how many it leaves there
    is_work: bool
    steps: list[Step] = field(default_factory=list)
    reads: list[Any] = field(default_factory=list)  # the variables that it reads before it stores
    stores: list[str] = field(default_factory=list)
    binds: list[HelperVariable] = field(default_factory=list)


def _add_step(steps: list[Step], step: Step) -> None:
    """Slices and tuples of constants become constants."""
    kind, count, _ = step
    if kind in (Kind.SLICE, Kind.TUPLE) and 0 < count <= len(steps):
        parts = steps[-count:]
        if all(part[0] is Kind.CONSTANT for part in parts):
            items = tuple(part[2] for part in parts)
            steps[-count:] = [(Kind.CONSTANT, 0, items if kind is Kind.TUPLE else slice(*items))]
            return
    steps.append(step)


def _fill(statement: Statement, meanings: list[Meaning | None]) -> Statement:
    seen = (statement.reads, statement.stores, statement.binds)
    for meaning in meanings[statement.start : statement.end]:
        assert meaning is not None
        for step in meaning.steps:
            _add_step(statement.steps, step)
            kind, name, _ = step
            if kind is Kind.STORE:
                statement.stores.append(name)
            elif kind is Kind.BIND:
                statement.binds.append(name)
            elif kind is Kind.LOAD and not any(name in names for names in seen):
                statement.reads.append(name)
    return statement


def _read_statement(
    ops: list[Op], meanings: list[Meaning | None], start: int
) -> tuple[Statement | None, int]:
    """Returns the statement at `start`, if there is one, and where to look for the next."""
    first = ops[start]
    floor = deepest = first.depth
    is_work, open_calls = False, 0
    unfinished = None  # as far as there is a point in going, should the end be out of reach
    end = start
    while end < len(ops):
        op, meaning = ops[end], meanings[end]
        if meaning is None or (end > start and (op.labels or op.handler is not first.handler)):
            break
        if op.depth - meaning.takes < floor:
            if meaning.only_moves:
                break
            floor = op.depth - meaning.takes
        end += 1
        depth = op.depth + op.effect
        deepest = max(deepest, depth + meaning.needs)
        is_work |= meaning.is_work
        open_calls += (op.name in ("PUSH_NULL", "LOAD_METHOD")) - (op.name == "CALL")
        is_result = meaning.is_work or op.name in ("STORE_FAST", "BINARY_SUBSCR", "BINARY_OP")
        if depth == floor or (is_work and is_result and not open_calls):
            unfinished = (end, first.depth - floor, depth - floor)
        if depth == floor:
            break
    if unfinished is None or deepest - floor >= _DEEPEST_STACK:
        return None, max(end, start + 1)
    return _fill(Statement(start, *unfinished, is_work), meanings), end


def _trimmed(run: list[Statement]) -> Iterator[list[Statement]]:
    working = [i for i, statement in enumerate(run) if statement.is_work]
    if working:
        yield run[working[0] : working[-1] + 1]


def _fits(variables: int, stores: int, steps: int) -> bool:
    return variables <= _MOST_VARIABLES and stores <= _MOST_STORES and steps <= _MOST_STEPS


def find_regions(ops: list[Op], meanings: list[Meaning | None]) -> Iterator[list[Statement]]:
    run: list[Statement] = []
    variables: set[Any] = set()
    stores = steps = position = 0
    while position < len(ops):
        op = ops[position]
        if meanings[position] is None or op.depth < 0:
            position += 1
            continue
        statement, position = _read_statement(ops, meanings, position)
        if statement is None:
            continue
        own = {*statement.reads, *statement.stores, *statement.binds}
        if not _fits(len(own), len(statement.stores), len(statement.steps)):
            continue
        steps += len(statement.steps)
        variables |= own
        stores += len(statement.stores)
        if run and (
            run[-1].end != statement.start
            or run[-1].left
            or statement.stacked
            or op.labels
            or op.handler is not ops[run[0].start].handler
            or not _fits(len(variables), stores, steps)
        ):
            yield from _trimmed(run)
            run, variables, stores, steps = [], own, len(statement.stores), len(statement.steps)
        run.append(statement)
    yield from _trimmed(run)
