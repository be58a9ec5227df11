"""Gives the extension the objects and the judgements that it needs from Python."""

import operator
import sys
import types
import warnings
from typing import Any, NamedTuple

import numpy as np

from fusecast import _core
from fusecast._fuse.deferred import is_large
from fusecast._fuse.helpers import follow
from fusecast._fuse.styled import run_styled, watch


class _Pair(NamedTuple):
    first: None


def is_quiet() -> bool:
    """Whether a floating-point error in NumPy would at most print a warning."""
    if not set(np.geterr().values()) <= {"ignore", "warn"}:
        return False
    # Since 3.14 the filters can belong to a context.
    filters: Any = getattr(warnings, "_get_filters", lambda: warnings.filters)()
    for action, message, category, module, line in filters:
        if issubclass(RuntimeWarning, category):
            if action == "error":
                return False
            if message is None and module is None and not line:
                break
    return True


def introduce() -> None:
    # NumPy's errstate is one immutable object, so while it stays the same there is no need to ask.
    state = getattr(sys.modules.get("numpy._core._ufunc_config"), "_extobj_contextvar", None)
    _core.set_host(
        memmap=np.memmap,
        function_type=types.FunctionType,
        method_type=types.MethodType,
        field_type=type(vars(_Pair)["first"]),
        get_errstate=state.get if state else object,
        get_trace=sys.gettrace,
        get_item=operator.getitem,
        warnings_names=vars(warnings),
        is_quiet=is_quiet,
        run_styled=run_styled,
        is_large=is_large,
        follow=follow,
        watch=watch,
        always_asks=getattr(sys.flags, "context_aware_warnings", False),
    )
