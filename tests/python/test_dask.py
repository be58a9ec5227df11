"""Dask arrays, with the same formula over whole arrays as the judge."""

import os
import pickle
import subprocess
import sys
import textwrap

import dask
import dask.array as da
import numpy as np
import pytest
import scipy.sparse
import xarray as xr
from distributed import Client, LocalCluster

import fusecast as fc
from oracle import assert_same

HAVERSINE = "12742*arcsin(sqrt(sin((p - q)/2)**2 + cos(p)*cos(q)*sin((u - v)/2)**2))"
REDUCTIONS = ["sum", "prod", "min", "max", "mean", "var", "std", "any", "all", "argmin", "argmax"]


@pytest.fixture(autouse=True)
def _in_this_thread():
    with dask.config.set(scheduler="synchronous"):
        yield


@pytest.fixture(scope="module")
def client():
    # Even without a dashboard the scheduler serves HTTP, by default on a fixed port.
    options = {"dashboard_address": "127.0.0.1:0", "scheduler_kwargs": {"dashboard": False}}
    with (
        LocalCluster(n_workers=2, threads_per_worker=1, host="127.0.0.1", **options) as cluster,
        Client(cluster, set_as_default=False) as connected,
    ):
        yield connected


@pytest.fixture
def names():
    rng = np.random.default_rng(1)
    return {
        "a": da.from_array(rng.integers(1, 9, (7, 6)).astype(float), ((3, 0, 4), 4)),
        "b": da.from_array(rng.integers(1, 9, (7, 6), np.int8), (2, 3)),
        "row": da.from_array(rng.random(6).astype(np.float32), 5),
        "column": da.from_array(rng.random((7, 1)), 4),
        "scalar": da.from_array(np.array(3, np.int16)),
        "swapped": da.from_array(np.arange(3, dtype=">i4"), 2),
        "empty": da.zeros((0, 6), chunks=2),
        "plain": rng.random((2, 1, 6)),
    }


def whole(names):
    return {name: np.asarray(value) for name, value in names.items()}


def computed(array, scheduler="synchronous"):
    """The values, once it is checked that the array and its chunks are what they claim."""
    assert isinstance(array, da.Array)
    chunks = dask.compute(*array.to_delayed().flat, scheduler=scheduler)
    for index, chunk in zip(np.ndindex(array.numblocks), chunks, strict=True):
        shape = tuple(sizes[i] for sizes, i in zip(array.chunks, index, strict=True))
        assert (chunk.shape, chunk.dtype) == (shape, array.dtype)
    return array.compute(scheduler=scheduler)[()]


def assert_close(got, expected):
    """Chunks change the order of a sum, and so its last bits."""
    assert (got.shape, got.dtype) == (expected.shape, expected.dtype)
    if got.dtype.kind in "fc":
        np.testing.assert_allclose(got, expected, rtol=16 * np.finfo(got.dtype).eps)
    else:
        assert_same(got, expected)


@pytest.mark.parametrize(
    "formula",
    [
        "a",
        "a*b + 1",
        "sin(row) * cos(column) + b",
        "where(a > 4, plain, row)",
        "b * scalar + 2**3",
        "scalar + 1",
        "(b < 2**70) & (b > -2**63 - 1)",
        "empty + row",
        "empty[:, :1] + row[:1]",
        "a[1:] - a[:-1]",
        "(a + row)[::-2, None, 1] * 2",
        "(a + b).T + column[:, 0]",
        "transpose(a * plain, (1, 0, 2))",
        "reshape(b + 1, (-1,))",
        "reshape(a, (-1,))",
        "a[-9::-2]",
        "swapped[1:]",
        "a + plain[1] + max(plain, axis=0)",
        "t = a - min(a, axis=0); t / max(t)",
        "complex(a, row).imag",
        "sum(empty, axis=0) + sum(scalar)",
        "max(empty, axis=1)",
        "sum(a, axis=())",
    ],
)
def test_formulas_equal_those_over_whole_arrays(names, formula):
    assert_same(computed(fc.evaluate(formula, names)), fc.evaluate(formula, whole(names)))


@pytest.mark.parametrize("dtype", ["?", "i1", "f4", "c16"])
@pytest.mark.parametrize("name", REDUCTIONS)
def test_reductions_combine_across_chunks(name, dtype):
    values = np.random.default_rng(2).integers(1, 4, (10, 3, 2)).astype(dtype)
    values[7, 1, 1] = 0
    values *= 1j if dtype == "c16" else True
    chunked = da.from_array(values, ((1, 1, 0, 1, 1, 2, 1, 1, 1, 1), 2, 2))
    last = {"axis": 1 if "arg" in name else (1, 0), "keepdims": True}
    for options in ({}, {"axis": 0}, {"axis": -1}, last):
        got = fc.call(name, chunked, **options).materialize().compute()
        assert_close(got, fc.call(name, values, **options).materialize())


