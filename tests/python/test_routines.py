"""The routines against NumPy: in formulas and in lazy trees, alone and among other nodes."""

import pickle
import re
import warnings

import numpy as np
import pytest

import fusecast as fc

RNG = np.random.default_rng(17)
GAPS = RNG.normal(size=(5, 6))
GAPS[RNG.random((5, 6)) < 0.3] = np.nan
GAPS[2] = np.nan
GAPS[0] = [1, -2, 3, 0.5, 7, 2]
NAMES = {
    "x": RNG.normal(size=(5, 6)),
    "y": np.asfortranarray(RNG.normal(size=(5, 6))),
    "g": GAPS,
    "h": GAPS.astype(np.float32),
    "c": RNG.normal(size=(5, 6)) + 1j * GAPS,
    "t": RNG.normal(size=(3, 4, 5)),
    "v": RNG.normal(size=6).astype(">f8"),
    "w": RNG.random(5) + 0.1,
    "n": RNG.integers(-100, 100, (5, 6)).astype(np.int8),
    "u": RNG.integers(0, 5, (2, 7)).astype(np.uint8),
    "i": np.array([4, -1, 0, 2, -5, 1]),
    "j": np.array([[0], [2], [-3]], np.int16),
    "k": RNG.integers(0, 9, 40).astype(np.int32),
    "m": RNG.random((5, 6)) < 0.5,
    "r": np.array([True, False, True, True, False]),
    "s": np.array([-1.0, -0.5, 0.0, 0.0, 1.0, 2.0]),
    "z": np.zeros((0, 3)),
    "odd": np.array([np.nan, np.inf, -np.inf, -0.0, 0.0, 1.0, 2.0, -1.0]),
    "long": RNG.normal(size=70_001),
    "wide": RNG.normal(size=(301, 517)).astype(np.float32),
    "picks": RNG.integers(-70_001, 70_001, 50_000),
}

