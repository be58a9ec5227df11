"""Operands with arithmetic of their own give what their library gives."""

import datetime
import fractions
import pickle
import weakref

import astropy.units
import numpy as np
import pandas as pd
import pint
import polars as pl
import pyarrow as pa
import pytest
import scipy.sparse
import xarray as xr
from pandas.testing import assert_frame_equal, assert_series_equal

import fusecast as fc
from oracle import assert_same

LARGE = 2**53 + 1


def every_way(text, **names):
    """The formula, and the same expression on lazy trees and in a fused function."""
    function = eval(f"lambda {', '.join(names)}: {text}", {"np": np})
    *firsts, last = names.values()
    yield fc.evaluate(text, names)
    yield function(*map(fc.lazy, names.values())).materialize()
    yield fc.fuse(function)(*names.values())
    if firsts and isinstance(
        firsts[0], pd.Series | pd.DataFrame | xr.DataArray | np.ma.MaskedArray
    ):
        tree = function(*firsts, fc.lazy(last))
        yield pickle.loads(pickle.dumps(tree)).materialize()


@pytest.fixture
def table():
    columns = {"price": [20.0, np.nan, 70, 50], "count": [6, 3, 2, 1], "unit name": list("abac")}
    return pd.DataFrame(columns, index=[7, 5, 9, 1])


# ---- pandas ----


def test_tables_align_by_label():
    a, b = pd.DataFrame({"x": [1, 2], "y": [3, 4]}), pd.DataFrame({"y": [10, 20], "x": [30, 40]})
    for got in every_way("a + b", a=a, b=b):
        assert_frame_equal(got, pd.DataFrame({"x": [31, 42], "y": [13, 24]}))


def test_a_result_lands_in_the_right_rows(table):
    other = table.sort_index()
    other["twice"] = fc.evaluate("count*2", table)
    other["many"] = fc.evaluate("where(count > 2, count, 0)", table)
    assert other.twice.tolist() == [2, 6, 12, 4]
    assert other.many.tolist() == [0, 3, 6, 0]


def test_slices_align_again(table):
    s = table["count"]
    for got in every_way("(s*2)[1:] - s[:-1]", s=s):
        assert_series_equal(got, (s * 2)[1:] - s[:-1])


def test_a_method_and_a_function_differ_as_in_pandas():
    s = pd.Series([1, np.nan, 3])
    assert list(every_way("s.std()", s=s)) == [2**0.5] * 3
    assert list(every_way("np.std(s)", s=s)) == [1] * 3
    assert fc.evaluate("std(s), s.std(ddof=0), sum(s), s.var(ddof=1)") == (1, 1, 4, 2)
    assert np.isnan(fc.evaluate("s.sum(skipna=False)"))


@pytest.mark.parametrize("dtype", ["Int64", "int64[pyarrow]"])
def test_nullable_integers_stay_exact_and_missing(dtype):
    for got in every_way("k + 1", k=pd.Series([LARGE, None], dtype=dtype)):
        assert_series_equal(got, pd.Series([LARGE + 1, None], dtype=dtype), check_exact=True)
    assert fc.evaluate("cumsum(k)", {"k": pd.Series([LARGE, None], dtype=dtype)})[0] == LARGE


@pytest.mark.parametrize("dtype", ["boolean", "bool[pyarrow]"])
def test_logic_has_three_values(dtype):
    p = pd.Series([True, False, None] * 3, dtype=dtype)
    q = pd.Series(np.repeat([True, False, None], 3), dtype=dtype)
    for got, expected in zip(
        fc.evaluate("p and q, p or q, not p"), (p & q, p | q, ~p), strict=True
    ):
        assert_series_equal(got, expected)


def test_where_aligns_and_keeps_what_is_missing():
    c = pd.Series([True, False, None], list("abc"), "boolean")
    x = pd.Series([3, 2, LARGE], list("cba"), "Int64")
    assert_series_equal(fc.evaluate("x if c else 0"), pd.Series([LARGE, 0, None], c.index, "Int64"))
    frame = pd.DataFrame({"x": [1.0, -2], "y": [-3, 4]})
    assert_frame_equal(fc.evaluate("where(frame > 0, frame, 0)"), frame.clip(lower=0))
    assert_series_equal(fc.evaluate("x.where(x > 2, 7)"), x.where(x > 2, 7))