@pytest.mark.parametrize(
    "formula",
    [
        "argmin(x)",
        "argmax(x, axis=0)",
        "argmin(x, axis=1)",
        "max(x, axis=0)",
        "var(x, axis=0, ddof=1)",
        "std(x, axis=1, ddof=9)",
        "sum(x * 50, axis=1, dtype=int8)",
        "mean(x, axis=0, dtype=float32)",
        "var(where(isnan(x), 3, x*7.3), axis=1, dtype=int16)",
        "std(where(isnan(x), 3, x*7.3), dtype=int64, ddof=1)",
        "std(float32(x[:, 1:3]) * 1e38)",
    ],
)
def test_reductions_with_ties_nans_and_options(formula):
    x = np.array([[2, 1, 1, np.nan], [np.nan, 0.5, 2, 1], [np.nan, 1, 2, 0.5]])
    got = computed(fc.evaluate(formula, {"x": da.from_array(x, 2)}))
    assert_close(got, fc.evaluate(formula))


def test_sums_across_chunks_keep_their_accuracy():
    x = da.from_array(np.array([2**24, 1, 1, 1, -(2**24)], np.float32), 2)
    assert fc.evaluate("sum(x)").compute() == 3
    x = da.from_array(1e9 + np.arange(4.0), 2)
    assert fc.evaluate("var(x)", {"x": x}).compute() == 1.25


@pytest.mark.parametrize("name", ["argmax", "var"])
def test_no_task_of_a_reduction_feeds_or_needs_many(name):
    """Dask's ordering of such a graph takes memory that grows with the square of the chunks."""
    values = np.random.default_rng(4).integers(0, 50, (30, 20)).astype(float)
    result = fc.call(name, da.from_array(values, 1)).materialize()
    needs, feeds = dask.core.get_deps(dict(result.dask))
    assert max(map(len, needs.values())) <= 16
    assert max(map(len, feeds.values())) <= 30
    assert_close(result.compute(), getattr(values, name)())


def test_with_query_planning():
    script = """
        import dask, numpy as np, fusecast as fc
        dask.config.set({"array.query-planning": True, "scheduler": "synchronous"})
        import dask.array as da
        x = np.arange(12.0).reshape(3, 4) % 5
        for text in ("x", "x*2 + row", "x[1:] - x[:-1]", "x.T", "x - mean(x, axis=0)", "argmax(x)"):
            got = fc.evaluate(text, {"x": da.from_array(x, 2), "row": x[0]}).compute()
            assert np.allclose(got, fc.evaluate(text, {"x": x, "row": x[0]})), text
    """
    subprocess.run([sys.executable, "-c", textwrap.dedent(script)], check=True)


def test_nothing_is_computed_and_each_chunk_is_one_task():
    def fail(chunk):
        raise AssertionError("computed")

    x = da.ones((6, 6), chunks=3).map_blocks(fail, meta=np.empty((0, 0)))
    row = da.ones(6, chunks=3)
    for result in (
        fc.evaluate("sin(x)**2 + x*row - 1"),
        (np.sin(fc.lazy(x)) ** 2 + row).materialize(),
    ):
        assert len(set(result.dask) - set(x.dask) - set(row.dask)) == 4
    assert fc.evaluate("x - std(x, axis=0)").chunks == x.chunks
    assert fc.lazy(x).sum(axis=0).shape == (6,)
    assert fc.explain("x + row").startswith("DaskStyle() wins")


def test_different_trees_have_different_keys(names):
    b = names["b"]
    results = [(fc.lazy(b) * number).materialize() for number in (1, 1.0, 0.0, -0.0, np.float32(1))]
    assert len({result.name for result in results}) == len(results)


def test_a_numpy_operand_is_read_at_the_call(names):
    expected = fc.evaluate("a + plain", whole(names))
    result = fc.evaluate("a + plain", names)
    names["plain"][...] = 0
    assert_same(computed(result), expected)


