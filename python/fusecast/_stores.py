"""Arrays in files, which are read and written a box at a time: h5py's, Zarr's and netCDF4's."""

import contextlib
import os
import threading
from collections.abc import Hashable, Iterator
from typing import Any, TypeAlias

import numpy as np

from fusecast._operands import as_plain, is_instance
from fusecast._types import Shape

# The indices that are wanted along each axis.
Box: TypeAlias = tuple[range, ...]

STORE_CLASSES = (("h5py", "Dataset"), ("zarr", "Array"), ("netCDF4", "Variable"))

# Of a store without chunks, this much of a row is worth a read of its own.
_SHORTEST_READ = 512
_GAP_ATTRIBUTES = frozenset(
    {"_FillValue", "missing_value", "valid_range", "valid_min", "valid_max"}
)


def is_store(value: object) -> bool:
    return any(is_instance(value, module, name) for module, name in STORE_CLASSES)


def whole_box(shape: Shape) -> Box:
    return tuple(map(range, shape))


def slices_of(box: Box) -> tuple[slice, ...]:
    return tuple(
        slice(r.start, r.stop if r.stop >= 0 else None, r.step) if r else slice(0) for r in box
    )


def view_of(array: np.ndarray[Any, Any], box: Box) -> Any:
    index: Any = (*slices_of(box), ...)
    return array[index]


def box_under(
    index: tuple[Any, ...], shape: Shape, box: Box | None = None
) -> tuple[Box, tuple[Any, ...]]:
    """The box of `x` that `x[index][box]` needs, and the index that then gives its axes."""
    rest = [slice(None)] * (len(shape) - sum(x is not None and x is not ... for x in index))
    at = next((i for i, x in enumerate(index) if x is ...), len(index))
    lengths, wanted = iter(shape), iter(slices_of(box or ()))
    under: list[range] = []
    local: list[Any] = []
    for item in (*index[:at], *rest, *index[at + 1 :]):
        if item is None:
            next(wanted, None)
            local.append(None)
        elif isinstance(item, slice):
            under.append(range(next(lengths))[item][next(wanted, slice(None))])
            local.append(slice(None))
        else:
            position = range(next(lengths))[item]
            under.append(range(position, position + 1))
            local.append(0)
    return tuple(under), tuple(local)


class Store:
    def __init__(self, source: Any, name: str | None) -> None:
        self.source = source
        self.shape: Shape = tuple(source.shape)
        self.dtype: np.dtype[Any] = as_plain(np.zeros((), self._dtype()), name).dtype.newbyteorder(
            "="
        )
        row = (*[1] * len(self.shape), _SHORTEST_READ)[1:]
        self.chunks: Shape = tuple(self._chunks() or row)

    def _dtype(self) -> Any:
        return self.source.dtype

    def _chunks(self) -> Any:
        return getattr(self.source, "shards", None) or self.source.chunks

    def identity(self) -> Hashable:
        """Equal for two objects that may hold the same elements."""
        if is_instance(self.source, "h5py", "Dataset"):
            return self.source.id  # type: ignore[no-any-return]
        root = getattr(self.source.store, "root", None)
        return os.path.realpath(os.path.join(root, self.source.path)) if root else "zarr"

    def _get(self, index: Any) -> Any:
        return self.source[index]

    def _set(self, index: Any, values: np.ndarray[Any, Any]) -> None:
        self.source[index] = values

    def read(self, box: Box) -> np.ndarray[Any, Any]:
        if not all(box):
            return np.empty(tuple(map(len, box)), self.dtype)
        rising, flips = _rising(box)
        return np.asarray(np.asarray(self._get(slices_of(rising) or ...))[flips])

    def write(self, box: Box, values: np.ndarray[Any, Any]) -> None:
        rising, flips = _rising(box)
        self._set(slices_of(rising) or ..., values[flips])


def _rising(box: Box) -> tuple[Box, tuple[Any, ...]]:
    """Stores take no negative steps."""
    flips = [slice(None, None, -1 if r.step < 0 else 1) for r in box]
    return tuple(r[flip] for r, flip in zip(box, flips, strict=True)), (*flips, ...)


class _Variable(Store):
    """netCDF4 applies the scale and offset, and masks what is missing. Here that is NaN."""

    _lock = threading.Lock()  # its C library is not thread-safe

    def _dtype(self) -> Any:
        with self._lock:
            sample = np.asarray(self.source[(slice(0),) * self.source.ndim or ...])
        has_gaps = self.source.mask and not _GAP_ATTRIBUTES.isdisjoint(self.source.ncattrs())
        return np.float64 if has_gaps and sample.dtype.kind in "iu" else sample.dtype

    def _chunks(self) -> Any:
        chunks = self.source.chunking()
        return chunks if isinstance(chunks, list) else None

    def identity(self) -> Hashable:
        group = self.source.group()
        return os.path.realpath(group.filepath()), group.path, self.source.name

    def _get(self, index: Any) -> Any:
        with self._lock:
            values = np.ma.asarray(self.source[index])
        if self.dtype.kind != "f" and np.ma.is_masked(values):
            raise ValueError(
                f"the integers of '{self.source.name}' have missing values, though it declares "
                "none: pass variable[:], which is a masked array"
            )
        if self.dtype.kind != "f":
            return values.data
        if values.dtype.kind != "f" and ((values > 2**53) | (values < -(2**53))).any():
            raise ValueError(
                f"float64 would round the integers of '{self.source.name}', which may have missing "
                "values: pass variable[:], which is a masked array"
            )
        return np.ma.filled(values.astype(self.dtype, copy=False), np.nan)

    def _set(self, index: Any, values: np.ndarray[Any, Any]) -> None:
        if self.source.dtype.kind in "iu" and values.dtype.kind == "f":
            gaps = np.isnan(values)
            values = np.ma.array(np.where(gaps, 0, values), mask=gaps)
        with self._lock:
            self.source[index] = values


def open_store(source: Any, name: str | None = None) -> Store:
    return (_Variable if is_instance(source, "netCDF4", "Variable") else Store)(source, name)


@contextlib.contextmanager
def telling_how_much(total: int) -> Iterator[list[int]]:
    """Adds to any exception how many of the elements were written. The caller appends counts."""
    counts: list[int] = []
    try:
        yield counts
    except BaseException as error:
        error.add_note(f"{sum(counts)} of the destination's {total} elements had been written")
        raise