@pytest.mark.parametrize(
    "text",
    [
        "price.isna() | count.between(2, 3)",
        "price.fillna(0) * count",
        "price.notna() & count.isin([1, 6])",
        "price.clip(lower=30).shift(1) + count.diff()",
        "count.astype('Int64') + 1",
        "count.between(2, 6, inclusive='left')",
        "(price - price.mean()) / price.std()",
        "price.mask(count > 5, 0).cumsum()",
    ],
)
def test_listed_methods(table, text):
    assert_series_equal(fc.evaluate(text, table), eval(text, dict(table.items())))


@pytest.mark.parametrize(
    "text",
    [
        "price.to_csv('x')",
        "price.eval('1')",
        "price.fillna(0, inplace=True)",
        "price.where(count > 1, 0, True)",
        "price.clip(0, 1, 2)",
        "price.values",
        "price.__class__",
        "price + 'a' * 10**9",
        "price.sum(out=count)",
    ],
)
def test_nothing_else_reaches_a_library(text):
    with pytest.raises((SyntaxError, NameError, TypeError)):
        fc.Formula(text)


def test_a_result_is_never_an_operand_or_a_view_of_one():
    m = np.ma.array([1.0, 2], mask=[0, 1])
    for result in fc.evaluate("m, m[:1], m.T, copy(m), m + 0"):
        result[0] = np.ma.masked
        result.data[0] = 9
    assert m.tolist() == [1, None]


def test_pandas_is_not_written_to(table):
    for formula in ("count += 1", "price[1:] = 0"):
        with pytest.raises(TypeError, match="assign the result"):
            fc.evaluate(formula, table)
    out = np.empty(4)
    assert_same(fc.evaluate("price * count", table, out=out), np.array([120, np.nan, 140, 50]))
    with pytest.raises(TypeError, match="gaps"):
        fc.evaluate("k + 1", {"k": pd.Series([1, 2, None, 4], dtype="Int64")}, out=out)


@pytest.mark.parametrize("option", [{"memory_cap": 99}, {"element_cap": 99}, {"work_cap": 1e6}])
def test_a_cap_is_honoured_or_refused(table, option):
    assert_series_equal(fc.evaluate("count[1:]*2", table, **option), table["count"][1:] * 2)
    with pytest.raises(ValueError, match=f"pandas here, so {next(iter(option))} cannot"):
        fc.evaluate("count[1:] + price", table, **option)
    with pytest.raises(ValueError, match="cap"):
        fc.evaluate("count*2", table, element_cap=3)


@pytest.mark.parametrize("rules", [{"strict": True}, {"align": "leading"}])
def test_a_shape_rule_is_honoured_or_refused(rules):
    names = {"m": np.ma.array([1, 2], mask=[0, 1]), "c": np.ones((2, 1)), "q": np.ones(2) * KM}
    with pytest.raises(ValueError, match=next(iter(rules))):
        fc.evaluate("q * c", names, **rules)
    if "align" in rules:
        assert fc.evaluate("m + c", names, **rules).tolist() == [[2], [None]]
    else:
        with pytest.raises(ValueError, match="strict"):
            fc.evaluate("m + c", names, **rules)


def test_explain_says_what_is_fused_and_computes_nothing(table, monkeypatch):
    monkeypatch.setattr(pd.Series, "shift", None)
    text = fc.explain("(price*count + 1).shift(1) / 2", table)
    assert text.startswith("The result is what pandas gives")
    assert text.index("Fused:") < text.index("shift is left to pandas") < text.index("divide")


def test_a_tree_knows_its_shape_and_dtype():
    k = fc.lazy(pd.Series([1, None], dtype="Int8"))
    assert ((k + 1).shape, (k + 1).dtype) == ((2,), pd.Int8Dtype())
    assert (k[1:] + k).shape == (2,)
    assert list(fc.lazy(pd.Series([5, 6], [1, 0])) + 1) == [6, 7]


