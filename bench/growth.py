"""Long formulas of each kind at one and at ten times the length. Neither the time nor the memory
should grow more than 15 times."""

import ctypes
import sys
import time
from collections.abc import Callable
from typing import Any

import numpy as np
from measure import peak_bytes, print_table

import fusecast

LENGTH = 200
ELEMENTS = 10_000
X = np.linspace(0, 1, ELEMENTS)
Y = np.zeros(ELEMENTS)
# Memory is counted in pages, so ratios of less than this are noise.
LEAST_BYTES = 256 << 10

Job = Callable[[], object]

# What is repeated, after `t = x`. Each repeat has its own number for `{i}`.
STATEMENTS = {
    "temporaries": "t = t*0.5 + {i}",
    "views of views": "t = (t + 1)[::-1]",
    "neighbours": "t = (t[1:] + t[:-1]) / 2",
    "a reduction of the last": "t = t - mean(t*t)/9999",
    "a reduction of each": "t = t*0.5 + {i}; s = s + sum(t)",
    "writes": "y[...] = y*0.5 + t*{i}",
    "writes of a growing temporary": "t = t*0.5 + {i}; y[...] -= t; y[0] = 1",
    "rolls": "t = (roll(t, 1) + roll(t, -1)) / 2",
    "scans": "t = cumsum(t) / 1e4",
    "masks": "t = t - mean(t[t > -1e9])",
    "medians": "t = t - median(t)/9",
    "an element of each": "t = t + 1; s = s + t[{i}]",
}


def _formula(statement: str, run: Callable[..., object]) -> Callable[[int], Job]:
    def job(length: int) -> Job:
        lines = [statement.format(i=i) for i in range(length)]
        text = "\n".join(["t = x*1; s = 0", *lines, "t + s"])
        return lambda: run(fusecast.Formula(text), {"x": X, "y": Y})

    return job


def _results(length: int) -> Job:
    text = ", ".join(f"x[{i}:] + 1" for i in range(length // 3))
    return lambda: fusecast.evaluate(fusecast.Formula(text), {"x": X})


def _generated(length: int) -> Job:
    """As a code generator writes it: all the temporaries, and then the outputs."""
    lines = [f"t{i} = x[{i}]*{i}" for i in range(length)]
    text = "\n".join(lines + [f"y[{i}] = t{i} + 1" for i in range(length)])
    return lambda: fusecast.evaluate(fusecast.Formula(text), {"x": X, "y": Y})


def _operands(length: int) -> Job:
    names = {f"x{i}": X[i : i + 1000] for i in range(length)}
    return lambda: fusecast.evaluate(fusecast.Formula(" + ".join(names)), names)


def _tree(start: Any, step: Callable[[Any], Any]) -> Callable[[int], Job]:
    def run(length: int) -> object:
        tree = fusecast.lazy(start)
        for _ in range(length):
            tree = step(tree)
        return tree.materialize()

    return lambda length: lambda: run(length)


KINDS: dict[str, Callable[[int], Job]] = {
    **{name: _formula(text, fusecast.evaluate) for name, text in STATEMENTS.items()},
    "results": _results,
    "operands": _operands,
    "temporaries, then outputs": _generated,
    "explain, neighbours": _formula(STATEMENTS["neighbours"], fusecast.explain),
    "explain, reductions": _formula(STATEMENTS["a reduction of the last"], fusecast.explain),
    "lazy, numbers": _tree(1, lambda t: t + 1),
    "lazy, reshapes": _tree(X, lambda t: (t + 1).reshape(100, -1).T),
    "lazy, reductions": _tree(X, lambda t: t - t.mean()),
    "lazy, masks": _tree(X, lambda t: t - t[t > -1e9].mean()),
}


def _seconds(job: Job) -> float:
    times = []
    for _ in range(3):
        # Otherwise only the longer job would pay for fresh pages.
        ctypes.CDLL(None).malloc_trim(0)
        start = time.process_time()
        job()
        times.append(time.process_time() - start)
    return min(times)


def main(names: list[str]) -> None:
    fusecast.set_num_threads(1)
    rows = []
    for name in names or KINDS:
        jobs = [KINDS[name](length) for length in (LENGTH, 10 * LENGTH)]
        short, long = map(_seconds, jobs)
        small, large = (max(peak_bytes(job), LEAST_BYTES) for job in jobs)
        figures = (
            f"{long * 1e3:.0f}",
            f"{long / short:.1f}",
            f"{large / 1e6:.1f}",
            f"{large / small:.1f}",
        )
        rows.append([name, *figures])
    print_table([f"{10 * LENGTH:,} repeats", "ms", "Times as long", "MB", "Times the memory"], rows)


if __name__ == "__main__":
    main(sys.argv[1:])
