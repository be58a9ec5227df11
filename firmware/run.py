#!/usr/bin/env python3
"""Builds the firmware for Cortex-M4F and M7, runs it under QEMU and holds it to its budgets.

With --options, it measures the flash that each build option costs instead.
"""

import argparse
import os
import re
import shlex
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

FIRMWARE = Path(__file__).resolve().parent
ROOT = FIRMWARE.parent
BUILD = ROOT / "build-firmware"
JOBS = os.environ.get("JOBS", str(os.cpu_count()))

BOARDS = {"cortex-m4f": "mps2-an386", "cortex-m7": "mps2-an500"}
CAMERA_JOBS = ("gamma", "normalise", "average")
FLASH_BUDGET = 64 * 1024
RAM_BUDGET = 8 * 1024
INSTRUCTION_BUDGET = 2.0  # times those of the hand-written loop

HEAP_OR_STDIO = re.compile(r"\b_*(?:malloc|sbrk|\w*printf)(?:_r)?$", re.MULTILINE)
DOUBLE_ARITHMETIC = re.compile(r"\b__aeabi_(?:d\w+|\w+2d)$", re.MULTILINE)
FORBIDDEN = {
    # With no double-precision unit, any such arithmetic shows as a call to a helper.
    "cortex-m4f": {"heap or stdio": HEAP_OR_STDIO, "double arithmetic": DOUBLE_ARITHMETIC},
    "cortex-m7": {"heap or stdio": HEAP_OR_STDIO},
}

Report = dict[tuple[str, str], int]


def run(*command: str | Path) -> str:
    result = subprocess.run(
        command,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        timeout=900,
        check=False,
    )
    if result.returncode != 0:
        sys.exit(f"{result.stdout}\nfailed: {shlex.join(map(str, command))}")
    return result.stdout


def build_with_cmake(folder: Path, *options: str, target: str = "all") -> None:
    toolchain = FIRMWARE / "board/cortex-m4f.cmake"
    inherited = shlex.split(os.environ.get("CMAKE_ARGS", ""))
    run("cmake", "-S", FIRMWARE, "-B", folder, "--toolchain", toolchain, *inherited, *options)
    run("cmake", "--build", folder, "--parallel", JOBS, "--target", target)


def parse(output: str) -> Report:
    lines = re.findall(r"^(\w+) (\w+) (\d+)$", output, re.MULTILINE)
    return {(subject, quantity): int(value) for subject, quantity, value in lines}


def run_on_board(board: str, image: Path) -> Report:
    options = ["-nographic", "-nic", "none", "-semihosting", "-icount", "shift=0"]
    return parse(run("timeout", "60", "qemu-system-arm", "-M", board, *options, "-kernel", image))


def run_camera_on_host() -> Report:
    run(ROOT / "scripts/build", "release", "fusecast_shared")
    program, library = BUILD / "camera", ROOT / "build"
    sources = [FIRMWARE / "camera.c", FIRMWARE / "board/host.c"]
    flags = ["-O2", "-ffp-contract=off", f"-I{FIRMWARE}", f"-I{ROOT / 'include'}"]
    libraries = [f"-L{library}", f"-Wl,-rpath,{library}", "-lfusecast", "-lm"]
    run("cc", *flags, *sources, "-o", program, *libraries)
    return parse(run(program))


def section_sizes(image: Path) -> dict[str, int]:
    rows = re.findall(r"^\.(\S+) +(\d+)", run("arm-none-eabi-size", "-A", image), re.MULTILINE)
    return {"data": 0, "bss": 0} | {name: int(size) for name, size in rows}


def flash_of(image: Path) -> int:
    sizes = section_sizes(image)
    return sizes["text"] + sizes["data"]


def ram_of(image: Path, report: Report) -> int:
    sizes = section_sizes(image)
    return sizes["data"] + sizes["bss"] + report["stack", "bytes"]


