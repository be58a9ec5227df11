"""xarray's arrays: axes match by name, and coordinates are checked and kept.

Beside each node goes a *frame*, a DataArray without data that has the node's dimensions and
coordinates. xarray works out the frames, and the values become a tree over the arrays inside.
"""

from collections.abc import Hashable, Sequence
from typing import Any, NamedTuple, Unpack

import numpy as np
import xarray as xr
from numpy.lib.array_utils import normalize_axis_tuple

from fusecast import _core, _foreign
from fusecast._lazy import Lazy, leaf, node
from fusecast._operands import as_plain
from fusecast._style import Style, style_of
from fusecast._types import RunOptions, Shape
from fusecast._winner import AXIS_VIEWS, REDUCTIONS, winner


class _Framed(NamedTuple):
    values: Lazy
    frame: xr.DataArray | None  # None where the axes have no names


def _no_data(shape: Shape) -> np.ndarray[Any, Any]:
    return np.broadcast_to(np.False_, shape)


def _frame_of(array: xr.DataArray | xr.Variable) -> xr.DataArray:
    if isinstance(array, xr.Variable):
        return xr.DataArray(_no_data(array.shape), dims=array.dims, attrs=array.attrs)
    if len(set(array.dims)) < array.ndim:
        raise ValueError(f"dimensions match by name, so they must differ: {array.dims}")
    return array.copy(deep=False, data=_no_data(array.shape))


def _join(frames: Sequence[xr.DataArray]) -> xr.DataArray:
    distinct = list({id(frame): frame for frame in frames}.values())
    if len(distinct) == 1:
        return distinct[0]
    joined: xr.DataArray = xr.apply_ufunc(
        lambda *arrays: _no_data(np.broadcast_shapes(*(x.shape for x in arrays))),
        *distinct,
        join="exact",
        keep_attrs="drop_conflicts",
    )
    # xarray drops those that differ. That is right only for the scalars that indexing leaves.
    for frame in distinct:
        for name, coordinate in frame.coords.variables.items():
            if coordinate.ndim > 0 and name not in joined.coords:
                raise ValueError(f"the coordinate {name!r} differs between two operands")
    joined.name = distinct[0].name if len({frame.name for frame in distinct}) == 1 else None
    return joined


def _arranged(operand: _Framed, frame: xr.DataArray) -> Lazy:
    """The operand's values with their axes where `frame` has them."""
    values, own = operand
    if own is None:
        _check_unnamed(values, frame)
        return values
    order = tuple([own.dims.index(name) for name in frame.dims if name in own.dims])
    if order != tuple(range(own.ndim)):
        values = values.transpose(order)
    if 0 < own.ndim < frame.ndim:
        values = values[tuple([slice(None) if name in own.dims else None for name in frame.dims])]
    return values


def _check_unnamed(values: Lazy, frame: xr.DataArray) -> None:
    if values.ndim and _core.broadcast_shapes((frame.shape, values.shape), values.rules) != (
        frame.shape
    ):
        raise ValueError(
            f"an operand of shape {values.shape} has no dimension names, so it cannot add to or "
            f"stretch the dimensions {dict(frame.sizes)}: make it a DataArray"
        )


def _named_axes(frame: xr.DataArray, axes: Sequence[int]) -> list[Hashable]:
    return [frame.dims[axis] for axis in normalize_axis_tuple(tuple(axes), frame.ndim)]


def _reduced_frame(frame: xr.DataArray, axis: Sequence[int] | None, keepdims: bool) -> xr.DataArray:
    gone = set(frame.dims if axis is None else _named_axes(frame, axis))
    sizes = {k: 1 if k in gone else n for k, n in frame.sizes.items() if keepdims or k not in gone}
    kept = frame.drop_vars([k for k, x in frame.coords.variables.items() if gone & set(x.dims)])
    return xr.DataArray(
        _no_data(tuple(sizes.values())), kept.coords, tuple(sizes), frame.name, frame.attrs
    )


def _viewed_frame(frame: xr.DataArray, view: Lazy) -> xr.DataArray:
    if view.function == "transpose":
        axes = view.options["axes"]
        return frame.transpose(*(() if axes is None else _named_axes(frame, axes)))
    if view.function == "getitem" and None not in view.options["index"]:
        return frame[view.options["index"]]
    raise ValueError(
        f"{'indexing with None' if view.function == 'getitem' else view.function} would give a "
        "DataArray an axis without a name; dimensions match by name, so none need be added"
    )


