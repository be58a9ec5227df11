"""The instructions that we understand, as steps of the machine in python/src/fuse/run.c."""

from __future__ import annotations

import operator
from collections.abc import Callable
from enum import IntEnum
from typing import Any, NamedTuple

from fusecast._fuse.calls import Call
from fusecast._fuse.flow import Op
from fusecast._fuse.known import Form

MOST_ITEMS = 12  # as in python/src/fuse/values.h


class Kind(IntEnum):
    """As in python/src/fuse/region.h."""

    LOAD = 0
    STORE = 1
    CONSTANT = 2
    GLOBAL = 3
    ATTRIBUTE = 4
    ITEM = 5
    STORE_ITEM = 6
    UNARY = 7
    BINARY = 8
    IN_PLACE = 9
    TUPLE = 10
    SLICE = 11
    UNPACK = 12
    CALL = 13
    COPY = 14
    SWAP = 15
    POP = 16
    ENTER = 17
    BIND = 18


# The kind; a number or the name of the engine's function; and an object.
Step = tuple[Kind, Any, Any]


class HelperVariable(NamedTuple):
    """A variable of a helper whose steps stand in its caller's."""

    code: int
    name: str


class Meaning(NamedTuple):
    steps: tuple[Step, ...]
    takes: int = 0  # how far down the stack it reaches
    is_work: bool = False  # it could be an operation on an array
    only_moves: bool = False  # what it takes could be the NULL of a call, which no entry may touch
    needs: int = 0  # room on the stack for an inlined helper


# By the names that the `bytecode` package gives them: the engine's function, and Python's.
_BINARY = {
    "ADD": ("add", "add"),
    "SUBTRACT": ("subtract", "sub"),
    "MULTIPLY": ("multiply", "mul"),
    "TRUE_DIVIDE": ("divide", "truediv"),
    "FLOOR_DIVIDE": ("floor_divide", "floordiv"),
    "REMAINDER": ("remainder", "mod"),
    "POWER": ("power", "pow"),
    "AND": ("bitwise_and", "and"),
    "OR": ("bitwise_or", "or"),
    "XOR": ("bitwise_xor", "xor"),
    "LSHIFT": ("left_shift", "lshift"),
    "RSHIFT": ("right_shift", "rshift"),
}
_COMPARISONS = {
    "LT": "less",
    "LE": "less_equal",
    "EQ": "equal",
    "NE": "not_equal",
    "GT": "greater",
    "GE": "greater_equal",
}


def _operator(kind: Kind, function: str, python_name: str) -> Meaning:
    step = (kind, function, getattr(operator, f"__{python_name}__"))
    return Meaning((step,), 1 if kind is Kind.UNARY else 2, is_work=True)


_ITEM, _STORE_ITEM, _SLICE = (Kind.ITEM, 0, None), (Kind.STORE_ITEM, 0, None), (Kind.SLICE, 2, None)
_BY_ARGUMENT = {
    **{name: _operator(Kind.BINARY, *names) for name, names in _BINARY.items()},
    **{
        f"INPLACE_{name}": _operator(Kind.IN_PLACE, own, f"i{python}")
        for name, (own, python) in _BINARY.items()
    },
    **{name: _operator(Kind.BINARY, own, name.lower()) for name, own in _COMPARISONS.items()},
    "SUBSCR": Meaning((_ITEM,), 2),
    "INTRINSIC_UNARY_POSITIVE": _operator(Kind.UNARY, "positive", "pos"),
}
_FIXED = {
    "NOP": Meaning(()),
    "POP_TOP": Meaning(((Kind.POP, 0, None),), 1, only_moves=True),
    "BINARY_SUBSCR": _BY_ARGUMENT["SUBSCR"],
    "BINARY_SLICE": Meaning((_SLICE, _ITEM), 3, is_work=True),
    "STORE_SUBSCR": Meaning((_STORE_ITEM,), 3, is_work=True),
    "STORE_SLICE": Meaning((_SLICE, _STORE_ITEM), 4, is_work=True),
    "UNARY_NEGATIVE": _operator(Kind.UNARY, "negative", "neg"),
    "UNARY_POSITIVE": _BY_ARGUMENT["INTRINSIC_UNARY_POSITIVE"],
    "UNARY_INVERT": _operator(Kind.UNARY, "invert", "invert"),
}


def _holds_slice(constant: Any) -> bool:
    return type(constant) is slice or (type(constant) is tuple and slice in map(type, constant))


def _counted(kind: Kind, count: int, takes: int, **traits: bool) -> Meaning | None:
    return Meaning(((kind, count, None),), takes, **traits) if count <= MOST_ITEMS else None


