"""@fuse on whole programs, with only the top function decorated, beside Numba and JAX."""

import contextlib
import copy
import statistics
import time
from collections.abc import Callable
from typing import Any

import numpy as np
import programs
from measure import Runner, microseconds, peak_bytes, print_table, side_by_side, timer
from translations import for_jax, for_numba

import fusecast


def _runner(function: Callable[..., Any], arguments: tuple[Any, ...]) -> Runner:
    def run(calls: int) -> float:
        seconds = 0.0
        for _ in range(calls):
            fresh = copy.deepcopy(arguments)  # the programs write to them
            start = time.perf_counter()
            function(*fresh)
            seconds += time.perf_counter() - start
        return seconds

    return run


def _agree(got: Any, expected: Any) -> bool:
    return np.allclose(got, expected, 1e-5, 1e-6)


def _peers(
    function: Callable[..., Any], arguments: tuple[Any, ...], expected: Any
) -> dict[str, Runner]:
    """Those that can run the program, and get its answer."""
    peers = {}
    # Each refuses some programs, such as Numba a mask of two axes, with errors of many classes.
    with contextlib.suppress(Exception):
        compiled = for_numba(function)
        if _agree(compiled(*copy.deepcopy(arguments)), expected):
            peers["Numba"] = _runner(compiled, arguments)
    with contextlib.suppress(Exception):
        call = for_jax(function, arguments)
        if _agree(call(), expected):
            peers["JAX"] = timer(call)
    return peers


def _compare(title: str, group: dict[str, Any]) -> None:
    rows, ratios = [], {"@fuse": [], "Numba": [], "JAX": []}
    for name, (function, make_arguments) in group.items():
        arguments = make_arguments(np.random.default_rng(0))
        fused = fusecast.fuse(function)
        expected = function(*copy.deepcopy(arguments))
        assert _agree(fused(*copy.deepcopy(arguments)), expected), name
        runners = {"@fuse": _runner(fused, arguments), **_peers(function, arguments, expected)}
        plain, *times = side_by_side(
            [_runner(function, arguments), *runners.values()], 3, 0.02, 0.02
        )
        speedups = {who: plain / seconds for who, seconds in zip(runners, times, strict=True)}
        for who, speedup in speedups.items():
            ratios[who].append(speedup)
        cells = [f"{speedups[who]:.2f}" if who in speedups else "" for who in ratios]
        rows.append([name, microseconds(plain), *cells])
    means = [f"{statistics.geometric_mean(x):.2f} ({len(x)})" if x else "" for x in ratios.values()]
    print_table(
        [title, "NumPy, µs", *ratios], [*rows, ["geometric mean (of how many)", "", *means]]
    )


def _overheads() -> None:
    def small(a, b, c):
        return a * b + c

    a = np.ones(100)
    fused = fusecast.fuse(small)
    times = side_by_side([timer(lambda f=f: f(a, a, a)) for f in (small, fused)], 5, 0.01, 0)
    print(f"a*b + c on 100 elements: {times[0] / times[1]:.2f} times NumPy's speed")
    growth = peak_bytes(lambda: timer(lambda: fused(a, a, a))(1_000_000))
    print(f"a million calls raise the memory by {growth // 1024} KiB")

    lines = [f"    t{i + 1} = t{i} * b + t{i // 2}" for i in range(48)]
    seconds = []
    for _ in range(5):
        scope: dict[str, Any] = {}
        exec("\n".join(["def long(t0, b):", *lines, "    return t48"]), scope)
        start = time.perf_counter()
        fusecast.fuse(scope["long"])(a, a)
        seconds.append(time.perf_counter() - start)
    print(f"decorating a function of 50 lines and calling it once: {min(seconds) * 1e3:.1f} ms\n")


def compare() -> None:
    _compare("Whole arrays: times NumPy's speed", programs.WHOLE_ARRAY)
    _compare("Element loops and BLAS", programs.ELEMENT_LOOPS)
    _overheads()


if __name__ == "__main__":
    compare()
