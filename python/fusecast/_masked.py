"""NumPy's masked arrays. Fused, the mask is a second result of the same pass."""

import functools
import operator
from collections.abc import Callable, Hashable, Mapping, Sequence
from typing import Any

import numpy as np

from fusecast import _core
from fusecast._gaps import apply, either, is_ufunc, stretched, values_of
from fusecast._lazy import Lazy, leaf, node, number_of
from fusecast._libraries import Fused, Library, numpy_function
from fusecast._operators import replace_within
from fusecast._translate import VIEWS
from fusecast._written import COMPARISONS, KEYWORDS, Written

# The operators that MaskedArray has of its own. Its others are ufuncs.
_OWN_OPERATORS = COMPARISONS | {"add", "subtract", "multiply", "divide", "floor_divide", "power"}
# Where a ufunc masks its result, beside where an operand is masked.
_OUTSIDE_DOMAIN: dict[str, Callable[[Lazy], Lazy]] = {
    "sqrt": lambda x: x < 0,
    **dict.fromkeys(("log", "log2", "log10"), lambda x: x <= 0),
    **dict.fromkeys(("arcsin", "arccos"), lambda x: (x > 1) | (x < -1)),
}
# These would warn of what lies under the mask, or raise.
_INTEGER_DIVISIONS = frozenset({"floor_divide", "remainder", "fmod", "reciprocal", "power"})
# NumPy's functions that go through the array's own methods, and so keep to its mask.
_SAFE_FUNCTIONS = VIEWS - {"broadcast_to"} | {
    *("sum", "prod", "mean", "var", "std", "min", "max", "any", "all", "argmin", "argmax"),
    *("cumsum", "cumprod", "round", "clip", "astype", "ones_like", "flip", "roll"),
    *("nansum", "nanprod", "nanmean", "nanmin", "nanmax", "nanvar", "nanstd"),
}
# A quotient this large counts as a division by zero.
_HUGE = 1 / np.finfo(float).tiny


@functools.cache
def _numbers_are_strong() -> bool:
    """Whether the operators make an array of a Python number, so that float32 * 2.0 is float64."""
    return bool((np.ma.ones(1, np.float32) * 2.0).dtype == np.float64)


def _strong(x: Lazy) -> Lazy:
    number = number_of(x)
    return leaf(np.array(number)[()], None, x.rules) if type(number) in (int, float) else x


def _newly_masked(name: str, is_own: bool, operands: list[Lazy], result: Lazy) -> Lazy | None:
    if is_own and name == "divide" and result.dtype == np.float64:
        return ~(abs(result) < _HUGE)
    if is_own and name in ("divide", "power"):
        return ~apply("isfinite", result)
    return _OUTSIDE_DOMAIN[name](operands[0]) if name in _OUTSIDE_DOMAIN else None


def _as_index(index: Any) -> Any:
    """NumPy would choose by what lies under the mask. A masked condition chooses nothing."""
    if not isinstance(index, np.ma.MaskedArray):
        return index
    if index.dtype != bool and np.ma.is_masked(index):
        raise TypeError("a masked position cannot be an index: pass the array's .filled(value)")
    return index.filled(False)


class _NoneOnInstances:
    def __get__(self, instance: object, owner: type) -> Any:
        return Lazy.__array_ufunc__ if instance is None else None


class _LazyOverMasked(Lazy):
    """MaskedArray's arithmetic gives way to an object whose `__array_ufunc__` is None, and NumPy's
    ufuncs ask its class. So `m + lazy(n)` is a lazy tree, and `np.sin(lazy(n))` too."""

    __slots__ = ()
    __array_ufunc__: Any = _NoneOnInstances()


