"""Every example in README.md and docs/ runs, and prints what its page says.

A `c` or `cpp` block is a whole program and a `python` block a whole script; a `text` block right
after one is its exact output. A `pycon` block is a doctest, which goes on from the last one unless
it starts by importing NumPy. A `console` block holds `$ ` commands with their exact output. After
`<!-- from PATH -->`, a block is an excerpt of that file instead. The blocks of a page run
in order, in one scratch folder.
"""

import os
import re
import subprocess
import sys
import textwrap
from dataclasses import dataclass
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
BUILD = ROOT / "build"
PAGES = [*ROOT.glob("README.md"), *sorted(ROOT.glob("docs/*.md"))]
FENCE = re.compile(
    r"(?:^ *<!-- from (?P<source>\S+) -->\n+)?"
    r"^(?P<indent> *)```(?P<language>\w*)\n(?P<body>.*?)^(?P=indent)```$\n*",
    re.MULTILINE | re.DOTALL,
)


@dataclass
class Block:
    line: int
    language: str
    body: str
    source: str | None
    output: str | None = None


def blocks_of(text):
    blocks, previous_end = [], None
    for match in FENCE.finditer(text):
        body = re.sub(f"(?m)^{match['indent']}", "", match["body"])
        if match["language"] == "text" and match.start() == previous_end:
            blocks[-1].output = body
        sessions = [block for block in blocks if block.language == "pycon"]
        if match["language"] == "pycon" and sessions and not body.startswith(">>> import numpy"):
            sessions[-1].body += "\n" + body
            continue
        line = text.count("\n", 0, match.start("body"))
        blocks.append(Block(line, match["language"], body, match["source"]))
        previous_end = match.end()
    return blocks


def run(command, folder, *, check=True):
    path = [BUILD, Path(sys.executable).parent, os.environ["PATH"]]
    result = subprocess.run(
        command,
        cwd=folder,
        env={**os.environ, "PATH": os.pathsep.join(map(str, path))},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
        timeout=900,
        check=False,
    )
    assert not check or result.returncode == 0, result.stdout
    return result.stdout


def check_program(block, command, folder):
    output = run(command, folder)
    if block.output is not None:
        assert output == block.output


def check_c(block, folder):
    source = f"example.{block.language}"
    (folder / source).write_text(block.body, encoding="utf-8")
    compiler = ["cc", "-std=c11"] if block.language == "c" else ["c++", "-std=c++17"]
    flags = ["-Wall", "-Werror", f"-I{ROOT / 'include'}", "-pthread"]
    libraries = [f"-L{BUILD}", f"-Wl,-rpath,{BUILD}", "-lfusecast", "-lm"]
    run([*compiler, *flags, source, "-o", "example", *libraries], folder)
    check_program(block, ["./example"], folder)


def check_python(block, folder, python=sys.executable):
    (folder / "example.py").write_text(block.body, encoding="utf-8")
    check_program(block, [python, "example.py"], folder)


def check_pycon(block, folder, python=sys.executable):
    (folder / "example.txt").write_text(block.body, encoding="utf-8")
    run([python, "-m", "doctest", "-o", "ELLIPSIS", "example.txt"], folder)


def check_console(block, folder):
    before, *steps = re.split(r"(?m)^\$ ", block.body)
    assert not before, "a console block starts with `$ `"
    for step in steps:
        command, expected = re.split(r"(?<!\\)\n", step, maxsplit=1)
        output = run(["bash", "-c", command], folder, check=False)
        assert output.rstrip("\n") == expected.rstrip("\n"), f"$ {command}"


def check_excerpt(block, _folder):
    lines = (ROOT / block.source).read_text(encoding="utf-8").splitlines(keepends=True)
    length = block.body.count("\n")
    runs = ("".join(lines[start : start + length]) for start in range(len(lines)))
    assert textwrap.dedent(block.body) in map(textwrap.dedent, runs), f"not in {block.source}"


CHECKS = {
    "c": check_c,
    "cpp": check_c,
    "python": check_python,
    "pycon": check_pycon,
    "console": check_console,
}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_examples(page, tmp_path):
    for folder in ("examples", "tests"):
        (tmp_path / folder).symlink_to(ROOT / folder)
    (tmp_path / "build").symlink_to(BUILD)
    failures = []
    for block in blocks_of(page.read_text(encoding="utf-8")):
        check = check_excerpt if block.source else CHECKS.get(block.language)
        try:
            if check:
                check(block, tmp_path)
        except AssertionError as failure:
            failures.append(f"{page.relative_to(ROOT)}:{block.line}: {failure}")
    assert not failures, "\n\n".join(failures)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_files(page):
    prose = re.sub(r"`[^`\n]*`", "", FENCE.sub("", page.read_text(encoding="utf-8")))
    targets = re.findall(r"\]\((?!\w+:)([^)#\s]+)", prose)
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_blocks_are_paired_with_their_output():
    page = "```c\nA\n```\n\n```text\nB\n```\nProse.\n<!-- from x.c -->\n```c\nC\n```\nProse.\n"
    first, _, second, _ = blocks_of(page + "```text\nD\n```\n")
    assert first == Block(1, "c", "A\n", None, "B\n")
    assert second == Block(10, "c", "C\n", "x.c", None)
