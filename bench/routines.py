"""The routines: a fused workload of each kind against the peers, and each call alone against NumPy.

Every workload's answers are compared before it is timed.
"""

import statistics
import sys
from collections.abc import Callable
from typing import Any

import numpy as np
from measure import microseconds, print_table, side_by_side, timer

import fusecast

WORKLOADS = {
    "gaps": "nanstd(gaps*w, axis=0)",
    "masks": "mean(a[a > 0.5]**2)",
    "statistics": "linalg.norm(a - b, axis=1) / average(a, axis=1, weights=b)",
    "look-ups": "table[image]*w + 1",
    "shifts and joins": "roll(a, 1, 0) + roll(a, -1, 0) + roll(a, 1, 1) + roll(a, -1, 1) - 4*a",
    "shapes": "exp(-subtract.outer(column, w)**2) * a",
    "sources": "sum(sin(linspace(0, 9, a.size)) * arange(a.size))",
    "scans": "cumsum(a*b + 1, axis=1)",
    "counts": "bincount(labels, weights=(v - 0.5)**2, minlength=256)",
}

CALLS = """
nansum(gaps); nanmean(gaps, axis=0); nanstd(gaps, axis=1); nanmin(gaps); nanmax(gaps, axis=0)
nanargmax(gaps); nan_to_num(gaps); isclose(a, b); a[mask]; sum(a, where=mask); count_nonzero(mask)
select([mask], [a], 1.0); average(a, weights=b); ptp(a); linalg.norm(a, axis=1); linalg.norm(v)
median(v); median(a, axis=1); nanmedian(gaps, axis=0); percentile(v, [5, 50, 95]); v[picks]; a[rows]
a[:, columns]; table[image]; palette[image]; take_along_axis(a, across, 1); isin(labels, [1, 5, 9])
isin(labels, columns); searchsorted(table, v); digitize(v, table); interp(v, table, table)
roll(v, 5); roll(a, 1, 1); diff(a); pad(a, 2); pad(v, 2); pad(a, 2, 'reflect'); concatenate([a, b])
stack([a, b], -1); ravel(a.T); multiply.outer(column, w); arange(v.size); linspace(0, 1, v.size)
full(v.size, 2.0); cumsum(v); cumsum(a, 0); cumsum(image); maximum.accumulate(v); bincount(labels)
bincount(labels, v); histogram(v, 100)[0]; histogram(v, table)[0]; a[rare]; median(ascending)
interp(ascending, table, table); isin(picks, columns); cumsum(z); cumsum(thin, 0); cumsum(thin, 1)
maximum.accumulate(narrow); bitwise_xor.accumulate(labels); logaddexp.reduce(a, 1); bincount(narrow)
"""


def operands(rows: int, columns: int = 1000) -> dict[str, Any]:
    rng = np.random.default_rng(0)
    a, b = rng.random((2, rows, columns))
    image = rng.integers(0, 256, a.shape, np.uint8)
    return {
        "a": a,
        "b": b,
        "v": a.ravel(),
        "w": rng.random(columns),
        "column": rng.random(rows),
        "gaps": np.where(b < 0.1, np.nan, a),
        "image": image,
        "labels": image.ravel().astype(np.int64),
        "table": np.linspace(0, 1, 256),
    }


def operands_of_calls(rows: int, columns: int = 1000) -> dict[str, Any]:
    names, rng = operands(rows, columns), np.random.default_rng(1)
    size = rows * columns
    return names | {
        "mask": names["b"] < 0.5,
        "rare": names["b"] < 0.01,
        "ascending": np.sort(names["v"]),
        "thin": names["v"].reshape(-1, 4),
        "narrow": names["labels"].astype(np.int32),
        "z": names["v"] * 1j,
        "palette": rng.integers(0, 256, (256, 3), np.uint8),
        "picks": rng.integers(0, size, size),
        "rows": rng.integers(0, rows, rows),
        "columns": rng.integers(0, columns, columns),
        "across": rng.integers(0, columns, (rows, columns)),
    }


