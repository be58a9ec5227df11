"""The face of an ndarray: operators, methods and NumPy's protocols, all led to one method."""

import math
import operator
from abc import abstractmethod
from collections import deque
from collections.abc import Callable, Iterator, Mapping
from typing import Any, Self, TypeVar

import numpy as np

from fusecast._translate import name_of
from fusecast._types import Shape

_T = TypeVar("_T", bound="ArrayOperators")

# These need no values, so NumPy's versions of them must not compute any.
_QUESTIONS = {np.shape: "shape", np.ndim: "ndim", np.size: "size"}


def _unary(name: str, plainly: Callable[[Any], Any]) -> Callable[[_T], _T]:
    def method(self: _T) -> Any:
        return self._dispatch(name, plainly, (self,), {})

    return method


def _binary(name: str | None, plainly: Callable[[Any, Any], Any]) -> Callable[[_T, Any], _T]:
    def method(self: _T, other: Any) -> Any:
        return self._dispatch(name, plainly, (self, other), {})

    return method


def _reflected(name: str | None, plainly: Callable[[Any, Any], Any]) -> Callable[[_T, Any], _T]:
    def method(self: _T, other: Any) -> Any:
        return self._dispatch(name, plainly, (other, self), {})

    return method


class MethodCaller:
    def __init__(self, method: str) -> None:
        self.method = method

    def __call__(self, array: Any, /, *args: Any, **kwargs: Any) -> Any:
        return getattr(array, self.method)(*args, **kwargs)


def replace_within(value: Any, replace: Callable[[Any], Any]) -> Any:
    """Apply `replace` to a value, or to what nested sequences and dicts hold.

    A container in which nothing changes is returned itself.
    """
    if type(value) is dict:
        items = list(value.values())
        changed = replace_within(items, replace)
        return value if changed is items else dict(zip(value, changed, strict=True))
    is_named_tuple = isinstance(value, tuple) and hasattr(value, "_make")
    if type(value) not in (tuple, list, deque) and not is_named_tuple:
        return replace(value)
    changed = [replace_within(item, replace) for item in value]
    if all(map(operator.is_, changed, value)):
        return value
    return value._make(changed) if is_named_tuple else type(value)(changed)


