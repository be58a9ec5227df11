"""xarray: DataArrays whose coordinates agree are fused, and xarray joins any others.

Beside the values goes a *frame*, a DataArray whose data is never read, with the dimensions and
coordinates of the result. The values are a tree over the arrays inside, with their axes arranged
as the frame has them.
"""

from collections.abc import Callable, Hashable, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import xarray as xr
from numpy.lib.array_utils import normalize_axis_tuple
from xarray.core.groupby import GroupBy
from xarray.core.indexing import CopyOnWriteArray, LazilyIndexedArray, MemoryCachedArray

from fusecast import _core
from fusecast._gaps import NAN_SKIPPING, skipping_nan, values_of
from fusecast._lazy import Lazy, node
from fusecast._libraries import Fused, Library, library_of, numpy_function
from fusecast._operands import is_instance
from fusecast._store_style import StoreStyle
from fusecast._stores import Store
from fusecast._translate import translate
from fusecast._walk import updated
from fusecast._winner import AXIS_VIEWS, REDUCTIONS
from fusecast._written import KEYWORDS, Operand, Written


class _Labels(NamedTuple):
    frame: xr.DataArray
    name: Hashable
    attrs: dict[Any, Any]


class _Deferring(GroupBy):  # type: ignore[type-arg]
    __slots__ = ()


class _LazyOverXarray(Lazy):
    """xarray's operators take anything for an array without names, and give way only to a few of
    its own classes. Posing as one makes `a + lazy(b)` a lazy tree."""

    __slots__ = ()

    @property  # type: ignore[misc]
    def __class__(self) -> type:
        return _Deferring

    @property
    def groupers(self) -> Any:
        raise TypeError("xarray's functions take no lazy tree: materialize it, or put it first")

    _obj = _original_obj = groupers


# ---- Frames ----


def _no_data(shape: tuple[int, ...]) -> np.ndarray[Any, Any]:
    return np.broadcast_to(np.False_, shape)


def _agree(a: xr.DataArray, b: xr.DataArray) -> bool:
    """Whether joining them would change and drop nothing."""
    sizes, theirs = a.sizes, b.coords.variables
    if any(sizes.get(dim, length) != length for dim, length in b.sizes.items()):
        return False
    ours = a.coords.variables
    for name, x in ours.items():
        y = theirs.get(name)
        if y is None and name in b.dims and name not in a.dims:
            return False
        if y is not None and y is not x and (type(x) is not type(y) or not x.identical(y)):
            return False
    return not any(name in theirs and name not in b.dims for name in a.dims)


def _covers(a: xr.DataArray, b: xr.DataArray) -> bool:
    return set(b.dims) <= set(a.dims) and b.coords.variables.keys() <= a.coords.variables.keys()


def _joined(frames: Sequence[xr.DataArray]) -> xr.DataArray | None:
    joined = frames[0]
    for frame in frames[1:]:
        if frame is joined:
            continue
        if not _agree(joined, frame):
            return None
        if frame.dims != joined.dims and not xr.get_options().get("arithmetic_broadcast", True):
            return None
        if _covers(joined, frame):
            continue
        if _covers(frame, joined) and frame.dims[: joined.ndim] == joined.dims:
            joined = frame
        else:
            sizes = {**joined.sizes, **frame.sizes}
            coords = joined.coords.merge(frame.coords).coords
            joined = xr.DataArray(_no_data(tuple(sizes.values())), coords, tuple(sizes))
    return joined


def _arranged(operand: Fused | Lazy, frame: xr.DataArray) -> Lazy:
    """The operand's values with their axes where `frame` has them."""
    if isinstance(operand, Lazy):
        shapes = (frame.shape, operand.shape)
        if operand.shape and _core.broadcast_shapes(shapes, operand.rules) != frame.shape:
            raise ValueError(
                f"an operand of shape {operand.shape} has no dimension names, so it cannot add to "
                f"or stretch the dimensions {dict(frame.sizes)}: make it a DataArray"
            )
        return operand
    values, own, dims = operand.values, operand.labels.frame.dims, frame.dims
    if own == dims:
        return values
    order = tuple([own.index(name) for name in dims if name in own])
    if order != tuple(range(len(own))):
        values = values.transpose(order)
    if 0 < len(own) < len(dims):
        values = values[tuple([slice(None) if name in own else None for name in dims])]
    return values


def _named_axes(frame: Any, axes: Sequence[int]) -> list[Hashable]:
    return [frame.dims[axis] for axis in normalize_axis_tuple(tuple(axes), frame.ndim)]