def test_options(names):
    a, column = names["a"], np.arange(7)
    expected = np.asarray(a) + column[:, None]
    assert_same(computed(fc.evaluate("a + column", align="leading")), expected)
    stretched = np.broadcast_to(fc.lazy(a, align="leading"), (7, 6, 2)).materialize()
    assert_same(computed(stretched)[..., 1], np.asarray(a))
    with pytest.raises(ValueError, match="strict"):
        fc.evaluate("row + column", names, strict=True)
    with pytest.raises(ValueError, match="cap"):
        fc.evaluate("sum(a)", element_cap=41)
    out = np.empty((7, 6))
    assert fc.evaluate("a + column[:, None]", out=out) is out
    assert_same(out, expected)


def test_dates_and_chunks_of_unknown_size_are_left_to_dask(names):
    b = np.asarray(names["b"])
    assert_same(fc.evaluate("b[0][b[0] > 2] + 1", names).compute(), b[0][b[0] > 2] + 1)
    t = np.array(["2024-01-01", "NaT", "2024-01-05"], "M8[D]")
    assert_same(fc.evaluate("t - t[0]", {"t": da.from_array(t, 2)}).compute(), t - t[0])


def test_refusals_come_at_once(names):
    a = names["a"]
    with pytest.raises(ValueError, match="broadcast"):
        fc.evaluate("a + a.T")
    for formula in ("a += 1", "a[1:] = 0"):
        with pytest.raises(TypeError, match="no memory to write"):
            fc.evaluate(formula, names)
    with pytest.raises(TypeError, match="MaskedArray"):
        fc.evaluate("x + 1", {"x": da.ma.masked_less(a, 2)})
    with pytest.raises(TypeError, match="DaskStyle and SparseStyle"):
        fc.evaluate("a + s", {"a": a, "s": scipy.sparse.eye_array(7, 6)})


def test_a_fused_function_leaves_to_dask_what_it_cannot_take(names):
    def function(a, b):
        c = a * b + 1
        return (c[c > 9] * 2).sum() + c.cumsum(axis=0) - c.max(axis=0)

    a, b = names["a"].rechunk(4), names["b"]
    assert_same(computed(fc.fuse(function)(a, b)), function(a, b).compute())


def test_dasks_functions_work_within_a_fused_one(names):
    def function(b, row):
        return da.stack([da.where(b > 4, b * row, 0), da.square(b + 1)])

    got, expected = (f(names["b"], names["row"]) for f in (fc.fuse(function), function))
    assert got.chunks == expected.chunks
    assert_same(computed(got), expected.compute())


def test_formulas_and_trees_run_on_a_cluster(client):
    rng = np.random.default_rng(3)
    shapes = {"p": (40, 1), "u": (40, 1), "q": (30,), "v": (30,)}
    plain = {name: rng.random(shape) for name, shape in shapes.items()}
    chunked = {name: da.from_array(x, 12 if name == "v" else 20) for name, x in plain.items()}
    expected = fc.evaluate(HAVERSINE, plain)

    distances = fc.evaluate(HAVERSINE, chunked)
    assert_same(computed(distances, client), expected)
    for reduction in ("std(d, axis=0)", "argmin(d)", "sum(d)"):
        got = fc.evaluate(reduction, {"d": distances}).compute(scheduler=client)
        assert_close(got, fc.evaluate(reduction, {"d": expected}))

    workers = client.run(os.getpid)
    assert len(set(workers.values()) - {os.getpid()}) == 2
    formula, tree = fc.Formula(HAVERSINE), fc.lazy(plain["p"]) * plain["q"]
    for result in client.run(fc.evaluate, formula, plain).values():
        assert_same(result, expected)
    for result in client.run(fc.Lazy.materialize, tree).values():
        assert_same(result, plain["p"] * plain["q"])


def test_dask_inside_xarray_on_a_cluster(client, names):
    a = xr.DataArray(names["a"], {"y": np.arange(6) * 10}, ("x", "y"))
    b = xr.DataArray(names["b"].T, dims=("y", "x"))
    w = xr.DataArray([1.0, 2], dims="z")
    result = fc.evaluate("(a - max(a, axis=1)) * b + w*sum(w)")
    assert isinstance(result.data, da.Array)
    expected = (a - a.max("y")) * b + w * 3
    xr.testing.assert_identical(result.compute(scheduler=client), expected.compute())
    fused = fc.fuse(lambda a, b: a * b + names["row"])(a, b)
    xr.testing.assert_identical(fused.compute(scheduler=client), (a * b + names["row"]).compute())


def test_a_tree_over_dask_arrays_pickles(names):
    tree = (fc.lazy(names["a"]) * names["row"]).sum(axis=0)
    restored = pickle.loads(pickle.dumps(tree))
    assert_same(computed(restored.materialize()), computed(tree.materialize()))
