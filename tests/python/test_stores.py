"""Formulas over h5py's, Zarr's and netCDF4's arrays, against the same formulas in memory."""

import tracemalloc

import dask.array as da
import h5py
import netCDF4
import numpy as np
import pandas as pd
import pytest
import zarr

import fusecast
from fusecast import _pieces, _stores


@pytest.fixture(params=["h5py", "zarr", "netCDF4"])
def store(request, tmp_path, monkeypatch):
    """Makes a store of the given values. Pieces are tiny, so that every formula takes many."""
    monkeypatch.setattr(_pieces, "PIECE_BYTES", 1000)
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
    ]:
        with pytest.raises(error):
            fusecast.evaluate(formula, {"z": z}, out=out, **options)
    with pytest.raises((AttributeError, TypeError, ValueError)):
        fusecast.evaluate("out.T[0] = 1", {"out": out})
    assert not out[...].any()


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
    monkeypatch.setattr(_pieces, "PIECE_BYTES", 1 << 20)
    with h5py.File(tmp_path / "a.h5", "w") as file:
        z = file.create_dataset("z", (4000, 1000), "f8", chunks=(50, 500), fillvalue=2)
        out = file.create_dataset("out", z.shape, "f8", chunks=(100, 250))
        tracemalloc.start()
        fusecast.evaluate("z - sum(z, axis=0)", {"z": z}, out=out)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        assert peak < z.nbytes / 8
        assert (out[...] == -7998).all()
