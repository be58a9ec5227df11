"""Arithmetic on large operands of pandas, xarray, numpy.ma, Dask and SciPy, within one statement.

`(a - b) * c` gathers in a lazy tree, which gives what the library gives. Each call is also kept as
it was written: the library runs it if it stays alone, or if the tree fails, so errors are its own.
"""

from __future__ import annotations

import math
import operator
from collections.abc import Callable
from types import ModuleType
from typing import Any

import numpy as np

from fusecast._lazy import Lazy, lazy
from fusecast._libraries import known_module

# Below this many elements, building the tree costs more than fusing saves.
FEWEST_ELEMENTS = 400_000
# Merging sparse operands costs as much as several of SciPy's own operations.
FEWEST_SPARSE_CALLS = 7

_NUMBERS = (bool, int, float, np.float64, np.float32, np.int64)
_INERT = (*_NUMBERS, np.ndarray, ModuleType, dict, list, tuple, str, slice, type(None))


def _library_name(value: Any) -> str | None:
    return str(value.library) if type(value) is Deferred else known_module(value)


def is_large(value: Any) -> bool:
    """Whether it is, or may hand out, an operand that is worth deferring."""
    if type(value) is Deferred:
        return True
    if _library_name(value) is None:
        return False
    size = math.prod(value.sizes.values()) if type(value).__name__ == "Dataset" else value.size
    return bool(size >= FEWEST_ELEMENTS)


def is_inert(value: Any) -> bool:
    """Whether its attributes, items and operators run no code that could change an operand."""
    return type(value) in _INERT or _library_name(value) is not None


class Deferred:
    def __init__(
        self, function: Callable[..., Any], operands: list[Any], library: str, tree: Lazy
    ) -> None:
        self.function, self.operands, self.library, self.tree = function, operands, library, tree
        self.calls: int = 1 + sum(x.calls for x in operands if type(x) is Deferred)
        self.has_value = False
        self.value: Any = None

    @property
    def is_worth_fusing(self) -> bool:
        return self.calls >= (FEWEST_SPARSE_CALLS if self.library == "scipy.sparse" else 2)

    def computed(self) -> Any:
        if not self.has_value and self.is_worth_fusing:
            try:
                self.value = self.tree.materialize()
                self.has_value = True
            except (TypeError, ValueError, ArithmeticError, NotImplementedError):
                pass  # the library will say it in its own words, or knows better
        return self._by_the_library()

    def _by_the_library(self) -> Any:
        if not self.has_value:
            operands, self.operands = self.operands, []
            values = [x._by_the_library() if type(x) is Deferred else x for x in operands]
            del operands  # so that each temporary goes as soon as it has been used
            self.value, self.has_value = self.function(*values), True
        return self.value


def _stays_sparse(function: Callable[..., Any], operands: list[Any]) -> bool:
    """The calls for which SciPy gives CSR, and treats absent elements as true zeros."""
    numbers = [x for x in operands if _library_name(x) is None]
    sparse = [x.tree if type(x) is Deferred else x for x in operands if _library_name(x)]
    if any(x.dtype != np.float64 or x.shape != sparse[0].shape for x in sparse):
        return False
    if not numbers:
        return function in (operator.add, operator.sub, operator.mul, operator.neg)
    is_scaling = function is operator.mul and type(numbers[0]) in (int, float)
    return is_scaling and 0 < abs(numbers[0]) < math.inf


def defer(function: Callable[..., Any], operands: list[Any]) -> Deferred | None:
    """Take an operator or a ufunc. None if it must be run now."""
    operands = [x.value if type(x) is Deferred and x.has_value else x for x in operands]
    libraries = {_library_name(x) for x in operands if type(x) not in (*_NUMBERS, np.ndarray)}
    library = libraries.pop() if len(libraries) == 1 else None
    if library is None or not any(map(is_large, operands)):
        return None
    # A tree takes a ufunc that starts with a plain array for an operator.
    if isinstance(function, np.ufunc) and (function.nout != 1 or not _library_name(operands[0])):
        return None
    if library == "scipy.sparse" and not _stays_sparse(function, operands):
        return None
    try:
        trees = [
            x.tree if type(x) is Deferred else lazy(x) if _library_name(x) else x for x in operands
        ]
        tree = function(*trees)
    except (TypeError, ValueError, ArithmeticError, NotImplementedError):
        return None
    return Deferred(function, operands, library, tree) if isinstance(tree, Lazy) else None