def test_a_repeated_formula_follows_its_operands_and_keeps_none():
    formula = fc.Formula("(a*k + b) / 2, a.sum()")

    def check(a, b, k=2):
        got = fc.evaluate(formula, {"a": a, "b": b, "k": k})
        assert_series_equal(got[0], (a * k + b) / 2)
        assert got[1] == a.sum()

    a, b = pd.Series([1.0, 2], name="a"), pd.Series([10.0, 30], name="a")
    for others in [(a, a)] * 3 + [(a, b)] * 3 + [(a, b, 3)] * 3:
        check(*others)
    check(b, a, 3)
    check(a.set_axis([5, 6]), b.set_axis([5, 6]), 3)
    check(a, b[::-1], 3)
    check(a, b.rename("b"), 3)
    check(a.astype("Float64").mask(a > 1), b, 3)
    check(a, b.to_numpy(), 3)

    m = np.ma.array([1.0, 2], mask=[0, 1], fill_value=5)
    for _ in range(3):
        fc.evaluate("m + 1", {"m": m})
    got = fc.evaluate("m + 1", {"m": np.ma.array([3.0, 4], mask=[1, 0], fill_value=7)})
    assert got.filled().tolist() == [7, 5]
    alive = weakref.ref(m.base), weakref.ref(m._mask)
    del m
    assert [ref() for ref in alive] == [None, None]


def test_query(table):
    assert_frame_equal(fc.query(table, "price*count > 100 and count < 5"), table.loc[[9]])
    assert_frame_equal(fc.query(table, "`unit name` == 'a'"), table.loc[[7, 9]])
    names = {"least": 50, "who": "c", "some": ["a", "c"]}
    assert fc.query(table, "price >= least and `unit name` != who", names).index.tolist() == [9]
    assert fc.query(table, "not `unit name`.isin(some)", names).index.tolist() == [5]
    assert fc.query(table.convert_dtypes(), "not price > 30").index.tolist() == [7]
    assert fc.query(table.set_axis([0] * 4), "1 < count < 6")["count"].tolist() == [3, 2]
    polars = pl.from_pandas(table)
    assert fc.query(polars, "price*count > 100 and `unit name` == 'a'").equals(polars[[0, 2]])


@pytest.mark.parametrize(
    ("text", "error", "message"),
    [
        ("price > @least", SyntaxError, "pass the value under that name"),
        ("`unit name == 1", SyntaxError, "backtick"),
        ("prize > 1", NameError, "did you mean 'price'"),
        ("price * 2", TypeError, "True or False for each of the 4 rows"),
        ("price[1:] > 2", TypeError, "True or False for each"),
        ("price > 1 & count < 5", SyntaxError, "parentheses"),
        ("price = count", ValueError, "table"),
    ],
)
def test_query_refuses(table, text, error, message):
    with pytest.raises(error, match=message):
        fc.query(table, text)


def test_query_refuses_a_name_with_two_meanings(table):
    with pytest.raises(ValueError, match="both a column and a value"):
        fc.query(table, "count > 1", {"count": 3})


# ---- Polars and Arrow ----


def test_polars():
    k = pl.Series("k", [LARGE, None, 1])
    assert fc.evaluate("k + 1").to_list() == [LARGE + 1, None, 2]
    assert (fc.lazy(k) + 1).materialize().to_list() == [LARGE + 1, None, 2]
    assert fc.evaluate("where(k > 1, k, 0)").to_list() == [LARGE, None, 0]
    assert fc.evaluate("clip(k, 2, 5), k > 1 or True")[0].to_list() == [5, None, 2]
    assert fc.evaluate("t = k*0; t + pi", k.to_frame()).to_list() == [np.pi, None, np.pi]
    s = pl.Series([1.0, None, 3])
    assert fc.evaluate("sum(s), mean(s), std(s), s.std()") == (4, 2, 1, 2**0.5)
    assert fc.evaluate("sqrt(s*s).fill_null(0)", {"s": s}).to_list() == [1, 0, 3]


