"""Routines over Dask and sparse operands give NumPy's answer, or say why they do not."""

import dask.array as da
import numpy as np
import pytest
import scipy.sparse as sp

import fusecast as fc

RNG = np.random.default_rng(3)
X = RNG.normal(size=(9, 11))
MASK = X > -0.3
MASK[:, 2] = MASK[:4, 5] = False
NAMES = {
    "x": X,
    "g": np.where(RNG.random(X.shape) < 0.2, np.nan, X),
    "n": RNG.integers(0, 100, X.shape, np.int8),
    "m": MASK,
    "v": X.ravel(),
}
PLAIN = {"table": np.linspace(-2, 2, 9), "row": MASK[0], "plain": X}

MERGED = """
nansum(g); nanstd(g, axis=0); nanargmax(g); average(x, weights=n); mean(x[m]); count_nonzero(m)
sum(x, where=m); sum(n, 0, where=m, initial=3); prod(x, axis=1, where=row); sum(plain, where=m)
mean(g, axis=0, where=m); mean(n, where=m); var(x, axis=0, where=m, keepdims=True)
std(x, axis=1, where=m, ddof=1); nanmean(g, axis=0, where=m); nansum(g, where=m); max(x, initial=9)
min(n, axis=0, where=m, initial=50); nanmax(g, axis=0, where=m, initial=-1); all(x > 0, 0, where=m)
any(x < 0, axis=0, where=m); bincount(ravel(n)); histogram(v, table)[0]; searchsorted(table, v)
percentile(v, [5, 50], axis=0); median(x, axis=1); histogram(x, 7)[0]; histogram(n, 4, (0, 50))[0]
histogram(x, 5, weights=plain, density=True)[0]; pad(x, 2, 'reflect'); pad(x, (30, 1), 'wrap')
pad(x, 12, 'reflect'); pad(n, ((0, 0), (12, 40)), mode='symmetric')
"""


def chunked():
    return {name: da.from_array(value, chunks=4) for name, value in NAMES.items()} | PLAIN


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize("formula", MERGED.strip().replace("\n", "; ").split("; "))
def test_chunks_merge(formula):
    expected = eval(formula, vars(np) | NAMES | PLAIN)
    result = fc.evaluate(formula, chunked())
    assert isinstance(result, da.Array)
    np.testing.assert_allclose(result.compute(), expected, rtol=1e-12, strict=True)


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize("formula", MERGED.strip().replace("\n", "; ").split("; "))
def test_chunks_merge_in_a_lazy_tree(formula):
    expected = eval(formula, vars(np) | NAMES | PLAIN)
    result = eval(formula, vars(np) | {name: fc.lazy(x) for name, x in chunked().items()})
    result = result.materialize() if isinstance(result, fc.Lazy) else result
    np.testing.assert_allclose(np.asarray(result), expected, rtol=1e-12, strict=True)


def test_a_percentile_of_chunks_is_never_an_estimate():
    with pytest.raises(NotImplementedError, match="along an axis"):
        fc.evaluate("percentile(v, 30)", chunked())
    with pytest.raises(NotImplementedError, match="along an axis"):
        np.percentile(fc.lazy(chunked()["v"]) * 2, 30)


@pytest.mark.parametrize("kind", [sp.csr_array, sp.csr_matrix])
def test_a_sparse_array_is_not_taken_for_one_element(kind):
    dense = np.where(MASK, X, 0)
    names = {"s": kind(dense)}
    assert fc.evaluate("count_nonzero(s)", names) == MASK.sum()
    np.testing.assert_array_equal(fc.evaluate("s[[3, 1]]", names).toarray(), dense[[3, 1]])
    for formula in (
        "ptp(s)",
        "cumsum(s)",
        "add.reduce(s)",
        "pad(s, 1)",
        "nan_to_num(s)",
        "roll(s, 1)",
        "concatenate([s, s])",
    ):
        with pytest.raises(TypeError, match=r"sparse array: pass its \.toarray"):
            fc.evaluate(formula, names)
        with pytest.raises(TypeError, match=r"sparse array: pass its \.toarray"):
            eval(formula, vars(np) | {"s": fc.lazy(names["s"])}).materialize()
