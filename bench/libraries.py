"""Formulas over pandas, xarray and masked operands with gaps, beside the libraries themselves."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr
from measure import microseconds, print_table, side_by_side, timer

import fusecast

ARITHMETIC = "(a*b + c) / (a + 2) - 3*c"
CONDITION = "(a*b > 0.25) & (c < 0.5)"
Case = tuple[str, Callable[[], object], Callable[[], object], Callable[[], object] | None]


def _case(label: str, text: str, names: dict[str, Any], table: Any = None) -> Case:
    plain = eval(f"lambda a, b, c: {text}")
    return (
        f"{label}, `{text}`",
        lambda: fusecast.evaluate(text, names),
        lambda: plain(**names),
        None if table is None else lambda: table.eval(text, engine="numexpr"),
    )


def _cases(rows: int) -> Iterator[Case]:
    rng = np.random.default_rng(0)
    columns = {k: np.where(rng.random(rows) < 0.05, np.nan, rng.random(rows)) for k in "abc"}
    table = pd.DataFrame(columns, rng.permutation(rows))
    data = xr.Dataset({k: ("row", x) for k, x in columns.items()}, {"row": table.index})
    operands = {
        "pandas": dict(table.items()),
        "pandas, nullable": dict(table.astype("Float64").items()),
        "xarray": dict(data),
        "numpy.ma": {k: np.ma.masked_invalid(x) for k, x in columns.items()},
    }
    for label, names in operands.items():
        for text in (ARITHMETIC, CONDITION):
            yield _case(label, text, names, table if label == "pandas" else None)
    for label in ("pandas", "xarray"):
        yield _case(label, "(a - a.mean()) / a.std()", operands[label])
    yield (
        f"pandas, query of `{CONDITION}`",
        lambda: fusecast.query(table, CONDITION),
        lambda: table[(table.a * table.b > 0.25) & (table.c < 0.5)],
        lambda: table.query(CONDITION, engine="numexpr"),
    )


def compare() -> None:
    for rows in (1_000_000, 100):
        lines = []
        for label, ours, plain, by_eval in _cases(rows):
            # Or else pandas hands each operator on long columns to numexpr, if that is installed.
            with pd.option_context("compute.use_numexpr", False):
                calls = [ours, plain] + ([by_eval] if by_eval else [])
                best, *others = side_by_side(list(map(timer, calls)), 5, 0.02, 0.01)
            ratios = [f"{seconds / best:.2f}×" for seconds in others]  # noqa: RUF001
            lines.append([label, microseconds(best), *ratios, ""][:4])
        print_table([f"{rows:,} rows", "Fusecast, µs", "the library", "its eval, numexpr"], lines)


if __name__ == "__main__":
    compare()
