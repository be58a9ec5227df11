"""The command as built for Windows, under Wine: what differs there, and the values of its libm."""

import os
import subprocess
from pathlib import Path

import numpy as np
import pytest

COMMAND = Path(__file__).parents[2] / "build-windows/fusecast.exe"


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("LC_ALL", "C.UTF-8")


def run(*arguments, stdin=b"", status=0):
    command = ["wine", COMMAND, "eval", *arguments]
    result = subprocess.run(command, input=stdin, capture_output=True, timeout=120, check=False)
    assert result.returncode == status, result.stderr
    return result.stderr.decode() if status else result.stdout


def test_standard_streams_are_binary():
    x = np.array([0x0A, 0x0D, 0x1A, 0x0D, 0x0A], np.uint8)
    np.save("x.npy", x)
    whole = Path("x.npy").read_bytes()
    assert run("x", "x=-", "--format", "npy", stdin=whole) == whole


def test_names_are_utf_8():
    Path("größe 温度.csv").write_bytes("a;温度\r\n1;2,5\r\n3;4,25\r\n".encode())
    run("é * 2", "é=größe 温度.csv:温度", "-o", "σ.npy")  # noqa: RUF001
    assert np.load("σ.npy").tolist() == [5, 8.5]  # noqa: RUF001


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16be", "cp1252", "latin1"])
def test_a_table_through_a_pipe_in_another_encoding(encoding):
    text = ("größe\n" + "1\n" * 70_000).encode(encoding)
    assert run("sum(x)", "x=-:größe", "--encoding", encoding, stdin=text) == b"70000\n"


@pytest.mark.parametrize("size", [10, 10_000_000])
@pytest.mark.parametrize("formula", ["x + y[0]", "x += y[0]"])
def test_an_input_is_replaced_by_its_result(size, formula):
    np.save("x.npy", np.arange(size, dtype=float))
    np.save("y.npy", np.ones(size))
    run(formula, "x=x.npy", "y=y.npy", "-o", "X.npy")
    assert len(os.listdir()) == 2
    (result,) = Path().glob("[xX].npy")
    np.testing.assert_array_equal(np.load(result), np.arange(size) + 1)


def test_a_failure_leaves_the_old_file_and_no_other():
    np.save("n.npy", np.r_[np.ones(2_000_000, int), -1])
    Path("out.npy").write_bytes(b"old")
    assert "negative" in run("n ** n", "n=n.npy", "-o", "out.npy", status=1)
    assert Path("out.npy").read_bytes() == b"old"
    assert sorted(os.listdir()) == ["n.npy", "out.npy"]


def test_a_table_is_not_replaced_by_one_of_its_columns():
    Path("t.csv").write_text("a,b\n1,2\n")
    run("a", "a=t.csv:a", "-o", "./T.csv", status=1)
    assert Path("t.csv").read_text() == "a,b\n1,2\n"


def test_two_results_cannot_share_a_name():
    assert "two values" in run("1, 2", "-o", "a.npy", "-o", "./A.npy", status=1)


@pytest.mark.parametrize("dtype", [np.float64, np.complex128])
def test_functions_agree_with_numpy(dtype):
    names = [
        "exp",
        "log",
        "log1p",
        "sin",
        "cos",
        "tan",
        "tanh",
        "arcsin",
        "arccos",
        "arctan",
        "arcsinh",
        "arccosh",
        "arctanh",
    ]
    rng = np.random.default_rng(0)
    parts = rng.normal(size=(2, 5000)) * 10 ** rng.uniform(-12, 2, (2, 5000))
    x = parts[0] + 1j * parts[1] if dtype is np.complex128 else np.r_[parts[0], np.pi, 1e22]
    if dtype is np.complex128:
        names.remove("log1p")  # NumPy's own loses the digits of a small argument
    np.save("x.npy", x)
    outputs = [word for name in names for word in ("-o", f"{name}.npy")]
    run(", ".join(f"{name}(x)" for name in names), "x=x.npy", *outputs)
    for name in names:
        with np.errstate(all="ignore"):
            expected = getattr(np, name)(x)
        np.testing.assert_allclose(np.load(f"{name}.npy"), expected, rtol=2e-15, err_msg=name)
