"""@fuse gives NumPy's dtypes, values and errors for each call that it knows, over every dtype."""

import copy
import itertools
import warnings

import numpy as np
import pytest

import fusecast as fc

pytestmark = pytest.mark.usefixtures("no_styles")

DTYPES = "? i1 u1 i2 u4 i8 u8 f2 f4 f8 c8 c16".split()  # noqa: SIM905


NUMBERS = [True, 2, -1, 300, 2**63, 0.5, 2.0, 1j, np.float32(2), np.int8(2), np.array(2.0)]


def outcome(function, *operands):
    with warnings.catch_warnings(), np.errstate(all="ignore"):
        warnings.simplefilter("ignore")
        try:
            return function(*map(copy.copy, operands))
        except (TypeError, ValueError, IndexError, ArithmeticError) as error:
            return type(error), str(error)


def assert_same_outcome(plain, fused, *operands):
    expected, got = outcome(plain, *operands), outcome(fused, *operands)
    assert type(got) is type(expected), operands
    if isinstance(expected, tuple | int):
        assert got == expected, operands
    else:
        assert (got.dtype, got.shape) == (expected.dtype, expected.shape), operands
        tolerance = 8 * np.finfo(got.dtype).eps if got.dtype.kind in "fc" else 0
        assert np.allclose(got, expected, tolerance, tolerance, equal_nan=True), operands


@pytest.mark.parametrize(
    "body",
    [
        *(f"return x {op} y" for op in ("+", "-", "*", "/", "//", "%", "**", "&", "<<", "<", "==")),
        *(f"x {op}= y; return x" for op in ("+", "/", "**", "|")),
        *("return y - x", "return y ** x", "x[1:] = y; return x", "x[x > 1] = y; return x"),
        *("return np.where(x > 1, x, y)", "return np.clip(x, 1, y)", "return x.clip(y, None)"),
        *("return np.full_like(x, y)", "return np.maximum(x, y, out=x)", "x[0] = y; return x"),
        *("t = x.copy(); t *= y; return t", "x[x > 1] *= y; return x", "return np.hypot(x, y)"),
    ],
)
def test_every_pair_of_dtypes(body):
    scope = {"np": np}
    exec(f"def function(x, y): {body}", scope)
    arrays = [np.array([1, 2, 3]).astype(dtype) for dtype in DTYPES]
    for x, y in itertools.product(arrays, [*NUMBERS, *(array[1:2] for array in arrays)]):
        if "**" in body and x.dtype.kind == "c" and np.all(y == 300):
            continue  # NumPy's own error grows with the exponent
        assert_same_outcome(scope["function"], fc.fuse(scope["function"]), x, y)


@pytest.mark.parametrize(
    "text",
    [
        *(f"x.{name}({axis})" for name in ("sum", "mean", "max", "any") for axis in ("", "0")),
        *(
            "np.prod(x, axis=(0, -1), keepdims=True)",
            "x.std(1, ddof=1)",
            "np.var(x)",
            "x.argmin(1)",
        ),
        *("x.sum(dtype=float)", "x.sum(dtype='i1')", "x.sum(2)", "x.var(0, ddof=2)", "x.sum(())"),
        *("-x", "+x", "~x", "abs(x)", "x ** 2", "x ** 0.5", "x ** -1", "np.sqrt(x)", "np.floor(x)"),
        *("np.roll(x, 1)", "np.roll(x * 2, -4, 1)", "np.roll(x, 1, 2)", "np.roll(x, (1, 1), 0)"),
        *(
            "np.roll(x.T, 1, 0)",
            "np.roll(x, 0.5)",
            "np.roll(x, True)",
            "np.roll(x, (1, 1))",
            "np.roll(x)",
        ),
        *(
            "np.diff(x)",
            "np.diff(x, axis=0)",
            "np.diff(x[:1], axis=0)",
            "np.diff(x, 2)",
            "np.diff(x, axis=None)",
        ),
        *("np.linalg.norm(x - 1, axis=1)", "np.linalg.norm(x)", "np.linalg.norm(x, axis=(0, 1))"),
        *("np.count_nonzero(x > 1)", "np.count_nonzero(x, 0)", "np.nanmean(x / x, 0)", "np.ptp(x)"),
        *("np.nanstd(x / x, keepdims=True)", "np.nan_to_num(x / x, nan=2)", "np.nan_to_num(1 / x)"),
        *("np.isclose(x, 1.1, 0.2)", "np.isclose(x, x[0], atol=1)", "np.isclose(x, x.T)"),
        *("x.round(1)", "np.round(x)", "x.real * 2", "x.imag * 2", "np.sign(x)", "np.conj(x)"),
        *("(-x.real).astype('u1')", "x.astype(complex)", "x.astype(bool)", "np.outer(x[0], x[1])"),
        *(
            "np.where(x, 1, 0.5)",
            "np.where(x, 1, 0)",
            "np.ones_like(x, int)",
            "x[:0] * 2",
            "x[True]*2",
        ),
    ],
)
def test_every_dtype(text):
    plain = eval(f"lambda x: {text}")
    for dtype in [*DTYPES, ">f8", "q", "g"]:
        assert_same_outcome(plain, fc.fuse(plain), np.array([[1, 2, 3], [3, 0, 1]]).astype(dtype))


