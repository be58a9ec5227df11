"""DataArrays, with xarray's own arithmetic as the judge."""

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from xarray.testing import assert_identical

import fusecast as fc
from oracle import assert_same


@pytest.fixture
def data():
    """Square, so that a match by position would pass unseen but for the values."""
    rng = np.random.default_rng(1)
    return xr.Dataset(
        {
            "a": (("time", "x"), rng.integers(1, 9, (3, 3)).astype(float), {"units": "K"}),
            "b": (("x", "time"), rng.integers(1, 9, (3, 3)).astype(float), {"units": "m"}),
            "t": ("time", [1.0, 2, 4]),
            "w": ("depth", np.array([1, 2], np.int32)),
        },
        {
            "time": pd.date_range("2020-01-01", periods=3),
            "x": ("x", [10, 20, 30], {"units": "km"}),
            "station": ("x", ["p", "q", "r"]),
            "run": 7,
        },
    )


@pytest.mark.parametrize(
    "function",
    [
        lambda a, b, t, w: a * b + 1,
        lambda a, b, t, w: b - a,
        lambda a, b, t, w: t * w + np.sqrt(b) / a,
        lambda a, b, t, w: (w * 2 + t) * (b.T > 3),
        lambda a, b, t, w: -a * 2 + a,
        lambda a, b, t, w: (a + b)[1:, ::-1] * w,
        lambda a, b, t, w: a[1] - a[0] + t[2],
        lambda a, b, t, w: (a * w).T[..., 0],
        lambda a, b, t, w: a - b.mean(axis=0),
        lambda a, b, t, w: (a * t).sum(),
        lambda a, b, t, w: (a * w).max(axis=(0, -1)) + b,
        lambda a, b, t, w: a.min(axis=1, keepdims=True),
        lambda a, b, t, w: a + np.array([1, 2, 3]),
    ],
)
def test_trees_and_fused_functions_equal_xarray(data, function):
    operands = [data[name] for name in "abtw"]
    expected = function(*operands)
    tree = function(*map(fc.lazy, operands))
    assert (tree.shape, tree.dtype) == (expected.shape, expected.dtype)
    assert_identical(tree.materialize(), expected)
    assert_identical(fc.fuse(function)(*operands), expected)


def test_a_dataset_serves_as_the_names_of_a_formula(data):
    a, b, t = data.a, data.b, data.t
    assert_identical(fc.evaluate("a*b + t", data), a * b + t)
    assert_identical(fc.evaluate("a - mean(a, axis=1)", data), a - a.mean("x"))
    assert fc.evaluate("where(t > 1, b, a)", data).equals(xr.where(t > 1, b, a))
    both = fc.evaluate("s = a + b; s * 2, s.T", data)
    assert_identical(both[0], (a + b) * 2)
    assert_identical(both[1], (a + b).T)
    assert "(3,3)" in fc.explain("a + t", data).replace(" ", "")


@pytest.mark.parametrize("rules", [{"strict": True}, {"align": "leading"}])
def test_names_leave_nothing_to_the_shape_rule(data, rules):
    assert_identical(fc.evaluate("t * w + b", data, **rules), data.t * data.w + data.b)


def test_a_variable_aligns_by_name(data):
    names = {"a": data.a, "v": data.b.variable}
    assert fc.evaluate("a + v", names).equals(data.a + data.b)


def test_a_multi_index_is_kept(data):
    stacked = data.a.stack(z=("time", "x")) * data.w
    assert_identical(fc.evaluate("s + w", {"s": stacked, "w": data.w}), stacked + data.w)
    assert_identical(fc.evaluate("sum(s, axis=0)", {"s": stacked}), stacked.sum("z"))


@pytest.mark.parametrize("join", ["inner", "outer", "left"])
@pytest.mark.parametrize(
    "change",
    [
        lambda a: a.assign_coords(x=[10, 20, 31]),
        lambda a: a[:, ::-1],
        lambda a: a.assign_coords(station=("x", ["p", "q", "s"])),
    ],
)
def test_coordinates_are_joined_under_xarrays_options(data, change, join):
    a, b = data.a, change(data.b.T)
    with xr.set_options(arithmetic_join=join):
        assert_identical(fc.evaluate("a*2 + b", {"a": a, "b": b}), a * 2 + b)
        assert_identical((a + fc.lazy(b)).materialize(), a + b)


