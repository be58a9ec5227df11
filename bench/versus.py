"""Fusecast beside its peers: time, the first call, and peak memory."""

import os
import shutil
import statistics
import subprocess
import sys
import time
from pathlib import Path

import chart
import numpy as np
import peers
from measure import Runner, microseconds, peak_bytes, print_table, side_by_side
from workloads import FRESH, WIDER, WORKLOADS, Workload, uniform

import fusecast

RECYCLED_BYTES = 31 << 20
UNRECYCLED = "Fusecast without recycling"


def _without_recycling(runner: Runner) -> Runner:
    def run(calls: int) -> float:
        fusecast.set_recycling_limit(0)
        seconds = runner(calls)
        fusecast.set_recycling_limit(None)
        return seconds

    return run


def _print_mean(leads: dict[str, float]) -> None:
    mean = statistics.geometric_mean(lead for name, lead in leads.items() if name != "tiny")
    print(f"Geometric mean, without tiny: {mean:.2f}\n")


def _times(workload: Workload, julia: peers.Julia | None) -> dict[str, float]:
    operands = workload.operands()
    expected = np.asarray(peers.with_numpy(workload.formula, operands)[0]())
    entries: list[tuple[str, Runner]] = [
        (name, runner)
        for name in peers.IN_PROCESS
        for runner in peers.runners(name, workload.formula, operands, expected)
    ]
    if julia:
        entries.append(("Julia", julia.runner(workload, operands, expected)))
    if expected.nbytes >= RECYCLED_BYTES:
        entries.append((UNRECYCLED, _without_recycling(entries[0][1])))
    seconds = side_by_side([runner for _, runner in entries], rounds=10, batch=0.01, pause=0.05)
    times: dict[str, float] = {}
    for (name, _), each in zip(entries, seconds, strict=True):
        times[name] = min(each, times.get(name, each))
    return times


def compare_times(chart_file: Path) -> None:
    program = shutil.which("julia")
    julia = peers.Julia(program) if program else None
    times = {workload.name: _times(workload, julia) for workload in WORKLOADS}
    if julia:
        print(f"Julia {julia.version}\n")
        julia.close()
    _print_times(times)
    for workloads in (WIDER, FRESH):
        more = {workload.name: _times(workload, None) for workload in workloads}
        _print_times(more)
        times |= more
    chart.draw({name: row for name, row in times.items() if name != "tiny"}, chart_file)


def _print_times(times: dict[str, dict[str, float]]) -> None:
    unrecycled = {name: row.pop(UNRECYCLED) for name, row in times.items() if UNRECYCLED in row}
    best = {
        name: min(time for peer, time in row.items() if peer != "Fusecast")
        for name, row in times.items()
    }
    leads = {name: best[name] / row["Fusecast"] for name, row in times.items()}
    names = [
        name for name in (*peers.IN_PROCESS, "Julia") if any(name in r for r in times.values())
    ]
    print_table(
        ["µs per call", *names, "Best peer ÷ Fusecast"],
        [
            [name, *(microseconds(row[n]) if n in row else "" for n in names), f"{leads[name]:.2f}"]
            for name, row in times.items()
        ],
    )
    _print_mean(leads)
    if not unrecycled:
        return

    leads |= {name: best[name] / time for name, time in unrecycled.items()}
    print_table(
        ["µs per call", UNRECYCLED, "Best peer ÷ Fusecast"],
        [[name, microseconds(time), f"{leads[name]:.2f}"] for name, time in unrecycled.items()],
    )
    _print_mean(leads)


def compare_first_calls() -> None:
    operands = {name: uniform(1000) for name in "abc"}
    rows = []
    for name, prepare in peers.IN_PROCESS.items():
        samples = []
        for constant in range(2, 7 if name in ("Numba", "JAX") else 52):
            call = prepare(f"a*b + {constant}*c", operands)[0]
            start = time.perf_counter()
            call()
            samples.append(time.perf_counter() - start)
        rows.append([name, microseconds(statistics.median(samples))])
    print_table(["First call of a new formula", "Median µs"], rows)
    _compare_compiling()


def _compare_compiling() -> None:
    script = Path(__file__).with_name("first_compile.py")
    rows = []
    for choice in ("never", "always"):
        environment = os.environ | {"FUSECAST_COMPILE": choice}
        medians = subprocess.check_output([sys.executable, script], env=environment, text=True)
        rows.append([f"`{choice}`", *(microseconds(float(m)) for m in medians.split())])
    print_table(["FUSECAST_COMPILE, median µs", "4 operations", "13 operations"], rows)


def _peak_of_nearest(points: int) -> int:
    formula = "argmin(sum((p[:, None, :] - centres)**2, axis=-1), axis=1)"
    operands = {"p": uniform(points, 3), "centres": uniform(100, 3)}
    out = np.ones(points, np.int64)
    return peak_bytes(lambda: fusecast.evaluate(formula, operands, out=out))


def compare_memory() -> None:
    fusecast.set_recycling_limit(0)  # or a result would seem to take no memory
    rows = []
    for workload in WORKLOADS:
        if workload.name not in ("muladd-20m", "image", "gauss", "haversine", "sqerr", "pairdist"):
            continue
        operands = workload.operands()
        sizes = [np.asarray(fusecast.evaluate(workload.formula, operands)).nbytes]
        # One at a time, for JAX copies its operands in the background.
        for prepare in peers.IN_PROCESS.values():
            sizes.append(peak_bytes(prepare(workload.formula, operands)[0]))
        rows.append([workload.name, *(f"{size / 1e6:.0f}" for size in sizes)])
    print_table(["Peak MB", "The result", *peers.IN_PROCESS], rows)
    print_table(
        ["Nearest of 100 centres, points", "Peak MB beyond operands and result"],
        [[f"{points:,}", f"{_peak_of_nearest(points) / 1e6:.2f}"] for points in (10**6, 10**7)],
    )
    fusecast.set_recycling_limit(None)