CALLS = """
nansum(g); nansum(h, axis=0); nansum(n, 1); nansum(c); nansum(g, 0, float32); nansum(z, axis=0)
nanprod(g, axis=1); nansum(g, where=m, initial=3); nanmean(g); nanmean(h, axis=1, keepdims=True)
nanmean(n); nanmean(c, axis=0); nanvar(g, axis=0); nanvar(c); nanstd(h, axis=1, ddof=1)
nanvar(g, axis=0, ddof=3); nanstd(g*x, axis=(0, 1)); nanmin(g, axis=1); nanmax(h, 0); nanmin(n)
nanmax(odd); nanmin(g, axis=1, initial=0); nanargmin(g); nanargmax(h, axis=0, keepdims=True)
nan_to_num(odd); nan_to_num(h, nan=-1); nan_to_num(odd, posinf=9, neginf=-9); nan_to_num(c)
nan_to_num(n); isclose(x, x + 1e-6); isclose(odd, odd); isclose(odd, odd, equal_nan=True)
isclose(n, 3, atol=50); isclose(h, 1, 0.5, 0.1); allclose(x, x*(1 + 1e-7)); allclose(x, y)
sum(x, where=m); sum(n, axis=0, where=m[0], initial=5); prod(x, 1, where=m); sum(m, where=~m)
min(x, axis=0, where=m, initial=0.25); max(n, where=m, initial=-128); max(z, axis=0, initial=2)
mean(x, axis=1, where=m); mean(n, where=m); var(x, axis=0, where=m); std(h, where=h > 0, ddof=1)
any(x > 1, axis=0, where=m); all(x > 0, where=x > 0); count_nonzero(n > 0); count_nonzero(u, axis=1)
select([x > 1, x < 0], [x, y]); select([m, ~m], [n, 2], default=7); select([m], [1.5], h)
x[m]; x[x > 0]*2; n[m] + 1; x[r]; x[:, v > 0]; t[t[..., 0] > 0]; x[r, 1]; x[x > 9]; y[m]; c[m]
mean(x[x > 0]); sum(x[m]*y[m]); max(x[m]**2); std(x[x > 0] - 1); argmax(x[m]); sum(x[m][::2])
min(x[m] + v[0]); mean(x[r], axis=0); sum(x[r]); sum(n[m] // n[m]); sum(x[x > 9]); len(x[m])
sum(x[m] - mean(x[m])*2); x[m][x[m] > 0]; long[long > 1]; sum(x[m]*x[::-1][m[::-1]])
average(x); average(x, axis=0, weights=w); average(n, weights=abs(x)); average(u, 1, u + 1)
average(t, axis=(2, 0), weights=t[:, 0].T**2, keepdims=True); ptp(x); ptp(n, axis=1); ptp(g, 0)
linalg.norm(x); linalg.norm(x, axis=1); linalg.norm(n, 1, 0); linalg.norm(c, axis=0, keepdims=True)
linalg.norm(v, inf); linalg.norm(v, -inf); linalg.norm(s, 0); linalg.norm(v, 3); linalg.norm(t)
linalg.norm(x, 'fro'); median(x); median(n, axis=0); median(g, axis=1); median(t, axis=(0, 2))
median(h, 0, keepdims=True); nanmedian(g, axis=1); nanmedian(odd); median(long)
median(wide, axis=0)
quantile(x, 0.3); quantile(x, [0.9, 0, 1, 0.5], axis=1); percentile(n, 25); nanquantile(g, w/2, 0)
nanpercentile(h, 80, axis=0); percentile(long, arange(101)); quantile(k, 0.5); median(long > 0)
quantile(t, [0.2, 0.7], axis=1, keepdims=True); median(z, axis=0); median(round(long))
v[i]; x[i]; x[:, i]; x[i, i]; x[j, i]; t[j, :, i]; t[:, j, i]; t[1, :, i]; t[..., i]; x[[0, 0, 3]]
t[None, j, 1:, None, i]; x[u]; x[1:, [[0, 1], [2, 3]]]; v[argmax(v)]; x[[]]; (x*y + 1)[i]; v[u]*2
exp(v)[u]; sum(t, axis=0)[j]; x[i][i]; arange(9)[k]; long[picks]; wide[picks[:900] % 301]; c[i]
wide.T[k, 5:9]; (long*2)[picks]; x[arange(5), i[:5]]; x[[True, False, True, False, False]]
take(x, i); take(y, k); take(x, i, axis=1); take(t, j, 0); take(v, n, mode='wrap'); take(v, 2)
take(x, n, axis=0, mode='clip'); take_along_axis(x, argmax(x, axis=1, keepdims=True), 1)
take_along_axis(x, u[:, :6], axis=0); take_along_axis(y, k, None); isin(n, [1, 2, n[0, 0]])
isin(k, i); isin(n, k, invert=True); isin(odd, concatenate([long, odd[::2]])); isin(x, [])
searchsorted(s, x); searchsorted(s, odd, side='right'); searchsorted(s, odd); searchsorted(s, 0)
searchsorted([0, 1, inf, nan], odd); searchsorted(arange(50), n); searchsorted(s[:0], x)
digitize(x, s); digitize(odd, s, right=True); digitize(odd, s[::-1]); digitize(s, s[::-1], True)
interp(x, s, v); interp(odd, s, v, -9, 9); interp(s, s, v); interp(x, [0], [3]); interp(n, s, c[0])
interp(x, [-1, 0, 1, 2], [inf, inf, 1, -inf]); interp(long, linspace(-2, 2, 99), long[:99])
roll(x, 1); roll(y, -7); roll(x, 2, axis=0); roll(x, (1, -2), (0, 1)); roll(t, 13, (0, 2))
roll(roll(x, 1, 0), -1, 1); roll(x*v, 1, 1); roll(z, 1, 1); roll(long, 999); roll(v, 1)[::-2]
roll(wide, 1, 0) + roll(wide, -1, 1) - 2*wide; roll(roll(x, 1, 0).T, 1, 0); roll(cumsum(v), 1)
diff(x); diff(n, axis=0); diff(m); diff(x, 3); diff(v, 9); diff(long[:99], 12); diff(v, prepend=0)
diff(n, 1, 0, append=n[:2]); flip(x); flip(t, 1); flip(x + y, (0, -1)); pad(x, 1); pad(v, (0, 3))
pad(n, ((1, 2), (3, 0)), constant_values=((1, 2), (3, 4))); pad(x, 2, 'edge'); pad(z, 1)
pad(x, 13, 'reflect'); pad(x + 1, (14, 3), mode='symmetric'); pad(t, 7, 'wrap'); pad(m, 1)
pad(x[:1], 2, 'reflect'); pad(v, 20, 'symmetric')[::-3]; concatenate([x, y]); stack([x, n], -1)
concatenate((n, h, x[:, :0]), axis=1); concatenate([x, v], axis=None); stack([sum(x), 2, v[0]])
concatenate([n, n], dtype=int64); stack([wide, wide*2], axis=1); concatenate([[0], cumsum(v)])
swapaxes(t, 0, -1); moveaxis(t, 0, -1); moveaxis(t*2, (0, 1), (2, 0)); expand_dims(x, (0, -1))
squeeze(j); squeeze(t[:1, :, :1], 0); ravel(y); ravel(x + y); ravel(x, 'F'); reshape(x + v, (3, 10))
reshape(t.T, (6, -1)); multiply.outer(v, w); subtract.outer(n, j); x*x.shape[1]/x.size + x.ndim
x[:len(x)//2]; reshape(y.T, x.shape); zeros(x.shape) + v; broadcast_to(v, (2, 6)); size(t, 1)
arange(7); arange(2, 20, 3); arange(5, 0, -2); arange(0, 1, 0.1); arange(5, dtype=float32)
arange(3, 1); arange(4, dtype=uint8); linspace(0, 1, 7); linspace(2, -3, 4, endpoint=False)
linspace(v, 2, 3); linspace(-5, 5, 4, dtype=int16); linspace(0, 1, 1); linspace(min(h[0]), 9, 5)
zeros(3); ones((2, 3), int8); full((2, 6), v); full(2, 7); zeros_like(n); full_like(n, 2.7)
ones_like(x, dtype=bool); zeros_like(x[m]); cumsum(x); cumsum(y); cumsum(n, 0); cumsum(u, axis=1)
cumsum(m); cumsum(c, 1); cumsum(n, 1, int8); cumprod(x*y, axis=0); cumsum(t, 1); cumsum(z, 0)
nancumsum(g, 1); nancumprod(h); cumsum(long); cumsum(wide, 0); cumsum(wide.T, 0); cumsum(v[::-1])
cumsum(x - mean(x, axis=0), 0); maximum.accumulate(g, 1); minimum.accumulate(n); add.accumulate(u)
bitwise_xor.accumulate(n, axis=1); logical_or.accumulate(m); subtract.accumulate(v); add.reduce(x)
multiply.reduce(n, None); maximum.reduce(x, 1, keepdims=True); fmin.reduce(g); bitwise_or.reduce(n)
logical_and.reduce(m, axis=1); bincount(k); bincount(k, k*0.5); bincount(u[0], minlength=9)
bincount(abs(picks)); bincount(k, weights=k)[k]; bincount(k[:0], minlength=2); bincount(m[0])
histogram(x)[0]; histogram(x, 4)[1]; histogram(n, 7, (-50, 50))[0]; histogram(x, s)[0]
histogram(s, s[1:])[0]; histogram(g, 3, (-1, 1), weights=x)[0]; histogram(x, 5, density=True)[0]
histogram(wide, 100)[0]; histogram(wide, 9)[1]; histogram(linspace(0, 1, 101), 100)[0]
histogram(x*0, 3)[1]; histogram(z, 2)[0]; histogram(k, [0, 3, 8], weights=k)[0]
histogram(odd, s)[0]
isin(abs(n).astype(uint64), ravel([n, n + 1]))
isin((long*50).astype(int8), k - 4); isin(picks.astype(int16), picks[:99])
pad(t, 2)[::-2, 1]; pad(v[::2], 5); searchsorted(s[::2], x); searchsorted(broadcast_to(s[2], 3), x)
reshape(pad(x, 1), (14, 4)); ravel(pad(x[:, :1], ((1, 1), (0, 0)))); pad(x, 1)[i, i]
"""
CALLS = [call.strip() for call in re.split("[;\n]", CALLS) if call]
SCOPE = {name: getattr(np, name) for name in np.__all__}


