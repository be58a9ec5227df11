"""@fuse: running ordinary NumPy code as one pass.

The function runs on every call, with its arrays replaced by stand-ins that gather lazy trees.
Nothing is kept between calls, so nothing can go stale. Laziness must not show: before anything
happens that could change an array, every pending tree is computed.
"""

from __future__ import annotations

import functools
import operator
import weakref
from collections.abc import Callable, Iterable, Mapping
from typing import Any, ParamSpec, TypeVar, overload

import numpy as np

from fusecast import _core, _foreign
from fusecast._lazy import Lazy, leaf, materialize, node, rules_of
from fusecast._operands import as_plain, is_array
from fusecast._operators import ArrayOperators, MethodCaller, replace_within
from fusecast._translate import VIEWS, Call, translate
from fusecast._types import Rules

_P = ParamSpec("_P")
_R = TypeVar("_R")

# A long loop is computed in parts, well short of the library's limit on nodes.
_MOST_PENDING = 5000
# Values through which no array can be changed.
_INERT = (int, float, complex, str, bytes, type(None), np.generic, np.dtype)


def _can_trace(value: Any) -> bool:
    """Whether it is an array of numbers that leaves its arithmetic to NumPy, or to us."""
    if type(value) is np.ndarray:
        return _core.is_plain(value)
    if isinstance(value, _INERT):
        return False
    if _foreign.claims(value):
        return _foreign.claimant().can_trace(value)
    is_special = hasattr(value, "__array_ufunc__") or hasattr(value, "__array_function__")
    if (is_special and type(value) is not np.memmap) or not is_array(value):
        return False
    try:
        as_plain(value)
    except TypeError:
        return False
    return True


class _Trace:
    """One call of a fused function."""

    def __init__(self, rules: Rules) -> None:
        self.rules = rules
        self.is_running = True
        self.pending: list[weakref.ref[Traced]] = []

    def plain(self, value: Any) -> Any:
        if _core.is_plain(value) or _foreign.claims(value):
            return value
        return as_plain(value)

    def argument(self, value: Any) -> Any:
        if isinstance(value, Lazy):
            return self.defer(value)
        if not _can_trace(value):
            return value
        if type(value) is not np.ndarray and _foreign.claims(value):
            return Posing(self, type(value), value=value)
        return Traced(self, value=self.plain(value))

    def operand(self, value: Any) -> Lazy:
        if isinstance(value, Traced) and value._trace is self:
            return value._as_tree()
        if isinstance(value, Lazy):
            return value
        if not (_core.is_plain(value) or isinstance(value, list | tuple) or _can_trace(value)):
            raise TypeError("this operand has arithmetic of its own")
        value = self.plain(value)
        if isinstance(value, np.ndarray) and value.flags.writeable:
            value = value.copy(order="K")  # the function could change it later, unseen by us
        return leaf(value, None, self.rules)

    def defer(self, tree: Lazy, operands: tuple[Any, ...] = ()) -> Traced:
        kind = _foreign.claimant().result_class(operands) if tree.is_foreign else None
        traced = Posing(self, kind, tree=tree) if kind else Traced(self, tree=tree)
        self.count(traced)
        return traced

    def count(self, traced: Traced) -> None:
        self.pending.append(weakref.ref(traced))

    def tree_for(self, call: Call | None) -> Lazy | None:
        """None if NumPy must answer, be it with an error. The shape rule is ours to enforce."""
        if call is None or not self.is_running:
            return None
        if len(self.pending) > _MOST_PENDING:
            self.settle()
        try:
            operands = [self.operand(value) for value in call.operands]
            tree = node(call.function, operands, call.options)
        except (TypeError, OverflowError):
            return None
        except ValueError:
            if call.function == "reshape":  # NumPy copies where strides will not do
                return None
            raise
        if tree.is_foreign and not _foreign.claimant().can_fuse(tree):
            return None
        return tree if self.is_running else None  # a list of stand-ins as an operand stops it

    def settle(self) -> None:
        """Compute whatever is pending and can still be reached."""
        alive = {id(x): x for ref in self.pending if (x := ref()) is not None and x._is_pending}
        _compute([x for x in alive.values() if x._source is None])
        for traced in alive.values():
            traced._computed()
        self.pending.clear()

    def stop(self) -> None:
        """An array has gone where we cannot see it change, so NumPy does all the rest."""
        self.settle()
        self.is_running = False

    def run_plainly(
        self, function: Callable[..., Any], args: tuple[Any, ...], kwargs: Mapping[str, Any]
    ) -> Any:
        untraced = []

        def unwrap(value: Any) -> Any:
            if isinstance(value, np.ndarray):
                untraced.append(value)
            return value._computed() if isinstance(value, Traced) else value

        def wrap(value: Any) -> Any:
            if isinstance(value, _INERT) or any(value is array for array in untraced):
                return value
            if type(value) is np.ndarray:
                if _core.is_plain(value) and (value.base is None or not untraced):
                    return Traced(self, value=value)
            elif _foreign.claims(value) and _can_trace(value):
                return Posing(self, type(value), value=value)
            self.stop()
            return value

        args, kwargs = replace_within((args, dict(kwargs)), unwrap)
        result = function(*args, **kwargs)
        return replace_within(result, wrap) if self.is_running else result

    def results(self, returned: Any) -> Any:
        """Replace the stand-ins in what the function returned, computing them together."""
        wanted: dict[int, Traced] = {}

        def note(value: Any) -> Any:
            if isinstance(value, Traced) and value._trace is self and value._is_pending:
                wanted[id(value)] = value
            return value

        replace_within(returned, note)
        _compute(wanted.values())
        return replace_within(returned, lambda x: x._computed() if isinstance(x, Traced) else x)


