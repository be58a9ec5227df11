"""Formulas over h5py's, Zarr's and netCDF4's arrays, against the same formulas in memory."""

import threading
import tracemalloc

import dask.array as da
import h5py
import netCDF4
import numpy as np
import pandas as pd
import pytest
import xarray as xr
import zarr

import fusecast
from fusecast import _store_style, _stores


@pytest.fixture(params=["h5py", "zarr", "netCDF4"])
def store(request, tmp_path, monkeypatch):
    """Makes a store of the given values. Pieces are tiny, so that every formula takes many."""
    monkeypatch.setattr(_store_style, "BUDGET", 2000)
    names = (f"v{i}" for i in range(10**6))

    def in_h5py(values, chunks=None):
        return file.create_dataset(next(names), data=values, chunks=chunks)

    def in_zarr(values, chunks=None):
        return zarr.create_array({}, data=values, chunks=chunks or "auto", compressors=None)

    def in_netcdf(values, chunks=None):
        axes = [file.createDimension(next(names), n).name for n in values.shape]
        variable = file.createVariable(next(names), values.dtype, axes, chunksizes=chunks)
        variable[...] = values
        return variable

    with (netCDF4.Dataset if request.param == "netCDF4" else h5py.File)(
        tmp_path / "f", "w"
    ) as file:
        yield {"h5py": in_h5py, "zarr": in_zarr, "netCDF4": in_netcdf}[request.param]


FORMULAS = [
    "2*x + y[0]*row",
    "x - y.T",
    "x[1:] - x[:-1]",
    "x[::-2, 3] + y[2, 1::2]",
    "(x + y)[None, 4:1:-1, ..., None] * 0.5",
    "(x - mean(x, axis=0)) / std(x, axis=0)",
    "sum(x * y) - max(x[::3], axis=(1, 0), keepdims=True)",
    "argmax(x % 7, axis=1) + argmin(y) + argmax(x[::-1])",
    "sum((x - mean(x))**2, axis=1) + any(y > 98, axis=0)",
    "sum(x[:, None] * y, axis=-1)",
    "min(x[:, None] + y, axis=2)[::-1, 2:] + sum(row)",
    "reshape(x, (12, 1, 12)) + reshape(y, (2, 6, 12))[0]",
    "broadcast_to(x[0], (3, 12)) + transpose(y[:3, :, None], (2, 0, 1))",
    "x[:0] + sum(y[:0], axis=0)",
    "var(x, dtype=int64) + x[3, 4]",
    "cumsum(x, axis=0) + y",
    "diff(x, 2, axis=0) + diff(y > 50)[1:-1, :1]",
    "nanstd(where(x > 80, nan, y), axis=1, ddof=1) + nanmax(where(x > 80, nan, y)) + nansum(x)",
    "t = x[1:] + x[:-1]; t = t[:, 1:] - t[:, :-1]; t + t.T",
    "roll(x, 5, axis=0) - pad(y, 1, 'reflect')[2:, :-2]",
    "concatenate([x[x > 50], ravel(y)]) + mean(y[y < 30])",
    "x[[7, 0]] + median(y, axis=0) + average(x, weights=y + 1)",
    "histogram(x, 5)[0] + bincount(ravel(y) % 5)",
    "isin(x, y[0]) + searchsorted(row, y)",
]


@pytest.mark.parametrize("formula", FORMULAS)
def test_formulas_over_random_chunks(store, formula):
    random = np.random.default_rng(FORMULAS.index(formula))
    arrays = dict(zip("xy", random.integers(0, 100, (2, 12, 12)), strict=True))
    row = {"row": np.arange(12)}
    expected = fusecast.evaluate(formula, arrays | row)
    chunks = lambda: tuple(random.integers(2, 13, 2).tolist())  # noqa: E731
    stores = {name: store(values, chunks()) for name, values in arrays.items()}
    result = fusecast.evaluate(formula, stores | row)
    np.testing.assert_allclose(result, expected, rtol=1e-13, atol=1e-14, strict=True)
    if expected.size:
        out = store(np.zeros_like(expected))
        assert fusecast.evaluate(formula, stores | row, out=out) is out
        np.testing.assert_allclose(out[...], expected, rtol=1e-13, atol=1e-14)