@pytest.mark.parametrize("make", [pa.array, lambda x: pa.chunked_array([x[:1], x[1:]])])
def test_arrow(make):
    k, n = make([LARGE, None, 1]), make([3, None, 1])
    expected = {
        "1 + k": [LARGE + 1, None, 2],
        "k == 1": [False, None, True],
        "k > 1 or True": [True, True, True],
        "k if k > 1 else 0": [LARGE, None, 0],
        "n / 2": [1.5, None, 0.5],
        "n - mean(n, axis=0) + argmax(n)": [1, None, -1],
        "sqrt(n*n) / sum(n)": [0.75, None, 0.25],
        "k[1:].fill_null(5) % 2": [1, 1],
    }
    for text, values in expected.items():
        assert fc.evaluate(text, {"k": k, "n": n}).to_pylist() == values
    with pytest.raises(TypeError, match="Table, which has no arithmetic"):
        fc.evaluate("t + 1", {"t": pa.table({"k": k})})


# ---- Masked arrays ----


def test_hidden_values_reach_no_result():
    texts = "sum(m), mean(m*2), max(m + 1), std(m), argmax(m), m - mean(m), where(m > 1, m, 0)"
    texts += ", sinc(m), erf(m), clip(m, 0, 2), round(m / 3, 1), m > 0 and m < 3, m.filled(0)"
    results = [
        fc.evaluate(texts, {"m": np.ma.array([1.0, hidden, 3], mask=[0, 1, 0])})
        for hidden in (1e9, np.nan)
    ]
    assert results[0][:5] == (4, 4, 4, 1, 2)
    for a, b in zip(*results, strict=True):
        assert a.tolist() == b.tolist()
    assert all(x.mask.tolist() == [False, True, False] for x in results[0][5:-1])


@pytest.mark.parametrize(
    "text",
    [
        "v[m > 50]",
        "m[m*2 > 50]",
        "sum(v, where=m > 50)",
        "v[m > 50] = 0",
        "nansum(m) + nanmean(m) + nanmax(m) + nanstd(m) + median(m) + average(m)",
        "concatenate([m, m]) + roll(m, 1)[0] + cumsum(m)[2] + diff(m)[0]",
        "where(s > 0, m, 0)",
        "where(r > 0, m, 0)",
    ],
)
def test_hidden_values_reach_no_routine_or_other_library(text):
    def result(hidden):
        m, v = np.ma.array([1.0, hidden, 3], mask=[0, 1, 0]), np.ones(3)
        got = fc.evaluate(text, {"m": m, "v": v, "s": pd.Series(v), "r": xr.DataArray(v)})
        return np.ma.filled(got if np.ma.isMaskedArray(got) else np.asarray(got), 0)

    assert_same(result(99), result(-99))


def test_masks_last_by_every_way_in():
    a, b = np.ma.array([1.0, 2, 3], mask=[1, 0, 0]), np.ma.array([1.0, 2, 3], mask=[0, 1, 0])
    for got in every_way("a*np.sqrt(b*b)", a=a, b=b):
        assert got.tolist() == [None, None, 9]
    assert fc.call("concatenate", [a, b]).materialize().count() == 4


def test_a_masked_destination_takes_the_mask():
    m = np.ma.array([1.0, 2, 3], mask=[0, 1, 0])
    out, part = np.ma.zeros(3), np.ma.zeros(3)
    assert fc.evaluate("m * 2", out=out) is out
    assert out.tolist() == [2, None, 6]
    fc.evaluate("part[1:] = m[1:]; part += 1")
    assert part.tolist() == [1, None, 4]
    with pytest.raises(TypeError, match="cast"):
        fc.evaluate("part[...] = 0; part[...] = m * 1j")
    assert part.tolist() == [1, None, 4]
    with pytest.raises(TypeError, match="gaps"):
        fc.evaluate("m * 2", out=np.zeros(3))
    with pytest.raises(TypeError, match="gaps"):
        np.asarray(fc.lazy(m))


# ---- Units, matrices and dates ----

KM = astropy.units.km


