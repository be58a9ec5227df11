"""Fused reductions and programs: their values, and that they hold nothing of the operands' size."""

import itertools
import math
import subprocess
import sys
import warnings

import numpy as np
import pytest

import fusecast as fc
from oracle import DTYPES, assert_close, assert_same, edge_values, identical

REDUCTIONS = ["sum", "prod", "min", "max", "mean", "var", "std", "any", "all", "argmin", "argmax"]
NEAREST = "argmin(sum((p[:, None, :] - centres)**2, axis=-1), axis=1)"
# Reduced results and no more: a hundredth of the operands below.
SMALL = 16_000
random = np.random.default_rng(0).random


def test_standardize():
    x = random((2000, 100))
    got = fc.evaluate("(x - mean(x, axis=0)) / std(x, axis=0)", memory_cap=SMALL)
    assert_close(got, (x - x.mean(axis=0)) / x.std(axis=0))


def test_softmax():
    x = random((500, 400))
    formula = "t = exp(x - max(x, axis=-1, keepdims=True)); t / sum(t, axis=-1, keepdims=True)"
    t = np.exp(x - x.max(axis=-1, keepdims=True))
    assert_close(fc.evaluate(formula, {"x": x}, memory_cap=SMALL), t / t.sum(-1, keepdims=True))


def test_nearest_centre():
    p, centres = random((5000, 3)), random((100, 3))
    expected = ((p[:, None, :] - centres) ** 2).sum(axis=-1).argmin(axis=1)
    assert_same(fc.evaluate(NEAREST, memory_cap=0), expected)


def test_count():
    a, b = random(200_000), np.where(random(200_000) < 0.1, np.nan, 1)
    got = fc.evaluate("sum((0.2 < a < 0.8) and not isnan(b))", memory_cap=0)
    assert_same(got, np.sum((a > 0.2) & (a < 0.8) & ~np.isnan(b)))


def test_stencil():
    u, v, expected = random((400, 500)), np.zeros((400, 500)), np.zeros((400, 500))
    formula = "v[1:-1, 1:-1] = 0.25*(u[:-2, 1:-1] + u[2:, 1:-1] + u[1:-1, :-2] + u[1:-1, 2:])"
    fc.evaluate(formula, memory_cap=0)
    exec(formula, {"u": u, "v": expected})
    assert_same(v, expected)


def test_adam():
    ours = dict(zip("mvwg", random((4, 200_000)), strict=True), b1=0.9, b2=0.999, lr=0.01)
    theirs = {name: np.copy(x) for name, x in ours.items()}
    formula = "m[:] = b1*m + (1 - b1)*g; v[:] = b2*v + (1 - b2)*g*g; w -= lr*m / (sqrt(v) + 1e-8)"
    fc.evaluate(formula, ours, memory_cap=0)
    exec(formula, {"sqrt": np.sqrt}, theirs)
    for name in "mvw":
        assert_same(ours[name], theirs[name])


@pytest.mark.skipif(sys.platform != "linux", reason="reads the peak from /proc")
def test_nearest_centre_of_a_million_points_holds_under_2_mb():
    script = f"""
import pathlib, re, numpy as np, fusecast as fc
status = pathlib.Path("/proc/self/status")
def peak(): return int(re.search(r"VmHWM:\\s*(\\d+)", status.read_text())[1])
p, centres, out = np.ones((1_000_000, 3)), np.ones((100, 3)), np.ones(1_000_000, int)
before = peak()
fc.evaluate({NEAREST!r}, out=out)
print(peak() - before)
"""
    assert int(subprocess.check_output([sys.executable, "-c", script])) < 2000


def test_float32_sums_do_not_stall():
    x = np.ones((1001, 2), np.float32)
    x[0] = 2**24
    assert_same(fc.evaluate("sum(x, axis=0)"), np.float32([16778216, 16778216]))


def test_std_far_from_zero():
    x = 1e9 + np.arange(10_000) % 2  # noqa: F841
    assert fc.evaluate("std(x)") == 0.5


@pytest.mark.parametrize("shape", [(300_000, 2), (2, 300_000), (700, 900)])
@pytest.mark.parametrize("axis", [0, 1])
def test_sums_are_as_accurate_as_pairwise_along_any_axis(shape, axis):
    x = np.full(shape, 0.1)
    exact = math.fsum([0.1] * shape[axis])
    bound = max(1, math.log2(shape[axis])) * np.spacing(exact)
    assert np.abs(fc.evaluate("sum(x, axis=axis)", {"x": x, "axis": axis}) - exact).max() <= bound


def by_numpy(name, x, **options):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        return getattr(np, name)(x, **options)


@pytest.mark.parametrize("name", REDUCTIONS)
@pytest.mark.parametrize("dtype", DTYPES, ids=str)
def test_dtypes_and_empty_input(name, dtype):
    x = (np.arange(12).reshape(3, 4) % 3).astype(dtype)
    for operand, axis in itertools.product([x, x[:0], x[:, :0]], [None, 0, 1]):
        formula = f"{name}(x, axis={axis})"
        try:
            expected = by_numpy(name, operand, axis=axis)
        except ValueError:
            with pytest.raises(ValueError, match=name):
                fc.evaluate(formula, {"x": operand})
        else:
            rtol = 4 * np.finfo(expected.dtype).eps if expected.dtype.kind in "fc" else 0
            assert_close(fc.evaluate(formula, {"x": operand}), expected, rtol)


@pytest.mark.parametrize("name", ["min", "max", "argmin", "argmax", "any", "all"])
@pytest.mark.parametrize("dtype", DTYPES, ids=str)
def test_edge_values(name, dtype):
    pairs = np.stack(np.meshgrid(edge_values(dtype), edge_values(dtype))).reshape(2, -1)
    for x, axis in [(pairs, 0), (pairs.T.copy(), 1), (pairs, 1), (pairs, None)]:
        got, expected = fc.evaluate(f"{name}(x, axis={axis})"), by_numpy(name, x, axis=axis)
        assert identical(got, expected, signed_zeros=False).all()


@pytest.mark.parametrize("name", ["sum", "prod", "mean", "var", "std"])
def test_dtype_and_ddof(name):
    x = np.arange(1, 7, dtype=np.int8).reshape(2, 3)
    ddofs = [{"ddof": 1}, {"ddof": 3}, {"ddof": 4}] if name in ("var", "std") else []
    for options in [{"dtype": "float32"}, {"dtype": "complex128"}, *ddofs]:
        got = fc.call(name, x, axis=1, **options).materialize()
        assert_close(got, by_numpy(name, x, axis=1, **options), 1e-6)


@pytest.mark.parametrize("name", ["any", "all", "argmax", "argmin"])
def test_a_search_of_long_rows_finds_its_answer_anywhere(name):
    places = [0, 255, 256, 257, 2303, 2304, 20_735, 20_736, 29_999]
    m = np.zeros((len(places) + 1, 30_000), bool)
    m[range(len(places)), places] = True
    m = m if name in ("any", "argmax") else ~m
    assert_same(fc.evaluate(f"{name}(m, axis=1)"), getattr(m, name)(axis=1))


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_a_long_product_that_reaches_zero_or_infinity(dtype):
    odd = [0.0, -0.0, np.inf, -np.inf, np.nan, -2.0]
    x = np.ones((len(odd) ** 2, 1500), dtype)
    x[:, [10, 1400]] = list(itertools.product(odd, odd))
    with np.errstate(invalid="ignore"):
        assert_same(fc.evaluate("prod(x, axis=1)"), x.prod(axis=1))
