"""Telling the caller how far a run over arrays in files has come."""

import contextlib
from collections.abc import Callable, Iterator
from contextvars import ContextVar

_callback: ContextVar[Callable[[int, int], object] | None] = ContextVar("progress", default=None)


@contextlib.contextmanager
def progress(callback: Callable[[int, int], object]) -> Iterator[None]:
    """Within this block, a run over arrays in files calls `callback(done, total)` on this thread.

    It is called at the start and between pieces. Both numbers count elements, over all the
    passes of one statement. An exception from it stops the run.
    """
    if not callable(callback):
        raise TypeError(f"progress takes a function of (done, total), not {callback!r}")
    token = _callback.set(callback)
    try:
        yield
    finally:
        _callback.reset(token)


def progress_callback() -> Callable[[int, int], None] | None:
    """For one run. The library also asks during a long piece, when there is nothing new to say."""
    callback, last = _callback.get(), -1

    def report(done: int, total: int) -> None:
        nonlocal last
        if callback and done != last:
            last = done
            callback(done, total)

    return report if callback else None
