"""The command against NumPy with `mmap_mode`, on a .npy file in the page cache.

Each side is a whole process. NumPy's time leaves out starting Python and importing NumPy, and is
that of its faster way to write a large result: `np.save`, or `out=` into a mapped file.
"""

import math
import os
import sys
from pathlib import Path

import numpy as np
from processes import COMMAND, measure, setting

# A formula, and NumPy's ways to the same file.
CASES = {
    "2*x + 1": ["np.save(path, 2*x + 1)", "y = out(); np.multiply(2, x, out=y); y += 1"],
    "x - x[0]": ["np.save(path, x - x[0])", "np.subtract(x, x[0], out=out())"],
    "x.T + 1": ["np.save(path, x.T + 1)", "np.add(x.T, 1, out=out(fortran_order=True))"],
    "x + x.T": ["np.save(path, x + x.T)", "np.add(x, x.T, out=out())"],
    "sum(x)": ["np.save(path, x.sum())"],
    "sum(x, axis=0)": ["np.save(path, x.sum(axis=0))"],
    "sum(x, axis=1)": ["np.save(path, x.sum(axis=1))"],
    "std(x)": ["np.save(path, x.std())"],
}

NUMPY = """
import time
import numpy as np
start = time.perf_counter()
path = "y.npy"
x = np.load("x.npy", mmap_mode="r")
out = lambda **order: np.lib.format.open_memmap(path, "w+", x.dtype, x.shape, **order)
{}
print(time.perf_counter() - start)
"""


def write_operand(path: Path, side: int) -> None:
    random = np.random.default_rng(0)
    with path.open("wb") as file:
        header = {"descr": "<f8", "fortran_order": False, "shape": (side, side)}
        np.lib.format.write_array_header_1_0(file, header)
        for start in range(0, side, 1000):
            random.random((min(1000, side - start), side)).tofile(file)
        os.fsync(file.fileno())  # so that writing it back does not disturb the first cases


def sample_of_result(folder: Path) -> np.ndarray:
    result = np.load(folder / "y.npy", mmap_mode="r")
    return np.array(result[::97, ::89] if result.ndim == 2 else result)


def compare(folder: Path, size: float, repeats: int) -> None:
    side = math.isqrt(int(size / 8))
    print(f"x is float64 ({side},{side}), NumPy {np.__version__}\n")
    print("| Formula | Fusecast, s | NumPy, s | Fusecast, peak MB | NumPy, peak MB |")
    print("|---|--:|--:|--:|--:|")
    write_operand(folder / "x.npy", side)
    for formula, ways in CASES.items():
        command = [str(COMMAND), "eval", formula, "x=x.npy", "-o", "y.npy"]
        ours = measure([command], folder, repeats)
        sample = sample_of_result(folder)
        scripts = [[sys.executable, "-c", NUMPY.format(way)] for way in ways]
        theirs = measure(scripts, folder, repeats)
        np.testing.assert_allclose(sample, sample_of_result(folder), rtol=1e-12)
        times = f"{ours[0]:.2f} | {theirs[0]:.2f}"
        print(f"| `{formula}` | {times} | {ours[1]:.0f} | {theirs[1]:.0f} |", flush=True)


if __name__ == "__main__":
    with setting(__doc__, gigabytes=4, repeats=3) as given:
        compare(*given)
