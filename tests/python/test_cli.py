"""The command line, .npy files and printing, against NumPy."""

import io
import re
import subprocess
from pathlib import Path

import numpy as np
import pytest

from command import (  # noqa: F401
    BUILD,
    assert_same,
    evaluate,
    in_full,
    output,
    output_on_a_terminal,
    refusal,
    run,
    saved,
    scratch_folder,
)

DTYPES = ["?", "i1", "u1", "i2", "u2", "i4", "u4", "i8", "u8", "f2", "f4", "f8", "c8", "c16"]
ROOT = Path(__file__).parents[2]


def npy_bytes(array, version=None):
    file = io.BytesIO()
    np.lib.format.write_array(file, np.asarray(array), version)
    return file.getvalue()


def test_normalises_an_image():
    img = np.random.default_rng(0).integers(0, 256, (40, 50, 3), dtype=np.uint8)
    mean = np.float32([123.7, 116.3, 103.5])
    result = evaluate("(img - mean) / std", "std=[58.4, 57.1, 57.4]", img=img, mean=mean)
    assert_same(result, (img - mean) / [58.4, 57.1, 57.4])


@pytest.mark.parametrize("dtype", DTYPES)
def test_reads_any_npy_file_and_writes_what_numpy_does(dtype):
    array = (np.arange(24).reshape(2, 3, 4) % 7 * (1 + 2j if "c" in dtype else 1)).astype(dtype)
    swapped = array.astype(array.dtype.newbyteorder())
    forms = [array, np.asfortranarray(array), swapped, np.asfortranarray(swapped)]
    for form, major in zip(forms, [1, 2, 3, 1], strict=True):
        Path("x.npy").write_bytes(npy_bytes(form, (major, 0)))
        output("eval", "x", "x=x.npy", "-o", "y.npy")
        assert Path("y.npy").read_bytes() == npy_bytes(array)


@pytest.mark.parametrize("shape", [(), (0,), (3, 0, 2), (1,) * 32])
def test_odd_shapes(shape):
    assert_same(evaluate("x + 1", x=np.ones(shape)), np.full(shape, 2.0))


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (npy_bytes(np.ones(10))[:-8], "truncated: it has 72 of its 80 bytes"),
        (npy_bytes(np.ones(10))[:40], "truncated"),
        (npy_bytes(np.array([{}])), "pickled"),
        (npy_bytes(np.zeros(2, "i4,f8")), "records"),
        (npy_bytes(["ab"]), "strings"),
    ],
    ids=["elements", "header", "pickle", "records", "strings"],
)
def test_bad_npy_files_are_named_with_the_cause(content, words):
    Path("bad.npy").write_bytes(content)
    assert re.search(f"bad.npy: .*{words}", refusal("eval", "x", "x=bad.npy"))
    assert re.search(f"standard input: .*{words}", refusal("eval", "x", "x=-", input=content))


def test_a_second_array_in_a_file_is_not_ignored_in_silence():
    result = run("eval", "x", "x=-", input=npy_bytes([1]) + npy_bytes([2]))
    assert result.stdout == b"[1]\n"
    assert b"goes on after its first array" in result.stderr


def test_npy_goes_through_pipes():
    result = run("eval", "2*x", "x=-", "--format", "npy", input=npy_bytes([1.5, 2]))
    assert result.stdout == npy_bytes([3.0, 4.0])


def random_reals(random, shape):
    kinds = [random.standard_normal(shape), random.uniform(1, 9, shape)]
    kinds += [random.integers(-40, 40, shape) / 8, 2.0 ** random.integers(-30, 30, shape)]
    values = np.array(kinds[random.integers(4)] * 10.0 ** random.choice([0, 0, 2, 5, 7, -4, 99]))
    if random.random() < 0.3:
        specials = [np.nan, np.inf, -np.inf, 0, -0.0, 1e-4]
        values.flat[random.integers(values.size, size=2)] = random.choice(specials, 2)
    return values


