"""Polars: its own operators and ufuncs, and its methods where NumPy's function would drop nulls."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
import polars as pl

from fusecast._libraries import Library, numpy_function
from fusecast._written import Written

# NumPy's functions as methods, with NumPy's defaults.
_METHODS: dict[str, Callable[..., Any]] = {
    "sum": lambda x: x.sum(),
    "prod": lambda x: x.product(),
    "mean": lambda x: x.mean(),
    "median": lambda x: x.median(),
    "min": lambda x: x.min(),
    "max": lambda x: x.max(),
    "any": lambda x: x.cast(pl.Boolean).any(),
    "all": lambda x: x.cast(pl.Boolean).all(),
    "argmin": lambda x: x.arg_min(),
    "argmax": lambda x: x.arg_max(),
    "var": lambda x, ddof=0: x.var(ddof),
    "std": lambda x, ddof=0: x.std(ddof),
    "cumsum": lambda x: x.cum_sum(),
    "cumprod": lambda x: x.cum_prod(),
    "round": lambda x, decimals=0: x.round(decimals),
    "clip": lambda x, min=None, max=None: x.clip(min, max),
    "astype": lambda x, dtype: x.cast(pl.Series(np.empty(0, dtype)).dtype),
}


def _where(condition: Any, x: Any, y: Any) -> Any:
    truth = pl.lit(condition)
    chosen = pl.when(truth).then(pl.lit(x)).when(~truth).then(pl.lit(y))
    first = next(z for z in (x, y, condition) if isinstance(z, pl.Series))
    return pl.select(chosen).to_series().alias(first.name)


class Polars(Library):
    name = "Polars"
    classes = (pl.Series, pl.DataFrame)
    priority = 3

    def call(self, call: Written) -> Any:
        return super().call(call._replace(form="operator") if call.form == "update" else call)

    def function(self, name: str, args: tuple[Any, ...], kwargs: Mapping[str, Any]) -> Any:
        if any(isinstance(x, pl.DataFrame) for x in args):
            raise TypeError(f"a Polars DataFrame has no function {name}: pass its columns")
        if any(isinstance(x, np.ma.MaskedArray) for x in args):
            raise TypeError(f"in {name}, Polars would ignore the mask of a masked array")
        if name == "where":
            return _where(self.truth(args[0]), *args[1:])
        if name in _METHODS and isinstance(args[0], pl.Series):
            rest = {k: x for k, x in kwargs.items() if k != "axis" or x not in (None, 0, -1)}
            return _METHODS[name](*args, **rest)
        function = numpy_function(name, args[0])
        if not isinstance(function, np.ufunc):
            if any(isinstance(x, pl.Series) and x.has_nulls() for x in args):
                raise TypeError(f"{name} would take the nulls of a Polars Series for numbers")
            args = tuple([x.to_numpy() if isinstance(x, pl.Series) else x for x in args])
        return function(*args, **kwargs)

    def truth(self, value: Any) -> Any:
        if isinstance(value, pl.Series):
            return value if value.dtype == pl.Boolean else value != 0
        return bool(value) if np.isscalar(value) else pl.Series(super().truth(value))

    def copy(self, value: Any) -> Any:
        return value.clone()

    def numbers(self, value: Any) -> Any:
        columns = value if isinstance(value, pl.DataFrame) else [value]
        return None if any(x.has_nulls() for x in columns) else value.to_numpy()

    def memory(self, destination: Any) -> Any:
        raise TypeError("Polars' data cannot be written to: take the result as a new Series")


LIBRARY = Polars()
