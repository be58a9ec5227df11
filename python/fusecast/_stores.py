"""Stores: arrays that are read and written a box at a time, and name the chunks they prefer."""

from __future__ import annotations

import contextlib
import math
import os
import tempfile
from collections.abc import Hashable
from pathlib import Path
from typing import IO, Any

import numpy as np

from fusecast._boxes import Box, shape_of, slices_of
from fusecast._operands import as_plain, is_instance
from fusecast._types import Shape

# Of a store without chunks, this much of a row is worth a read of its own.
_SHORTEST_READ = 512
_GAP_ATTRIBUTES = frozenset(
    {"_FillValue", "missing_value", "valid_range", "valid_min", "valid_max"}
)
_EXACT_IN_FLOAT64 = 2**53


class Store:
    is_read_only = False  # where its library can tell before a write
    path: Path | None = None  # of its file or folder; None if its elements could be anywhere
    identity: Hashable = None  # equal for two objects of one library that are the same array

    def __init__(self, source: Any, dtype: Any, chunks: Any, name: str | None = None) -> None:
        self.source = source
        self.shape: Shape = tuple(source.shape)
        self.ndim = len(self.shape)
        self.dtype: np.dtype[Any] = as_plain(np.zeros((), dtype), name).dtype.newbyteorder("=")
        self.chunks: Shape = tuple(chunks or (*[1] * self.ndim, _SHORTEST_READ)[1:])

    def is_same(self, other: Store) -> bool:
        return type(self) is type(other) and self.identity == other.identity

    def may_overlap(self, other: Store) -> bool:
        if isinstance(other, InMemory):
            return False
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
        if not all(box):
            return np.empty(shape_of(box), self.dtype)
        index, flips = _forwards(box)
        values: np.ndarray[Any, Any] = np.asarray(self._get(index))[flips]
        return values

    def write(self, box: Box, values: np.ndarray[Any, Any]) -> None:
        index, flips = _forwards(box)
        self._set(index, values[flips])


def _forwards(box: Box) -> tuple[Any, tuple[Any, ...]]:
    """An index without negative steps, which files refuse, and the flips that make up for it."""
    flips = [slice(None, None, -1 if r.step < 0 else 1) for r in box]
    rising = tuple([r[flip] for r, flip in zip(box, flips, strict=True)])
    return slices_of(rising) or ..., (*flips, ...)


class InMemory(Store):
    """An ndarray. What is read of it is a view."""

    def __init__(self, array: np.ndarray[Any, Any]) -> None:
        self.source, self.shape, self.dtype, self.chunks = array, array.shape, array.dtype, ()
        self.is_read_only = not array.flags.writeable

    def is_same(self, other: Store) -> bool:
        return bool(self.source.__array_interface__ == other.source.__array_interface__)

    def may_overlap(self, other: Store) -> bool:
        return isinstance(other, InMemory) and np.may_share_memory(self.source, other.source)

    def read(self, box: Box) -> np.ndarray[Any, Any]:
        view: np.ndarray[Any, Any] = self.source[(*slices_of(box), ...)]
        return view

    def reshaped(self, shape: Shape) -> Store:
        return InMemory(self.source.reshape(shape))


class InTemporaryFile(Store):
    """It is mapped anew for each box, so that little of it is ever resident."""

    def __init__(self, file: IO[bytes], shape: Shape, dtype: np.dtype[Any]) -> None:
        super().__init__(np.broadcast_to(0, shape), dtype, None)
        self._file = file

    @classmethod
    def create(
        cls, files: contextlib.ExitStack, shape: Shape, dtype: np.dtype[Any]
    ) -> InTemporaryFile:
        file = files.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
        size = math.prod(shape) * dtype.itemsize
        if hasattr(os, "posix_fallocate"):  # a full disk is then an error, and not a signal
            os.posix_fallocate(file.fileno(), 0, size)
        file.truncate(size)
        return cls(file, shape, dtype)

    def _mapped(self) -> Any:
        return np.memmap(self._file, self.dtype, "r+", shape=self.shape)

    def _get(self, index: Any) -> Any:
        return np.array(self._mapped()[index])

    def _set(self, index: Any, values: np.ndarray[Any, Any]) -> None:
        self._mapped()[index] = values

    def reshaped(self, shape: Shape) -> Store:
        return InTemporaryFile(self._file, shape, self.dtype)


class _Hdf5(Store):
    def __init__(self, dataset: Any, name: str | None) -> None:
        super().__init__(dataset, dataset.dtype, dataset.chunks, name)
        self.identity, self.is_read_only = dataset.id, dataset.file.mode == "r"
        if not dataset.is_virtual and not dataset.external:
            self.path = Path(dataset.file.filename).resolve()


class _Zarr(Store):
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
