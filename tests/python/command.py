"""Runs the `fusecast` command for the tests, in the current folder."""

import os
import subprocess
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