def _compute(pending: Iterable[Traced]) -> None:
    values = materialize(*(traced._as_tree() for traced in pending))
    for traced, value in zip(pending, values, strict=True):
        traced._become(value)


def _in_place(name: str, plainly: Callable[[Any, Any], Any]) -> Callable[[Traced, Any], Any]:
    def method(self: Traced, other: Any) -> Any:
        if self._is_pending and not self._is_aliased and not self._as_tree().is_foreign:
            tree = self._trace.tree_for(Call(name, (self, other), {}))
            if tree is not None and not self.shape:  # NumPy's scalars are immutable
                return self._trace.defer(tree)
            fits = tree is not None and (tree.shape, tree.dtype) == (self.shape, self.dtype)
            if fits and self._is_pending:
                self._tree = tree
                self._trace.count(self)
                return self
        return self._dispatch(None, plainly, (self, other), {})

    return method


def _assignable(name: str, get: Callable[[Traced], Any]) -> Any:
    def assign(self: Traced, value: Any) -> None:
        self._trace.stop()
        self._dispatch(None, setattr, (self, name, value), {})

    return property(get, assign)


class Traced(ArrayOperators):
    """Stands for an array within a fused function. It is pending, or it has its value."""

    __slots__ = (
        "__weakref__",
        "_is_aliased",
        "_is_pending",
        "_source",
        "_trace",
        "_tree",
        "_value",
    )

    def __init__(self, trace: _Trace, *, tree: Lazy | None = None, value: Any = None) -> None:
        self._trace = trace
        self._tree = tree
        self._value = value
        self._is_pending = tree is not None
        self._is_aliased = False
        # How NumPy makes this view of another, so that the two share memory once computed.
        self._source: tuple[Traced, Callable[[Any], Any]] | None = None

    def _as_tree(self) -> Lazy:
        if self._tree is None:
            self._tree = leaf(self._value, None, self._trace.rules)
        return self._tree

    def _become(self, value: Any) -> None:
        self._value, self._tree, self._source, self._is_pending = value, None, None, False

    def _computed(self) -> Any:
        if self._source:
            base, view = self._source
            self._become(view(base._computed()))
        elif self._is_pending:
            _compute([self])
        return self._value

    def _dispatch(
        self,
        name: str | None,
        plainly: Callable[..., Any],
        args: tuple[Any, ...],
        kwargs: Mapping[str, Any],
    ) -> Any:
        trace = self._trace
        is_view = name in VIEWS
        if not is_view or (self._is_pending and args and args[0] is self):
            tree = trace.tree_for(translate(name, args, kwargs))
            if tree is not None:
                result = trace.defer(tree, args)
                if is_view:
                    rest = args[1:]
                    result._source = (self, lambda base: plainly(base, *rest, **kwargs))
                    result._is_aliased = self._is_aliased = True
                return result
        if not is_view:  # taking a view changes no array
            trace.settle()
        return trace.run_plainly(plainly, args, kwargs)

    def _described(self) -> Any:
        return self._tree if self._is_pending else self._value

    shape = _assignable("shape", lambda self: self._described().shape)
    dtype = _assignable("dtype", lambda self: self._described().dtype)
    real = _assignable("real", lambda self: self._view("real", "real"))
    imag = _assignable("imag", lambda self: self._view("imag", "imag"))
    flat = _assignable("flat", lambda self: self.__getattr__("flat"))

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        if callable(getattr(type(self._computed()), name, None)):
            return lambda *args, **kwargs: self._dispatch(
                None, MethodCaller(name), (self, *args), kwargs
            )
        return self._trace.run_plainly(operator.attrgetter(name), (self,), {})

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> np.ndarray[Any, Any]:
        self._trace.stop()
        return np.array(self._computed(), dtype, copy=copy)

    def __setitem__(self, index: Any, value: Any) -> None:
        self._dispatch(None, operator.setitem, (self, index, value), {})

    def __iter__(self) -> Any:
        self._computed()  # once, and not row by row
        return super().__iter__()

    def __round__(self, digits: int | None = None) -> Any:
        return round(self._computed(), digits)

    def __reduce__(self) -> tuple[Any, ...]:
        return operator.getitem, ([self._computed().copy()], 0)

    def __repr__(self) -> str:
        return repr(self._computed())

    def __str__(self) -> str:
        return str(self._computed())

    def __format__(self, spec: str) -> str:
        return format(self._computed(), spec)

    __iadd__ = _in_place("add", operator.iadd)
    __isub__ = _in_place("subtract", operator.isub)
    __imul__ = _in_place("multiply", operator.imul)
    __itruediv__ = _in_place("divide", operator.itruediv)
    __ifloordiv__ = _in_place("floor_divide", operator.ifloordiv)
    __imod__ = _in_place("remainder", operator.imod)
    __ipow__ = _in_place("power", operator.ipow)
    __iand__ = _in_place("bitwise_and", operator.iand)
    __ior__ = _in_place("bitwise_or", operator.ior)
    __ixor__ = _in_place("bitwise_xor", operator.ixor)
    __ilshift__ = _in_place("left_shift", operator.ilshift)
    __irshift__ = _in_place("right_shift", operator.irshift)

    def __imatmul__(self, other: Any) -> Any:
        return self._dispatch(None, operator.imatmul, (self, other), {})


