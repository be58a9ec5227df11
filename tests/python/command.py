"""Runs the `fusecast` command for the tests, in the current folder."""

import contextlib
import os
import pty
import subprocess
import time
import tty
from pathlib import Path

import numpy as np
import pytest

BUILD = Path(os.environ.get("FUSECAST_BUILD", Path(__file__).parents[2] / "build")).resolve()
COMMAND = str(BUILD / "fusecast")


@pytest.fixture(autouse=True)
def scratch_folder(tmp_path, monkeypatch):
    """Each test of a module that imports this runs in an empty folder."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("TMPDIR", raising=False)


def run(*arguments, **options):
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "input": b"", **options}
    return subprocess.run([COMMAND, *arguments], timeout=120, check=False, **options)


def output(*arguments, **options):
    """What a run prints, which must succeed without a warning."""
    result = run(*arguments, **options)
    assert (result.returncode, result.stderr.decode()) == (0, "")
    return result.stdout.decode()


def output_on_a_terminal(*arguments):
    screen, terminal = pty.openpty()
    tty.setraw(terminal)
    text = b""
    with subprocess.Popen([COMMAND, *arguments], stdout=terminal) as process:
        os.close(terminal)
        with contextlib.suppress(OSError):  # which is how a terminal ends
            while chunk := os.read(screen, 65536):
                text += chunk
    os.close(screen)
    assert process.returncode == 0
    return text.decode()


def in_full(array):
    """As NumPy prints it with every element and every digit."""
    with np.printoptions(threshold=array.size, floatmode="unique"):
        return f"{array!s}\n"


def folder_contents():
    return {path.name: path.read_bytes() for path in Path().iterdir()}


def refusal(*arguments, status=1, **options):
    """The message of a run that must fail."""
    result = run(*arguments, **options)
    assert result.returncode == status, result.stderr
    assert result.stderr.startswith(b"fusecast: ")
    return result.stderr.decode()


def saved(**arrays):
    """Saves the arrays with NumPy, and returns them as operands."""
    for name, array in arrays.items():
        np.save(f"{name}.npy", array)
    return [f"{name}={name}.npy" for name in arrays]


def evaluate(formula, *arguments, **arrays):
    output("eval", formula, *arguments, *saved(**arrays), "-o", "result.npy")
    return np.load("result.npy")


def assert_same(actual, expected):
    np.testing.assert_array_equal(actual, np.asarray(expected), strict=True)


ENDLESS = "x + sum(sin(x[:, None] * x), axis=1)"


def has_a_draft(process):
    with contextlib.suppress(FileNotFoundError):  # a descriptor was closed meanwhile
        return any(
            "(deleted)" in os.readlink(fd) and fd.stat().st_size > 1e6
            for fd in Path(f"/proc/{process.pid}/fd").iterdir()
        )


@contextlib.contextmanager
def long_run(stderr=subprocess.PIPE, target="x.npy"):
    """Yields the command once it has both opened x.npy and is about to replace it."""
    arguments = [COMMAND, "eval", ENDLESS, "x=x.npy", "-o", target, "-j", "2"]
    with subprocess.Popen(arguments, stderr=stderr) as process:
        try:
            while not has_a_draft(process):
                assert process.poll() is None
                time.sleep(0.01)
            yield process
        finally:
            process.kill()