def numpy_gives(text, names=NAMES):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        return eval(text, SCOPE, dict(names))


def assert_agrees(actual, expected):
    actual, expected = np.asarray(actual), np.asarray(expected)
    assert actual.shape == expected.shape
    assert actual.dtype == expected.dtype.newbyteorder("=")
    if expected.dtype.kind not in "fc":
        np.testing.assert_array_equal(actual, expected)
        return
    # Sums go in another order than NumPy's, and some of them cancel.
    tolerance = 16 * np.finfo(expected.dtype).eps
    scale = np.abs(expected[np.isfinite(expected)]).max(initial=1)
    np.testing.assert_allclose(actual, expected, 0, tolerance * scale)


@pytest.mark.parametrize("text", CALLS)
def test_a_formula_gives_what_numpy_does(text):
    expected = numpy_gives(text)
    actual = fc.evaluate(text, NAMES)
    assert_agrees(actual, expected)
    assert not any(np.shares_memory(actual, x) for x in NAMES.values())
    assert fc.explain(text, NAMES)
    if not np.size(expected) or not np.ndim(expected):
        return
    for around in (
        "({})[::-1].T",
        "({})[..., -1]",
        "({}) + ({})[:1]",
        "max({}, axis=0)",
        "ravel(({}).T)[1::2]",
    ):
        nested = around.replace("{}", text)
        assert_agrees(
            fc.evaluate(nested, NAMES), numpy_gives(around.replace("{}", "a"), {"a": actual})
        )


