"""Reductions across chunks.

Each chunk is reduced in the task that computes it. What the chunks leave is again a Dask array,
with one element for each chunk along the reduced axes, and is combined by more trees.
"""

import math
from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_tuple

from fusecast._chunks import DaskArray, Planner
from fusecast._lazy import Lazy, call, node

# The partial results along an axis that one task combines.
_FAN_IN = 8


def _widened(dtype: np.dtype[Any]) -> np.dtype[Any]:
    """Floats accumulate in double precision, so that rounding comes once, at the end."""
    return np.promote_types(dtype, np.float64) if dtype.kind in "fc" else dtype


class _Reducer:
    """Reductions of one operand over one set of axes. Their results keep those axes."""

    def __init__(self, planner: Planner, operand: Lazy, axes: tuple[int, ...]) -> None:
        self.planner, self.operand, self.axes = planner, operand, axes
        self.chunks = planner.chunks(operand)
        self.count = math.prod(operand.shape[axis] for axis in axes)

    def compute(self, reduction: Lazy) -> DaskArray:
        name, options, dtype = reduction.function, reduction.options, reduction.dtype
        assert name is not None
        if self._is_in_one_chunk(self.operand):
            whole = node(name, [self.operand], {**options, "keepdims": True})
            return self.planner.per_chunk(self.operand, [whole], self.axes)[0]
        if name in ("argmin", "argmax"):
            result = self._position(name)
        elif name in ("var", "std"):
            result = self._variance(options["ddof"])
            result = call("sqrt", result) if name == "std" else result
        elif name in ("sum", "prod", "mean"):
            terms = self.operand.astype(dtype) if "dtype" in options else self.operand
            result = self._fold("prod" if name == "prod" else "sum", terms, dtype=_widened(dtype))
            result = result / self.count if name == "mean" else result
        else:
            result = self._fold(name, self.operand)
        return self.planner.array(result if result.dtype == dtype else result.astype(dtype))

    def _is_in_one_chunk(self, tree: Lazy) -> bool:
        chunks = self.planner.chunks(tree)
        return all(len(chunks[axis]) == 1 for axis in self.axes)

    def _reduction(self, name: str, tree: Lazy, **options: Any) -> Lazy:
        return node(name, [tree], {"axis": self.axes, "keepdims": True, **options})

    def _fold(self, name: str, tree: Lazy, **options: Any) -> Lazy:
        """For a reduction whose partial results combine by the same reduction."""
        while True:
            partial = self._reduction(name, tree, **options)
            (array,) = self.planner.per_chunk(tree, [partial], self.axes)
            if self._is_in_one_chunk(tree):
                return self.planner.leaf(array)
            tree = self.planner.leaf(
                array.rechunk(dict.fromkeys(self.axes, _FAN_IN), method="tasks")
            )

    def _partials(self, *results: Lazy) -> list[Lazy]:
        arrays = self.planner.per_chunk(self.operand, results, self.axes)
        return [self.planner.leaf(array) for array in arrays]

    def _chunk_lengths(self, axis: int) -> np.ndarray[Any, Any]:
        shape = [-1 if i == axis else 1 for i in range(self.operand.ndim)]
        return np.array(self.chunks[axis]).reshape(shape)

    def _variance(self, ddof: int) -> Lazy:
        """The spread within the chunks plus that between them, so each chunk is read once."""
        x = self.operand.astype(np.promote_types(self.operand.dtype, np.float64))
        means, variances = self._partials(self._reduction("mean", x), self._reduction("var", x))
        counts: Any = math.prod(map(self._chunk_lengths, self.axes))
        mean = self._fold("sum", means * counts) / self.count
        squares = self._fold("sum", (variances + abs(means - mean) ** 2) * counts)
        return squares / max(self.count - ddof, 0)

    def _position(self, name: str) -> Lazy:
        """The first position in the whole array at which a chunk found the extreme, or a NaN."""
        extreme = name.removeprefix("arg")
        x = self.operand
        values, within = self._partials(self._reduction(extreme, x), self._reduction(name, x))
        position: Any = 0
        stride = 1
        for axis in reversed(self.axes):
            lengths = self._chunk_lengths(axis)
            position = (within % lengths + (lengths.cumsum(axis) - lengths)) * stride + position
            within = within // lengths
            stride *= x.shape[axis]
        is_found = (values == self._fold(extreme, values)) | call("isnan", values)
        return self._fold("min", call("where", is_found, position, self.count))


def reduce_chunks(planner: Planner, reduction: Lazy) -> DaskArray:
    """Compute a reduction whose operand is element-wise over stand-ins."""
    (operand,) = reduction.operands
    given = reduction.options["axis"]
    is_whole = given is None or operand.ndim == 0
    axes = range(operand.ndim) if is_whole else normalize_axis_tuple(given, operand.ndim)
    array = _Reducer(planner, operand, tuple(sorted(axes))).compute(reduction)
    if reduction.options["keepdims"] or not axes:
        return array
    return array[tuple([0 if axis in axes else slice(None) for axis in range(operand.ndim)])]