def _reduced_frame(frame: xr.DataArray, axis: Sequence[int] | None, keepdims: bool) -> xr.DataArray:
    gone = set(frame.dims if axis is None else _named_axes(frame, axis))
    sizes = {k: 1 if k in gone else n for k, n in frame.sizes.items() if keepdims or k not in gone}
    lost = [k for k, x in frame.coords.variables.items() if not gone.isdisjoint(x.dims)]
    coords = frame.drop_vars(lost).coords if len(lost) < len(frame.coords) else None
    return xr.DataArray(_no_data(tuple(sizes.values())), coords, tuple(sizes))


def _view(array: Any, function: str, options: Mapping[str, Any]) -> Any:
    if function == "transpose":
        axes = options["axes"]
        return array.transpose(*(() if axes is None else _named_axes(array, axes)))
    if function == "getitem" and None not in options["index"]:
        return array[options["index"]]
    raise ValueError(
        f"{'indexing with None' if function == 'getitem' else function} would give a "
        "DataArray an axis without a name; dimensions match by name, so none need be added"
    )


# ---- Names and attributes ----


class _Inheritance(NamedTuple):
    """What a result takes from its operands. That varies with xarray's version and options."""

    name_from: int | None  # where their names differ
    attrs_from: tuple[int, ...]  # those whose attributes it merges, leaving out any that conflict
    keeps_coordinate_attrs: bool


_inheritances: dict[Hashable, _Inheritance] = {}


def _kind_of(operand: Fused | Lazy) -> str:
    if isinstance(operand, Fused):
        return "named"
    return "numpy" if operand.shape or operand._described()[2] is None else "python"


def _sample(position: int, kind: str, values: Lazy) -> Any:
    one = np.ones(1, values.dtype)
    if kind != "named":
        return one[0] if kind == "numpy" else one.item()
    return xr.DataArray(one, {"place": ((), 0, {"kept": True})}, "x", position, {position: True})


def _inheritance(call: Written, operands: Sequence[Fused | Lazy]) -> _Inheritance:
    """Found by making the call once, on arrays of one element."""
    # A NumPy operand on the left of an operator calls the ufunc, and a Python number does not.
    kinds = tuple(map(_kind_of, operands))
    places = tuple([x if type(x) is Operand else None for x in (*call.args, *call.kwargs.values())])
    key = (call.form, call.name, places, kinds, xr.get_options()["keep_attrs"])
    if key not in _inheritances:
        samples = list(map(_sample, range(len(kinds)), kinds, values_of(operands)))
        with np.errstate(all="ignore"):
            result = LIBRARY.call(call.over(samples))
        _inheritances[key] = _Inheritance(result.name, (*result.attrs,), bool(result.place.attrs))
    return _inheritances[key]


def _merged(attrs: Sequence[dict[Any, Any]]) -> dict[Any, Any]:
    if len(attrs) < 2 or not any(attrs[1:]):
        return attrs[0] if attrs else {}
    holders = [xr.Dataset(attrs=x) for x in attrs]
    return xr.merge(holders, combine_attrs="drop_conflicts", compat="override", join="exact").attrs


def _labels(frame: xr.DataArray, call: Written, operands: Sequence[Fused | Lazy]) -> _Labels | None:
    given = {i: x.labels for i, x in enumerate(operands) if isinstance(x, Fused)}
    name_from, attrs_from, keeps_coordinate_attrs = _inheritance(call, operands)
    if not keeps_coordinate_attrs and any(x.attrs for x in frame.coords.variables.values()):
        return None
    names = {x.name for x in given.values()}
    name = given[name_from].name if name_from in given else names.pop() if len(names) == 1 else None
    return _Labels(frame, name, _merged([given[i].attrs for i in attrs_from]))


# ---- Calls ----


def _with_axes(call: Written, array: Any) -> Written:
    """A reduction whose dimensions are given by name, with `axis` in their place."""
    args, kwargs = call.args, dict(call.kwargs)
    given = args[1] if len(args) == 2 else kwargs.get("dim", kwargs.get("axis"))
    names = [given] if isinstance(given, str) else given
    if not isinstance(names, list | tuple) or not all(isinstance(x, str) for x in names):
        return call
    if len(args) > 2 or len(args) - 1 + len(kwargs.keys() & {"dim", "axis"}) != 1:
        return call
    axes = array.get_axis_num(names)
    kwargs.pop("dim", None)
    return call._replace(
        args=args[:1], kwargs=kwargs | {"axis": axes[0] if len(axes) == 1 else axes}
    )


