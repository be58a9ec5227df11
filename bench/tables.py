"""The command against `pandas.read_csv` on text tables in the page cache, and how it grows.

Each side is a whole process. The time of pandas leaves out starting Python and importing it.
"""

import sys
from pathlib import Path

import numpy as np
from processes import COMMAND, measure, setting

PANDAS = """
import time
import numpy as np, pandas as pd
start = time.perf_counter()
table = pd.read_csv("t.csv", usecols=["price", "count"])
np.save("y.npy", (table["price"] * table["count"]).sum())
print(time.perf_counter() - start)
"""


def write_orders(path: Path, size: float) -> None:
    random = np.random.default_rng(0)
    cities = ["Rome", "Oslo", "Buenos Aires", "Lagos", "Seoul"]
    block = "".join(
        f"{row},2024-{row % 12 + 1:02}-{row % 28 + 1:02},{cities[row % 5]},{a * 500:.2f},"
        f"{row % 40},{a!r},{b * 90:.6f},{c * 180:.6f},{int(b * 1e6)},{c:.4f}\n"
        for row, (a, b, c) in enumerate(random.random((20_000, 3)).tolist())
    )
    with path.open("w") as file:
        file.write("id,day,city,price,count,weight,latitude,longitude,customer,share\n")
        for _ in range(max(1, round(size / len(block)))):
            file.write(block)


def compare(folder: Path, size: float, repeats: int) -> None:
    print("| Two of ten columns | Fusecast, s | pandas, s | Fusecast, peak MB | pandas, peak MB |")
    print("|---|--:|--:|--:|--:|")
    operands = ["p=t.csv:price", "n=t.csv:count"]
    for share in (0.1, 1):
        write_orders(folder / "t.csv", share * size)
        ours = measure(
            [[str(COMMAND), "eval", "sum(p*n)", *operands, "-o", "y.npy"]], folder, repeats
        )
        result = np.load(folder / "y.npy")
        theirs = measure([[sys.executable, "-c", PANDAS]], folder, repeats)
        np.testing.assert_allclose(result, np.load(folder / "y.npy"), rtol=1e-12)
        times = f"{ours[0]:.2f} | {theirs[0]:.2f}"
        print(
            f"| {share * size / 1e6:.0f} MB | {times} | {ours[1]:.0f} | {theirs[1]:.0f} |",
            flush=True,
        )


def widen(folder: Path, repeats: int) -> None:
    print("\n| 10,000 rows, each column an operand | Fusecast, s | Fusecast, peak MB |")
    print("|---|--:|--:|")
    for columns in (100, 1000):
        names = [f"c{column}" for column in range(columns)]
        values = np.random.default_rng(0).random((10_000, columns))
        np.savetxt(folder / "t.csv", values, "%.4f", ",", header=",".join(names), comments="")
        operands = [f"{name}=t.csv:{name}" for name in names]
        command = [str(COMMAND), "eval", "+".join(names), *operands, "-o", "y.npy"]
        seconds, megabytes = measure([command], folder, repeats)
        np.testing.assert_allclose(np.load(folder / "y.npy"), values.sum(axis=1), rtol=1e-4)
        print(f"| {columns} columns | {seconds:.2f} | {megabytes:.0f} |", flush=True)


if __name__ == "__main__":
    with setting(__doc__, gigabytes=1, repeats=2) as (where, table_bytes, runs):
        compare(where, table_bytes, runs)
        widen(where, runs)
