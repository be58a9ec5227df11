"""@fuse cannot be seen: values, types, layouts, writes and errors are the plain function's."""

import asyncio
import collections
import concurrent.futures
import copy
import dataclasses
import functools
import inspect
import itertools
import json
import pickle
import sys
import threading
import traceback
import warnings
import weakref

import numpy as np
import pytest
import scipy.special

import fusecast as fc
import random_programs
from oracle import assert_close, assert_same

pytestmark = pytest.mark.usefixtures("no_styles")

EVALUATE = fc.evaluate
X = np.linspace(0.5, 6, 12).reshape(3, 4)


def gauss(x, mu=0.5, s=2):
    return np.exp(-((x - mu) ** 2) / (2 * s * s))


def standardize(x):
    return (x - x.mean(axis=0)) / np.std(x, axis=0)


def softmax(x):
    t = np.exp(x - np.max(x, axis=-1, keepdims=True))
    t /= t.sum(axis=-1, keepdims=True)
    return t


def distances(x):
    return np.sqrt(((x[:, None] - x.reshape(1, -1, 4)) ** 2).sum(-1)).T


def gelu(x):
    return x * (1 + scipy.special.erf(x / np.sqrt(2))) / 2


def nested(x):
    return fc.fuse(gauss)(x * 2) / len(x) / np.size(x)


def cannot_be_fused(x):
    return np.cumsum(x * 2, axis=1) + np.sort(-x) @ np.eye(4) + np.linalg.norm(x + 1)


def unusual_arguments(x):
    y = np.add(x, 1, dtype=np.float32) + x.sum(where=x > 2) + np.std(x, ddof=0.5)
    return y + np.maximum.accumulate(x) + x.astype(np.longdouble) + divmod(x, 2)[1]


def fancy_indices(x):
    return (x * 2)[x > 2].sum() + (x + 1)[[0, 2]] + x[np.argmax(x[:, 0])] + (x * 2).T.reshape(-1)[5]


def methods_and_attributes(x):
    y = x * 2
    return y.ravel().cumsum() * y.itemsize + y.tolist()[0][0] + np.concatenate([*y]) + y.item(3)


def branches(x):
    while (x * x).max() > 1:
        x = x / 2
    return x * float(x.sum()) + round(x.max(), 2) + len(f"{x.min():.3f} {x * 2}")


def writes_to_its_argument(x):
    before = x * 2
    x += 1
    x[0] = x[1] * 3
    np.negative(x, out=x)
    x.sort(axis=0)
    return before + x


def writes_through_an_alias(x):
    t = x * 2
    same, row, earlier = t, t[0], t + 1
    t += 1
    row *= 10
    return same + row + earlier


def writes_to_a_part(x):
    z = x * 1j
    z.real += 1
    z[z.imag > 3] = 0
    return z


def scalars_are_immutable(x):
    total = first = x.sum()
    total += 1
    return x * (total - first)


def keeps_its_dtype_in_place(x):
    t = x.astype(np.float32)
    t += x
    return t


def reuses_a_buffer(x):
    buffer, total = np.empty(4), 0
    for i in range(3):
        buffer[:] = i
        total = total + x * buffer
    return total


def accumulates_into_its_own_array(x):
    total = np.zeros((3, 4))
    alias = total
    total += x * 2
    result = x * total
    alias[...] = 0
    return result


def writes_after_asarray(x):
    raw = np.asarray(x)
    before = x * 2
    raw[...] = 0
    return before + x


def writes_through_flat(x):
    flat = x.flat
    before = x * 2
    flat[0] = 99
    return before + x


def arrays_within_sequences(x):
    raw = np.concatenate(collections.deque([x * 2, x]))
    total = x + [x[0] * 2, x[1], x[2]]  # noqa: RUF005
    np.asarray(x)[...] = 0
    return total + raw[:3]


def copies(x):
    other = copy.copy(x)
    other += 1
    return other + x + copy.deepcopy(x * 2)


def loops_for_long(x):
    for _ in range(6000):
        x = x + 1
    return x


@pytest.mark.parametrize(
    "function",
    [
        *(gauss, standardize, softmax, distances, gelu, nested),
        cannot_be_fused,
        unusual_arguments,
        fancy_indices,
        methods_and_attributes,
        branches,
        writes_to_its_argument,
        writes_through_an_alias,
        writes_to_a_part,
        scalars_are_immutable,
        keeps_its_dtype_in_place,
        reuses_a_buffer,
        accumulates_into_its_own_array,
        writes_after_asarray,
        writes_through_flat,
        arrays_within_sequences,
        copies,
        loops_for_long,
    ],
)
def test_the_answer_and_the_effects_are_numpys(function):
    ours, theirs = X.copy(), X.copy()
    got = fc.fuse(function)(ours)
    assert type(got) is np.ndarray
    assert_close(got, function(theirs))
    assert_same(ours, theirs)


