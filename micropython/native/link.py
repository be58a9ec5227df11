#!/usr/bin/env python3
"""Links objects into a native module for MicroPython, in version 6.3 of the .mpy format.

    link.py ARCH TOOL_PREFIX OUTPUT COMPILER_ARGUMENT...

The loader adds one of four addresses to each word that the file lists. Those words are found by
linking twice with all four addresses moved, each by a distance of its own.
"""

import re
import subprocess
import sys
from pathlib import Path

HERE = Path(__file__).parent
ARCHITECTURES = {"x64": (2, 8), "armv7emsp": (7, 4), "armv7emdp": (8, 4)}  # number, word size
VERSION, SUBVERSION, SMALL_INT_BITS = 6, 3, 31
VIPER, RELOCATED, HAS_BSS, END = 2, 0x10, 0x40, 0xFF

# What each symbol is called in a relocation, and where the second link puts it.
BASES = {
    "image_start": (0, 0x1000_0000),
    "zeroed_state": (4, 0x2000_0000),
    "interned_names": (6, 0x3000_0000),
    "runtime_table": (8, 0x4000_0000),
}


def number(value: int) -> bytes:
    """Seven bits to a byte, from the top; all but the last byte have the eighth set."""
    digits = [value >> shift & 0x7F for shift in range(0, max(value.bit_length(), 1), 7)]
    return bytes([*(0x80 | digit for digit in reversed(digits[1:])), digits[0]])


def interned_names() -> list[str]:
    header = (HERE.parent / "runtime.h").read_text()
    return [
        "fusecast",
        *re.findall(r"X\((\w+)\)", header.split("EACH_NAME(X)")[1].split("\n\n")[0]),
    ]


def link(prefix: str, elf: Path, arguments: list[str], moved: bool) -> bytes:
    symbols = [f"-Wl,--defsym={name}={moved * to}" for name, (_, to) in BASES.items()]
    options = ["-nostdlib", "-static", "-Wl,--gc-sections,--no-relax,--build-id=none,-ustate_size"]
    command = [prefix + "gcc", *symbols, *options, "-T", HERE / "image.ld", "-o", elf, *arguments]
    subprocess.run(command, check=True)
    symbols_of_data = re.findall(
        r" [bBdD] (\w+)", subprocess.check_output([prefix + "nm", elf], text=True)
    )
    sections = subprocess.check_output([prefix + "size", "-A", elf], text=True)
    if re.search(r"^\.writable +[1-9]", sections, re.MULTILINE):
        sys.exit(f"a native module may have no writable data, as among these: {symbols_of_data}")
    image = elf.with_suffix(".bin")
    subprocess.run([prefix + "objcopy", "-Obinary", "-j.image", elf, image], check=True)
    return image.read_bytes()


def relocations(image: bytes, moved: bytes, word: int) -> bytes:
    kinds = {distance: kind for kind, distance in BASES.values()}
    stream, following = b"", -1
    for index in range(len(image) // word):
        first, second = (
            int.from_bytes(x[index * word : (index + 1) * word], "little") for x in (image, moved)
        )
        if first == second:
            continue
        if second - first not in kinds:
            sys.exit(f"the address at byte {index * word} is not a whole, aligned word")
        jumps = index != following
        stream += bytes([kinds[second - first] << 1 | jumps]) + (
            number(index << 1) if jumps else b""
        )
        following = index + 1
    return stream + bytes([END])


def main(architecture: str, prefix: str, output: str, *arguments: str) -> None:
    feature, word = ARCHITECTURES[architecture]
    elf = Path(output).with_suffix(".elf")
    moved = link(prefix, elf, list(arguments), moved=True)
    image = link(prefix, elf, list(arguments), moved=False)
    found = re.search(
        r"(\w+) \w state_size", subprocess.check_output([prefix + "nm", elf], text=True)
    )
    assert found
    state_size = int.from_bytes(image[int(found[1], 16) :][:4], "little")

    names = interned_names()
    parts = [
        bytes([ord("M"), VERSION, feature << 2 | SUBVERSION, SMALL_INT_BITS]),
        number(len(names)) + number(0),
        *(number(len(name) << 1) + name.encode() + b"\0" for name in names),
        number(len(image) << 3 | VIPER) + image,
        number(RELOCATED | HAS_BSS) + number(state_size),
        relocations(image, moved, word),
    ]
    size = Path(output).write_bytes(b"".join(parts))
    print(f"{output}: {size:,} bytes")


if __name__ == "__main__":
    main(*sys.argv[1:])