@pytest.mark.parametrize("text", CALLS)
def test_a_lazy_tree_gives_what_numpy_does(text):
    tree = numpy_gives(text, {name: fc.lazy(value) for name, value in NAMES.items()})
    expected = numpy_gives(text)
    if isinstance(tree, fc.Lazy):
        assert tree.shape == np.shape(expected)
        tree = pickle.loads(pickle.dumps(tree)).materialize()
    assert_agrees(tree, expected)


def test_numpy_calls_stay_lazy():
    x, m = fc.lazy(NAMES["x"]), NAMES["m"]
    for tree in (
        np.nanstd(x, axis=0),
        x.sum(where=m),
        x[m],
        x[[1, 2]],
        x.cumsum(1),
        np.add.accumulate(x),
        np.multiply.outer(x, x),
        np.linalg.norm(x, axis=1),
        np.concatenate([x, m]),
        np.pad(x, 1, mode="edge"),
        *np.histogram(x, bins=3),
        fc.call("arange", 5),
    ):
        assert isinstance(tree, fc.Lazy)
    assert isinstance(np.pad(x, 1, mode="mean"), np.ndarray)
    assert isinstance(np.quantile(x, 0.5, method="nearest"), np.float64)


@pytest.mark.parametrize(
    "text",
    """
    x[m] = 0; x[x < 0] = -x[x < 0]; x[m] += 1; x[m] *= y[m]; x[m] = cumsum(x[m])
    x[r] = v; x[r] += 1; x[r] = y[r]; x[r, 2] = 5; x[i] = y[i]; x[i, i] += 1
    x[:, [1, 1]] = w[:, None]
    x[1:][m[1:]] = 7; n[m] = 3; n[n > 0] //= n[n > 0]; x[m] = x[::-1][m[::-1]]; k[k] = k[::-1]
    x[...] = roll(x, 1, 0) + roll(x, -1, 1); x[...] = x[i[:5]]; x[...] = cumsum(x, 0); k[...] = k[k]
    x[...] = cumsum(y, 1); y[...] = cumsum(x, 1); long[...] = long[::-1] + roll(long, 5)
    long[picks] = long[:50000] + 0; v[...] = cumsum(s); x[x > mean(x)] = nan; x[argmax(w)] = 0
    add.at(x, k % 5, v); add.at(n, (i, i), 100); add.at(s, [0, 0, 1], 1)
    maximum.at(s, k % 6, long[:40]); add.at(long, picks, long[:50000]); multiply.at(x, m, 2)
    """.strip()
    .replace("\n    ", "; ")
    .split("; "),
)
def test_a_write_does_what_numpy_does(text):
    ours, theirs = ({name: x.copy("K") for name, x in NAMES.items()} for _ in range(2))
    exec(text, SCOPE, theirs)
    fc.evaluate(text, ours)
    for name in set(re.findall(r"\w+", text)) & set(NAMES):
        assert_agrees(ours[name].astype(ours[name].dtype.newbyteorder("=")), theirs[name])