def test_captured_values_are_never_stale():
    scale, offsets = 2, np.zeros(4)
    fused = fc.fuse(lambda x: x * scale + offsets)
    assert_same(fused(X), X * 2)
    scale, offsets[:] = 3, 1
    assert_same(fused(X), X * 3 + 1)


def test_a_result_in_an_object_keeps_its_values():
    box = dataclasses.make_dataclass("Box", ["values"])
    x = X.copy()
    got = fc.fuse(lambda x: box(x * 2))(x)
    x[...] = 0
    assert_same(got.values + 0, X * 2)


def test_masks_are_kept():
    masked = np.ma.masked_greater(X, 3)
    for function in (lambda x, m: x * 2 + m, lambda x, m: m + x * 2, lambda x, m: np.add(x * 2, m)):
        got = fc.fuse(function)(X, masked)
        assert_same(got.mask, masked.mask)
        assert_same(got.compressed(), (X * 3)[X <= 3])


def test_other_dtypes_are_left_to_numpy():
    days = np.arange(3).astype("m8[D]")
    assert_same(fc.fuse(lambda n, d: (n + 1) * d)(np.arange(3), days), np.arange(1, 4) * days)


def test_errors():
    with pytest.raises(ValueError, match=r"\(3,4\)"):
        fc.fuse(lambda x: x + x.T)(X)
    with pytest.raises(TypeError):
        fc.fuse(lambda x: x & x)(X)


def test_it_wraps_functions_and_methods():
    class Model:
        weight = 3

        @fc.fuse
        def predict(self, x):
            """Scale."""
            return self.weight * x

    assert_same(Model().predict(X), 3 * X)
    assert (Model.predict.__name__, Model.predict.__doc__) == ("predict", "Scale.")
    assert fc.fuse(gauss)(0.5) == 1


@pytest.mark.parametrize("first", range(0, 300, 100))
def test_random_programs(first):
    for seed in range(first, first + 100):
        source = random_programs.Writer(seed).source()
        expected = random_programs.observe(source, seed, lambda function: function)
        assert random_programs.observe(source, seed, fc.fuse) == expected, f"seed {seed}: {source}"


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


@pytest.mark.parametrize("length", [3, 40])  # NumPy reuses large temporaries, with their layouts
def test_layouts_are_numpys(length):
    def function(x, y):
        return (
            x * 2 + y,
            y + x * 2,
            y - x * 2,
            np.add(x * 2, y),
            x.sum(1) * 2,
            np.zeros_like(x[::2]),
        )

    cube = np.ones((length, length, length))
    views = [cube.transpose(axes) for axes in itertools.permutations(range(3))]
    fused = fc.fuse(function)
    for x, y in itertools.product(views, [*views, cube[0].T, cube[:, :1]]):
        assert [r.strides for r in fused(x, y)] == [r.strides for r in function(x, y)]


@pytest.mark.parametrize("limit", [0.5, 0.999, 2])
def test_masks_that_pick_many_few_or_none(limit):
    def function(x, y):
        mask = y > limit
        x[y > limit] = np.exp(y[y > limit]) + x[y > limit]
        picked = np.cumsum(x[mask])
        x[mask] = 1 - x[mask]
        y[mask] = 0
        return x, y, picked

    x, y = np.random.default_rng(0).random((2, 100, 100))
    results = [f(x.copy(), y.copy()) for f in (fc.fuse(function), function)]
    for got, expected in zip(*results, strict=True):
        assert_close(got, expected)


def test_an_error_comes_on_its_line_after_the_earlier_statements():
    @fc.fuse
    def function(x, y):
        t = x * 2
        x += t
        try:
            u = t + 1
            u = u + y
            x[...] = 0
        except ValueError as error:
            return u, traceback.extract_tb(error.__traceback__)[-1].line

    x = X.copy()
    u, line = function(x, np.ones(5))
    assert line == "u = u + y"
    assert_same(u, X * 2 + 1)
    assert_same(x, X + X * 2)


