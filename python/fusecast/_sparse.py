"""SciPy's sparse arrays, as operands and results of the library's sparse style."""

from typing import Any, Unpack

import numpy as np
import scipy.sparse

from fusecast import _core
from fusecast._lazy import Lazy, linearize
from fusecast._operands import as_plain
from fusecast._style import DenseStyle, Style, unstyled
from fusecast._types import RunOptions

_MOST_AXES = 2


def _packed(part: Any, dtype: np.dtype[Any]) -> np.ndarray[Any, Any]:
    """The part itself, as SciPy makes it. Only one put there by other means may need a copy."""
    return np.require(part, dtype, ["CONTIGUOUS", "ALIGNED"])


class SparseStyle(Style):
    _yields_to_libraries = True

    def __init__(self, rank: int) -> None:
        self.rank = rank

    def at_rank(self, rank: int) -> Style:
        return SparseStyle(rank) if rank <= _MOST_AXES else DenseStyle(rank)

    def viewed(self, rank: int) -> Style | None:
        return SparseStyle(rank) if 0 < rank <= _MOST_AXES else None

    def copy(self, tree: Lazy, **options: Unpack[RunOptions]) -> Any:
        plain = unstyled(tree)
        result = _core.materialize_sparse(*linearize([plain]), {**options, **plain.rules})
        if isinstance(result, np.ndarray):
            return np.asfortranarray(result) if options.get("order") == "F" else result
        by_columns, data, indices, starts = result
        if plain.ndim == 1:
            starts = np.array([0, len(data)], indices.dtype)
        if data.dtype == np.float16:
            raise TypeError(
                "the result is sparse and float16, which SciPy cannot hold: "
                "cast an operand with float32(x)"
            )
        kind = scipy.sparse.csc_array if by_columns else scipy.sparse.csr_array
        array = kind((data, indices, starts), shape=plain.shape)
        array.has_canonical_format = True
        return array

    def copyto(self, destination: Any, tree: Lazy, **options: Unpack[RunOptions]) -> None:
        if scipy.sparse.issparse(destination):
            raise TypeError(
                "a sparse array cannot be written to, since its entries depend on the values: "
                "take the result as a new array"
            )
        super().copyto(destination, tree, **options)

    def _elements(self, operand: Any, name: str | None) -> Any:
        if operand.ndim > _MOST_AXES:
            raise TypeError(f"a sparse operand has one or two axes, not {operand.ndim}")
        array = operand if operand.format in ("csr", "csc") else operand.tocsr()
        index_dtype = np.promote_types(array.indices.dtype, array.indptr.dtype)
        count = array.indptr[-1]  # SciPy may keep spare room after the entries
        values = as_plain(array.data[:count], name)
        return _core.wrap_sparse(
            array.format == "csc",
            array.shape,
            _packed(values, values.dtype.newbyteorder("=")),
            _packed(array.indices[:count], index_dtype),
            _packed(array.indptr, index_dtype),
        )


def style_for(operand: Any) -> Style:
    return SparseStyle(operand.ndim)
