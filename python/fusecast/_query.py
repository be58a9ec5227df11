"""Filtering a table's rows by a formula."""

from typing import Any, TypeVar, Unpack

import numpy as np

from fusecast import _core
from fusecast._operands import is_instance
from fusecast._types import Options, Scope

_Table = TypeVar("_Table")


class _Names:
    """A table's columns, and then the caller's values. Having `columns` marks it as a table."""

    def __init__(self, table: Any, values: Scope) -> None:
        self.table, self.values, self.columns = table, values, table.columns

    def keys(self) -> list[Any]:
        return [*self.columns, *getattr(self.values, "keys", tuple)()]

    def __getitem__(self, name: str) -> Any:
        if name not in self.columns:
            return self.values[name]
        try:
            self.values[name]
        except KeyError:
            return self.table[name]
        raise ValueError(f"'{name}' is both a column and a value that was passed: rename the value")


def _pandas_rows(table: Any, chosen: Any) -> Any:
    if is_instance(chosen, "pandas", "Series") and chosen.index.is_(table.index):
        is_nullable = not isinstance(chosen.dtype, np.dtype)
        truths = chosen.to_numpy(bool, na_value=False) if is_nullable else chosen.values
        return table.take(truths.nonzero()[0])
    return table.loc[chosen]


def query(
    table: _Table,
    formula: str | _core.Formula,
    local_dict: Scope | None = None,
    **options: Unpack[Options],
) -> _Table:
    """Return the rows of a pandas or Polars DataFrame for which a formula is true.

    Names are the table's columns, or else those of `local_dict`. A row for which the answer is
    missing is left out. The options are those of `evaluate`.
    """
    rows: Any = table
    is_pandas = is_instance(table, "pandas", "DataFrame")
    if not is_pandas and not is_instance(table, "polars", "DataFrame"):
        raise TypeError(f"query takes a pandas or Polars DataFrame, not a {type(table).__name__}")
    chosen = _core.evaluate(
        formula, _Names(table, {} if local_dict is None else local_dict), **options
    )
    dtype = getattr(chosen, "dtype", type(chosen).__name__)
    is_truth = getattr(dtype, "kind", None) == "b" or str(dtype) == "Boolean"
    if not is_truth or np.shape(chosen) != (len(rows),):
        raise TypeError(
            f"a query must give True or False for each of the {len(rows)} rows, not {dtype} of "
            f"shape {getattr(chosen, 'shape', ())}"
        )
    filtered: _Table = _pandas_rows(rows, chosen) if is_pandas else rows.filter(chosen)
    return filtered