ASSIGNMENTS = [
    "z += 1",
    "z[...] = z.T",
    "z[1:] = z[:-1]",
    "z[::-1, 2] = z[3]",
    "z[2:][1, ::3] *= 2",
    "z[...] = 7",
    "z -= min(z, axis=0)",
    "z[z > 50] = 0",
    "z[0] = 1; z[1] = z[0] + z[2]",
]


@pytest.mark.parametrize("formula", ASSIGNMENTS)
def test_a_store_is_assigned_to(store, formula):
    values = np.arange(144).reshape(12, 12)
    z = store(values, (5, 4))
    fusecast.evaluate(formula, {"z": z})
    fusecast.evaluate(formula, {"z": values})
    np.testing.assert_array_equal(z[...], values)


def test_leading_alignment_with_a_call_on_numbers_alone(store):
    values, column = np.arange(12.0).reshape(4, 3), np.arange(4)
    for formula in (
        "z + sin(2) * column",
        "z + sum(2) + float32(3)",
        "z * arange(4) + max(column)",
    ):
        names = {"z": store(values), "column": column}
        result = fusecast.evaluate(formula, names, align="leading")
        expected = fusecast.evaluate(formula, names | {"z": values}, align="leading")
        np.testing.assert_array_equal(result, expected, strict=True)


def test_several_results_share_a_pass(store, reads):
    values = np.arange(600.0).reshape(60, 10)
    z, a, b = (store(x, (4, 5)) for x in (values, 0 * values, 0 * values))
    _, _, c = fusecast.evaluate("z + 1, 2*z, -z", {"z": z}, out=(a, b, None))
    assert sum(reads) == 600
    fusecast.evaluate("b, a", {"a": a, "b": b}, out=(a, b))
    np.testing.assert_array_equal([a[...], b[...], c], [2 * values, values + 1, -values])


def test_an_array_that_is_an_operand_and_out(store):
    a = np.arange(400.0)
    fusecast.evaluate("z + a[::-1]", {"z": store(a, (7,)), "a": a}, out=a)
    np.testing.assert_array_equal(a, np.full(400, 399.0))


def test_nothing_is_written_before_all_is_checked(store):
    z, out = store(np.ones((12, 12))), store(np.zeros((12, 12), np.int32))
    for formula, options, error in [
        ("z / 2", {}, TypeError),
        ("int32(z[:5])", {}, ValueError),
        ("int32(z)", {"element_cap": 100}, ValueError),
        ("2**40", {}, OverflowError),
    ]:
        with pytest.raises(error):
            fusecast.evaluate(formula, {"z": z}, out=out, **options)
    for view in ("out.T", "transpose(out)", "reshape(out, (-1,))", "out[1:].reshape(-1)"):
        with pytest.raises(ValueError, match="integers and slices"):
            fusecast.evaluate(f"{view}[0] = 1", {"out": out})
    assert not out[...].any()


@pytest.fixture
def threads():
    """Sets their number. With several, Zarr's pieces come in no fixed order."""
    before = fusecast.get_num_threads()
    yield fusecast.set_num_threads
    fusecast.set_num_threads(before)


@pytest.fixture
def reads(monkeypatch):
    """The sizes of the boxes that are read."""
    sizes, read = [], _stores.Store.read

    def counted(self, box):
        sizes.append(np.prod(list(map(len, box))))
        return read(self, box)

    monkeypatch.setattr(_stores.Store, "read", counted)
    return sizes


def test_each_pass_reads_only_what_it_needs_and_once(store, reads):
    z = store(np.arange(600.0).reshape(60, 10), (4, 5))
    assert (fusecast.lazy(z)[:2, :2] + 1).materialize().tolist() == [[1, 2], [11, 12]]
    assert reads == [4]
    reads.clear()
    fusecast.evaluate("(z - mean(z, axis=0)) / std(z, axis=0) * z", {"z": z})
    assert sum(reads) == 2 * 600
    assert all(size % 20 == 0 and size < 100 for size in reads)


