"""The module's numbers and printing, against NumPy and the host's library."""

import ast
import random
import re
from pathlib import Path

import numpy as np
import pytest

import fusecast

DTYPES = ["bool", "int8", "uint8", "int16", "uint16", "float32"]
FORMS = [
    *(
        f"({{}} {operator} {{}})"
        for operator in ["+", "-", "*", "/", "//", "%", "<", "==", "&", ">>"]
    ),
    *("where({}, {}, {})", "maximum({}, {})", "clip({}, {}, {})", "abs({})", "({} * 3)"),
    *("({} + 0.25)", "uint8({})", "float32({})", "sqrt({})", "floor({})", "{}[::-1]"),
    *("max({}, axis=-1, keepdims=True)", "sum({}, axis=0, keepdims=True)"),
]
FLOAT32_ALONE = {np.dtype("float16"), np.dtype("float64")}


def on_board(x):
    return f"fc.view(bytearray({x.tobytes()!r}), shape={x.shape}, dtype='{x.dtype}')"


def random_operand(rng):
    shape = [(5, 70), (70,), (5, 1)][rng.integers(3)]
    dtype = np.dtype(DTYPES[rng.integers(len(DTYPES))])
    values = rng.normal(0, 50, shape) if dtype.kind == "f" else rng.integers(-300, 300, shape)
    return values > 0 if dtype.kind == "b" else values.astype(dtype)


def random_formula(chooser, operands):
    """One that stays within the module's dtypes at every step, and the host's value for it."""
    terms, value = list(operands), None
    while len(terms) < len(operands) + 5:
        form = chooser.choice(FORMS)
        term = form.format(terms[-1], *chooser.choices(terms, k=2))
        try:
            result = fusecast.evaluate(term, operands)
        except (TypeError, OverflowError):
            continue
        rounds_sum = form.startswith("sum") and result.dtype.kind == "f"
        compares_widely = "int64" in fusecast.explain(term, operands) and result.dtype.kind == "b"
        if result.dtype not in FLOAT32_ALONE and not rounds_sum and not compares_widely:
            terms.append(term)
            value = result
    return terms[-1], value


@pytest.mark.parametrize(
    "collects", [False, True], ids=["as usual", "collecting at each allocation"]
)
def test_random_formulas_have_the_hosts_bits(board, collects):
    rng, chooser = np.random.default_rng(collects), random.Random(collects)
    script, cases = ["gc.threshold(1)"] if collects else [], []
    with np.errstate(all="ignore"):
        for index in range(40 if collects else 200):
            operands = {name: random_operand(rng) for name in "abc"}
            formula, expected = random_formula(chooser, operands)
            names = ", ".join(f"'{name}': {on_board(x)}" for name, x in operands.items())
            call = f"fc.{'prepare' if index % 2 else 'evaluate'}({formula!r}, {{{names}}})"
            script.append(f"r = {call}{'()' * (index % 2)}; print((r.dtype, r.shape, bytes(r)))")
            cases.append((formula, expected))
    lines = board("\n".join(script), heap="8m").splitlines()
    for (formula, expected), line in zip(cases, lines, strict=True):
        dtype, shape, data = ast.literal_eval(line)
        actual = np.frombuffer(data, dtype).reshape(shape)
        np.testing.assert_array_equal(actual, expected, formula, strict=True)


@pytest.mark.parametrize(
    "formula", ["exp(x)", "log(y)", "sin(x)", "cos(x)", "arctan2(x, y)", "y**x", "sqrt(y)"]
)
def test_maths_is_within_two_ulp(board, formula):
    rng = np.random.default_rng(1)
    operands = {"x": rng.uniform(-9, 9, 2000), "y": rng.uniform(0, 99, 2000)}
    operands = {name: x.astype(np.float32) for name, x in operands.items()}
    script = "".join(f"{name} = {on_board(x)}\n" for name, x in operands.items())
    data = ast.literal_eval(board(script + f"print(bytes(fc.evaluate({formula!r})))"))
    exact = eval(formula, vars(np), {name: x.astype(float) for name, x in operands.items()})
    errors = (np.frombuffer(data, np.float32) - exact) / np.spacing(exact.astype(np.float32))
    assert abs(errors).max() <= 2


def test_numbers_are_read_to_the_nearest_float32(board):
    rng = np.random.default_rng(2)
    floats = rng.integers(1, 0x7F7FFFFF, 300).astype(np.uint32).view(np.float32)
    floats[:3] = [1e-45, 1.1754942e-38, 16777216]
    cases = {"3.4028236e38": np.inf, "1e999": np.inf, "7e-46": 0, "1e-999": 0, "0.0": 0}
    for x in floats:
        above = np.nextafter(x, np.float32("inf"))
        digits, exponent = f"{(float(x) + float(above)) / 2:.120e}".split("e")
        cases[f"{float(x):.8e}"] = x
        cases[f"{digits}e{exponent}"] = above if x.view(np.uint32) % 2 else x
        cases[f"{digits}{'0' * 99}1e{exponent}"] = above
    output = board(f"""
        one = array('f', [1])
        for text in {list(cases)}:
            print(bytes(fc.evaluate('one * ' + text)))
    """)
    for (text, expected), line in zip(cases.items(), output.splitlines(), strict=True):
        assert ast.literal_eval(line) == np.float32(expected).tobytes(), text


def test_arrays_print_as_numpys_do(board):
    rng = np.random.default_rng(3)
    arrays = [np.float32([np.nan, -np.inf, 1.5, -0.0]), np.float32([1e30, np.nan]), np.int8([])]
    for shape in [(1,), (40,), (3, 30), (2, 2, 3), (1500,), (40, 40), (7, 2, 9, 9)]:
        arrays += [rng.random(shape) < 0.5, rng.integers(-(2**40), 99, shape), np.ones(shape, "u2")]
        for scale in (1, 1e-3, 1e5, 1e-20):
            arrays.append(
                (rng.uniform(1, 9, shape) * rng.choice([-scale, scale], shape)).astype("f4")
            )
        arrays.append(rng.integers(0, 999, shape).astype("f4") / 8)
    output = board("\n".join(f"print({on_board(x)}, end='|')" for x in arrays))
    assert output.split("|")[:-1] == [str(x) for x in arrays]


def test_the_examples_of_the_manual(board):
    page = (Path(__file__).resolve().parents[2] / "docs/micropython.md").read_text()
    examples = re.findall(r"```py\n(.*?)```\n```text\n(.*?)```", page, re.DOTALL)
    assert len(examples) == page.count("```py\n") > 2
    for script, output in examples:
        assert board(script, prelude="") == output