def _position(name: str, array: Any, options: Mapping[str, Any]) -> Any:
    """NumPy's `argmin` and `argmax`. xarray's have no `keepdims`, and no flat position."""
    dims = array.dims if options["axis"] is None else _named_axes(array, options["axis"])
    if len(dims) == 1:
        found = getattr(array, name)(dims[0])
    else:
        flat = xr.DataArray(array.data.ravel(), dims="flat", attrs=array.attrs)
        found = getattr(flat, name)("flat").rename(getattr(array, "name", None))
    return found.expand_dims(dims).transpose(*array.dims) if options["keepdims"] else found


def _nan_if_masked(value: Any) -> Any:
    is_masked = isinstance(value, np.ma.MaskedArray)
    return np.where(value.mask, np.nan, value.data) if is_masked else value


class _Unloaded(Store):
    """A variable that is still in its file. xarray decodes each box as it is read."""

    __fusecast_style__ = StoreStyle()

    def __init__(self, variable: xr.Variable) -> None:
        preferred = variable.encoding.get("preferred_chunks")
        chunks = preferred and [preferred.get(dim, 1) for dim in variable.dims]
        is_regular = chunks and all(isinstance(length, int) for length in chunks)
        super().__init__(variable, variable.dtype, chunks if is_regular else None)
        if source := variable.encoding.get("source"):
            self.path = Path(source).resolve()

    def _get(self, index: Any) -> Any:
        return self.source[index].values


def _is_unloaded(variable: xr.Variable) -> bool:
    is_lazy = isinstance(variable._data, MemoryCachedArray | CopyOnWriteArray | LazilyIndexedArray)
    has_numbers = isinstance(variable.dtype, np.dtype) and _core.is_plain(
        np.empty(0, variable.dtype)
    )
    return is_lazy and has_numbers and not variable._in_memory


def _is_fusible(data: Any) -> bool:
    if is_instance(data, "dask.array", "Array"):
        is_known = type(data._meta) is np.ndarray and not np.isnan(data.size)
        return is_known and _core.is_plain(np.empty(0, data.dtype))
    return _core.is_plain(data) or (type(data) is np.memmap and library_of(data) is None)