@pytest.mark.parametrize("dtype", DTYPES)
def test_prints_as_numpy_does(dtype):
    random = np.random.default_rng(DTYPES.index(dtype))
    shapes = [(), (0, 3), (1001,), (1000,), (7, 7, 21), (2, 600), (1,) * 28 + (2, 5)]
    shapes += [random.choice([1, 2, 3, 7, 30], random.integers(0, 4)) for _ in range(40)]
    arrays = {}
    for i, shape in enumerate(shapes):
        with np.errstate(all="ignore"):
            empty = 0 in shape
            array = (np.zeros(shape) if empty else random_reals(random, shape)).astype(dtype)
            if "c" in dtype and not empty:
                array.imag = random_reals(random, shape)
        arrays[f"x{i}"] = array
    expected = "".join(f"{array!s}\n" for array in arrays.values())
    arguments = ["eval", ", ".join(arrays), *saved(**arrays)]
    assert output_on_a_terminal(*arguments) == expected
    assert output(*arguments) == "".join(map(in_full, arrays.values()))


@pytest.mark.parametrize(
    "text",
    ["[1, 2]", "[[1.5], [-2e3],]", "[True, False]", "[True, 2]", "[1, 2+3j]", "[]", "[[], []]"],
)
def test_lists_mean_what_they_do_in_numpy(text):
    assert_same(evaluate("x", f"x={text}"), eval(text))


def test_a_printed_array_can_be_pasted_back():
    assert_same(evaluate("x", "x=[[ 1.  nan]\n [-3.   4.]]"), [[1, np.nan], [-3, 4]])


def test_numbers_are_weak():
    x = np.float32([1, 2])
    assert_same(evaluate("x*k + n", "k=0.1", "n=-3", x=x), x * 0.1 + -3)
    assert_same(evaluate("x*k", "k=2j", x=x), x * 2j)


@pytest.mark.parametrize("formula", ["-x", "-o + x", "-hypot(x, 0)", "-j*x", "-1*x"])
def test_a_formula_may_start_with_a_minus(formula):
    operands = [f"{name}={value}" for name, value in [("o", 4), ("j", 1)] if f"-{name}" in formula]
    assert float(output("eval", "-j2", formula, "x=2", *operands)) == -2


def test_flags():
    column = "y=[[1], [2]]"
    assert output("eval", "x + y", "x=[10, 20]", column) == "[[11 21]\n [12 22]]\n"
    assert output("eval", "x + y", "x=[10, 20]", column, "--leading") == "[[11]\n [22]]\n"
    assert "(2,1)" in refusal("eval", "x + y", "x=[10, 20]", column, "--strict")
    assert_same(evaluate("x / 2", "x=[3, 600]", "--dtype", "uint8"), np.uint8([1, 255]))
    assert re.search(r"threads: +3\n", output("info", "--threads", "3"))


def test_the_memory_cap_refuses_a_copy():
    p = np.ones((300, 300))
    arguments = ["eval", "p += p.T", *saved(p=p), "--memory-cap"]
    assert "cap" in refusal(*arguments, "0")
    assert output(*arguments, "1.5MiB") == in_full(p + p)