def test_a_step_of_k_means():
    points, labels = RNG.normal(size=(1000, 3)), RNG.integers(0, 4, 1000)
    text = "s = zeros((4, 3)); add.at(s, labels, points); s / bincount(labels)[:, None]"
    expected = [points[labels == k].mean(axis=0) for k in range(4)]
    assert_agrees(fc.evaluate(text, {"points": points, "labels": labels}), expected)


@pytest.mark.parametrize(
    ("text", "error", "words"),
    [
        ("v[i + 2]", IndexError, "index 6 is out of bounds for axis 0 with size 6"),
        ("x[i, i - 2]", IndexError, "index -7 is out of bounds for axis 1 with size 6"),
        ("v[arange(7)]", IndexError, "index 6"),
        ("(x*2)[[5]]", IndexError, "index 5"),
        ("x[[9]] = 1", IndexError, "index 9"),
        ("z[i]", IndexError, "empty axis"),
        ("x[v]", IndexError, "integer or bool"),
        ("x[m[0]]", IndexError, "does not fit"),
        ("x[i, i[:2]]", IndexError, "indices"),
        ("v[i, i]", IndexError, "too many"),
        ("min(x[x > 9])", ValueError, "selects no element"),
        ("min(x, where=m)", ValueError, "needs `initial`"),
        ("nanargmin(g, axis=1)", ValueError, "all NaN"),
        ("average(v, weights=v*0)", ZeroDivisionError, "sum to zero"),
        ("quantile(x, 50)", ValueError, "from 0 to 1"),
        ("digitize(x, v)", ValueError, "monotonic"),
        ("histogram(g)[0]", ValueError, "finite"),
        ("bincount(i)", ValueError, "negative"),
        ("bincount(v)", TypeError, "integers"),
        ("concatenate([x, t])", ValueError, "cannot join"),
        ("roll(x, 1, 2)", np.exceptions.AxisError, "axis 2"),
        ("roll(x, i)", TypeError, "shift must be a constant integer"),
        ("roll(x, 1, axes=0)", TypeError, "no keyword 'axes'"),
        ("roll(x)", TypeError, "missing"),
        ("pad(x, 1, 'mean')", TypeError, "'reflect' or 'symmetric'"),
        ("cumsum(x, out=y)", TypeError, "assign"),
        ("n[m] = 0.5", TypeError, "cannot assign float64"),
        ("x[0] = 1; x[x > 0]", TypeError, "follow an assignment"),
        ("nanmaen(x)", NameError, "did you mean 'nanmean'"),
    ],
)
def test_a_fault_is_named_and_writes_nothing(text, error, words):
    names = {name: x.copy() for name, x in NAMES.items()}
    with pytest.raises(error, match=re.escape(words)):
        fc.evaluate(text, names)
    assert_agrees(names["x"], NAMES["x"])


