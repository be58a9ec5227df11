"""Scans, selections and scatters at sizes where lines are interleaved and threads share chunks."""

import numpy as np
import pytest

import fusecast as fc

RNG = np.random.default_rng(5)
SCOPE = vars(np)
SHAPES = [(70_001,), (3, 30_001), (30_001, 3), (5001, 15), (257, 301), (7, 33, 301), (2, 1, 40_000)]


def on_any_threads(text, names, **options):
    """Each call has its own copy of the operands."""
    results, before = [], fc.set_num_threads(1)
    try:
        for threads in (1, 2, 5):
            fc.set_num_threads(threads)
            copies = {name: x.copy("K") for name, x in names.items()}
            results.append(fc.evaluate(text, copies, **options))
    finally:
        fc.set_num_threads(before)
    assert len({result.tobytes() for result in results}) == 1
    return results[0]


def values(dtype, shape):
    if dtype in ("f4", "f8", "c8", "c16"):
        return (1 + RNG.normal(size=shape) / 1000).astype(dtype)
    return RNG.integers(0, 2 if dtype == "?" else 256, shape).astype(dtype)


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("dtype", ["i4", "f4", "f8", "c16"])
def test_a_running_sum_has_numpys_bits(shape, dtype):
    for a in (values(dtype, shape), np.asfortranarray(values(dtype, shape))):
        for axis in range(a.ndim):
            for text in (f"cumsum(a, {axis})", f"cumsum(a[::-1]*2 + 1, {axis})"):
                expected = eval(text, SCOPE, {"a": a})
                np.testing.assert_array_equal(on_any_threads(text, {"a": a}), expected, strict=True)


@pytest.mark.parametrize(
    ("functions", "dtypes"),
    [
        ("minimum maximum fmin fmax", "? i1 u1 i2 u2 i4 u4 i8 u8 f4 f8"),
        ("add subtract multiply", "i1 u2 i4 u8 f4 f8 c8 c16"),
        ("bitwise_and bitwise_or bitwise_xor", "? i1 u2 i4 i8"),
        ("logical_and logical_or logical_xor not_equal", "?"),
        ("divide logaddexp hypot", "f4 f8"),
        ("gcd", "i4"),
    ],
)
def test_every_function_runs_along_lines_and_into_places(functions, dtypes):
    for function in functions.split():
        for dtype in dtypes.split():
            a, i = values(dtype, (37, 70)), RNG.integers(-9, 9, 37)
            if "m" in function[:2] and a.dtype.kind == "f":
                a[RNG.random(a.shape) < 0.01] = np.nan
            for text in (
                *(f"{function}.accumulate(a, {axis}, dtype='{a.dtype}')" for axis in (0, 1)),
                *(f"{function}.reduce(a, {axis}, dtype='{a.dtype}')" for axis in (0, 1)),
                f"{function}.accumulate(a[0])",
                f"{function}.at(a, i, a[::-1].copy())",
                f"{function}.at(a, (..., i), a[:, :37].copy())",
                f"{function}.at(a, (i, i), a[0, :37].copy())",
            ):
                theirs = {"a": a.copy(), "i": i}
                expected = eval(text, SCOPE, theirs)
                actual = fc.evaluate(text, {"a": a.copy(), "i": i})
                expected = theirs["a"] if expected is None else expected
                np.testing.assert_allclose(actual, expected, 2e-5, 0, err_msg=text, strict=True)


@pytest.mark.parametrize(
    "text",
    [
        "bitwise_or.reduce(n, None)",
        "bitwise_and.reduce(n, (0, 2), keepdims=True, where=n > 200)",
        "bitwise_xor.reduce(n[:0], 0, initial=5)",
        "bitwise_and.reduce(n[:, :0], 1)",
        "logaddexp.reduce(x, axis=None, initial=1)",
        "hypot.reduce(x[:1], axis=0)",
        "subtract.reduce(x, 1, initial=10)",
        "subtract.reduce(x[:0], 0, initial=10)",
    ],
)
def test_reduce_takes_numpys_arguments(text):
    names = {"n": values("u1", (4, 5, 6)), "x": values("f8", (4, 5))}
    np.testing.assert_allclose(fc.evaluate(text, names), eval(text, SCOPE, names), strict=True)


def test_reduce_holds_no_scan():
    a = values("i8", (300, 400))
    actual = fc.evaluate("bitwise_xor.reduce(a*a, axis=1)", memory_cap=3000)
    np.testing.assert_array_equal(actual, np.bitwise_xor.reduce(a * a, axis=1))


@pytest.mark.parametrize("bins", [1, 7, 600, 5000, 200_000])
def test_counts_in_chunks(bins):
    labels, w = RNG.integers(0, bins, 300_003), RNG.normal(size=300_003)
    for names in ({"labels": labels, "w": w}, {"labels": np.sort(labels), "w": w}):
        for text in (
            "bincount(labels)",
            "bincount(labels, w*w)",
            f"histogram(labels/{bins}, {bins}, weights=w*w)[0]",
            f"histogram(reshape(w, (-1, 3)).T, {min(bins, 600)}, (-1, 1))[0]",
        ):
            expected = eval(text, SCOPE, names)
            np.testing.assert_allclose(on_any_threads(text, names), expected, 1e-11, strict=True)


