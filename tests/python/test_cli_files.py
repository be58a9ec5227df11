"""Large files stream, outputs appear whole or not at all, and inputs do not change."""

import io
import os
import pty
import resource
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from command import (  # noqa: F401
    COMMAND,
    assert_same,
    folder_contents,
    long_run,
    output,
    output_on_a_terminal,
    refusal,
    run,
    saved,
    scratch_folder,
)

PEAK_MEMORY = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


def random_file(factory, shape):
    path = factory.mktemp("large") / "x.npy"
    np.save(path, np.random.default_rng(0).integers(0, 1000, shape))
    yield path
    path.unlink()


@pytest.fixture(scope="module")
def large(tmp_path_factory):
    """298 MB, which is more than the command may keep resident."""
    yield from random_file(tmp_path_factory, (6100, 6100))


@pytest.fixture(scope="module")
def wide(tmp_path_factory):
    yield from random_file(tmp_path_factory, (1500, 6100))


STREAMED = {
    "2*x + x[0]": lambda x: 2 * x + x[0],
    "x.T + 1": lambda x: x.T + 1,
    "x - x.T": lambda x: x - x.T,
    "x[::-1, ::100]": lambda x: x[::-1, ::100],
    "x - max(x, axis=0)": lambda x: x - x.max(axis=0),
    "sum(x * x.T, axis=1)": lambda x: (x * x.T).sum(axis=1),
    "x += x[::-1]": lambda x: x + x[::-1],
    "t = x + 1; x[0] = 0; t * x": lambda x: (x + 1) * x * (np.arange(len(x)) > 0)[:, None],
    "cumsum(x, axis=0)": lambda x: x.cumsum(axis=0),
}


@pytest.mark.parametrize("formula", STREAMED)
def test_large_files_stream(large, formula):
    # A child starts with its parent's peak, so the parent is a small one.
    command = [COMMAND, "eval", formula, f"x={large}", "-o", "y.npy"]
    kilobytes = int(subprocess.check_output([sys.executable, "-c", PEAK_MEMORY, *command]))
    assert kilobytes * 1024 < 256e6
    result = np.load("y.npy", mmap_mode="r")
    os.remove("y.npy")
    assert np.array_equal(result, STREAMED[formula](np.load(large, mmap_mode="r")))
    assert folder_contents() == {}


def test_a_large_result_is_printed_abridged(wide):
    assert output_on_a_terminal("eval", "x.T / 8", f"x={wide}") == f"{np.load(wide).T / 8}\n"


BANDED = [
    "sum(x, axis=0)",
    "sum(x, axis=0, dtype=int8)",
    "prod(x | 1, axis=0)",
    "mean(x.T, axis=1, keepdims=True)",
    "mean(float32(x), axis=0)",
    "std(x + 1e9, axis=0, ddof=1)",
    "var(x + 1j*x[0], axis=0)",
    "min(reshape(x, (10, 150, 6100)), axis=(0, 1))",
    "max(reshape(x, (2, 61, -1)) - reshape(x[0, :61], (61, 1)), axis=1)",
    "all(x, axis=0)",
    "argmax(x, axis=0)",
    "sum(x * abs(x[0] - 500), axis=1)",
]


@pytest.mark.parametrize("formula", BANDED)
def test_wide_files_are_reduced_down_their_columns(wide, formula):
    output("eval", formula, f"x={wide}", "-o", "y.npy")
    expected = eval(formula, {**vars(np), "x": np.load(wide, mmap_mode="r")})
    # NumPy adds the rows one after the other, so its own error is what this allows for.
    tolerance = 1000 * np.finfo(expected.dtype).eps if expected.dtype.kind == "f" else None
    if tolerance:
        np.testing.assert_allclose(np.load("y.npy"), expected, rtol=tolerance, strict=True)
    else:
        assert_same(np.load("y.npy"), expected)


def test_fortran_and_swapped_files_mix_with_others():
    a = np.arange(170 * 180 * 190, dtype=">f8").reshape(170, 180, 190)
    operands = saved(a=a, b=np.asfortranarray(a % 7, "<f8"))
    output("eval", "a*b, transpose(b, (1, 0, 2))", *operands, "-o", "p.npy", "-o", "t.npy")
    assert_same(np.load("p.npy"), a * (a % 7))
    assert_same(np.load("t.npy"), (a % 7).transpose(1, 0, 2))