class Posing(Traced):
    """Stands for an array of another library, whose functions test its class and read its parts."""

    __slots__ = ("_kind",)

    def __init__(self, trace: _Trace, kind: type, **contents: Any) -> None:
        super().__init__(trace, **contents)
        self._kind = kind

    @property  # type: ignore[misc]
    def __class__(self) -> type:
        return self._kind

    def __getattr__(self, name: str) -> Any:
        if not name.startswith("_") and name not in ("data", "values"):
            return super().__getattr__(name)
        if name.startswith("__array"):  # NumPy only asks which protocols there are
            raise AttributeError(name)
        self._trace.stop()
        return getattr(self._computed(), name)


@overload
def fuse(function: Callable[_P, _R], /) -> Callable[_P, _R]: ...
@overload
def fuse(*, strict: bool = False) -> Callable[[Callable[_P, _R]], Callable[_P, _R]]: ...
def fuse(function: Callable[..., Any] | None = None, /, *, strict: bool = False) -> Any:
    """Make a function of ordinary NumPy code run as one pass over its array arguments.

    What cannot be fused is left to NumPy, so the answer is that of the plain function.
    `strict` refuses the accidental outer product, as in `evaluate`.
    """
    if function is None:
        return functools.partial(fuse, strict=strict)
    rules = rules_of(strict)

    @functools.wraps(function)
    def fused(*args: Any, **kwargs: Any) -> Any:
        if any(isinstance(x, Traced) and x._trace.is_running for x in (*args, *kwargs.values())):
            return function(*args, **kwargs)  # it joins its caller's pass
        trace = _Trace(rules)
        try:
            return trace.results(
                function(
                    *map(trace.argument, args),
                    **{name: trace.argument(value) for name, value in kwargs.items()},
                )
            )
        except BaseException:
            trace.pending.clear()
            raise
        finally:
            trace.stop()  # a stand-in that the function stored somewhere keeps today's values

    return fused
