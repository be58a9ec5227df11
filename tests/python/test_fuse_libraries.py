"""Under @fuse, other libraries' large operands are fused, and give their library's answer."""

import traceback
import tracemalloc
import warnings

import dask.array as da
import numpy as np
import pandas as pd
import pytest
import scipy.sparse
import xarray as xr

import fusecast as fc
from fusecast._fuse import deferred
from test_libraries_random import DTYPES, number, truth, values

pytestmark = pytest.mark.usefixtures("no_styles")


@pytest.fixture
def any_size(monkeypatch):
    monkeypatch.setattr(deferred, "FEWEST_ELEMENTS", 0)
    monkeypatch.setattr(deferred, "FEWEST_SPARSE_CALLS", 2)


def series(rng):
    index = rng.permutation(6) if rng.random() < 0.2 else None
    return pd.Series(values(rng, 6, rng.choice(DTYPES)), index, name=rng.choice(["n", None]))


def labelled(rng):
    dims = rng.permutation(["y", "x"])
    return xr.DataArray(values(rng, (6, 6), rng.choice(DTYPES)), {"x": range(6)}, list(dims))


def masked(rng):
    return np.ma.array(values(rng, 6, rng.choice(DTYPES)), mask=rng.random(6) < 0.3)


def chunked(rng):
    return da.from_array(values(rng, (2, 6), rng.choice(DTYPES)), chunks=(1, rng.choice([2, 3])))


def sparse(rng):
    kind = scipy.sparse.csr_array if rng.random() < 0.9 else scipy.sparse.csc_array
    return kind(values(rng, (6, 6), rng.choice(DTYPES)) * (rng.random((6, 6)) < 0.5))


def assert_alike(got, expected):
    assert type(got) is type(expected)
    assert got.dtype == expected.dtype
    if isinstance(got, pd.Series):
        return pd.testing.assert_series_equal(got, expected, rtol=1e-5, atol=1e-5)
    if isinstance(got, xr.DataArray):
        return xr.testing.assert_allclose(got, expected, atol=1e-5)
    if isinstance(got, da.Array):
        assert got.chunks == expected.chunks
        got, expected = got.compute(scheduler="sync"), expected.compute(scheduler="sync")
    if scipy.sparse.issparse(got):
        got, expected = got.toarray(), expected.toarray()
    assert np.array_equal(np.ma.getmaskarray(got), np.ma.getmaskarray(expected))
    return np.testing.assert_allclose(np.ma.filled(got, 0), np.ma.filled(expected, 0), 1e-5, 1e-5)


@pytest.mark.parametrize("make", [series, labelled, masked, chunked, sparse])
@pytest.mark.parametrize("seed", range(12))
def test_random_statements(any_size, make, seed):
    rng = np.random.default_rng(seed)
    names = {name: make(rng) for name in "abc"}
    names |= {"k": np.int64(2), "w": np.float64(0.25), "v": values(rng, 6, "f8")}
    extras = ["({x} - ({x}).max())", "({x}).T", "({x} * a - b)"]
    for _ in range(6):
        text = truth(rng, 2, extras) if rng.random() < 0.3 else number(rng, 3, extras)
        plain = eval(f"lambda a, b, c, k, w, v: {text}", {"np": np})
        with warnings.catch_warnings(action="ignore"):
            try:
                expected = plain(**names)
            except Exception as error:
                with pytest.raises(type(error)):
                    fc.fuse(plain)(**names)
                continue
            try:
                assert_alike(fc.fuse(plain)(**names), expected)
            except Exception as error:
                error.add_note(text)
                raise


def blend(a, b):
    return (a - b) * (a + b) + 2 * a * b


@pytest.mark.parametrize("wrap", [pd.Series, xr.DataArray])
def test_a_large_statement_makes_no_temporaries(wrap):
    a, b = wrap(np.arange(500_000.0)), wrap(np.ones(500_000))
    fused = fc.fuse(blend)
    assert_alike(fused(a, b), blend(a, b))
    tracemalloc.start()
    fused(a, b)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 1.5 * a.nbytes
    assert "not fused" not in fused.report()


def test_dask_gets_one_task_a_chunk_and_sparse_stays_sparse(any_size):
    a = da.ones(8, chunks=2)
    assert len(fc.fuse(blend)(a, a).dask.layers) < len(blend(a, a).dask.layers) - 3
    m = scipy.sparse.csr_array(np.eye(3))
    fused = fc.fuse(blend)
    assert_alike(fused(m, m), blend(m, m))
    assert "not fused" not in fused.report()


def test_columns_of_a_table_are_fused(any_size):
    @fc.fuse
    def add_total(table):
        table["total"] = table.price * table["count"] + 1

    table = pd.DataFrame({"price": [2.0, None], "count": [3, 4]})
    add_total(table)
    assert table.total.fillna(0).tolist() == [7, 0]
    assert "not fused" not in add_total.report()


def test_an_operand_that_a_property_changes_is_read_first(any_size):
    a = xr.DataArray(np.ones(2))

    class Meddler:
        @property
        def zero(self):
            a[:] = 100
            return 0

    assert fc.fuse(lambda a, m: (a * 2 + a) + m.zero)(a, Meddler()).values.tolist() == [3, 3]


def test_errors_are_the_librarys_own_on_the_users_line(any_size):
    a, b = xr.DataArray(np.ones(2)), xr.DataArray(np.ones(3))
    with pytest.raises(ValueError, match="align") as plain:
        blend(a, b)
    with pytest.raises(ValueError, match="align") as fused:
        fc.fuse(blend)(a, b)
    assert str(fused.value) == str(plain.value)
    lines = [x.lineno for x in traceback.extract_tb(fused.tb) if x.name == "blend"]
    assert lines == [blend.__code__.co_firstlineno + 1]