def test_operands_that_disagree_are_refused(data):
    for b in (data.a[:1].drop_vars("time"), np.ones((2, 3, 3))):
        with pytest.raises(ValueError, match="dimension"):
            fc.evaluate("a + b", {"a": data.a, "b": b})
    with xr.set_options(arithmetic_join="exact"), pytest.raises(ValueError, match="'x'"):
        fc.evaluate("a + a[:, ::-1]", data)
    with pytest.raises(TypeError, match="materialize it"):
        np.add(data.a, fc.lazy(data.b))


def test_reductions_skip_nan_and_take_names(data):
    r = xr.DataArray([1, np.nan, 3], dims="x")
    assert (fc.evaluate("sum(r)"), fc.lazy(r).mean().materialize()) == (4, 2)
    assert fc.evaluate("argmax(r), r.sum(skipna=False).isnull()") == (2, True)
    a = data.a.where(data.a > 2)
    for text in ("mean(a, 'time')", "mean(a, axis='time')", "a.mean(dim=['time'])"):
        assert_identical(fc.evaluate(text, {"a": a}), a.mean("time"))
    assert_identical(fc.lazy(a).max(("x", "time")).materialize(), a.max())
    assert_identical(fc.evaluate("d*2 + a", {"d": data, "a": a}), data * 2 + a)


def test_other_refusals(data):
    for formula in ("t[:, None]", "reshape(a, (9,))"):
        with pytest.raises(ValueError, match="without a name"):
            fc.evaluate(formula, data)
    with pytest.raises(np.exceptions.AxisError):
        fc.evaluate("sum(a, axis=2)", data)


def test_a_destination_aligns_by_name(data):
    a, b = data.a, data.b
    out = xr.zeros_like(b)
    assert fc.evaluate("a * 2", data, out=out) is out
    assert out.equals(a.T * 2)
    assert fc.evaluate("t", data, out=out).equals(0 * b + data.t)
    assert (fc.evaluate("1 + 2", out=out) == 3).all()
    assert_same(fc.evaluate("a + b", data, out=np.empty((3, 3))), (a + b).values)

    expected = a + b
    expected[0] = data.b[:, 0]
    fc.evaluate("a += b; a[0] = b[:, 0]", data)
    assert data.a.equals(expected)


def test_a_destination_that_does_not_fit_is_untouched(data):
    out = xr.zeros_like(data.t)
    with pytest.raises(ValueError, match="does not fit"):
        fc.evaluate("a", data, out=out)
    with pytest.raises(ValueError, match="'time'"):
        fc.evaluate("t[::-1]", data, out=out)
    assert not out.any()


def test_an_array_still_in_its_file_is_read_but_not_written(tmp_path):
    xr.Dataset({"v": ("x", [1.0, 2, 3])}).to_netcdf(tmp_path / "v.nc", engine="scipy")
    with xr.open_dataset(tmp_path / "v.nc", engine="scipy", cache=False) as stored:
        with pytest.raises(ValueError, match="load"):
            fc.evaluate("v[1:] = 0", stored)
        assert_same(fc.evaluate("v * 2", stored).values, np.array([2.0, 4, 6]))


def test_a_fused_function_keeps_what_xarray_means(data):
    a, b = data.a.where(data.a > 2), data.b
    assert a.isnull().any()

    def anomaly(a, c):
        scaled = (a - a.mean("time")) / (a * c).max() + np.sum(a)
        return b * scaled.sel(x=20) + c.time.dt.day

    assert_identical(fc.fuse(anomaly)(a, b), anomaly(a, b))


@pytest.mark.parametrize(
    "function",
    [
        lambda a, b: xr.where(a > 4, a + b, b),
        lambda a, b: xr.concat([a, b + 1], "time"),
        lambda a, b: xr.dot(a, b * 2, dim="x"),
        lambda a, b: xr.Dataset({"sum": a + b, "zero": xr.zeros_like(b * 2)}),
        lambda a, b: a.copy(data=a.values * 2).weighted(b + 1).mean("x"),
    ],
)
def test_xarrays_functions_work_within_a_fused_one(data, function):
    assert_identical(fc.fuse(function)(data.a, data.b), function(data.a, data.b))
