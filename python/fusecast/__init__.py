"""NumPy's broadcasting, fused into one pass.

There are three ways in: `evaluate` runs a formula, `fuse` a function of ordinary NumPy code,
and `lazy` starts a tree that you materialize yourself.
"""

from fusecast import _foreign, _signals
from fusecast._core import (
    Formula,
    evaluate,
    explain,
    get_num_threads,
    instruction_set,
    math_library,
    re_evaluate,
    set_num_threads,
    set_recycling_limit,
    validate,
)
from fusecast._core import version as __version__
from fusecast._fuse import fuse
from fusecast._lazy import Lazy, call, lazy, materialize
from fusecast._numexpr import (
    MAX_THREADS,
    NumExpr,
    detect_number_of_cores,
    detect_number_of_threads,
    ncores,
)
from fusecast._progress import progress
from fusecast._query import query
from fusecast._shapes import broadcast_shapes
from fusecast._style import DenseStyle, Style
from fusecast._styled import StyleHandler as _StyleHandler
from fusecast._winner import add_style_rule

_foreign.handler = _StyleHandler()
_signals.follow_main_thread()

__all__ = [
    "MAX_THREADS",
    "DenseStyle",
    "Formula",
    "Lazy",
    "NumExpr",
    "Style",
    "__version__",
    "add_style_rule",
    "broadcast_shapes",
    "call",
    "detect_number_of_cores",
    "detect_number_of_threads",
    "evaluate",
    "explain",
    "fuse",
    "get_num_threads",
    "instruction_set",
    "lazy",
    "materialize",
    "math_library",
    "ncores",
    "progress",
    "query",
    "re_evaluate",
    "set_num_threads",
    "set_recycling_limit",
    "validate",
]


def __getattr__(name: str) -> int:
    if name == "nthreads":  # numexpr's, which follows `set_num_threads`
        return get_num_threads()
    raise AttributeError(f"module 'fusecast' has no attribute {name!r}")