@pytest.mark.parametrize(
    "text",
    [
        "table[img]*2",
        "nanstd(a*a, axis=0)",
        "mean(a[a > 0])",
        "a[a < 0] = 0",
        "roll(a, 1, 0) + roll(a*a, -1, 1) + roll(roll(a, 1, 0), 1, 1)",
        "pad(a + 1, 2, 'reflect')",
        "cumsum(a*a, axis=1)",
        "cumsum(exp(a), axis=0)",
        "cumsum(reshape(exp(a), (8, -1)), axis=1)",
        "cumsum(reshape(exp(a), (4, 10, -1)), axis=1)",
        "concatenate([a*2, a + 1])",
        "mean(stack([a, a*2, img]), axis=0)",
        "sum(concatenate([a, img[:7]], 0)**2 * table[0] + a[0], axis=0)",
        "nanmax(concatenate([a, a[:, :0], exp(a)], 1))",
        "(a*2)[a > 1]",
        "bincount(ravel(img), ravel(a)*2)",
        "sum(arange(1000000)*linspace(0, 1, 1000000))",
        "searchsorted(table, a*2)",
    ],
)
def test_what_fuses_holds_nothing(text):
    names = {"a": RNG.normal(size=(500, 400)), "img": RNG.integers(0, 256, (500, 400), np.uint8)}
    names["table"] = np.linspace(-1, 1, 256)
    threads = fc.set_num_threads(1)
    try:
        alone = fc.evaluate(text, names, memory_cap=0).copy()
        fc.set_num_threads(4)
        assert fc.evaluate(text, names, memory_cap=0).tobytes() == alone.tobytes()
    finally:
        fc.set_num_threads(threads)


@pytest.mark.parametrize("text", ["median(long)", "cumsum(long)[::-1]", "sum(concatenate([long]))"])
def test_what_is_held_counts_under_the_caps(text):
    assert "560,008 bytes" in fc.explain(text, NAMES)
    fc.evaluate(text, NAMES, memory_cap=561_000)
    with pytest.raises(MemoryError, match="memory cap"):
        fc.evaluate(text, NAMES, memory_cap=500_000)
    with pytest.raises(ValueError, match=r"cap (is|of) 1000"):
        fc.evaluate(text, NAMES, element_cap=1000)


def test_a_length_is_never_stale():
    a, labels = np.arange(20.0), np.zeros(5, int)
    tree = fc.lazy(a)[fc.lazy(a) > 9] * 2
    for turn in range(12):
        a -= 1
        labels[0] = turn
        assert tree.shape == a[a > 9].shape
        assert_agrees(tree.materialize(), a[a > 9] * 2)
        assert_agrees(fc.evaluate("a[a > 9]"), a[a > 9])
        assert fc.evaluate("len(a[a > 9]) + sum(zeros_like(a[a > 9]) + 1)") == 2 * np.sum(a > 9)
        assert_agrees(fc.evaluate("bincount(labels)"), np.bincount(labels))


def test_a_repeated_call_follows_its_operands():
    a, picks = RNG.normal(size=50), RNG.integers(0, 50, 20)
    for text in ("a[picks] + median(a)", "cumsum(a)", "concatenate([a, a[picks]])"):
        for _ in range(12):
            a, picks = a[::-1] + 1, picks[::-1].copy()
            assert_agrees(fc.evaluate(text), numpy_gives(text, {"a": a, "picks": picks}))