def judge_images(core: str, host: Report) -> Iterator[tuple[bool, str]]:
    """Yields whether each requirement holds, with its figure."""
    folder, board = BUILD / core, BOARDS[core]
    checks = run_on_board(board, folder / "checks.elf")
    yield checks["checks", "passed"] > 0, f"{checks['checks', 'passed']} checks of values"

    image = folder / "camera.elf"
    camera = run_on_board(board, image)
    flash, ram = flash_of(image), ram_of(image, camera)
    yield flash <= FLASH_BUDGET, f"flash: {flash:,} bytes of {FLASH_BUDGET:,}"
    yield ram <= RAM_BUDGET, f"RAM with stack, without arrays: {ram:,} bytes of {RAM_BUDGET:,}"

    symbols = run("arm-none-eabi-nm", image, folder / "checks.elf", folder / "formulas.elf")
    for what, pattern in FORBIDDEN[core].items():
        found = sorted(set(pattern.findall(symbols)))
        yield not found, f"{what}: {', '.join(found) or 'none'}"
    totals = run("arm-none-eabi-size", "--totals", folder / "fusecast/libfusecast.a")
    variables = sum(map(int, totals.splitlines()[-1].split()[1:3]))
    yield variables == 0, f"mutable globals in the library: {variables} bytes"

    for job in CAMERA_JOBS:
        fused = camera[job, "instructions"] / camera[job, "elements"]
        loop = camera[job, "loop_instructions"] / camera[job, "elements"]
        figures = f"{fused:.1f} instructions per element, {fused / loop:.2f}x the loop's {loop:.1f}"
        yield fused <= INSTRUCTION_BUDGET * loop, f"{job}: {figures}"
        same = camera[job, "checksum"] == camera[job, "loop_checksum"] == host[job, "checksum"]
        yield same, f"{job}: the same bits as the loop and the host"

    image = folder / "formulas.elf"
    ram = ram_of(image, run_on_board(board, image))
    yield True, f"with formulas: {flash_of(image):,} bytes of flash, {ram:,} of RAM"


def check_firmware() -> int:
    # One core for each of the two ways to add Fusecast to a firmware.
    build_with_cmake(BUILD / "cortex-m4f")
    run("make", "-C", FIRMWARE, f"--jobs={JOBS}")
    host = run_camera_on_host()
    verdicts = []
    for core, board in BOARDS.items():
        print(f"{core} on {board}")
        for holds, figure in judge_images(core, host):
            print(f"  {'ok    ' if holds else 'FAILED'} {figure}")
            verdicts.append(holds)
    print(f"firmware: {verdicts.count(True)} passed, {verdicts.count(False)} failed")
    return verdicts.count(False)


def flash_with(old: str, new: str) -> int:
    """The camera's flash on a Cortex-M4F, after one edit of the configuration."""
    config = BUILD / "options/config.h"
    config.parent.mkdir(parents=True, exist_ok=True)
    config.write_text((FIRMWARE / "fusecast_config.h").read_text().replace(old, new))
    build_with_cmake(config.parent, f"-DFUSECAST_CONFIG={config}", target="camera.elf")
    return flash_of(config.parent / "camera.elf")


def measure_options() -> None:
    def report(change: str, old: str, new: str) -> None:
        print(f"{change}: {flash_with(old, new) - usual:+,}", flush=True)

    usual = flash_with("", "")
    print(f"as shipped: {usual:,}")
    for name in "FC_WITH_INT8", "FC_WITH_INT16", "FC_WITH_UINT16", "FC_GROUP_COMMON":
        report(f"without {name}", name, "0")
    for dtype in "INT32", "UINT32", "INT64", "UINT64", "FLOAT16", "FLOAT64", "COMPLEX64":
        report(f"with FC_WITH_{dtype}", "FC_WITH_BOOL", f"FC_WITH_BOOL | FC_WITH_{dtype}")
    for group in "ELEMENTARY", "SPECIAL", "MISCELLANY", "REDUCTIONS":
        report(f"with FC_GROUP_{group}", "FC_GROUP_COMMON", f"FC_GROUP_COMMON | FC_GROUP_{group}")
    report("with FC_CONFIG_ADVICE", "FC_CONFIG_ADVICE 0", "FC_CONFIG_ADVICE 1")
    report("at rank 8", "FC_CONFIG_RANK 4", "FC_CONFIG_RANK 8")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--options", action="store_true", help="measure the cost of each option")
    os.environ.pop("MAKEFLAGS", None)
    if parser.parse_args().options:
        measure_options()
    else:
        sys.exit(check_firmware())