def test_an_error_says_how_much_was_written(store):
    z, out = store(np.arange(200), (50,)), store(np.zeros(200, int), (50,))
    with pytest.raises(ValueError, match="100 of the destination's 200 elements"):
        fusecast.evaluate("2 ** minimum(120 - z, 3)", {"z": z}, out=out)
    assert np.count_nonzero(out[...]) == 100


def test_stores_meet_other_libraries(store):
    z = store(np.arange(3.0))
    series = fusecast.evaluate("s + 2*z + z", {"s": pd.Series([1, 1, 1], list("abc")), "z": z})
    assert series.to_dict() == {"a": 1, "b": 4, "c": 7}
    chosen = fusecast.evaluate("where(z > 0, s, z)", {"s": pd.Series([7, 8, 9]), "z": z})
    assert chosen.tolist() == [0, 8, 9]
    assert fusecast.evaluate("d + z", {"d": da.ones(3), "z": z}).compute().tolist() == [1, 2, 3]
    fusecast.evaluate("d + 1", {"d": da.ones(3)}, out=z)
    assert z[...].tolist() == [2, 2, 2]


def test_netcdf_gaps_and_scales(tmp_path):
    with netCDF4.Dataset(tmp_path / "a.nc", "w") as file:
        file.createDimension("n", 3)
        packed, counts, bare = (
            file.createVariable(name, "i2", ("n",), fill_value=fill)
            for name, fill in [("packed", -1), ("counts", -1), ("bare", None)]
        )
        packed.scale_factor, packed.add_offset = 0.5, 10.0
        fusecast.evaluate("x", {"x": np.array([10.5, np.nan, 12])}, out=packed)
        assert packed[:].tolist() == [10.5, None, 12]
        counts[:2] = bare[:2] = [1, 2]
        result = fusecast.evaluate("p + c", {"p": packed, "c": counts})
        np.testing.assert_array_equal(result, [11.5, np.nan, np.nan])
        with pytest.raises(ValueError, match="missing values"):
            fusecast.evaluate("b + 1", {"b": bare})


def test_memory_does_not_follow_the_store(tmp_path, monkeypatch):
    monkeypatch.setattr(_store_style, "BUDGET", 1 << 20)
    with h5py.File(tmp_path / "a.h5", "w") as file:
        z = file.create_dataset("z", (4000, 1000), "f8", chunks=(50, 500), fillvalue=2)
        out = file.create_dataset("out", z.shape, "f8", chunks=(100, 250))
        tracemalloc.start()
        fusecast.evaluate("z - sum(z, axis=0)", {"z": z}, out=out)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        assert peak < z.nbytes / 8
        assert (out[...] == -7998).all()


def test_a_large_reduction_is_computed_once_and_only_where_it_is_seen(store, reads):
    values = np.arange(1200.0).reshape(4, 300)
    z = store(values, (1, 20))
    result = fusecast.evaluate("z - mean(z, axis=0)", {"z": z})
    np.testing.assert_array_equal(result, values - values.mean(axis=0))
    assert sum(reads) == 2 * 1200
    reads.clear()
    assert fusecast.evaluate("sum(z, axis=0)[10:30:10]", {"z": z}).tolist() == [1840, 1880]
    assert sum(reads) == 8


def test_a_stencil_reads_no_border_twice(store, reads):
    z = store(np.arange(1000.0) ** 2, (10,))
    assert set(fusecast.evaluate("z[2:] - 2*z[1:-1] + z[:-2]", {"z": z})) == {2}
    assert sum(reads) == 1000


def test_pieces_follow_the_chunks_of_a_slice(store, reads):
    fusecast.evaluate("z[7:] + 1", {"z": store(np.arange(1000.0), (50,))})
    assert sorted(reads) == [43] + [50] * 19


