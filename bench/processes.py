"""What the benchmarks of whole processes over large files share."""

import argparse
import contextlib
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

COMMAND = Path(__file__).resolve().parents[1] / "build" / "fusecast"

# A child's peak memory starts at its parent's, so the parent is a fresh, small process.
MEASURE = """
import resource, subprocess, sys, time
start = time.perf_counter()
own = subprocess.check_output(sys.argv[1:])
seconds = float(own or time.perf_counter() - start)
print(seconds, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * 1024 / 1e6)
"""


def measure(commands: list[list[str]], folder: Path, repeats: int) -> tuple[float, float]:
    """The seconds and the peak megabytes of the fastest run."""
    runs = []
    for command in commands * repeats:
        (folder / "y.npy").unlink(missing_ok=True)
        words = subprocess.check_output([sys.executable, "-c", MEASURE, *command], cwd=folder)
        seconds, megabytes = map(float, words.split())
        runs.append((seconds, megabytes))
    return min(runs)


@contextlib.contextmanager
def setting(about: str, gigabytes: float, repeats: int) -> Iterator[tuple[Path, float, int]]:
    """An empty folder, the operand's bytes and the repeats, as the command line has them."""
    parser = argparse.ArgumentParser(description=about)
    parser.add_argument("gigabytes", type=float, nargs="?", default=gigabytes)
    parser.add_argument("--repeats", type=int, default=repeats)
    parser.add_argument("--folder", default="/var/tmp", help="needs up to twice the operand's size")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory(dir=options.folder) as name:
        yield Path(name), options.gigabytes * 1e9, options.repeats
    print()