def test_operands_with_the_names_of_routines_keep_their_meaning():
    assert fc.evaluate("size*diff + shape.sum()", {"size": 2, "diff": 3, "shape": np.ones(2)}) == 8


def test_float32_gaps_are_summed_accurately():
    a = np.full(3_000_000, 0.1, np.float32)
    a[::3] = np.nan
    assert fc.evaluate("nansum(a)") == np.float32(2_000_000 * float(a[1]))


def test_a_huge_unsigned_integer_is_no_negative_one():
    a, members = np.array([2**64 - 5, 5], np.uint64), np.arange(-50, 50)
    assert fc.evaluate("isin(a, members)", {"a": a, "members": members}).tolist() == [False, True]


@pytest.mark.parametrize("count", [33, 300, 5000])
@pytest.mark.parametrize("dtype", ["uint8", "int32", "int64", "float16", "float32", "float64"])
def test_isin_among_many_is_equality_with_any(dtype, count):
    rng = np.random.default_rng(count)
    a, members = (rng.integers(0, 3 * count, n).astype(dtype) for n in (3000, count))
    if a.dtype.kind == "f":
        a[:4], members[1:4] = [np.nan, 0.0, -0.0, np.inf], [np.nan, -0.0, np.inf]
    a[4] = members[0]
    expected = (a[:, None] == members).any(axis=1)
    np.testing.assert_array_equal(fc.evaluate("isin(a, members)"), expected)


@pytest.mark.parametrize("dtype", ["uint8", "int8", "uint16", ">u2", "int32", "uint32", "int64"])
def test_indices_of_any_width_are_checked(dtype):
    table = np.arange(100.0)
    index = (np.arange(200) % 100).astype(dtype)
    if index.dtype.kind == "i":
        index[50] = -3
    np.testing.assert_array_equal(fc.evaluate("table[index]"), table[index])
    np.testing.assert_array_equal(fc.evaluate("table[index[::3]]"), table[index[::3]])
    index[150] = 100
    with pytest.raises(IndexError, match="index 100 is out"):
        fc.evaluate("table[index]")


@pytest.mark.parametrize("spread", [1, 40, 10**6, 2**51])
def test_isin_among_integers_near_and_far(spread):
    rng = np.random.default_rng(spread)
    members = rng.integers(-3000, 3000, 2000) * spread
    a = np.concatenate([members + shift for shift in (-1, 0, 1, 2**15, -(2**15), 2**16)])
    np.testing.assert_array_equal(fc.evaluate("isin(a, members)"), np.isin(a, members))


@pytest.mark.parametrize("dtype", ["i1", "u1", "i2", "u2", "i4", "u4", "i8", "u8", "f4", "f8"])
@pytest.mark.parametrize("count", [50, 900, 20_000])
def test_searches_for_values_that_ascend(dtype, count):
    rng = np.random.default_rng(count)
    highest = 120 if dtype in ("i1", "u1") else 3000
    table = np.sort(rng.integers(1, highest, 2000)).astype(dtype)
    a = np.sort(rng.integers(0, highest + 5, count)).astype(dtype)
    a[::97] = np.nan if a.dtype.kind == "f" else 0
    for side in ("left", "right"):
        actual = fc.evaluate(f"searchsorted(table, a, '{side}')", memory_cap=4000)
        np.testing.assert_array_equal(actual, np.searchsorted(table, a, side))


def test_interp_at_few_points_holds_no_table():
    xs = np.linspace(0, 1, 50_000)
    ys, a = xs**2, np.array([-1, 0, 0.123, 0.5, 1, 2])
    np.testing.assert_array_equal(
        fc.evaluate("interp(a, xs, ys)", memory_cap=0), np.interp(a, xs, ys)
    )


@pytest.mark.parametrize("distinct", [1, 3, 10**9])
def test_quantiles_of_long_lines(distinct):
    values = np.random.default_rng(0).integers(0, distinct, 100_001)
    for a in (values, np.sort(values)):
        for q in (0, 0.001, 0.5, 0.97, 1.0):
            assert fc.evaluate("quantile(a, q)") == pytest.approx(np.quantile(a, q), rel=1e-15)


