"""Runs the benchmarks and prints their tables in Markdown."""

import argparse
import os
import re
import shutil
import subprocess
import sys
from collections.abc import Callable
from importlib.metadata import version
from pathlib import Path
from tempfile import TemporaryDirectory

import cliffs
import fused
import libraries
import versus

import fusecast

HERE = Path(__file__).parent
PROGRAMS = Path(os.environ.get("FUSECAST_BUILD", HERE.parent / "build")) / "bench"


def _run(*command: str | Path, **environment: str) -> None:
    subprocess.run(command, env=os.environ | environment, check=True)
    print(flush=True)


def loops() -> None:
    _run(PROGRAMS / "loops")
    if fusecast.instruction_set == "avx512":
        _run(PROGRAMS / "loops_avx2", FUSECAST_ISA="avx2")


def cpp() -> None:
    if (PROGRAMS / "cpp").exists():
        _run(PROGRAMS / "cpp")
    else:
        print("The C++ benchmark needs Eigen and xtensor, which are not installed.\n")


def instructions() -> None:
    if not shutil.which("valgrind"):
        print("Counting instructions needs valgrind, which is not installed.\n")
        return
    for function in ("run_prepared", "build_and_run"):
        with TemporaryDirectory() as folder:
            counts = Path(folder) / "counts"
            options = [f"--callgrind-out-file={counts}", f"--toggle-collect={function}*"]
            subprocess.run(
                ["valgrind", "-q", "--tool=callgrind", *options, PROGRAMS / "tiny"], check=True
            )
            total = int(re.findall(r"summary: (\d+)", counts.read_text())[0])
        print(f"tiny, {function}: {total // 1000} instructions")
    print(flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parts: dict[str, Callable[[], None]] = {
        "peers": lambda: versus.compare_times(arguments.chart),
        "first-call": versus.compare_first_calls,
        "memory": versus.compare_memory,
        "programs": fused.compare,
        "cliffs": cliffs.sweep,
        "loops": loops,
        "cpp": cpp,
        "instructions": instructions,
        "styles": lambda: _run(PROGRAMS / "styles"),
        "libraries": libraries.compare,
        "routines": lambda: _run(sys.executable, HERE / "routines.py"),
        "growth": lambda: _run(sys.executable, HERE / "growth.py"),
        "dask": lambda: _run(sys.executable, HERE / "dask_haversine.py"),
        "tables": lambda: _run(sys.executable, HERE / "tables.py"),
        "stores": lambda: _run(sys.executable, HERE / "stores.py"),
        "streaming": lambda: _run(sys.executable, HERE / "streaming.py"),
    }
    parser.add_argument("parts", nargs="*", help=f"of {', '.join(parts)}; all but the last if none")
    parser.add_argument("--chart", type=Path, default=PROGRAMS / "peers.svg", help="where to draw")
    arguments = parser.parse_args()
    for unknown in set(arguments.parts) - set(parts):
        parser.error(f"there is no part called {unknown}")

    versions = ", ".join(f"{name} {version(name)}" for name in ("numpy", "numexpr", "numba", "jax"))
    machine = f"{fusecast.instruction_set}, {fusecast.get_num_threads()} threads"
    print(f"{machine}, {fusecast.math_library}; {versions}\n", flush=True)
    for part in arguments.parts or list(parts)[:-1]:
        parts[part]()


if __name__ == "__main__":
    main()