def test_progress_counts_every_pass_and_can_stop_the_run(store, threads):
    threads(1)
    z, out = store(np.ones((60, 10)), (4, 10)), store(np.zeros((60, 10)), (4, 10))
    calls = []
    with fusecast.progress(lambda *given: calls.append(given)):
        fusecast.evaluate("z / sum(z)", {"z": z})
    fusecast.evaluate("z + 1", {"z": z})
    assert (calls[0], calls[-1]) == ((0, 1200), (1200, 1200))
    assert len(calls) > 10
    assert calls == sorted(set(calls))

    def interrupt(done, total):
        if done >= total / 3:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt) as caught, fusecast.progress(interrupt):
        fusecast.evaluate("z + 1", {"z": z}, out=out)
    written = np.count_nonzero(out[...])
    assert 200 <= written < 300
    assert caught.value.__notes__ == [
        f"{written} of the destination's 600 elements had been written"
    ]


def test_a_corrupt_chunk_says_how_much_was_written(tmp_path, monkeypatch):
    monkeypatch.setattr(_store_style, "BUDGET", 2000)
    z = zarr.create_array(tmp_path / "z", data=np.ones(300), chunks=(100,))
    (tmp_path / "z" / "c" / "2").write_bytes(b"not a chunk")
    out = np.zeros(300)
    with pytest.raises(RuntimeError, match="200 of the destination's 300 elements"):
        fusecast.evaluate("z + 1", {"z": z}, out=out)
    assert out.sum() == 400


def test_one_array_opened_twice(tmp_path, monkeypatch):
    monkeypatch.setattr(_store_style, "BUDGET", 2000)
    values = np.arange(300.0)
    xr.Dataset({"z": ("n", values)}).to_zarr(
        tmp_path / "a", consolidated=False, encoding={"z": {"chunks": (50,)}}
    )
    out = zarr.open_array(tmp_path / "a" / "z")
    fusecast.evaluate("z[::-1]", {"z": zarr.open_group(tmp_path / "a")["z"]}, out=out)
    np.testing.assert_array_equal(out[...], values[::-1])
    data = xr.open_zarr(tmp_path / "a", chunks=None, consolidated=False)
    fusecast.evaluate("z[::-1] + 0", data, out=out)
    np.testing.assert_array_equal(out[...], values)
    with pytest.raises(ValueError, match="read-only"):
        fusecast.evaluate("z + 1", data, out=zarr.open_array(tmp_path / "a" / "z", mode="r"))


def test_netcdf_refuses_what_its_integers_cannot_hold(tmp_path):
    with netCDF4.Dataset(tmp_path / "a.nc", "w") as file:
        file.createDimension("n", 2)
        packed, counts, floats = (
            file.createVariable(name, dtype, ("n",), fill_value=-1)
            for name, dtype in [("packed", "i2"), ("counts", "i2"), ("floats", "f4")]
        )
        packed.scale_factor = 0.01
        for out, value in [(packed, 400.0), (counts, 0.5), (counts, 1e6), (counts, np.inf)]:
            with pytest.raises(ValueError, match="cannot be stored"):
                fusecast.evaluate("x", {"x": np.array([1, value])}, out=out)
        fusecast.evaluate("x", {"x": np.array([1, np.nan])}, out=floats)
        assert floats[:].tolist() == [1, None]