def test_each_value_of_a_tuple_has_its_own_output():
    arguments = ["eval", "t = 2*x; t, sum(t)", "x=[1, 2]", "-o", "a.npy"]
    assert "2 values" in refusal(*arguments)
    assert "two values" in refusal(*arguments, "-o", "./a.npy")
    output(*arguments, "-o", "b.csv")
    assert_same(np.load("a.npy"), [2, 4])
    assert Path("b.csv").read_text() == "6\n"


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["x +* 2", "x=1"], "^"),
        (["hieght", "height=1"], "'height'"),
        (["x", "x=1", "x=2"], "given twice"),
        (["x", "+", "1"], "not NAME=VALUE"),
        (["x", "x="], "nothing follows"),
        (["x", "x=1,5"], "nor a number"),
        (["x", "x=1e999"], "too large"),
        (["x", "x=missing.npy"], "missing.npy: cannot read: No such file"),
        (["x", "x=."], "Is a directory"),
        (["x", "x=[1, 2"], "lacks a ']'"),
        (["x", "x=[1,5 2,5]"], "expected a comma"),
        (["x", "x=[[1], [2, 3]]"], "ragged"),
        (["x", "x=[[1], 2]"], "expected '['"),
        (["x", "x=" + "[" * 50000], "32 axes"),
        (["x", "x=float32[5]"], "only `explain`"),
        (["x", "x=1", "-o", "out.xlsx"], "--format"),
        (["x", "x=1", "-o", "no/such.npy"], "no/such.npy: cannot create"),
        (["x", "x=[[[1]]]", "-o", "out.csv"], "(1,1,1)"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_mistakes_are_named(arguments, words):
    assert words in refusal("eval", *arguments)
    assert list(Path().iterdir()) == []


@pytest.mark.parametrize(
    "arguments",
    ["", "evaluate x", "eval", "info x", "eval 1 --fast", "eval 1 -o", "eval 1 -j 0"]
    + [f"eval 1 --{flag} -1" for flag in ["dtype", "format", "memory-cap", "decimal", "skip"]],
)
def test_misuse_points_to_the_help(arguments):
    assert "--help" in refusal(*arguments.split(), status=2)


def test_explain_takes_shapes_and_files():
    text = output("explain", "x + y", "x=float32[5]", "y=float32[5, 1]")
    assert "(5,5)" in text
    assert output("explain", "x + y", *saved(x=np.ones(5, "f4"), y=np.ones((5, 1), "f4"))) == text


def test_explain_shows_a_failure_and_fails():
    result = run("explain", "a + b", "a=(3,4)", "b=(4,3)")
    assert result.returncode == 1
    assert b".T" in result.stdout
    assert b"(3,4)" in result.stderr
    assert "not a dtype" in refusal("explain", "a", "a=float31[3]")
    assert "a shape is" in refusal("explain", "a", "a=float32[-3]")


def test_every_function_that_is_listed_can_be_called():
    calls = re.findall(r"^  (\w+\(.*\))$", output("functions"), re.MULTILINE)
    assert len(calls) > 110
    operands = [f"{name}=[1, 2]" for name in ["x", "y", "low", "high", "condition"]]
    assert output("eval", ", ".join(calls), *operands).count("\n") == len(calls)


def test_routines_are_listed_and_run():
    assert {"nanmean", "FUNCTION.reduce"} <= set(output("functions").split())
    assert output("eval", "cumsum(x[x > 1]), roll(x, 1)[[0, 2]]", "x=[1, 2, 3]") == "[2 5]\n[3 2]\n"


def test_version_and_info():
    version = re.fullmatch(r"fusecast (\d+\.\d+\.\d+)\n", output("--version"))[1]
    assert re.fullmatch(
        rf"version: +{version}\ninstruction set: \w+\ncompiled loops: +(not )?available\n"
        r"maths library: .+\nthreads: +\d+\n",
        output("info"),
    )


@pytest.mark.parametrize("page", ["cli/fusecast.1", "docs/command.md"])
def test_the_manuals_have_every_flag(page):
    text = (ROOT / page).read_text().replace("\\-", "-")
    assert [flag for flag in re.findall(r"--[a-z-]+", output("--help")) if flag not in text] == []


@pytest.mark.parametrize(
    ("name", "pattern"),
    [
        ("shapes", r"x \+ y is \(4,3\):\n\[\[11 21 31\](?s:.*)fails:(?s:.*)is \(5,5\)"),
        ("fusing", r"fused +1 +80\d\d\d\n.* 2 +160\d\d\d\nassigned into y +0 +0\n"),
        ("cities", r"\nLondon +0 +344 +5570 "),
    ],
    ids=["shapes", "fusing", "cities"],
)
def test_examples(name, pattern):
    assert re.search(pattern, subprocess.check_output([BUILD / "examples" / name], text=True))