def test_unknown_code_sees_real_arrays():
    def function(x):
        t = x * 2 + 1
        before = t * 3
        np.random.default_rng(0).shuffle(t)
        return before + t, isinstance(x - 1, np.ndarray), json.dumps((t + 1).tolist()), bytes(t * 2)

    got, expected = fc.fuse(function)(X), function(X)
    assert_same(got[0], expected[0])
    assert got[1:] == expected[1:]


def test_code_that_reads_the_frame_finds_the_temporaries():
    compute = fc.evaluate

    def by_locals(x):
        t = x * 2 + 1
        u = t * t
        return locals()["t"] + u

    def by_formula(x):
        t = x * 2 + 1
        u = t * t
        return compute("t + 0") + u

    def by_alias(x, text="t + 0"):
        t = x * 2 + 1
        u = t * t
        return EVALUATE(text) + u

    def by_closure(x):
        t = x * 2 + 1
        u = t * t
        return (lambda: t)() + u

    for function in (by_locals, by_formula, by_alias, by_closure):
        assert_same(fc.fuse(function)(X), function(X))


def test_a_debugger_sees_every_line_and_variable():
    def function(x):
        t = x * 2
        u = t + 1
        return u * u

    def seen_in(traced):
        seen = []

        def tracer(frame, event, _):
            if frame.f_code.co_name == "function" and event == "return":
                seen.extend(value.tolist() for value in frame.f_locals.values())
            return tracer

        before = sys.gettrace()
        sys.settrace(tracer)
        try:
            traced(X)
        finally:
            sys.settrace(before)
        return seen

    assert seen_in(fc.fuse(function)) == seen_in(function)


def test_numpy_runs_where_its_errors_would_be_seen():
    fused = fc.fuse(lambda x: 1 / (x - x) + 1)
    assert np.isinf(fused(X)).all()
    with np.errstate(divide="raise"), pytest.raises(FloatingPointError):
        fused(X)
    calls = []
    with np.errstate(divide="call", call=lambda *details: calls.append(details)):
        fused(X)
    assert len(calls) == 1
    with warnings.catch_warnings():
        assert np.isinf(fused(X)).all()
        warnings.simplefilter("error")
        with pytest.raises(RuntimeWarning):
            fused(X)


