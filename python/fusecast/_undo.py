"""Writes that stand or fall together.

The engine checks all its writes before the first. A style or a library can only be asked to try, so
what each write replaces is kept until the last has succeeded.
"""

from types import TracebackType
from typing import Any, Self

import numpy as np

from fusecast._libraries import library_of
from fusecast._operands import as_plain, is_array, is_instance
from fusecast._store_style import StorePart
from fusecast._stores import is_store
from fusecast._types import RunOptions


class Undo:
    def __init__(self, options: RunOptions) -> None:
        self._room = options.get("memory_cap")
        self._saved: list[tuple[Any, Any]] = []
        self._places: set[object] = set()

    def save(self, destination: Any) -> None:
        if library := library_of(destination):
            memory = library.memory(destination)
        elif is_store(destination) or isinstance(destination, StorePart):
            return  # it may be larger than memory
        elif is_array(destination) and not is_instance(destination, "dask.array", "Array"):
            memory = as_plain(destination, "out", written=True)
        else:
            return  # the write will be refused, or has no elements that we could restore
        if type(memory) is np.ndarray:
            if not memory.flags.writeable:
                return
            place: object = (memory.ctypes.data, memory.shape, memory.strides, memory.dtype)
        else:
            place = id(memory)
        if place in self._places:
            return
        if self._room is not None:
            self._room -= memory.nbytes
            if self._room < 0:
                raise MemoryError(
                    "a destination must be kept until the last write has succeeded, and its "
                    f"{memory.nbytes} bytes would pass the memory cap"
                )
        self._places.add(place)
        self._saved.append((memory, library.copy(memory) if library else memory.copy()))

    def __enter__(self) -> Self:
        return self

    def __exit__(
        self, kind: type | None, error: BaseException | None, traceback: TracebackType | None
    ) -> None:
        if error is not None:
            for memory, before in reversed(self._saved):
                memory[...] = before
