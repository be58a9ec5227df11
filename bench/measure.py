"""Timing and peak memory, taken side by side."""

import ctypes
import re
import time
import timeit
from collections.abc import Callable, Sequence
from pathlib import Path

Runner = Callable[[int], float]  # the seconds that so many calls take


def timer(call: Callable[[], object]) -> Runner:
    return timeit.Timer(call).timeit


def side_by_side(runners: Sequence[Runner], rounds: int, batch: float, pause: float) -> list[float]:
    """Each runner's best seconds per call, over batches that take turns.

    The pause lets the threads of one library stop spinning before the next is timed.
    """
    best = [run(1) for run in runners]
    for _ in range(rounds):
        for i, run in enumerate(runners):
            time.sleep(pause)
            for _ in range(3 if best[i] < 10 * batch else 1):
                calls = 1 + int(batch / best[i])
                best[i] = min(best[i], run(calls) / calls)
    return best


def _status_bytes(field: str) -> int:
    found = re.search(rf"{field}:\s+(\d+) kB", Path("/proc/self/status").read_text())
    assert found
    return 1024 * int(found[1])


def peak_bytes(call: Callable[[], object]) -> int:
    """How far one call raises the resident memory of this process. Linux and glibc only."""
    call()
    time.sleep(0.2)  # JAX frees its result in the background
    ctypes.CDLL(None).malloc_trim(0)
    Path("/proc/self/clear_refs").write_text("5")
    before = _status_bytes("VmRSS")
    call()
    return max(0, _status_bytes("VmHWM") - before)


def print_table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
    for cells in (header, ["---"] + ["--:"] * (len(header) - 1), *rows):
        print("| " + " | ".join(cells) + " |")
    print(flush=True)


def microseconds(seconds: float) -> str:
    value = seconds * 1e6
    return f"{float(f'{value:.3g}'):,.0f}" if value >= 100 else f"{value:.3g}"
