"""Every instruction that a compiled loop may hold has the bytes that GNU `as` gives it."""

import shutil
import subprocess

import pytest

TOOLS = {
    "avx2": ("x86_64-linux-gnu-", ".intel_syntax noprefix"),
    "avx512": ("x86_64-linux-gnu-", ".intel_syntax noprefix"),
    "neon": ("aarch64-linux-gnu-", ".arch armv8.5-a"),
}


@pytest.mark.parametrize("target", TOOLS)
def test_encodings_are_the_assemblers(target, tmp_path):
    prefix, directive = TOOLS[target]
    for program in ("list_encodings", prefix + "as"):
        if not shutil.which(program):
            pytest.skip(f"{program} is missing")
    listing = subprocess.check_output(["list_encodings", target], text=True)
    cases = [line.split("\t") for line in listing.splitlines()]
    assert len(cases) > 5000

    lines = [f"L{i}: " + text.replace("HERE", f"L{i}") for i, (_, text) in enumerate(cases)]
    (tmp_path / "all.s").write_text("\n".join([directive, *lines, ""]))
    subprocess.run([prefix + "as", "all.s", "-o", "all.o"], cwd=tmp_path, check=True)
    subprocess.run([prefix + "objcopy", "-Obinary", "all.o", "all"], cwd=tmp_path, check=True)

    theirs, at = (tmp_path / "all").read_bytes().hex(), 0
    for ours, text in cases:
        assert ours == theirs[at : at + len(ours)], text
        at += len(ours)
    assert at == len(theirs)