ROUTINES = """
np.cumsum(x * 2); x.cumsum(0) + x; np.nancumsum(x / x, 1); (x > 9).cumprod(axis=-1); x.cumsum(2)
np.maximum.accumulate(x); np.add.accumulate(x, axis=1)[:, 1:] - x[:, :-1]; np.cumsum(x.T, 0)
np.cumsum(x, dtype=float); np.fmin.accumulate(x, None); np.nanprod(x / x, 0); np.nanvar(x, ddof=1)
x.sum(where=x > 9); np.max(x, 0, where=x > 9, initial=2); x.min(where=x > 9); x.sum(1, initial=2)
np.mean(x, 1, where=i[0] > 9); x.any(where=i); x.std(where=True); x[x > 9].mean(); x[x > 9].max()
np.sum(x[x > 9] * 2); x[x > 999].sum(); x[i > 9].sum(0); np.var(x[i > 9]); x[i > 9].all()
np.pad(x, 1); np.pad(x + x, ((1, 0), (2, 3)), 'reflect'); np.pad(x, 1, constant_values=3)
np.pad(x, 1, 'mean'); np.pad(x, -1); np.pad(x, (1, 2), mode='edge')[1:] * 2; np.pad(x, 1.5)
np.isin(x, x[0, :3]); np.isin(i, x[0], invert=True); np.isin(x, 2); np.isin(x, (1, 2))
np.searchsorted(t, x); np.searchsorted(t, x, 'right') * 2; np.searchsorted(t, 3)
np.searchsorted(x, 1); np.interp(x, t, t * t); np.interp(x, t[2:9], t[:7], left=-1, right=1.5)
np.interp(x, t, t[1:]); np.median(x); np.median(x, 0); np.nanmedian(x / x, axis=1, keepdims=True)
np.quantile(x, 0.25, 1); np.percentile(x, 200); np.nanpercentile(x, 50)
np.quantile(x, t[:3] / 4, axis=0); np.nanquantile(x, t[:3] / 4, 1)
np.percentile(x, t[:3], 1, keepdims=True); np.quantile(x, 1); np.nanargmax(x / x, 0)
np.nanargmin(x * np.nan); np.average(x, 0, i + 1); np.average(x, weights=i * 0); np.average(x)
np.average(x, 1, t[:70]); np.digitize(x, t); np.digitize(x, x[0]); np.digitize(x, -t, True)
np.concatenate([x * 2, i]); np.concatenate((x, x), axis=1) + 1; np.stack([x, i, x], axis=-1)
np.concatenate([x, x], axis=None); np.concatenate(x); np.stack([x] * 2); np.stack([x, x[1:]])
np.concatenate([x, x, x, x]); np.concatenate([t, [1]]); np.stack([x.T, x.T]); np.concatenate([t, 1])
t[i] * x; t[i.astype('u1')] * x; x[i % 9]; x[i, i.T.ravel()[:70]]; t[x]; t[i + 999]; t[-i]; x[:, i]
np.take(t, i); np.take(x, i, 1); np.take(x, i * 3); np.take(t, i > 9); np.take(t, i, mode='wrap')
np.bincount(i.ravel()); np.bincount(i.ravel() * 2, x.ravel(), minlength=999); np.bincount(x.ravel())
np.bincount(i.ravel() - 9); np.bincount(i); np.flip(x) * 2; np.swapaxes(x, 0, 1)
np.linspace(0, 1, 70) * x
"""


@pytest.mark.parametrize("text", ROUTINES.strip().replace("\n", "; ").split("; "))
def test_routines(text):
    plain = eval(f"lambda x, i, t: {text}")
    fused = fc.fuse(plain)
    i, j = np.random.default_rng(0).integers(0, 50, (2, 70, 70))
    for dtype in ["?", "u1", "i4", "f2", "f4", "f8", "f8", "f8", "c16"]:
        operands = j.astype(dtype), i, np.arange(256.0)
        assert_same_outcome(plain, fused, *operands)
        results = [outcome(function, *operands) for function in (plain, fused)]
        assert len({x.flags.c_contiguous for x in results if isinstance(x, np.ndarray)}) < 2


def test_numbers_follow_python():
    fused = fc.fuse(lambda a, b: (a * b, a // b, a % b, a / b, a**b, -a))
    for a, b in itertools.product([-7, 2**62, 0, 2.5, -0.0, 1e308, np.float64(3)], [3, -2, 0, 0.5]):
        assert repr(outcome(fused, a, b)) == repr(outcome(fused.__wrapped__, a, b))