class Xarray(Library):
    name = "xarray"
    classes = (xr.DataArray, xr.Variable, xr.Dataset)
    priority = 5
    lazy_class = _LazyOverXarray
    holds_chunks = True

    def call(self, call: Written) -> Any:
        first = call.args[0]
        if not isinstance(first, xr.DataArray | xr.Variable):
            return super().call(call)
        if call.name in REDUCTIONS:
            call = _with_axes(call, first)
        taken = None
        if call.name in AXIS_VIEWS or call.name in REDUCTIONS:
            taken = translate(call.name, call.args, call.kwargs)
        if taken and taken.function in AXIS_VIEWS:
            return _view(first, taken.function, taken.options)
        if taken and call.name in ("argmin", "argmax"):
            return _position(call.name, first, taken.options)
        if call.name in ("cumsum", "cumprod", "median"):
            call = call._replace(form="function")  # which takes an axis or a name
        if taken:  # the method's first argument is a name, not a number
            given = dict(zip(("axis", "dtype"), call.args[1:], strict=False))
            call = call._replace(args=(first,), kwargs={**call.kwargs, **given})
        return super().call(call)

    def function(self, name: str, args: tuple[Any, ...], kwargs: Mapping[str, Any]) -> Any:
        if name in ("where", "ones_like"):
            # In its arithmetic xarray takes a masked value for NaN, but here it would show.
            given = [_nan_if_masked(x) for x in args]
            return getattr(xr, name)(*given)
        is_method = name in REDUCTIONS or name in ("clip", "round", "cumsum", "cumprod", "median")
        if is_method and isinstance(args[0], self.classes):
            if len(args) == 2 and isinstance(args[1], int) and name not in ("clip", "round"):
                kwargs, args = {**kwargs, "axis": args[-1]}, args[:-1]
            if isinstance(kwargs.get("axis"), str):
                kwargs = {"dim" if k == "axis" else k: x for k, x in kwargs.items()}
            kwargs = {k.removeprefix("a_"): x for k, x in kwargs.items()}
            return getattr(args[0], name)(*args[1:], **kwargs)
        function = numpy_function(name, args[0])
        if _core.function_named(name) and not isinstance(
            function, np.ufunc
        ):  # it would strip names
            join = xr.get_options()["arithmetic_join"]
            return xr.apply_ufunc(function, *args, join=join, dask="allowed", keep_attrs=True)
        return super().function(name, args, kwargs)

    def numbers(self, value: Any) -> Any:
        if isinstance(value, xr.Dataset):
            return None
        inner = library_of(value.data)
        return inner.numbers(value.data) if inner else value.data

    def memory(self, destination: Any) -> Any:
        if isinstance(destination, xr.Dataset):
            raise TypeError("a Dataset cannot be written to: name one of its variables")
        if destination.chunks is not None:
            raise TypeError(
                "a Dask array has no memory to write to: take the result as a new array"
            )
        if not destination._in_memory:
            raise ValueError("the destination is still in its file: .load() it first")
        if isinstance(getattr(destination, "variable", destination), xr.IndexVariable):
            raise TypeError("an index coordinate cannot be written to: use assign_coords")
        inner = library_of(destination.data)
        return inner.memory(destination.data) if inner else destination.data

    def arranged(self, value: Any, destination: Any) -> Any:
        frame = xr.DataArray(destination)
        if isinstance(value, Lazy):
            return _arranged(value, frame)
        if isinstance(value, Fused) and value.library is self:
            source = value.labels.frame
        elif isinstance(value, xr.DataArray | xr.Variable):
            source = xr.DataArray(value)
        else:
            return value
        if not set(source.dims) <= set(frame.dims):
            raise ValueError(
                f"a result with dimensions {source.dims} does not fit a destination with "
                f"{frame.dims}"
            )
        xr.align(frame, source, join="exact", copy=False)
        if isinstance(value, Fused):
            return _arranged(value, frame)
        return source.variable.set_dims(frame.dims).data

    def open(self, value: Any, leaf: Callable[[Any], Lazy]) -> Fused | None:
        if type(value) is not xr.DataArray or len(set(value.dims)) < value.ndim:
            return None
        if _is_unloaded(value.variable):
            data: Any = _Unloaded(value.variable)
        elif not _is_fusible(data := value.data):
            return None
        return Fused(self, leaf(data), _Labels(value, value.name, value.attrs))

    def fuse(self, current: Lazy, call: Written, operands: list[Fused | Lazy]) -> Fused | None:
        first, function = operands[0], current.function
        assert function is not None
        if call.name in REDUCTIONS and len(operands) == 1 and isinstance(first, Fused):
            return self._reduction(call, first)
        if not call.is_translated:
            return None
        if function in AXIS_VIEWS and isinstance(first, Fused):
            values = node(function, [first.values], current.options)
            frame = _view(first.labels.frame, function, current.options)
            return Fused(self, values, first.labels._replace(frame=frame))
        is_elementwise = function == "astype" or _core.function_named(function) is not None
        if not is_elementwise or (call.form == "method" and function != "astype"):
            return None
        if call.name in KEYWORDS and any(x.dtype != bool for x in values_of(operands)):
            return None
        if call.name == "power" and values_of(operands)[0].dtype == bool:
            return None  # NumPy's `**` squares a bool in int8
        if call.name in ("clip", "round") and any(isinstance(x, Fused) for x in operands[1:]):
            return None

        joined = _joined([x.labels.frame for x in operands if isinstance(x, Fused)])
        labels = None if joined is None else _labels(joined, call, operands)
        if labels is None:
            return None
        values = node(function, [_arranged(x, labels.frame) for x in operands], current.options)
        if call.form == "update":
            if not isinstance(first, Fused) or labels.frame.dims != first.labels.frame.dims:
                return None
            if not first.values.shape and values.dtype != first.values.dtype:
                return None
            values = updated(first.values, values)
        return Fused(self, values, labels)

    def _reduction(self, call: Written, x: Fused) -> Fused | None:
        call = _with_axes(call, x.labels.frame)
        taken = translate(call.name, call.args, call.kwargs)
        if taken is None or call.name in ("argmin", "argmax") or "dtype" in taken.options:
            return None
        if x.values.dtype.kind == "c" or not x.values.size or not x.values.shape:
            return None
        options = taken.options
        if call.name in NAN_SKIPPING:
            values = skipping_nan(call.name, x.values, options)
        else:
            values = node(call.name, [x.values], options)
        frame = _reduced_frame(x.labels.frame, options["axis"], options["keepdims"])
        labels = _labels(frame, Written("method", call.name, (Operand(0),), {}), [x])
        return None if labels is None else Fused(self, values, labels)

    def wrap(self, labels: _Labels, values: Any, gaps: Any) -> Any:
        data = np.asarray(values) if isinstance(values, np.generic) else values
        result = labels.frame.copy(deep=False, data=data)
        result.name, result.attrs, result.encoding = labels.name, labels.attrs, {}
        return result


LIBRARY = Xarray()