@pytest.mark.parametrize("units", [astropy.units, pint.get_application_registry()])
def test_units_convert(units):
    a, b = np.ones(2) * units.km, np.ones(2) * units.m
    for got in every_way("np.sqrt((a + b)**2)", a=a, b=b):
        assert (got == np.full(2, 1.001) * units.km).all()
    with pytest.raises((TypeError, ValueError)):
        fc.evaluate("a + 1")
    with pytest.raises(TypeError, match="units"):
        fc.evaluate("a + b", out=np.zeros(2))
    fc.evaluate("b += a")
    assert (b == 1001 * units.m).all()
    for got in every_way("a + b", a=xr.DataArray(a, dims="x"), b=xr.DataArray(b, dims="x")):
        assert abs(got.data[0] - 2.001 * units.km) < 1e-9 * units.m


@pytest.mark.filterwarnings("ignore::PendingDeprecationWarning", "ignore::DeprecationWarning")
@pytest.mark.parametrize("kind", [np.matrix, scipy.sparse.csr_matrix])
def test_a_matrix_keeps_its_product(kind):
    m = kind([[1, 2], [3, 4]])
    for got in every_way("m*m + m**2", m=m):
        assert type(got) is kind
        assert (got != kind([[14, 20], [30, 44]])).sum() == 0


@pytest.mark.parametrize("unit", ["s", "D", "ns"])
@pytest.mark.parametrize(
    "text",
    ["t - start > limit", "t + limit - t[::-1]", "t != t", "start <= t", "(t - start) / limit"],
)
def test_dates_are_numpys(text, unit):
    t = np.array(["2024-01-01", "NaT", "2024-03-01", "2024-02-01"], f"M8[{unit}]")
    names = {"t": t, "start": np.datetime64("2024-01-15"), "limit": np.timedelta64(480, "h")}
    for got in every_way(text, **names):
        assert_same(got, eval(text, names))


def test_dates_of_pandas_and_python():
    t = pd.Series(pd.to_datetime(["2024-01-01", None, "2024-03-01"]))
    names = {"t": t, "start": pd.Timestamp("2024-01-15"), "limit": datetime.timedelta(20)}
    assert fc.evaluate("t - start > limit", names).tolist() == [False, False, True]
    assert fc.evaluate("t < '2024-02-01'", names).tolist() == [True, False, False]
    assert fc.evaluate("max(t) - start", names) == pd.Timedelta(days=46)


def test_dates_are_written():
    t, day = np.array(["2024-01-01", "NaT"], "M8[D]"), np.timedelta64(1, "D")
    fc.evaluate("t += day", {"t": t, "day": day})
    assert_same(t, np.array(["2024-01-02", "NaT"], "M8[D]"))


# ---- Classes that we have never met ----


class Modular:
    """NumPy is told to keep away, and would find the wrong numbers in it."""

    __array_ufunc__ = None

    def __init__(self, n):
        self.n = n % 7

    def __array__(self, dtype=None, copy=None):
        return np.array(self.n)

    def __add__(self, other):
        return Modular(self.n + getattr(other, "n", other))

    __radd__ = __add__


def test_a_class_is_left_to_its_operators():
    assert fc.evaluate("2*2 + x + x", {"x": Modular(5)}).n == 0
    with pytest.raises(TypeError, match="Modular"):
        fc.evaluate("sqrt(x)", {"x": Modular(5)})
    assert fc.evaluate("x*3 + 1", {"x": fractions.Fraction(1, 2)}) == fractions.Fraction(5, 2)


def test_a_subclass_keeps_its_class_and_its_operators():
    class Saturating(np.ndarray):
        def __add__(self, other):
            return np.minimum(super().__add__(other), 10)

    x = np.array([4, 8]).view(Saturating)
    got = fc.evaluate("x + x, np.add(x, x)")
    assert [(type(y), y.tolist()) for y in got] == [(Saturating, [8, 10]), (Saturating, [8, 16])]
    assert x.tolist() == [4, 8]


def test_what_would_lose_its_meaning_and_has_no_arithmetic_is_refused():
    class Reading:
        unit = "km"

        def __array__(self, dtype=None, copy=None):
            return np.ones(2)

    with pytest.raises(TypeError, match=r"'x' is a Reading.*lose its unit"):
        fc.evaluate("x + 1", {"x": Reading()})
    with pytest.raises(TypeError, match="an item of 'x' is a Quantity"):
        fc.evaluate("x + 1", {"x": [[np.ones(2) * KM]]})
