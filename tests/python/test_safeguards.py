"""A formula does what it seems to say, or it is refused or warned of."""

import contextlib
import math
import re
import subprocess
import warnings
import weakref

import numpy as np
import pandas as pd
import pytest
import scipy.special

import fusecast as fc
from command import COMMAND
from oracle import assert_same


def command(*words):
    return subprocess.run([COMMAND, "eval", *words], capture_output=True, text=True)


def test_a_bare_name_is_written_only_where_nothing_else_could_be_meant():
    data = {"p": np.arange(3.0), "t": np.full(3, 7.0)}
    with pytest.raises(ValueError, match=r"t\[\.\.\.\] ="):
        fc.evaluate("t = p*2; t + 1", data)
    records = np.zeros(3, [("p", float), ("t", float)])
    for names in [pd.DataFrame(data), records, {**globals(), **data}]:
        with pytest.raises(ValueError, match=r"t\[\.\.\.\] ="):
            fc.evaluate("t = p*2", names)
    assert data["t"].tolist() == [7, 7, 7]
    assert fc.evaluate("t = p*2", data) is data["t"]
    assert fc.evaluate("t[...] = p*3; t + 1", data).tolist() == [1, 4, 7]


def test_bare_e_must_be_bound():
    with pytest.raises(NameError, match=r"write np\.e"):
        fc.evaluate("2*e", {})
    assert fc.evaluate("e + np.e", {"e": 1}) == 1 + math.e


@pytest.mark.parametrize("flag", [True, False])
def test_inverting_a_python_bool_is_not(flag):
    a = np.arange(1, 3)
    assert_same(fc.evaluate("where(~flag, a, 0)", {"flag": flag, "a": a}), a * (not flag))
    assert fc.evaluate("~n", {"n": int(flag)}) == ~int(flag)


@pytest.mark.parametrize("text", ["a > 1 & mask", "mask | a == 1", "a > a ^ mask", "a > 1 & a"])
def test_a_bitwise_operator_beside_one_comparison_needs_parentheses(text):
    with pytest.raises(SyntaxError, match="binds tighter"):
        fc.evaluate(text, {"a": np.arange(2), "mask": np.array([True, False])})


def test_a_test_of_bits_needs_none():
    assert fc.evaluate("a & 1 == 0", {"a": np.arange(2)}).tolist() == [True, False]


@pytest.mark.parametrize("text", ["where(c, b, 300)", "where(c, -1, b)", "b if c else 256"])
def test_a_choice_does_not_wrap_its_number(text):
    with pytest.raises(OverflowError):
        fc.evaluate(text, {"c": np.array([True, False]), "b": np.ones(2, np.uint8)})


def test_re_evaluate_never_switches_to_other_variables():
    a = np.zeros(2)  # noqa: F841
    names = {"a": np.ones(2)}
    fc.evaluate("a + 1", names)
    with pytest.raises(RuntimeError, match="pass it again"):
        fc.re_evaluate()
    assert fc.re_evaluate(names).tolist() == [2, 2]
    table = pd.DataFrame(names)
    fc.evaluate("a + 1", table)
    table["a"] = 5.0
    assert list(fc.re_evaluate()) == [6, 6]


def test_re_evaluate_finds_a_view_again_while_its_base_lives():
    a, o = np.ones(2), np.zeros(6)
    fc.evaluate("a + 1", out=o[1:-1][::-2])
    a += 1
    fc.re_evaluate()
    assert o.tolist() == [0, 0, 3, 0, 3, 0]
    alive = weakref.ref(o)
    del o
    assert alive() is None
    with pytest.raises(RuntimeError, match="no longer exists"):
        fc.re_evaluate()


@pytest.mark.parametrize("size", [3, 1000, 1_000_000])
@pytest.mark.parametrize(
    ("text", "kind"),
    [
        ("7 // n", "divide"),
        ("n % 0", "divide"),
        ("int32(x)", "invalid"),
        ("n[...] = nan", "invalid"),
    ],
)
def test_an_invented_integer_follows_errstate(text, kind, size):
    def run():
        names = {"n": np.arange(size)[::-1].copy(), "x": np.r_[np.ones(size), np.nan]}
        return fc.evaluate(text, names, casting="unsafe")

    for _ in range(5):  # the last calls run a kept plan
        with pytest.warns(RuntimeWarning, match=kind):
            assert run()[-1] == 0
    with np.errstate(**{kind: "raise"}), pytest.raises(FloatingPointError):
        run()
    with np.errstate(all="raise", **{kind: "ignore"}):
        run()
    with np.errstate(all="raise"):
        fc.evaluate("1 + 1")


