"""Stores: arrays that are read and written a box at a time, and name the chunks they prefer."""

from __future__ import annotations

import contextlib
from collections.abc import Hashable, Iterable, Iterator
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np

from fusecast import _core
from fusecast._operands import as_plain, is_instance
from fusecast._types import Shape

Box: TypeAlias = tuple[range, ...]  # the indices along each axis, which rise

_GAP_ATTRIBUTES = frozenset(
    {"_FillValue", "missing_value", "valid_range", "valid_min", "valid_max"}
)
_EXACT_IN_FLOAT64 = 2**53


class Store:
    is_read_only = False  # where its library can tell before a write
    is_concurrent = False  # its library decodes on several threads at once, and allows any
    failure: BaseException | None = None  # that reading or writing has raised, on whatever thread
    path: Path | None = None  # of its file or folder; None if its elements could be anywhere
    identity: Hashable = None  # equal for two objects of one library that are the same array
    decoding: Hashable = None  # the settings by which its library changes what is stored

    def __init__(self, source: Any, dtype: Any, chunks: Any, name: str | None = None) -> None:
        self.source = source
        self.shape: Shape = tuple(source.shape)
        self.ndim = len(self.shape)
        self.dtype: np.dtype[Any] = as_plain(np.zeros((), dtype), name).dtype.newbyteorder("=")
        self.chunks: Shape = tuple(chunks or ())

    def is_same(self, other: Store) -> bool:
        return type(self) is type(other) and self.identity == other.identity

    def reads_like(self, other: Store) -> bool:
        is_alike = (self.shape, self.dtype, self.decoding) == (
            other.shape,
            other.dtype,
            other.decoding,
        )
        is_same = self.identity is not None and self.is_same(other)
        return self.source is other.source or (is_same and is_alike)

    def may_overlap(self, other: Store) -> bool:
        if self.path is None or other.path is None:
            return True
        if type(self) is type(other):
            return self.is_same(other)
        return self.path.is_relative_to(other.path) or other.path.is_relative_to(self.path)

    def _get(self, index: Any) -> Any:
        return self.source[index]

    def _set(self, index: Any, values: np.ndarray[Any, Any]) -> None:
        self.source[index] = values

    def read(self, box: Box) -> np.ndarray[Any, Any]:
        with self._keeping_failure():
            values = np.asarray(self._get(_index_of(box)))
        return values if values.dtype.type is self.dtype.type else values.astype(self.dtype)

    def write(self, box: Box, values: np.ndarray[Any, Any]) -> None:
        with self._keeping_failure():
            self._set(_index_of(box), values)

    @contextlib.contextmanager
    def _keeping_failure(self) -> Iterator[None]:
        try:
            yield
        except BaseException as error:
            self.failure = error
            raise


def _index_of(box: Box) -> Any:
    return tuple([slice(r.start, r.stop, r.step) for r in box]) or ...


class _Hdf5(Store):
    def __init__(self, dataset: Any, name: str | None) -> None:
        super().__init__(dataset, dataset.dtype, dataset.chunks, name)
        self.identity, self.is_read_only = dataset.id, dataset.file.mode == "r"
        if not dataset.is_virtual and not dataset.external:
            self.path = Path(dataset.file.filename).resolve()


class _Zarr(Store):
    is_concurrent = True

    def __init__(self, array: Any, name: str | None) -> None:
        super().__init__(array, array.dtype, array.shards or array.chunks, name)
        root = getattr(array.store, "root", None) or getattr(array.store, "path", None)
        self.identity = self.path = Path(root or str(array.store), array.path).resolve()
        self.is_read_only = array.read_only