@pytest.mark.parametrize("reduction", ["sum", "prod", "min", "any", "argmax", "var", "nanmean"])
@pytest.mark.parametrize("dtype", ["?", "i1", "f4", "c16"])
def test_reductions_of_joins(reduction, dtype):
    a, b = RNG.integers(-1, 2, (2, 3, 4, 5)).astype(dtype)
    names = {"a": a, "b": b, "c": RNG.integers(0, 2, (8, 1), np.int8)}
    for joined in (
        "stack([a, b, a], -1)",
        "stack([a, b]) * stack([b, a])",
        "concatenate([a[:1], b[:0], b]) * a[0]",
        "concatenate([a, b], 1) * c",
        "concatenate([a, b], 1) * concatenate([a[:, :1], a, b[:, 1:]], 1)",
    ):
        for along in ("None", "0", "-1", "1, keepdims=True", "(0, 2)"):
            text = f"{reduction}({joined}, axis={along})"
            if reduction != "argmax" or along != "(0, 2)":
                assert_agrees(fc.evaluate(text, names), numpy_gives(text, names))


@pytest.mark.parametrize("text", ["var(stack([a, -a], 1))", "std(concatenate([a, a*2]), axis=1)"])
def test_a_spread_of_a_join_holds_only_means_and_results(text):
    names = {"a": RNG.normal(size=(500, 400))}
    assert_agrees(fc.evaluate(text, names, memory_cap=20_000), numpy_gives(text, names))


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("nanmean(a, axis=1)", "Mean of empty slice"),
        ("mean(a[a > 9])", "Mean of empty slice"),
        ("mean(a, axis=1, where=a > 0)", "Mean of empty slice"),
        ("nanstd(a, axis=1)", "Degrees of freedom <= 0 for slice"),
        ("nanvar(a[::2], axis=0, ddof=30000)", "Degrees of freedom <= 0 for slice"),
        ("nanmax(a, axis=1)", "All-NaN slice encountered"),
        ("nanpercentile(a[-3:], 5, axis=1)", "All-NaN slice encountered"),
        ("nanmean(a, axis=0) + nanstd(a) + nanmin(a, axis=0) + nanmedian(a)", None),
        (
            "fmax.reduce(a, 1) + nansum(a, axis=1) + nanmax(a, axis=1, initial=0) + median(a, 1)",
            None,
        ),
    ],
)
def test_too_few_numbers_give_numpys_warning(text, words):
    a = np.ones((50_000, 9))
    a[-1] = np.nan
    for compute in (lambda: fc.evaluate(text, {"a": a}), lambda: eval(text, SCOPE, {"a": a})):
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            compute()
        assert str(caught[0].message).startswith(words) if words else not caught


@pytest.mark.parametrize(
    ("writes", "value"),
    [
        ("x[...] = x - 1", "x[x > 0]"),
        ("x[...] = x - mean(x); x[x > 1] = -1", "x.T[x.T > 0]"),
        ("x[0] = 1", "x[m]"),
        ("x[1:] *= -1", "y[1:][x[1:] > 0]"),
        ("above = x > 0; x[...] = -x", "x[above]"),
        ("k[...] = k[::-1] + 2; k[k] = 0", "bincount(k[3:])"),
        ("w[...] = -w; x[w < -0.5] = 2", "x[x[:, 0] > 1]"),
    ],
)
def test_a_length_follows_the_writes_before_it(writes, value):
    ours, theirs = ({name: x.copy("K") for name, x in NAMES.items()} for _ in range(2))
    exec(writes, SCOPE, theirs)
    assert fc.explain(f"{writes}; {value}", ours)
    assert_agrees(fc.evaluate(f"{writes}; {value}", ours), eval(value, SCOPE, theirs))