class ArrayOperators:
    # No ABC as a base: `isinstance` is asked of every operand, and would be several times slower.
    __slots__ = ()
    __hash__ = None  # type: ignore[assignment]
    # Above those of masked arrays and DataFrames, whose operators then give way to ours.
    __array_priority__ = __pandas_priority__ = 5000

    @property
    @abstractmethod
    def shape(self) -> Shape: ...

    @abstractmethod
    def _computed(self) -> Any:
        """The values, to be read at once."""

    @abstractmethod
    def _dispatch(
        self,
        name: str | None,
        plainly: Callable[..., Any],
        args: tuple[Any, ...],
        kwargs: Mapping[str, Any],
    ) -> Any:
        """Apply the engine's function `name`, or failing that call `plainly` on the values."""

    @property
    def ndim(self) -> int:
        return len(self.shape)

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    def __len__(self) -> int:
        if not self.shape:
            raise TypeError("len() of unsized object")
        return self.shape[0]

    def __iter__(self) -> Iterator[Self]:
        return (self[i] for i in range(len(self)))

    def __contains__(self, value: object) -> bool:
        return bool((self == value).any())

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, /, *args: Any, **kwargs: Any) -> Any:
        name = name_of(ufunc, args) if method == "__call__" else None
        return self._dispatch(name, getattr(ufunc, method), args, kwargs)

    def __array_function__(
        self, function: Any, types: Any, args: tuple[Any, ...], kwargs: Mapping[str, Any]
    ) -> Any:
        if function in _QUESTIONS and len(args) == 1 and not kwargs:
            return getattr(self, _QUESTIONS[function])
        return self._dispatch(name_of(function, args), function, args, kwargs)

    def __bool__(self) -> bool:
        return bool(self._computed())

    def __int__(self) -> int:
        return int(self._computed())

    def __index__(self) -> int:
        if self.shape:
            raise TypeError("only an integer of rank 0 can be an index")
        return operator.index(self._computed())

    def __float__(self) -> float:
        return float(self._computed())

    def __complex__(self) -> complex:
        return complex(self._computed())

    def __format__(self, spec: str) -> str:
        return format(self._computed(), spec) if spec or not self.shape else str(self)

    def item(self, *position: Any) -> Any:
        return self._computed().item(*position)

    __neg__ = _unary("negative", operator.neg)
    __pos__ = _unary("positive", operator.pos)
    __abs__ = _unary("absolute", operator.abs)
    __invert__ = _unary("invert", operator.invert)

    __eq__ = _binary("equal", operator.eq)  # type: ignore[assignment]
    __ne__ = _binary("not_equal", operator.ne)  # type: ignore[assignment]
    __lt__ = _binary("less", operator.lt)
    __le__ = _binary("less_equal", operator.le)
    __gt__ = _binary("greater", operator.gt)
    __ge__ = _binary("greater_equal", operator.ge)
    __getitem__ = _binary("getitem", operator.getitem)

    __add__ = _binary("add", operator.add)
    __sub__ = _binary("subtract", operator.sub)
    __mul__ = _binary("multiply", operator.mul)
    __truediv__ = _binary("divide", operator.truediv)
    __floordiv__ = _binary("floor_divide", operator.floordiv)
    __mod__ = _binary("remainder", operator.mod)
    __pow__ = _binary("power", operator.pow)
    __and__ = _binary("bitwise_and", operator.and_)
    __or__ = _binary("bitwise_or", operator.or_)
    __xor__ = _binary("bitwise_xor", operator.xor)
    __lshift__ = _binary("left_shift", operator.lshift)
    __rshift__ = _binary("right_shift", operator.rshift)
    __matmul__ = _binary(None, operator.matmul)
    __divmod__ = _binary(None, divmod)

    __radd__ = _reflected("add", operator.add)
    __rsub__ = _reflected("subtract", operator.sub)
    __rmul__ = _reflected("multiply", operator.mul)
    __rtruediv__ = _reflected("divide", operator.truediv)
    __rfloordiv__ = _reflected("floor_divide", operator.floordiv)
    __rmod__ = _reflected("remainder", operator.mod)
    __rpow__ = _reflected("power", operator.pow)
    __rand__ = _reflected("bitwise_and", operator.and_)
    __ror__ = _reflected("bitwise_or", operator.or_)
    __rxor__ = _reflected("bitwise_xor", operator.xor)
    __rlshift__ = _reflected("left_shift", operator.lshift)
    __rrshift__ = _reflected("right_shift", operator.rshift)
    __rmatmul__ = _reflected(None, operator.matmul)
    __rdivmod__ = _reflected(None, divmod)

    def _view(self, name: str, attribute: str) -> Any:
        return self._dispatch(name, operator.attrgetter(attribute), (self,), {})

    @property
    def T(self) -> Self:
        return self._view("transpose", "T")  # type: ignore[no-any-return]

    @property
    def real(self) -> Self:
        return self._view("real", "real")  # type: ignore[no-any-return]

    @property
    def imag(self) -> Self:
        return self._view("imag", "imag")  # type: ignore[no-any-return]

    def _method(self, name: str, args: tuple[Any, ...], kwargs: Mapping[str, Any]) -> Self:
        result: Self = self._dispatch(name, MethodCaller(name), (self, *args), kwargs)
        return result

    def reshape(self, *shape: Any, **kwargs: Any) -> Self:
        return self._method("reshape", (shape,) if len(shape) > 1 else shape, kwargs)

    def transpose(self, *axes: Any) -> Self:
        spread_out = len(axes) > 1 and all(isinstance(axis, int | np.integer) for axis in axes)
        return self._method("transpose", (axes,) if spread_out else axes, {})

    def astype(self, *args: Any, **kwargs: Any) -> Self:
        return self._method("astype", args, kwargs)

    def clip(self, *args: Any, **kwargs: Any) -> Self:
        return self._method("clip", args, kwargs)

    def round(self, *args: Any, **kwargs: Any) -> Self:
        return self._method("round", args, kwargs)

    def conjugate(self) -> Self:
        return self._method("conjugate", (), {})

    conj = conjugate

    def sum(self, *args: Any, **kwargs: Any) -> Self:
        return self._method("sum", args, kwargs)

    def prod(self, *args: Any, **kwargs: Any) -> Self:
        return self._method("prod", args, kwargs)

    def min(self, *args: Any, **kwargs: Any) -> Self:
        return self._method("min", args, kwargs)

    def max(self, *args: Any, **kwargs: Any) -> Self:
        return self._method("max", args, kwargs)

    def mean(self, *args: Any, **kwargs: Any) -> Self:
        return self._method("mean", args, kwargs)

    def var(self, *args: Any, **kwargs: Any) -> Self:
        return self._method("var", args, kwargs)

    def std(self, *args: Any, **kwargs: Any) -> Self:
        return self._method("std", args, kwargs)

    def any(self, *args: Any, **kwargs: Any) -> Self:
        return self._method("any", args, kwargs)

    def all(self, *args: Any, **kwargs: Any) -> Self:
        return self._method("all", args, kwargs)

    def argmin(self, *args: Any, **kwargs: Any) -> Self:
        return self._method("argmin", args, kwargs)

    def argmax(self, *args: Any, **kwargs: Any) -> Self:
        return self._method("argmax", args, kwargs)