def _framed_call(call: Lazy, operands: list[_Framed]) -> _Framed:
    assert call.function is not None
    values = [operand.values for operand in operands]
    frames = [operand.frame for operand in operands if operand.frame is not None]
    if not frames:
        frame = None
    elif call.function in REDUCTIONS:
        frame = _reduced_frame(frames[0], call.options["axis"], call.options["keepdims"])
    elif call.function in AXIS_VIEWS:
        frame = _viewed_frame(frames[0], call)
    else:
        frame = _join(frames)
        values = [_arranged(operand, frame) for operand in operands]
    return _Framed(node(call.function, values, call.options), frame)


def _framed(tree: Lazy) -> _Framed:
    done: dict[int, _Framed] = {}  # by node, and by array for one that stands in several leaves
    for current in tree.walk():
        array = current.value
        if current.function and current.is_foreign:
            done[id(current)] = _framed_call(current, [done[id(x)] for x in current.operands])
        elif isinstance(array, xr.DataArray | xr.Variable):
            if id(array) not in done:
                values = leaf(_inner(array, current.label), current.label, current.rules)
                done[id(array)] = _Framed(values, _frame_of(array))
            done[id(current)] = done[id(array)]
        else:
            done[id(current)] = _Framed(current, None)
    return done[id(tree)]


def _is_known(data: Any) -> bool:
    return isinstance(data, np.ndarray) or _foreign.claims(data)


def _inner(array: xr.DataArray | xr.Variable, name: str | None) -> Any:
    data = array.data
    if not _is_known(data):
        raise TypeError(
            f"a DataArray holds a {type(data).__name__}, whose meaning would be lost: "
            "pass its .as_numpy() if the bare numbers are what you mean"
        )
    return data if _foreign.claims(data) else as_plain(data, name)


class XarrayStyle(Style):
    refuses_conflict = True
    _has_own_reductions = True  # xarray's skip NaN

    def rule(self, other: Style) -> Style | None:
        return self if other._fits_in_xarray else None

    def viewed(self, rank: int) -> Style:
        return self

    def reduced(self, rank: int) -> Style:
        return self

    def copy(self, tree: Lazy, **options: Unpack[RunOptions]) -> Any:
        values, frame = _framed(tree)
        result = values.materialize(**options)
        if frame is None:  # a rule named this style for operands that are not its own
            return result
        result = np.asarray(result) if isinstance(result, np.generic) else result
        array = xr.DataArray(result, frame.coords, frame.dims, attrs=frame.attrs)
        array.name = frame.name  # given None, the constructor would take a Dask array's key
        return array

    def copyto(self, destination: Any, tree: Lazy, **options: Unpack[RunOptions]) -> None:
        source = _framed(tree)
        values = source.values
        if isinstance(destination, xr.DataArray | xr.Variable):
            frame = _frame_of(destination)
            if source.frame is not None and _join([frame, source.frame]).dims != frame.dims:
                raise ValueError(
                    f"a result with dimensions {source.frame.dims} does not fit a destination "
                    f"with {frame.dims}"
                )
            if destination.chunks is None and not destination._in_memory:
                raise ValueError("the destination is still in its file: .load() it first")
            values, destination = _arranged(source, frame), _inner(destination, "out")
        options["out"] = destination
        values.materialize(**options)

    def _can_trace(self, operand: Any) -> bool:
        # xarray's own operators ask a stand-in for its Variable, and need the real one.
        if not isinstance(operand, xr.DataArray) or not _core.is_plain(
            np.empty(0, _dtype(operand))
        ):
            return False
        if operand.chunks is None and not operand._in_memory:
            return True  # reading it now would defeat a selection that the function makes
        inner = style_of(operand.data)
        return inner._can_trace(operand.data) if inner else _is_known(operand.data)

    def _by_position(self, tree: Lazy) -> Lazy:
        values = _framed(tree).values
        return winner(values)._by_position(values)


def _dtype(array: xr.DataArray) -> Any:
    return array.dtype if isinstance(array.dtype, np.dtype) else object


def style_for(operand: Any) -> Style:
    return XarrayStyle()