class _NetCdf(Store):
    """netCDF4 applies the scale and offset, and masks what is missing. Here that is NaN."""

    def __init__(self, variable: Any, name: str | None) -> None:
        dtype = np.asarray(variable[(slice(0),) * variable.ndim or ...]).dtype
        attributes = set(variable.ncattrs())
        self._has_gaps = variable.mask and not _GAP_ATTRIBUTES.isdisjoint(attributes)
        self._is_packed = variable.scale and bool(attributes & {"scale_factor", "add_offset"})
        chunks = variable.chunking()
        dtype = np.dtype(float) if self._has_gaps and dtype.kind in "iu" else dtype
        super().__init__(variable, dtype, chunks if isinstance(chunks, list) else None, name)
        self.path = Path(variable.group().filepath()).resolve()
        self.identity = self.path, variable.group().path, variable.name
        self.decoding = variable.mask, variable.scale

    def _get(self, index: Any) -> Any:
        values: Any = np.ma.asarray(self.source[index])
        if self.dtype.kind != "f":
            if np.ma.is_masked(values):
                raise ValueError(
                    f"the integers of '{self.source.name}' have missing values, though it declares "
                    "none: pass variable[:], which is a masked array"
                )
            return values.data
        is_wide = values.dtype.kind != "f" and values.dtype.itemsize == 8
        if is_wide and ((values > _EXACT_IN_FLOAT64) | (values < -_EXACT_IN_FLOAT64)).any():
            raise ValueError(
                f"float64 would round the integers of '{self.source.name}', which may have missing "
                "values: pass variable[:], which is a masked array"
            )
        return values.astype(self.dtype, copy=False).filled(np.nan)

    def _set(self, index: Any, values: np.ndarray[Any, Any]) -> None:
        is_to_integers = self.source.dtype.kind in "iu"
        if values.dtype.kind == "f" and (is_to_integers or self._has_gaps):
            gaps = np.isnan(values)
            if is_to_integers:
                self._check_fit(values[~gaps])
            under_gaps = getattr(self.source, "add_offset", 0) if self._is_packed else 0
            values = np.ma.array(np.where(gaps, under_gaps, values), mask=gaps)
        self.source[index] = values

    def _check_fit(self, values: np.ndarray[Any, Any]) -> None:
        """netCDF4 would wrap or truncate a float that its integers cannot hold."""
        variable, stored = self.source, values
        if self._is_packed:
            offset = getattr(variable, "add_offset", 0)
            stored = np.rint((values - offset) / getattr(variable, "scale_factor", 1))
        is_unsigned = variable.scale and getattr(variable, "_Unsigned", "") in ("true", "True")
        limits = np.iinfo(f"u{variable.dtype.itemsize}" if is_unsigned else variable.dtype)
        fits = (stored >= limits.min) & (stored <= limits.max) & (abs(stored) < _EXACT_IN_FLOAT64)
        fits &= stored == np.rint(stored)
        if not fits.all():
            raise ValueError(
                f"{values[~fits][0]} cannot be stored in '{variable.name}', which is "
                f"{limits.dtype} in its file"
            )


_KINDS = {("h5py", "Dataset"): _Hdf5, ("zarr", "Array"): _Zarr, ("netCDF4", "Variable"): _NetCdf}
STORE_CLASSES = tuple(_KINDS)


def is_store(value: object) -> bool:
    return isinstance(value, Store) or any(is_instance(value, *kind) for kind in _KINDS)


def open_store(source: Any, name: str | None = None) -> Store:
    if isinstance(source, Store):
        return source
    opener: Any = next(x for kind, x in _KINDS.items() if is_instance(source, *kind))
    store: Store = opener(source, name)
    return store


def _distinct(sources: Iterable[Any], name: str | None = None) -> list[Store]:
    stores: list[Store] = []
    for store in (open_store(x, name) for x in sources):
        if not any(map(store.reads_like, stores)):
            stores.append(store)
    return stores


def are_told_apart(read: Iterable[Any], written: Iterable[Any]) -> bool:
    """Whether no store might be two of the destinations, which the library could not be told."""
    outs = _distinct(written)
    return len(outs) < 2 or all(
        sum(out.may_overlap(x) for out in outs) < 2 for x in [*outs, *_distinct(read)]
    )


class Capsules:
    """The stores of one run as the extension takes them. An array that is opened twice is one."""

    def __init__(self, written: Iterable[Any] = (), *, may_use_threads: bool = False) -> None:
        self._may_use_threads = may_use_threads
        self._written = _distinct(written, "out")
        self._opened: list[tuple[Store, object]] = []
        for store in self._written:
            self.of(store, None)

    def of(self, source: Any, name: str | None) -> object:
        store = open_store(source, name)
        for other, capsule in self._opened:
            if other.reads_like(store):
                return capsule
        shares = next((x for x in self._written if x.may_overlap(store)), None)
        is_concurrent = store.is_concurrent and self._may_use_threads
        capsule = _core.wrap_store(
            store, store.shape, store.dtype, store.chunks, store.is_read_only, is_concurrent, shares
        )
        self._opened.append((store, capsule))
        return capsule

    def failure_elsewhere(self) -> BaseException | None:
        """What a store raised on another thread, of which the caller hears only that it failed."""
        return next((x.failure for x, _ in self._opened if x.is_concurrent and x.failure), None)
