"""Spots arithmetic that is plainly on Python's own values, such as that of a loop's counters.

It needs no entry, and even one that rests would slow a tight loop. A wrong guess only costs fusion.
"""

from fusecast._fuse.calls import Call
from fusecast._fuse.flow import Flow
from fusecast._fuse.steps import Kind, Meaning

# A value's *sources* are a bit for each variable that it is computed from. With none that could be
# an array, it is not one either.
_ANYTHING = -1
_GIVE_NO_ARRAY = frozenset({"int", "float", "complex", "bool", "len", "str"})
_MAKE_NO_ARRAY = frozenset(
    {"LOAD_CONST", "BUILD_LIST", "BUILD_MAP", "BUILD_STRING", "FORMAT_VALUE", "FORMAT_SIMPLE"}
)
_OPERATORS = (Kind.UNARY, Kind.BINARY, Kind.IN_PLACE)


def _find_sources(
    flow: Flow, meanings: list[Meaning | None], calls: list[Call]
) -> tuple[list[tuple[int, int]], dict[int, int]]:
    """The sources of each store with its variable's bit, and of the operands of each operation."""
    called = {call.end: call.text for call in calls if call.is_global}
    stores, operations = [], {}
    stack: list[int] = []
    for i, (op, meaning) in enumerate(zip(flow.ops, meanings, strict=True)):
        if op.labels or len(stack) != op.depth:
            stack = [_ANYTHING] * op.depth
        kind = meaning.steps[-1][0] if meaning and meaning.steps else None
        is_counter = op.name == "FOR_ITER" and called.get(i - 2) == "range"
        result = _ANYTHING
        if op.name == "STORE_FAST" and stack:
            stores.append((flow.bits.get(op.arg, 0) if meaning else 0, stack.pop()))
            continue
        if op.name == "SWAP" and stack:
            stack[-1], stack[-op.arg] = stack[-op.arg], stack[-1]
            continue
        if meaning and stack and kind is Kind.STORE_ITEM:
            operations[i] = stack[1 - meaning.takes]
        elif meaning and stack and kind in _OPERATORS and op.name != "CALL":
            result = operations[i] = stack[-1] | stack[-meaning.takes]
        elif op.name == "LOAD_FAST" and meaning:
            result = flow.bits[op.arg]
        elif op.name in _MAKE_NO_ARRAY or called.get(i) in _GIVE_NO_ARRAY or is_counter:
            result = 0
        depth = max(op.depth + op.effect, 0)
        stack = (stack + [_ANYTHING] * op.effect)[:depth]
        if stack and kind is not Kind.STORE_ITEM:
            stack[-1] = result
    return stores, operations


def discount_scalars(
    flow: Flow, meanings: list[Meaning | None], calls: list[Call], argument_count: int
) -> None:
    """Marks as no work each operation that has no array to work on."""
    stores, operations = _find_sources(flow, meanings, calls)
    arrays = (1 << argument_count) - 1 | 1 << len(flow.bits)  # the last stands for anything else
    before = 0
    while arrays != before:
        before = arrays
        for variable, sources in stores:
            if sources & arrays:
                arrays |= variable
    for i, sources in operations.items():
        if not sources & arrays and (meaning := meanings[i]):
            meanings[i] = meaning._replace(is_work=False)
