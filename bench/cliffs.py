"""Sweeps sizes, shapes, layouts, dtypes and functions, looking for cases that lose to NumPy."""

import math
import re
import statistics
import warnings
from collections.abc import Iterator
from typing import Any

import numpy as np
from measure import microseconds, print_table, side_by_side, timer
from workloads import Operands, uniform

import fusecast

Case = tuple[str, str, Operands]  # what varies, the formula, its operands

SIZE = 200_000
NOISE = 1.1
REDUCTIONS = ["sum", "prod", "max", "argmin", "mean", "std"]


def _of(dtype: str, *shape: int) -> Any:
    values = uniform(*shape, low=0.05, high=0.95)
    if dtype == "bool":
        return values < 0.5
    if "complex" in dtype:
        values = values + 1j * uniform(*shape)
    return (values * 6 + 1 if "int" in dtype else values).astype(dtype)


def sizes() -> Iterator[Case]:
    for size in [10**power for power in range(1, 9)] + [300, 3000, 30_000]:
        operands = {"a": uniform(size), "b": uniform(size)}
        for formula in ("a + b", "2*a + a*b", "exp(a)", "a > b", "sum(a)"):
            yield f"size {size}", formula, operands


def last_axes() -> Iterator[Case]:
    for length in (1, 2, 3, 4, 5, 7, 8, 12, 16, 23, 31, 32, 48, 64):
        for dtype in ("float64", "float32", "uint8"):
            rows = SIZE // length
            operands = {
                "a": _of(dtype, rows, length),
                "row": _of(dtype, length),
                "column": _of(dtype, rows, 1),
                "gapped": _of(dtype, rows, length + 3)[:, :length],
            }
            formulas = ["a + row", "a*column", "column + row", "a + gapped", "sum(a, axis=0)"]
            for formula in [*formulas, "sum(a, axis=1)", "max(a, axis=1)", "argmin(a, axis=1)"]:
                yield f"{dtype} ({rows},{length})", formula, operands


def ranks() -> Iterator[Case]:
    for rank in range(2, 7):
        shape = [round(SIZE ** (1 / rank))] * rank
        operands = {
            "a": uniform(*shape),
            "even": uniform(*(1 if i % 2 else n for i, n in enumerate(shape))),
            "odd": uniform(*(n if i % 2 else 1 for i, n in enumerate(shape))),
            "flipped": uniform(*shape).T,
        }
        formulas = ["a + even", "a + odd", "even*odd", "a + flipped"]
        for formula in formulas + [f"sum(a, axis={axis})" for axis in range(rank)]:
            yield f"rank {rank}", formula, operands


def layouts() -> Iterator[Case]:
    for side in (50, 400, 512, 2048):
        for dtype in ("float64", "float32", "uint8"):
            wide = _of(dtype, 2 * side, 2 * side)
            plain = _of(dtype, side, side)
            views = {
                "Fortran": np.asfortranarray(plain),
                "reversed": plain[::-1, ::-1],
                "stepped": wide[::2, ::2],
                "window": wide[1 : side + 1, 1 : side + 1],
                "swapped": plain.astype(plain.dtype.newbyteorder()),
            }
            for name, view in views.items():
                for formula in ("v + v", "a + v", "sum(v, axis=0)", "sum(v, axis=1)"):
                    yield f"{dtype} {side}² {name}", formula, {"a": plain, "v": view}
    for step in (8, 64, 512):
        yield f"step {step}", "v + 1", {"v": uniform(100_000 * step)[::step]}


def reductions() -> Iterator[Case]:
    for dtype in ("float64", "float32", "float16", "int64", "int32", "uint8", "bool", "complex128"):
        for shape in ((500, 500), (20, 20_000), (20_000, 20), (30, 30)):
            operands = {"a": _of(dtype, *shape)}
            for name in REDUCTIONS + (["any", "all"] if dtype == "bool" else []):
                for axis in (None, 0, 1):
                    yield f"{dtype} {shape}", f"{name}(a, axis={axis})", operands


def functions() -> Iterator[Case]:
    ufuncs = {f.__name__: f for f in vars(np).values() if isinstance(f, np.ufunc)}
    formulas = [
        f"{name}({', '.join('ab'[: f.nin])})"
        for name, f in sorted(ufuncs.items())
        if f.nout == 1 and f.signature is None
    ]
    formulas += ["where(m, a, b)", "clip(a, 1, 3)", "a // 3", "a % 3", "a**3", "a*3", "round(a, 2)"]
    formulas += [f"a.astype({dtype!r})" for dtype in ("float32", "float64", "int32", "uint8")]
    dtypes = "float64 float32 float16 int64 int32 int16 uint8 bool complex64 complex128"
    for dtype in dtypes.split():
        operands = {"a": _of(dtype, SIZE), "b": _of(dtype, SIZE), "m": _of("bool", SIZE)}
        for formula in formulas:
            if ("int" not in dtype and dtype != "bool") or _stays_exact(formula, operands):
                yield dtype, formula, operands


def _with_numpy(formula: str, operands: Operands) -> Any:
    return eval(f"lambda: {formula}", {**vars(np), **operands})


def _stays_exact(formula: str, operands: Operands) -> bool:
    try:
        return bool(_with_numpy(formula, operands)().dtype.kind in "biu") or "astype" in formula
    except TypeError:
        return False


def _compare(formula: str, operands: Operands) -> list[float] | None:
    theirs = _with_numpy(formula, operands)
    try:
        theirs()
    except TypeError:
        return None
    ours = eval(f"lambda: f({formula!r}, x)", {"f": fusecast.evaluate, "x": operands})
    return side_by_side([timer(ours), timer(theirs)], rounds=2, batch=0.0003, pause=0)


def _is_cliff(ours: float, theirs: float, formula: str, operands: Operands) -> bool:
    used = [x for name, x in operands.items() if re.search(rf"\b{name}\b", formula)]
    large = math.prod(np.broadcast_shapes(*(x.shape for x in used))) >= 100_000
    return ours > (NOISE * theirs if large else 1.3 * theirs + 1e-6)


def sweep(only: str = "") -> None:
    warnings.simplefilter("ignore")
    summary, losses = [], []
    for family in (sizes, last_axes, ranks, layouts, reductions, functions):
        if only not in family.__name__:
            continue
        leads, lost = [], len(losses)
        for label, formula, operands in family():
            times = _compare(formula, operands)
            # A loss is measured again, so that a hiccup of the machine is not one.
            for _ in range(3):
                if times and _is_cliff(times[0], times[1], formula, operands):
                    times = list(map(min, times, _compare(formula, operands) or times))
            if not times:
                continue
            leads.append(times[1] / times[0])
            if _is_cliff(times[0], times[1], formula, operands):
                cells = [*map(microseconds, times), f"{times[0] / times[1]:.1f}"]
                losses.append([f"`{formula}`, {label}", *cells])
        lead = f"{statistics.geometric_mean(leads):.1f}"
        summary.append([family.__name__, str(len(leads)), lead, str(len(losses) - lost)])
    print_table(["Sweep", "Cases", "NumPy ÷ Fusecast, geometric mean", "Losses"], summary)
    print_table(["Loss", "Fusecast, µs", "NumPy, µs", "Ratio"], losses)