class Masked(Library):
    name = "numpy.ma"
    priority = 1
    lazy_class = _LazyOverMasked

    def call(self, call: Written) -> Any:
        args, kwargs = list(call.args), dict(call.kwargs)
        if call.name in ("getitem", "setitem", "take") and len(args) > 1:
            args[1] = replace_within(args[1], _as_index)
        for keyword in kwargs.keys() & {"where", "indices"}:
            kwargs[keyword] = _as_index(kwargs[keyword])
        return super().call(call._replace(args=tuple(args), kwargs=kwargs))

    def function(self, name: str, args: tuple[Any, ...], kwargs: Mapping[str, Any]) -> Any:
        if is_ufunc(name) or name in _SAFE_FUNCTIONS:
            return super().function(name, args, kwargs)
        if hasattr(np.ma, name):
            return getattr(np.ma, name)(*args, **kwargs)
        if _core.function_named(name) is None:
            raise TypeError(f"{name} would ignore the mask: pass the array's .filled(value)")
        values = numpy_function(name, args[0])(*(np.ma.filled(x, 1) for x in args))
        mask = functools.reduce(np.logical_or, map(np.ma.getmaskarray, args))
        return np.ma.array(values, mask=mask, copy=True)

    def numbers(self, value: Any) -> Any:
        return None

    def part(self, destination: Any, view: Callable[[Any], Any]) -> Any:
        """A view shares only a mask that is there already."""
        whole = self.memory(destination)
        part = view(whole)
        if part.size and not np.shares_memory(np.ma.getmask(part), whole.mask):
            raise TypeError(
                "this view of a masked array has a mask of its own, so cannot be written"
            )
        return part

    def memory(self, destination: Any) -> Any:
        if np.ma.getmask(destination) is np.ma.nomask:
            destination.mask = False
        return destination

    def open(self, value: Any, leaf: Callable[[Any], Lazy]) -> Fused | None:
        if type(value) is not np.ma.MaskedArray or not value.ndim:
            return None
        data, mask = value.data, np.ma.getmask(value)
        if not _core.is_plain(data) or data.dtype.kind == "c":
            return None
        return Fused(self, leaf(data), value, None if mask is np.ma.nomask else leaf(mask))

    def fuse(self, current: Lazy, call: Written, operands: list[Fused | Lazy]) -> Fused | None:
        name, values = call.name, values_of(operands)
        if (
            call.form not in ("operator", "function")
            or not call.is_translated
            or not is_ufunc(name)
        ):
            return None
        fused = [x for x in operands if isinstance(x, Fused)]
        source = fused[0].labels  # the array whose fill value and hardness the result takes
        # A NumPy scalar on the left calls the ufunc, and never asks the array for its operator.
        is_array = bool(values[0].shape) or isinstance(values[0].value, np.ndarray)
        is_asked = is_array or type(number_of(values[0])) in (bool, int, float)
        is_own = call.form == "operator" and name in _OWN_OPERATORS and is_asked
        if not self._is_alike(call, is_own, values, source, isinstance(operands[0], Fused)):
            return None
        if is_own and _numbers_are_strong():
            values = [x if x.shape else _strong(x) for x in values]
        result = node(name, values, {})
        if result.dtype.kind == "c" or (name in _INTEGER_DIVISIONS and result.dtype.kind != "f"):
            return None
        gaps = either([*(x.gaps for x in fused), _newly_masked(name, is_own, values, result)])
        return Fused(self, result, source, stretched(gaps, result))

    def _is_alike(
        self, call: Written, is_own: bool, values: list[Lazy], source: Any, is_first: bool
    ) -> bool:
        """Whether the engine's values, mask and fill value would be those of numpy.ma."""
        name = call.name
        if call.form == "operator" and name in KEYWORDS:
            return source._fill_value is None and all(x.dtype == bool for x in values)
        if not is_own:
            domain = np.ma.core.ufunc_domain.get(getattr(np, name))  # type: ignore[attr-defined]
            return domain is None or name in _OUTSIDE_DOMAIN
        if (
            name in COMPARISONS
        ):  # == and != also set what lies under the mask, and indexing reads it
            return source._fill_value is None and name not in ("equal", "not_equal")
        return name != "floor_divide" and (name != "power" or is_first)

    def bare(self, fused: Fused) -> Fused | Lazy:
        return fused

    def wrap(self, labels: Any, values: Any, gaps: Any) -> Any:
        result = values.view(np.ma.MaskedArray)
        if gaps is not None:
            result._mask = gaps
        result._update_from(labels)
        result._sharedmask = False
        return result

    def kind(self, value: Any, arrays: list[Any]) -> Hashable:
        if type(value) is not np.ma.MaskedArray:
            return None
        data, mask = value.data, np.ma.getmask(value)
        arrays += (data,) if mask is np.ma.nomask else (data, mask)
        has_own_fill = value._fill_value is not None  # type: ignore[attr-defined]
        return type(data) is np.ndarray, data.dtype, data.shape, mask is np.ma.nomask, has_own_fill

    def labels_again(self, fused: Fused, values: Sequence[Any]) -> Callable[[Sequence[Any]], Any]:
        return operator.itemgetter([x is fused.labels for x in values].index(True))


LIBRARY = Masked()
