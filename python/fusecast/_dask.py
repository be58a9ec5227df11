"""Dask's arrays: the result is a lazy Dask array, with one fused task for each chunk.

Element-wise calls gather into one tree. A view or a reduction ends it, and its result is a leaf
of the next.
"""

from typing import Any, Unpack

import dask.array as da

from fusecast._chunk_reductions import reduce_chunks
from fusecast._chunks import DaskArray, Planner, stand_in
from fusecast._lazy import Lazy, leaf, node
from fusecast._style import Style, unstyled
from fusecast._types import RunOptions
from fusecast._winner import AXIS_VIEWS, REDUCTIONS


def _view(array: DaskArray, view: Lazy) -> DaskArray:
    if view.size == 0:  # Dask finds elements in x[-9::-1] of a shorter x
        return da.empty(view.shape, dtype=view.dtype, chunks=-1)
    if view.function == "getitem":
        return array[view.options["index"]]
    if view.function == "transpose":
        return array.transpose(view.options["axes"] or ())
    if view.function == "reshape":
        return da.reshape(array, view.shape)
    if view.rules.get("align") == "leading":
        array = array[(..., *[None] * (view.ndim - array.ndim))]
    return da.broadcast_to(array, view.shape)


def _planned_call(planner: Planner, call: Lazy, operands: list[Lazy], options: RunOptions) -> Lazy:
    assert call.function is not None
    if call.function not in REDUCTIONS | AXIS_VIEWS:
        return node(call.function, operands, call.options)
    if call.function != "broadcast_to" and not planner.is_chunked(operands[0]):
        result = node(call.function, operands, call.options).materialize(**options)
        return leaf(result, None, call.rules)
    if call.function in REDUCTIONS:
        array = reduce_chunks(planner, node(call.function, operands, call.options))
    else:
        base = planner.array(operands[0])
        checked = node(call.function, [planner.leaf(base, None, call.rules)], call.options)
        array = _view(base, checked)
    return planner.leaf(array, None, call.rules)


class DaskStyle(Style):
    refuses_conflict = True  # a dense result would compute everything here and now
    _yields_to_libraries = True

    def viewed(self, rank: int) -> Style:
        return self

    def reduced(self, rank: int) -> Style:
        return self

    def copy(self, tree: Lazy, **options: Unpack[RunOptions]) -> DaskArray:
        planner = Planner(options)
        planned: dict[int, Lazy] = {}  # by node, and by array for one that stands in several leaves
        for current in tree.walk():
            array = current.value
            if current.function:
                operands = [planned[id(x)] for x in current.operands]
                planned[id(current)] = _planned_call(planner, current, operands, options)
            elif isinstance(array, da.Array):
                if id(array) not in planned:
                    planned[id(array)] = planner.leaf(array, current.label, current.rules)
                planned[id(current)] = planned[id(array)]
            else:
                planned[id(current)] = unstyled(current)
        return planner.array(planned[id(tree)])

    def copyto(self, destination: Any, tree: Lazy, **options: Unpack[RunOptions]) -> None:
        if isinstance(destination, da.Array):
            raise TypeError(
                "a Dask array has no memory to write to: take the result as a new array"
            )
        values = leaf(self.copy(tree, **options).compute(), None, tree.rules)
        super().copyto(destination, values, **options)

    def _layout(self, operand: Any, name: str | None) -> Any:
        return stand_in(operand, name)


def style_for(operand: Any) -> Style:
    return DaskStyle()