@pytest.mark.parametrize("length", [3, 2_000_000])
def test_an_input_changes_only_if_it_is_the_output(length):
    operands = saved(x=np.arange(length))
    before = folder_contents()
    assert output_on_a_terminal("eval", "x += 1", *operands) == f"{np.arange(length) + 1}\n"
    assert folder_contents() == before
    output("eval", "x[::-1]", *operands, "-o", "x.npy")
    assert_same(np.load("x.npy"), np.arange(length)[::-1])
    assert os.listdir() == ["x.npy"]


def test_an_output_keeps_its_permissions_and_its_link():
    os.mkdir("data")
    os.symlink("real.csv", "data/link.csv")
    for value in "12":
        output("eval", value, "-o", "data/link.csv", umask=0o027)
        assert Path("data/real.csv").read_text() == f"{value}\n"
        assert os.stat("data/real.csv").st_mode & 0o777 == {"1": 0o640, "2": 0o604}[value]
        os.chmod("data/real.csv", 0o604)
    assert os.readlink("data/link.csv") == "real.csv"
    assert sorted(os.listdir("data")) == ["link.csv", "real.csv"]


def limit_file_size():
    resource.setrlimit(resource.RLIMIT_FSIZE, (4096, 4096))


@pytest.mark.parametrize(("length", "form"), [(9000, "npy"), (2_000_000, "npy"), (9000, "csv")])
def test_running_out_of_space_leaves_the_old_file(length, form):
    arguments = ["eval", "x + 1", *saved(x=np.ones(length)), "-o", "x.npy", "--format", form]
    before = folder_contents()
    assert "x.npy: cannot write" in refusal(*arguments, preexec_fn=limit_file_size)
    assert folder_contents() == before


def test_large_results_go_through_pipes_and_into_tables():
    x = np.arange(7_000_000).reshape(3500, -1)
    operands = saved(x=x)
    piped = run("eval", "x.T", "x=-", "--format", "npy", input=Path("x.npy").read_bytes())
    assert_same(np.load(io.BytesIO(piped.stdout)), x.T)
    output("eval", "x[:600]", *operands, "-o", "y.csv")
    assert Path("y.csv").read_text().startswith("0, 1, 2, ")
    assert_same(np.loadtxt("y.csv", int, delimiter=","), x[:600])


@pytest.mark.parametrize("target", ["-", "y.npy", "y.npy.gz"])
def test_a_failure_midway_writes_nothing_and_does_not_say_otherwise(target):
    operands = saved(x=np.arange(2_000_000))
    result = run("eval", "1 ** (1900000 - x)", *operands, "--format", "npy", "-o", target)
    assert (result.returncode, result.stdout, os.listdir()) == (1, b"", ["x.npy"])
    assert result.stderr.count(b"\n") == 1


def test_running_out_of_temporary_space_says_where(large):
    message = refusal("eval", "x += 1", f"x={large}", preexec_fn=limit_file_size)
    assert "a temporary file in /var/tmp" in message


def test_a_full_standard_output_is_an_error():
    with open("/dev/full", "wb") as full:
        assert "No space left" in refusal("eval", "1", stdout=full)
        assert "No space left" in refusal("functions", stdout=full)


def test_a_failure_midway_leaves_the_old_file():
    operands = saved(x=np.arange(2_000_000))
    before = folder_contents()
    assert "negative" in refusal("eval", "x ** (1000000 - x)", *operands, "-o", "x.npy")
    assert folder_contents() == before


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGKILL])
def test_a_kill_leaves_the_old_file_and_no_other(number):
    saved(x=np.ones(2_000_000))
    before = folder_contents()
    with long_run(target="x.npy") as process:
        process.send_signal(number)
        assert process.wait(60) == -number
    assert folder_contents() == before


def test_an_input_that_shrinks_is_a_message():
    saved(x=np.ones(2_000_000))
    with long_run() as process:
        os.truncate("x.npy", 100)
        assert process.wait(60) == 1
        assert b"x.npy: the file changed" in process.stderr.read()
    assert os.listdir() == ["x.npy"]


def test_a_terminal_gets_a_progress_bar_that_is_cleared():
    saved(x=np.ones(2_000_000))
    screen, terminal = pty.openpty()
    with long_run(stderr=terminal) as process:
        assert os.read(screen, 4096).startswith(b"\rcomputing  [")
        process.terminate()
        process.wait(60)
        assert os.read(screen, 4096).endswith(b"\r\033[K")
    os.close(screen)
    os.close(terminal)