def test_xarray_arrays_stay_in_their_file(tmp_path, monkeypatch, reads):
    monkeypatch.setattr(_store_style, "BUDGET", 4000)
    values = np.random.default_rng(0).integers(0, 50, (40, 6)) / 2
    values[3, 2] = np.nan
    data = xr.Dataset(
        {"rain": (("day", "site"), values), "sun": (("site", "day"), values.T + 1)},
        {"site": list("abcdef")},
    )
    packing = {"dtype": "i2", "scale_factor": 0.5, "_FillValue": -1, "chunksizes": (4, 6)}
    data.to_netcdf(tmp_path / "a.nc", engine="netcdf4", encoding={"rain": packing})
    formula = "(rain - rain.mean('day')) / rain.std('day') * sun"
    expected = (data.rain - data.rain.mean("day")) / data.rain.std("day") * data.sun
    with xr.open_dataset(tmp_path / "a.nc", engine="netcdf4") as opened:
        xr.testing.assert_identical(fusecast.evaluate("rain[:2] + 1", opened), data.rain[:2] + 1)
        assert reads == [12]
        xr.testing.assert_allclose(fusecast.evaluate(formula, opened), expected)
        out = zarr.create_array({}, shape=values.shape, dtype=float, chunks=(8, 6))
        fusecast.evaluate(formula, opened, out=out)
        np.testing.assert_allclose(out[...], expected)
        assert max(reads) < values.size
        assert not opened.rain.variable._in_memory
        # What xarray is left to compute takes what was read.
        xr.testing.assert_identical(
            fusecast.evaluate("(rain + 1).median('day')", opened), (data.rain + 1).median("day")
        )


@pytest.mark.parametrize(
    "formula",
    [
        "z - nanmean(z, axis=0)",
        "z + z.T",
        "cumsum(z, axis=0) - roll(z, 1, axis=1) + mean(z[z > 0])",
        "z[::-1] - sum(z[:, :, None] * pair, axis=2)[::-1]",
        "reshape(reshape(z, (-1, 8)) + 1, (1000, 1000))",
    ],
)
def test_the_memory_cap_is_the_budget(tmp_path, formula):
    with h5py.File(tmp_path / "a.h5", "w") as file:
        z = file.create_dataset("z", (1000, 1000), "f8", chunks=(500, 500), fillvalue=2)
        out = file.create_dataset("out", z.shape, "f8")
        names = {"z": z, "pair": np.array([1, 2])}
        tracemalloc.start()
        fusecast.evaluate(formula, names, out=out, memory_cap=2 << 20)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        assert peak < 2 << 20
        np.testing.assert_array_equal(out, fusecast.evaluate(formula, names | {"z": z[...]}))


def test_the_work_cap_counts_all_the_pieces():
    z = zarr.create_array({}, shape=(10**5, 10**4), dtype=float, chunks=(100, 10**4))
    with pytest.raises(ValueError, match="work cap"):
        fusecast.evaluate("sum(sin(z))", {"z": z}, work_cap=10**9)
    assert fusecast.evaluate("sum(sin(z[:100]))", {"z": z}, work_cap=10**9, element_cap=10**6) == 0


@pytest.mark.parametrize("store", ["h5py", "netCDF4"], indirect=True)
def test_files_are_used_by_the_calling_thread_alone(store, monkeypatch):
    """Any other would wait for ever on h5py's lock, which is held within `visititems`."""
    threads, z = set(), store(np.arange(500.0), (20,))
    for name in ("read", "write"):

        def noted(self, *args, method=getattr(_stores.Store, name)):  # noqa: B008
            if self.source is z:
                threads.add(threading.current_thread())
            return method(self, *args)

        monkeypatch.setattr(_stores.Store, name, noted)
    fusecast.evaluate("z -= mean(z)", {"z": z})
    assert threads == {threading.current_thread()}


def test_zarr_is_read_on_several_threads_and_their_errors_arrive(monkeypatch, threads):
    monkeypatch.setattr(_store_style, "BUDGET", 4000)
    z = zarr.create_array({}, data=np.arange(500.0), chunks=(50,))
    caller, has_failed, get = threading.current_thread(), threading.Event(), _stores.Store._get

    def fail_elsewhere(self, index):
        if threading.current_thread() is caller:
            has_failed.wait(30)
            return get(self, index)
        has_failed.set()
        raise PermissionError("not this chunk")

    monkeypatch.setattr(_stores.Store, "_get", fail_elsewhere)
    threads(2)
    with pytest.raises(PermissionError, match="of the destination's 500 elements"):
        fusecast.evaluate("z += 1", {"z": z})


def test_errstate_holds_for_every_piece(store):
    z = store(np.arange(500)[::-1], (20,))
    with np.errstate(divide="raise"), pytest.raises(FloatingPointError):
        fusecast.evaluate("1 // z", {"z": z})
