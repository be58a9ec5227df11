"""The routines that Dask lacks or only estimates, in terms of those that it has."""

import functools
from collections.abc import Callable, Iterable
from typing import Any

import dask.array as da
import numpy as np

# What each gives where its mask selects nothing, and how `initial` joins its result.
_REDUCTIONS: dict[str, tuple[Any, Any]] = {
    "sum": (0, np.add),
    "prod": (1, np.multiply),
    "min": (None, np.minimum),
    "max": (None, np.maximum),
    "any": (False, None),
    "all": (True, None),
    "mean": (np.nan, None),
    "var": (np.nan, None),
    "std": (np.nan, None),
}


def _reduce(
    name: str, a: Any, *args: Any, where: Any = True, initial: Any = None, **kwargs: Any
) -> Any:
    plain = name.removeprefix("nan")
    nothing, join = _REDUCTIONS[plain]
    if initial is not None and not join:
        raise TypeError(f"{name} takes no 'initial'")
    if nothing is None and initial is None:
        raise ValueError(f"{name}: `where` needs `initial`, for it may select nothing")
    a, where = da.asarray(a), da.asarray(where)
    if where.dtype != bool:
        raise TypeError(f"{name}: `where` must be bool")
    where = da.broadcast_to(where, a.shape) & (True if name == plain else a == a)
    if plain in ("mean", "var", "std"):
        result = getattr(da, plain)(da.ma.masked_array(a, ~where), *args, **kwargs)
        return da.ma.filled(result, nothing).map_blocks(np.asarray, result.dtype)
    filler = np.asarray(initial if nothing is None else nothing).astype(a.dtype)
    result = getattr(da, plain)(da.where(where, a, filler), *args, **kwargs)
    return result if initial is None else join(result, np.asarray(initial).astype(result.dtype))


def _percentile(a: Any, q: Any, *args: Any, **kwargs: Any) -> Any:
    """Dask's is an estimate. Its `quantile` is exact, or refuses."""
    return np.quantile(a, np.true_divide(q, 100), *args, **kwargs)


def _searchsorted(a: Any, v: Any, *args: Any, **kwargs: Any) -> Any:
    return np.searchsorted(da.asarray(a), da.asarray(v), *args, **kwargs)


def _bin_edges(a: Any, bins: Any = 10, range: Any = None, weights: Any = None) -> Any:
    """Without edges or a range, the extremes are found now, a chunk at a time."""
    if isinstance(bins, str):
        raise TypeError("for a Dask array the bins must be a number or edges")
    needs_extremes = np.ndim(bins) == 0 and range is None and a.size
    extremes = da.stack([a.min(), a.max()]) if needs_extremes else np.empty(0, a.dtype)
    return np.histogram_bin_edges(np.asarray(extremes), bins, range)


def _histogram(
    a: Any, bins: Any = 10, range: Any = None, density: Any = None, weights: Any = None
) -> Any:
    a = da.asarray(a)
    if weights is not None:
        weights = da.asarray(weights).rechunk(a.chunks)
    return np.histogram(a, _bin_edges(a, bins, range), density=density, weights=weights)


def _pad(array: Any, pad_width: Any, mode: Any = "constant", **kwargs: Any) -> Any:
    """Dask's repeats its operand only once, and is then too short."""
    array = da.asarray(array)
    widths = np.broadcast_to(pad_width, (array.ndim, 2))
    fits = all(max(pair) < length for pair, length in zip(widths, array.shape, strict=True))
    if fits or kwargs or mode not in ("wrap", "reflect", "symmetric"):
        return np.pad(array, pad_width, mode, **kwargs)
    for axis, pair in enumerate(widths):
        array = da.take(array, np.pad(np.arange(array.shape[axis]), pair, mode), axis)
    return array


_MENDED: dict[str, Callable[..., Any]] = {
    "pad": _pad,
    "percentile": _percentile,
    "searchsorted": _searchsorted,
    "histogram": _histogram,
    "histogram_bin_edges": _bin_edges,
}


def for_chunks(name: str, keywords: Iterable[str]) -> Callable[..., Any] | None:
    """What to call in the place of NumPy's function, unless Dask answers that rightly."""
    if name.removeprefix("nan") in _REDUCTIONS and {"where", "initial"}.intersection(keywords):
        return functools.partial(_reduce, name)
    return _MENDED.get(name)
