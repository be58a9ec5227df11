"""Arrays in files: standardising one into another beside Dask, and the command's sum of one.

Each side is a whole process, whose time leaves out starting Python and its imports.
"""

import argparse
import sys
import tempfile
from pathlib import Path

import h5py
import numpy as np
from streaming import COMMAND, measure

COLUMNS, CHUNKS = 1000, (500, 1000)

SCRIPT = """
import time
import h5py, {module}
start = time.perf_counter()
with h5py.File("x.h5") as source, h5py.File("z.h5", "w") as target:
    x = source["x"]
    z = target.create_dataset("z", x.shape, x.dtype, chunks=x.chunks)
    {work}
print(time.perf_counter() - start)
"""
SIDES = [
    SCRIPT.format(
        module="fusecast", work='fusecast.evaluate("(x - mean(x, axis=0)) / std(x, axis=0)", out=z)'
    ),
    SCRIPT.format(
        module="dask.array as da",
        work="d = da.from_array(x, x.chunks); ((d - d.mean(0)) / d.std(0)).store(z)",
    ),
]


def write_operand(path: Path, size: float, chunks: tuple[int, int] | None) -> None:
    block = np.random.default_rng(0).random(CHUNKS)
    blocks = max(1, round(size / block.nbytes))
    with h5py.File(path, "w") as file:
        x = file.create_dataset("x", (blocks * len(block), COLUMNS), "f8", chunks=chunks)
        for i in range(blocks):
            x[i * len(block) : (i + 1) * len(block)] = block + i


def standardise(folder: Path, size: float, repeats: int) -> None:
    print("| Standardising | Fusecast, s | Dask, s | Fusecast, peak MB | Dask, peak MB |")
    print("|---|--:|--:|--:|--:|")
    for share in (0.1, 1):
        write_operand(folder / "x.h5", share * size, CHUNKS)
        runs, samples = [], []
        for script in SIDES:
            runs.append(measure([[sys.executable, "-c", script]], folder, repeats))
            with h5py.File(folder / "z.h5") as file:
                samples.append(file["z"][::997, ::89])
        np.testing.assert_allclose(samples[0], samples[1], atol=1e-9)
        (ours, our_peak), (theirs, their_peak) = runs
        times, peaks = f"{ours:.2f} | {theirs:.2f}", f"{our_peak:.0f} | {their_peak:.0f}"
        print(f"| {share * size / 1e9:.1f} GB | {times} | {peaks} |", flush=True)
    (folder / "z.h5").unlink()


def reduce_by_command(folder: Path, size: float, repeats: int) -> None:
    print(f"\n| The command's sum of {size / 1e9:.1f} GB of HDF5 | s | peak MB |\n|---|--:|--:|")
    for layout, chunks in [("contiguous", None), ("in chunks", CHUNKS)]:
        write_operand(folder / "x.h5", size, chunks)
        command = [str(COMMAND), "eval", "sum(x)", "x=x.h5:x", "-o", "y.npy"]
        seconds, megabytes = measure([command], folder, repeats)
        print(f"| {layout} | {seconds:.2f} | {megabytes:.0f} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("gigabytes", type=float, nargs="?", default=4)
    parser.add_argument("--repeats", type=int, default=1)
    parser.add_argument("--folder", default="/var/tmp", help="needs twice the operand's size")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory(dir=options.folder) as name:
        standardise(Path(name), options.gigabytes * 1e9, options.repeats)
        reduce_by_command(Path(name), options.gigabytes * 1e9, options.repeats)
    print()


if __name__ == "__main__":
    main()
