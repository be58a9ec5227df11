"""Arrays in files: standardising one into another beside Dask, and the command's sum of one.

Each side is a whole process, whose time leaves out starting Python and its imports.
"""

import contextlib
import itertools
import shutil
import sys
from pathlib import Path

import h5py
import numpy as np
import zarr
from processes import COMMAND, measure, setting

COLUMNS, CHUNKS = 1000, (500, 1000)

SCRIPT = """
import time
import {library}, {module}
start = time.perf_counter()
{opening}
{work}
{closing}
print(time.perf_counter() - start)
"""
FORMATS = {
    "HDF5": {
        "library": "h5py",
        "opening": 'x, target = h5py.File("x.h5")["x"], h5py.File("z.h5", "w")\n'
        'z = target.create_dataset("z", x.shape, x.dtype, chunks=x.chunks)',
        "closing": "target.close()",
    },
    "Zarr": {
        "library": "zarr",
        "opening": 'x = zarr.open_array("x.zarr")\n'
        'z = zarr.create_array("z.zarr", shape=x.shape, dtype=x.dtype, chunks=x.chunks, '
        "overwrite=True)",
        "closing": "",
    },
}
SIDES = [
    {
        "module": "fusecast",
        "work": 'fusecast.evaluate("(x - mean(x, axis=0)) / std(x, axis=0)", out=z)',
    },
    {
        "module": "dask.array as da",
        "work": "d = da.from_array(x, x.chunks)\n((d - d.mean(0)) / d.std(0)).store(z, lock=False)",
    },
]


def write_operand(path: Path, size: float, chunks: tuple[int, int] | None) -> None:
    block = np.random.default_rng(0).random(CHUNKS)
    blocks = max(1, round(size / block.nbytes))
    layout = {"shape": (blocks * len(block), COLUMNS), "dtype": "f8", "chunks": chunks}
    with contextlib.ExitStack() as files:
        if path.suffix == ".zarr":
            x = zarr.create_array(path, overwrite=True, **layout)
        else:
            x = files.enter_context(h5py.File(path, "w")).create_dataset("x", **layout)
        for i in range(blocks):
            x[i * len(block) : (i + 1) * len(block)] = block + i


def take_sample(path: Path) -> np.ndarray:
    """Some of a result, which is then deleted."""
    if path.suffix == ".zarr":
        sample = zarr.open_array(path)[::9973, ::89]
        shutil.rmtree(path)
    else:
        with h5py.File(path) as file:
            sample = file["z"][::9973, ::89]
        path.unlink()
    return sample


def standardise(folder: Path, size: float, repeats: int) -> None:
    print("| Standardising | Fusecast, s | Dask, s | Fusecast, peak MB | Dask, peak MB |")
    print("|---|--:|--:|--:|--:|")
    for (name, suffix), share in itertools.product([("Zarr", "zarr"), ("HDF5", "h5")], (0.1, 1)):
        write_operand(folder / f"x.{suffix}", share * size, CHUNKS)
        runs, samples = [], []
        for side in SIDES:
            script = SCRIPT.format(**FORMATS[name], **side)
            runs.append(measure([[sys.executable, "-c", script]], folder, repeats))
            samples.append(take_sample(folder / f"z.{suffix}"))
        np.testing.assert_allclose(samples[0], samples[1], atol=1e-9)
        shutil.rmtree(folder / "x.zarr", ignore_errors=True)
        (ours, our_peak), (theirs, their_peak) = runs
        times, peaks = f"{ours:.2f} | {theirs:.2f}", f"{our_peak:.0f} | {their_peak:.0f}"
        print(f"| {share * size / 1e9:.1f} GB of {name} | {times} | {peaks} |", flush=True)


def reduce_by_command(folder: Path, size: float, repeats: int) -> None:
    print(f"\n| The command's sum of {size / 1e9:.1f} GB of HDF5 | s | peak MB |\n|---|--:|--:|")
    for layout, chunks in [("contiguous", None), ("in chunks", CHUNKS)]:
        write_operand(folder / "x.h5", size, chunks)
        command = [str(COMMAND), "eval", "sum(x)", "x=x.h5:x", "-o", "y.npy"]
        seconds, megabytes = measure([command], folder, repeats)
        print(f"| {layout} | {seconds:.2f} | {megabytes:.0f} |", flush=True)


if __name__ == "__main__":
    with setting(__doc__, gigabytes=4, repeats=1) as given:
        standardise(*given)
        reduce_by_command(*given)
