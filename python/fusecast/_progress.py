"""Telling the caller how far a run over arrays in files has come."""

import contextlib
from collections.abc import Callable, Iterator
from contextvars import ContextVar

_callback: ContextVar[Callable[[int, int], object] | None] = ContextVar("progress", default=None)


@contextlib.contextmanager
def progress(callback: Callable[[int, int], object]) -> Iterator[None]:
    """Within this block, a run over arrays in files calls `callback(done, total)` on this thread.

    It is called at the start and after each piece. Both numbers count elements, over all the
    passes of one statement. An exception from it stops the run.
    """
    if not callable(callback):
        raise TypeError(f"progress takes a function of (done, total), not {callback!r}")
    token = _callback.set(callback)
    try:
        yield
    finally:
        _callback.reset(token)


class Progress:
    """That of one run."""

    def __init__(self, total: int) -> None:
        self._callback, self._done, self._total = _callback.get(), 0, total
        self.advance(0)

    def advance(self, elements: int) -> None:
        self._done += elements
        if self._callback:
            self._callback(self._done, self._total)