def test_numbers_follow_python():
    fused = fc.fuse(lambda a, b: (a * b, a // b, a % b, a / b, a**b, -a))
    for a, b in itertools.product([-7, 2**62, 0, 2.5, -0.0, 1e308, np.float64(3)], [3, -2, 0, 0.5]):
        assert repr(outcome(fused, a, b)) == repr(outcome(fused.__wrapped__, a, b))


def test_memory_maps(tmp_path):
    def function(m):
        m[1:] = m[:-1] * 2 + 1
        m[0] += 1
        return m[1:], m * 2, m.copy(), m.T, m.sum(axis=0), np.zeros_like(m), m[m > 2], np.asarray(m)

    maps = [np.memmap(tmp_path / name, float, "w+", shape=X.shape) for name in "ab"]
    maps[0][:] = maps[1][:] = X
    for got, expected in zip(fc.fuse(function)(maps[0]), function(maps[1]), strict=True):
        assert type(got) is type(expected)
        assert_same(np.asarray(got), np.asarray(expected))


def test_writes_reach_objects_with_their_own_subscripts():
    class Dataset:
        def __init__(self):
            self.values, self.log = np.zeros((3, 4)), []

        def __getitem__(self, index):
            self.log.append("read")
            return self.values[index].copy()

        def __setitem__(self, index, value):
            self.log.append(type(value))
            self.values[index] = value

    @fc.fuse
    def function(data, x):
        data[...] = x * 2 + 1
        data[1:] += x[1:] * 2

    data = Dataset()
    function(data, X)
    assert data.log == [np.ndarray, "read", np.ndarray]
    assert_same(data.values, X * 2 + 1 + X * [[0], [2], [2]])


def test_a_result_does_not_overwrite_an_array_that_is_still_in_use():
    kept = np.ones(10_000)

    def same(x):
        return x

    @fc.fuse
    def function(x):
        return same(x) * 2 + 1, same(kept[:]) * 2 + 1, x * same(3) + 1, np.cumsum(x) * 2 + x

    assert [result[0] for result in function(kept)] == [3, 3, 4, 3]
    assert (kept == 1).all()


def test_an_array_that_is_replaced_is_reused_only_if_nothing_else_has_it():
    def function(x, keep):
        y, z = x + 0, x + 1
        kept = keep(y)
        for _ in range(2):
            y, z = y * 2 + z, z[::-1] - y
        x = x * 2 + 1
        return x, y, z, kept() if callable(kept) else kept

    for keep in (id, lambda y: y, lambda y: y[1:], memoryview, weakref.ref, lambda y: [y]):
        x = np.arange(1000.0)
        got, expected = fc.fuse(function)(x, keep), function(x.copy(), keep)
        np.testing.assert_equal(got[: 3 + (keep is not id)], expected[: 3 + (keep is not id)])
        assert_same(x, np.arange(1000.0))


def test_generators_and_coroutines():
    @fc.fuse
    def halves(x):
        while True:
            x = x * 0.5 + 0
            x = x + (yield x * 2) * 2

    @fc.fuse
    async def doubled(x):
        t = x * 2 + 1
        return t * await asyncio.sleep(0, 2) - 1

    assert inspect.isgeneratorfunction(halves)
    running = halves(X)
    assert_same(next(running), X)
    assert_same(running.send(1), X * 0.5 + 2)
    assert_same(asyncio.run(doubled(X)), (X * 2 + 1) * 2 - 1)


def test_recursion_defaults_and_rebound_names(monkeypatch):
    def scaled(x, by=2, *, plus=0):
        return np.abs(x) * by + plus

    @fc.fuse
    def function(x, depth=2, *, step=1):
        return function(scaled(x) + step, depth - 1) if depth else x

    assert_same(function(X), (X * 2 + 1) * 2 + 1)
    scaled.__defaults__, scaled.__kwdefaults__ = (1,), {"plus": 1}
    assert_same(function(X, 1), X + 1 + 1)
    monkeypatch.setattr(np, "abs", np.negative)
    assert_same(function(X, 1), -X + 1 + 1)
    monkeypatch.setattr(np, "abs", lambda x: 0)
    assert function(X, 1) == 2


def test_other_callables():
    class Scale:
        def __call__(self, x, by=2):
            return x * by + 0

        @fc.fuse
        @staticmethod
        def static(x):
            return x * 2 + 0

    for target in (Scale(), Scale().__call__, functools.partial(Scale(), by=2), Scale.static):
        assert_same(fc.fuse(target)(X), X * 2)
    assert_same(fc.fuse(np.negative)(X), -X)
    with pytest.raises(TypeError, match="takes a function"):
        fc.fuse(True)


def test_threads_share_a_function():
    @fc.fuse
    def function(x, number):
        for _ in range(50):
            x[1:] = x[:-1] * 0 + number
        return x[1:].sum()

    with concurrent.futures.ThreadPoolExecutor(4) as pool:
        totals = pool.map(function, np.zeros((16, 5001)), range(16))
    assert list(totals) == [5000 * number for number in range(16)]


def test_a_thread_with_a_small_stack():
    fused = fc.fuse(eval("lambda x: np.roll(x" + " * x - x" * 400 + ", 1)[1:].sum()"))
    before = threading.stack_size(128 * 1024)
    try:
        with concurrent.futures.ThreadPoolExecutor(1) as pool:
            assert (
                list(pool.map(fused, [np.ones(5000)] * 3)) == [fused.__wrapped__(np.ones(5000))] * 3
            )
    finally:
        threading.stack_size(before)


def test_it_can_be_sent_to_another_process():
    cloudpickle = pytest.importorskip("cloudpickle")
    fused = fc.fuse(lambda x: gauss(x[1:] * 2) + 1)
    assert_same(pickle.loads(cloudpickle.dumps(fused))(X), fused(X))


def test_long_functions():
    lines = [f"    t{i + 1} = t{i} * 0.5 + t{i // 2}[::{1 if i % 40 else -1}]" for i in range(600)]
    scope = {}
    exec("\n".join(["def function(t0):", *lines, "    return t600" + " + t0" * 900]), scope)
    assert_same(fc.fuse(scope["function"])(X), scope["function"](X))


class Holder:
    @property
    def column(self):
        return np.ones((3, 1))


@pytest.mark.parametrize(
    "function",
    [
        lambda x: x[:, 0] + x[:, :1],
        lambda x: x[:, 0] < Holder().column,
        lambda x: np.maximum(np.sort(x[:, 0]), x[:, :1]),
        lambda x: x[:, :1] * [1, 2, 3],
        lambda x: gauss(x[:, 0], x[:, :1]),
    ],
)
def test_strict_holds_on_every_path(function):
    fused = fc.fuse(strict=True)(function)
    for state in ("warn", "raise") * 20:
        with np.errstate(all=state), pytest.raises(ValueError, match="strict"):
            fused(X)
    assert_close(fc.fuse(strict=True)(standardize)(X), standardize(X))