def _variable(kind: Kind, name: Any) -> Meaning | None:
    is_store = kind is Kind.STORE
    return Meaning(((kind, name, None),), is_store, False, is_store) if type(name) is str else None


def _cell(cell: Any) -> Meaning:
    """Its variable is a pair, from which the instruction's argument can be made again."""
    return Meaning(((Kind.LOAD, (type(cell), getattr(cell, "name", cell)), None),))


_TRANSLATORS: dict[str, Callable[[Any], Meaning | None]] = {
    "LOAD_FAST": lambda name: _variable(Kind.LOAD, name),
    "STORE_FAST": lambda name: _variable(Kind.STORE, name),
    "LOAD_DEREF": _cell,
    "LOAD_CONST": lambda value: Meaning(((Kind.CONSTANT, 0, value),), 0, _holds_slice(value)),
    "LOAD_GLOBAL": lambda name: Meaning(((Kind.GLOBAL, 0, name),)),
    "LOAD_ATTR": lambda name: Meaning(((Kind.ATTRIBUTE, 0, name),), 1),
    "BINARY_OP": lambda which: _BY_ARGUMENT.get(which.name),
    "COMPARE_OP": lambda which: _BY_ARGUMENT.get(which.name),
    "CALL_INTRINSIC_1": lambda which: _BY_ARGUMENT.get(which.name),
    "BUILD_TUPLE": lambda count: _counted(Kind.TUPLE, count, count),
    "BUILD_SLICE": lambda count: _counted(Kind.SLICE, count, count, is_work=True),
    "UNPACK_SEQUENCE": lambda count: _counted(Kind.UNPACK, count, 1),
    "COPY": lambda depth: _counted(Kind.COPY, depth, depth, only_moves=True),
    "SWAP": lambda depth: _counted(Kind.SWAP, depth, depth, only_moves=True),
}


Inline = Callable[[Call, Op], Meaning | None]


def _known_call(form: Form, end: Op) -> Meaning:
    count, keywords = end.arg
    return Meaning(((Kind.CALL, count, keywords),), count + 2, is_work=form <= Form.FULL_LIKE)


def _list_to_join(ops: list[Op], call: Call) -> int | None:
    """Where the list in `np.stack([a, b])` is built. NumPy takes a tuple for it as well."""
    if call.form is not Form.JOIN or not call.is_numpy:
        return None
    arguments = max(call.opener, call.callee) + 1
    depth = ops[arguments].depth + 1  # with the first argument on top
    ends = [i for i in range(arguments, call.end) if ops[i + 1].depth == depth]
    return ends[-1] if ends and ops[ends[-1]].name == "BUILD_LIST" else None


def _mean_call(ops: list[Op], meanings: list[Meaning | None], call: Call, inline: Inline) -> None:
    """A call is understood only as a whole, since its callee never leaves the machine."""
    first, callee, end = min(call.opener, call.callee), ops[call.callee], ops[call.end]
    inside = range(first, call.end)
    listed = _list_to_join(ops, call)
    if listed is not None:
        meanings[listed] = _TRANSLATORS["BUILD_TUPLE"](ops[listed].arg)
    is_broken = (
        end.name != "CALL"
        or end.arg[0] > MOST_ITEMS
        or any(meanings[i] is None and i != call.opener for i in inside)
        or any(ops[i + 1].labels or ops[i + 1].handler is not ops[i].handler for i in inside)
    )
    if not is_broken:
        meanings[call.end] = inline(call, end) if call.form is None else _known_call(call.form, end)
    if meanings[call.end] is None:
        meanings[call.callee] = None  # so that a call site can follow it
        if listed is not None:
            meanings[listed] = None
        return
    meanings[call.opener] = Meaning(())
    if callee.name in ("LOAD_ATTR", "LOAD_METHOD"):
        meanings[call.callee] = Meaning(((Kind.ATTRIBUTE, 1, callee.arg),), 1)


def find_meanings(ops: list[Op], calls: list[Call], inline: Inline) -> list[Meaning | None]:
    """None for each op that we do not understand."""
    meanings = [
        _TRANSLATORS[op.name](op.arg) if op.name in _TRANSLATORS else _FIXED.get(op.name)
        for op in ops
    ]
    for call in calls:
        _mean_call(ops, meanings, call, inline)
    # The swaps that end `x[i] += y` move only the parts of that assignment.
    for i, op in enumerate(ops):
        if op.name in ("STORE_SUBSCR", "STORE_SLICE"):
            while ops[i - 1].name == "SWAP" and (swap := meanings[i - 1]) and not ops[i].labels:
                i -= 1
                meanings[i] = swap._replace(only_moves=False)
    return meanings