def _function(formula: str, names: dict[str, Any], scope: dict[str, Any]) -> tuple[Any, list[Any]]:
    used = [name for name in names if name in compile(formula, "", "eval").co_names]
    function = eval(f"lambda {', '.join(used)}: {formula}", dict(scope))
    return function, [names[name] for name in used]


def _numpy(formula: str, names: dict[str, Any], **replaced: Any) -> Callable[[], Any]:
    function, values = _function(formula, names, vars(np) | replaced)
    return lambda: function(*values)


def _bottleneck(formula: str, names: dict[str, Any]) -> Callable[[], Any] | None:
    import bottleneck

    return _numpy(formula, names, nanstd=bottleneck.nanstd) if "nanstd" in formula else None


def _jax(formula: str, names: dict[str, Any]) -> Callable[[], Any]:
    import jax

    jax.config.update("jax_enable_x64", True)
    # A compiled function has no lengths that depend on values.
    formula = formula.replace("a[a > 0.5]**2", "a**2, where=a > 0.5").replace("minlength", "length")
    function, values = _function(formula, names, vars(jax.numpy))
    compiled, values = jax.jit(function), [jax.numpy.asarray(value) for value in values]
    return lambda: compiled(*values).block_until_ready()


def _numba(formula: str, names: dict[str, Any]) -> Callable[[], Any]:
    from routines_numba import LOOPS

    loop = LOOPS[next(kind for kind, text in WORKLOADS.items() if text == formula)]
    values = [
        names[name]
        for name in loop.py_func.__code__.co_varnames[: loop.py_func.__code__.co_argcount]
    ]
    return lambda: loop(*values)


PEERS = {"NumPy": _numpy, "bottleneck": _bottleneck, "Numba": _numba, "JAX": _jax}


def _times(formula: str, names: dict[str, Any], peers: list[Callable[[], Any]]) -> list[float]:
    ours = fusecast.evaluate(formula, names)
    for peer in peers:
        np.testing.assert_allclose(peer(), ours, 1e-7, 1e-9, err_msg=formula)
    calls = [lambda: fusecast.evaluate(formula, names), *peers]
    # The threads of NumPy's BLAS spin for a tenth of a second after a call.
    return side_by_side([timer(call) for call in calls], rounds=3, batch=0.02, pause=0.15)


def workloads() -> None:
    names = operands(1000)
    rows, ratios = [], []
    for kind, formula in WORKLOADS.items():
        peers = {name: call for name, make in PEERS.items() if (call := make(formula, names))}
        ours, *theirs = _times(formula, names, list(peers.values()))
        cells = {name: f"{seconds / ours:.2f}" for name, seconds in zip(peers, theirs, strict=True)}
        rows.append([kind, microseconds(ours), *(cells.get(name, "") for name in PEERS)])
        ratios.append(min(theirs) / ours)
    print_table(["Routines", "µs", *PEERS], rows)
    print(
        f"Against the fastest peer, as a geometric mean: {statistics.geometric_mean(ratios):.2f}\n"
    )


def growth() -> None:
    """A larger operand also comes from slower memory. A plain sum and copy show by how much."""
    formulas = WORKLOADS | {"a plain sum": "sum(a*b)", "a plain copy": "+a"}
    times = []
    for rows in (4000, 40_000):
        names = operands(rows)
        times.append([_times(formula, names, [])[0] for formula in formulas.values()])
    print_table(
        ["Routines", "µs for 4,000,000", "Times as long for 40,000,000"],
        [
            [kind, microseconds(small), f"{large / small:.1f}"]
            for kind, small, large in zip(formulas, *times, strict=True)
        ],
    )


def calls() -> None:
    names = operands_of_calls(1000)
    rows = []
    for formula in CALLS.strip().replace("\n", "; ").split("; "):
        ours, theirs = _times(formula, names, [_numpy(formula, names)])
        rows.append([f"`{formula}`", microseconds(ours), f"{theirs / ours:.2f}"])
    print_table(["One call", "µs", "NumPy"], rows)


if __name__ == "__main__":
    for part in sys.argv[1:] or ["workloads", "growth", "calls"]:
        {"workloads": workloads, "growth": growth, "calls": calls}[part]()
