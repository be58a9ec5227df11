"""The names that code written for numexpr expects, beside `evaluate` and `validate`."""

import os
from collections.abc import Iterable
from typing import Any

import numpy as np

from fusecast import _core

MAX_THREADS = 256


class NumExpr:
    """A formula as a function of its operands.

    They come in the order of `signature`, a list of (name, type) pairs, or else in alphabetical
    order. As in numexpr, an operand is cast safely to the type that the signature gives it.
    """

    def __init__(
        self, ex: str, signature: Iterable[tuple[str, Any]] = (), sanitize: bool = True, **_: Any
    ) -> None:
        self._formula = _core.Formula(ex)
        # In numexpr, Python's `float` stands for float32 and `int` for int32.
        narrow = {float: np.float32, int: np.int32}
        self._dtypes = {name: np.dtype(narrow.get(kind, kind)) for name, kind in signature}
        names = sorted(self._formula.reads - {"pi", "inf", "nan"} - self._dtypes.keys())
        if self._dtypes and names:
            raise ValueError(f"the signature leaves out {', '.join(names)}")
        self.input_names = tuple(self._dtypes or names)

    def __call__(self, *operands: Any, ex_uses_vml: bool = False, **options: Any) -> Any:
        if len(operands) != len(self.input_names):
            raise ValueError(f"expected the operands {self.input_names}, and got {len(operands)}")
        names = dict(zip(self.input_names, operands, strict=True))
        for name, dtype in self._dtypes.items():
            names[name] = _cast(names[name], dtype)
        return _core.evaluate(self._formula, names, **options)

    run = __call__

    def __repr__(self) -> str:
        return f"NumExpr({self._formula.text!r})"


def _cast(operand: Any, dtype: np.dtype[Any]) -> Any:
    if isinstance(operand, int | float | complex):
        return dtype.type(operand) if np.result_type(operand, dtype) == dtype else operand
    return np.asanyarray(operand).astype(dtype, casting="safe", copy=False)


def detect_number_of_cores() -> int:
    """The CPUs of this machine, whether or not the process may use them."""
    return os.cpu_count() or 1


def detect_number_of_threads() -> int:
    """The same as `get_num_threads`."""
    return _core.get_num_threads()


ncores = detect_number_of_cores()
