"""Runs scripts in MicroPython, with the native module of `make micropython`."""

import os
import subprocess
import textwrap
from pathlib import Path

import pytest

BUILD = Path(__file__).resolve().parents[2] / "build-micropython"
PRELUDE = """\
import gc
from array import array
import fusecast as fc

def fails(exception, words, call):
    try:
        call()
    except exception as error:
        assert words in str(error), error
    else:
        raise AssertionError("nothing was raised")
"""


@pytest.fixture
def board(tmp_path):
    """Gives what a script prints. Every script ends by saying so, or it has failed."""

    def run(script, *, module="x64", heap="2m", prelude=PRELUDE):
        path = tmp_path / "script.py"
        path.write_text(prelude + textwrap.dedent(script) + "\nprint('finished')\n")
        result = subprocess.run(
            ["micropython", "-X", f"heapsize={heap}", path],
            env=os.environ | {"MICROPYPATH": str(BUILD / module)},
            capture_output=True,
            text=True,
            timeout=300,
            check=False,
        )
        assert result.stdout.endswith("finished\n"), result.stdout[-2000:] + result.stderr
        return result.stdout.removesuffix("finished\n")

    return run
