"""@fuse: a function's bytecode is rewritten once, so that straight runs of it go to the engine.

`flow` reads the code, `calls` and `steps` say what each instruction means to us, `regions` finds
the runs, and `rewrite` puts an entry before each of their statements. The original instructions
all stay, and run whenever an entry declines. python/src/fuse/region.h describes the other half.
"""

from __future__ import annotations

import functools
import inspect
import os
import sys
import types
import warnings
from collections.abc import Callable
from typing import Any, ParamSpec, Protocol, TypeVar, overload

from fusecast._fuse import host
from fusecast._fuse.report import report
from fusecast._fuse.rewrite import is_rewritten, rewrite

_P = ParamSpec("_P")
_R = TypeVar("_R")

_KNOWN_PYTHONS = ((3, 11), (3, 12), (3, 13), (3, 14))

host.introduce()


class Fuser(Protocol):
    def __call__(self, function: Callable[_P, _R], /) -> Callable[_P, _R]: ...


@functools.cache
def _is_known_python() -> bool:
    is_known = sys.implementation.name == "cpython" and sys.version_info[:2] in _KNOWN_PYTHONS
    if not is_known:
        message = "@fuse does not know this Python's bytecode, so functions run as they are"
        warnings.warn(message, RuntimeWarning, stacklevel=3)
    return is_known


def _as_function(target: Callable[..., Any], strict: bool) -> types.FunctionType:
    """A function that calls `target`, with whatever Python code that holds fused."""
    called = target
    if isinstance(target, types.MethodType):
        called = types.MethodType(fuse(strict=strict)(target.__func__), target.__self__)
    elif type(target) is functools.partial:
        called = functools.partial(
            fuse(strict=strict)(target.func), *target.args, **target.keywords
        )
    elif inspect.isfunction(inspect.getattr_static(type(target), "__call__", None)):
        called = target.__call__  # type: ignore[operator]

    @functools.wraps(target, updated=())
    def function(*args: Any, **kwargs: Any) -> Any:
        return called(*args, **kwargs)

    return function  # type: ignore[return-value]


@overload
def fuse(function: Callable[_P, _R], /) -> Callable[_P, _R]: ...
@overload
def fuse(*, strict: bool = False) -> Fuser: ...
def fuse(function: Any = None, /, *, strict: bool = False) -> Any:
    """Make a function of ordinary NumPy code, and the helpers that it calls, run in fewer passes.

    What cannot be fused is left to Python and NumPy, so the answer is that of the plain function.
    The result's `report()` says which lines were fused. `strict` refuses the accidental outer
    product, as in `evaluate`.
    """
    if function is None:
        return functools.partial(fuse, strict=strict)
    if isinstance(function, staticmethod | classmethod):
        return type(function)(fuse(strict=strict)(function.__func__))
    if not callable(function):
        raise TypeError(f"fuse takes a function, not a {type(function).__name__}")
    plain = function if type(function) is types.FunctionType else _as_function(function, strict)
    if is_rewritten(plain.__code__):
        plain = getattr(plain, "__wrapped__", plain)

    code = plain.__code__
    if os.environ.get("FUSECAST_FUSE", "").lower() not in ("off", "0") and _is_known_python():
        package = str(getattr(function, "__module__", "")).partition(".")[0]
        code = rewrite(code, plain.__globals__, package, strict)
    fused = types.FunctionType(code, plain.__globals__, None, plain.__defaults__, plain.__closure__)
    fused.__kwdefaults__ = plain.__kwdefaults__
    functools.update_wrapper(fused, plain)
    vars(fused)["report"] = functools.partial(report, code)
    return fused