@pytest.mark.parametrize("function", ["add", "maximum", "fmin"])
@pytest.mark.parametrize("dtype", ["i4", "f8", "c16"])
@pytest.mark.parametrize("width", [(), (3,), (20,)])
def test_grouped_updates_in_chunks(function, dtype, width):
    labels, points = RNG.integers(-4, 4, 70_001), values(dtype, (70_001, *width)).round(0)
    totals = -np.zeros((9, *width), dtype)
    actual = on_any_threads(
        f"{function}.at(totals, labels, points*3)",
        {"totals": totals, "labels": labels, "points": points},
        memory_cap=0,
    )
    getattr(np, function).at(totals, labels, points * 3)
    np.testing.assert_array_equal(actual, totals)
    assert np.signbit(actual[4].real).all() == np.signbit(totals[4].real).all()


@pytest.mark.parametrize(
    "text",
    [
        "a[i] = 1",
        "a[i] += a[i[::-1]]",
        "a[2:, i] = a[2:, :4]",
        "a[i, i] = a[0, 0]",
        "a[None, ::-2, i[:, None]] = max(a)",
        "a[i, a[0, :4] % 7] = 3",
        "add.at(a, i, a[1])",
    ],
)
def test_a_few_elements_are_written_without_a_copy(text):
    ours, i = values("i8", (200, 300)), np.array([5, -1, 5, 0])
    theirs = ours.copy()
    assert "updates 1 array in place" in fc.explain(text, {"a": ours, "i": i})
    fc.evaluate(text, {"a": ours, "i": i}, memory_cap=10_000)
    exec(text, SCOPE, {"a": theirs, "i": i})
    np.testing.assert_array_equal(ours, theirs)


@pytest.mark.parametrize("text", ["a[i] = 1", "add.at(a, i, 1)", "a[i % 9, i] = 1", "a[:, i] = 1"])
def test_an_index_out_of_range_writes_nothing(text):
    a, i = np.zeros((9, 9)), np.append(RNG.integers(0, 9, 100_000), -10)
    with pytest.raises(IndexError, match="index -10 is out of bounds"):
        fc.evaluate(text, {"a": a, "i": i})
    assert not a.any()


@pytest.mark.parametrize("share", [0, 0.01, 0.5, 0.99, 1])
@pytest.mark.parametrize("dtype", ["u1", "f4", "c16"])
def test_selections_of_few_and_of_many(share, dtype):
    names = {"a": values(dtype, (301, 203)), "m": RNG.random((301, 203)) < share}
    for text in ("a[m]", "a.T[m.T]", "a[:, ::2][m[:, :102]]"):
        np.testing.assert_array_equal(fc.evaluate(text, names), eval(text, {}, names), strict=True)


def test_minlength_stands_for_a_length_that_cannot_be_counted():
    names = {"k": np.array([0, 1, 1, 2])}
    assert fc.evaluate("k[0] = 2; bincount(k, minlength=4)", names).tolist() == [0, 2, 2, 0]
    for value in ("bincount(k, minlength=4)", "len(bincount(k, minlength=4))"):
        with pytest.raises(ValueError, match="larger minlength"):
            fc.evaluate(f"k[0] = 4; {value}", names)


@pytest.mark.parametrize("dtype", ["f4", "f8", "i4"])
@pytest.mark.parametrize(
    ("low", "high", "bins"), [(0, 1, 10), (-7, 1000.1, 333), (1e6, 1e6 + 9, 7)]
)
def test_values_on_and_beside_the_edges_of_even_bins(dtype, low, high, bins):
    edges = np.histogram_bin_edges(np.zeros(1, dtype), bins, (low, high))
    a = np.concatenate([edges, np.nextafter(edges, -np.inf), np.nextafter(edges, np.inf)])
    a = np.tile(a, 100).astype(dtype)
    actual = fc.evaluate("histogram(a, bins, (low, high))[0]")
    np.testing.assert_array_equal(actual, np.histogram(a, bins, (low, high))[0])


@pytest.mark.parametrize(
    ("text", "cap"),
    [
        ("cumsum(a, 1)*a + 1", 0),
        ("c = cumsum(a, 1); c / c[:, -1:]", 3000),
        ("c = cumsum(a); (c - c[0]) / max(c) - c", 200),
        ("c = cumsum(a, 0); c - mean(c, axis=1, keepdims=True) + c[0]", 9000),
        ("exp(concatenate([a, -a], 1)) * 2", 0),
        ("sqrt(a[a > 1]) + 1", 0),
        ("c = cumsum(a, 1); c + c[::-1]", None),
        ("c = cumsum(a[:, :300], 1); c - c.T + cumsum(c, 0)", None),
        ("c = cumsum(a, 1); c + roll(c, 1, 1) + cumsum(c*2, 0)", None),
    ],
)
def test_what_is_read_element_by_element_is_built_in_the_result(text, cap):
    names = {"a": values("f8", (300, 400))}
    actual = on_any_threads(text, names, memory_cap=cap)
    *statements, last = text.split("; ")
    exec("\n".join(statements), SCOPE, names)
    np.testing.assert_allclose(actual, eval(last, SCOPE, names), 1e-11)


@pytest.mark.parametrize("dtype", ["f4", "f8"])
@pytest.mark.parametrize("shape", [(301, 203), (30_001, 3), (2, 70_001)])
def test_extremes_tell_an_infinity_from_no_number(shape, dtype):
    a = RNG.choice([np.nan, np.nan, np.nan, -np.inf, np.inf, 1], shape).astype(dtype)
    a[0], a[:, 1] = np.where(a[0] < 0, a[0], np.nan), np.nan
    for function in ("nanmin", "nanmax"):
        for operand in ("a", "-a"):
            for along in ("None", "0", "1", "1, keepdims=True"):
                call = f"{function}({operand}, axis={along})"
                for text in (call, f"fmax({call}, {call[3:]})", f"{call}.T + 0"):
                    expected = eval(text, SCOPE, {"a": a})
                    np.testing.assert_array_equal(on_any_threads(text, {"a": a}), expected)