def test_no_other_function_is_suggested_for_one_that_exists_elsewhere():
    misled = []
    for module in [np, np.linalg, math, scipy.special]:
        for name in dir(module):
            try:
                with contextlib.suppress(TypeError, SyntaxError):
                    fc.Formula(f"{name}(x)")
            except NameError as error:
                advice = re.search(r"did you mean '(\w+)'", str(error))
                if advice and callable(getattr(module, name)):
                    misled.append((name, advice[1]))
    assert misled == [("lgamma", "gammaln"), ("radian", "radians")]
    with pytest.raises(NameError, match="did you mean 'maximum'"):
        fc.Formula("maximun(x, y)")


def test_days_of_work_and_a_result_past_all_memory_are_refused_at_once():
    x = np.ones(100_000)
    with pytest.raises(ValueError, match="raise the work cap"):
        fc.evaluate("sum(sin(x[:, None, None] + x[:, None] + x))")
    with pytest.raises(ValueError, match="raise the work cap"):
        fc.lazy(x).sum().materialize(work_cap=100)
    assert fc.evaluate("sum(x)", work_cap=math.inf) == x.size
    with pytest.raises(MemoryError):
        fc.evaluate("x[:, None, None] + x[:, None] + x[:1000]")


@pytest.mark.parametrize("descr", ["<d", ">d", "float64", "?", "|B", "=l", "half", ">F", "int"])
def test_the_command_reads_any_spelling_of_a_dtype(descr, tmp_path):
    x = np.arange(2).astype(descr)
    with open(tmp_path / "x.npy", "wb") as file:
        header = {"descr": descr, "fortran_order": False, "shape": (2,)}
        np.lib.format.write_array_header_1_0(file, header)
        file.write(x.tobytes())
    assert command("x", f"x={tmp_path}/x.npy").stdout == f"{np.load(tmp_path / 'x.npy')}\n"


def test_the_command_warns_of_invented_integers_and_caps_its_work():
    run = command("7 // n + int8(x)", "n=[0, 1]", "x=[1, -inf]")
    assert (run.returncode, run.stdout) == (0, "[   1 -121]\n")
    assert "divided by zero" in run.stderr
    assert "cast to an integer" in run.stderr
    assert "work cap" in command("sum(n)", "n=[0, 1]", "--work-cap", "0").stderr


@pytest.mark.parametrize("size", [3, 1000, 300_000])
@pytest.mark.parametrize("source", ["complex64", "complex128"])
def test_a_cast_that_drops_imaginary_parts_warns_as_in_numpy(source, size):
    z = np.full(size, 1 + 2j, source)
    for dtype in ["int8", "uint64", "float16", "float32", "float64"]:
        for _ in range(5):  # the last calls run a kept plan
            with pytest.warns(np.exceptions.ComplexWarning):
                assert fc.evaluate(f"{dtype}(z + 1) + 1")[-1] == 3
        for text in ["z", "1 + 2j"]:
            with pytest.warns(np.exceptions.ComplexWarning):
                fc.evaluate(text, out=np.empty(size, dtype), casting="unsafe")
    with pytest.warns(np.exceptions.ComplexWarning):
        fc.lazy(z).astype(float).materialize()
    with warnings.catch_warnings(action="error"):
        fc.evaluate("bool(z), complex64(z), real(z + 1), abs(z), var(z), std(z), round(z, 1)")
    assert "imaginary" in command("float64(z)", "z=[1+2j]").stderr


def test_locals_is_a_scope():
    p, t = np.arange(3.0), np.full(3, 7.0)
    for names in [locals(), vars(), {**locals(), "k": 1}]:
        with pytest.raises(ValueError, match=r"t\[\.\.\.\] ="):
            fc.evaluate("t = p*2", names)
    assert t.tolist() == [7, 7, 7]
    assert fc.evaluate("z = p*2", {"p": p, "z": t}) is t


def test_a_dict_that_happens_to_list_every_variable_is_no_scope():
    def double(z, p):
        fc.evaluate("z = p*2", {"z": z, "p": p})
        return z

    assert double(np.zeros(2), np.ones(2)).tolist() == [2, 2]
