"""SciPy's sparse arrays, with the dense computation as the judge."""

import gc
import tracemalloc

import numpy as np
import pytest
import scipy.sparse as sp

import fusecast as fc
from oracle import assert_same


def random_sparse(seed, shape=(6, 5), kind="csr"):
    rng = np.random.default_rng(seed)
    return sp.coo_array(rng.integers(1, 9, shape) * (rng.random(shape) < 0.4) * 1.0).asformat(kind)


def dense(value):
    return value.toarray() if sp.issparse(value) else value


@pytest.mark.parametrize("kind", ["csr", "csc", "coo"])
@pytest.mark.parametrize(
    ("formula", "is_sparse"),
    [
        ("a*b + a", True),
        ("sqrt(a) * row", True),
        ("a > b", True),
        ("(a + b).T[1:]", True),
        ("a[2] * v", True),
        ("a * v", True),
        ("a / sum(a + 1, axis=0)", True),
        ("a * 0", True),
        ("a + 1", False),
        ("a / b", False),
        ("a * cube", False),
        ("a[1, 2]", False),
        ("sum(a * b, axis=1)", False),
        ("argmax(a)", False),
    ],
)
def test_formulas_equal_the_dense_computation(kind, formula, is_sparse):
    names = {
        "a": random_sparse(1, kind=kind),
        "b": random_sparse(2),
        "v": random_sparse(3, (5,), "coo"),
        "row": np.arange(5),
        "cube": np.ones((2, 1, 5)),
    }
    result = fc.evaluate(formula, names)
    assert isinstance(result, sp.sparray) == is_sparse
    assert_same(dense(result), fc.evaluate(formula, {k: dense(x) for k, x in names.items()}))
    if is_sparse:
        result.check_format()
        assert result.data.all()


@pytest.mark.parametrize("kind", ["lil", "dia", "dok", "bsr"])
def test_other_formats_are_converted(kind):
    a = random_sparse(1, kind=kind)
    assert_same(fc.evaluate("a * a").toarray(), a.toarray() ** 2)


def test_the_leftmost_matrix_decides_the_format():
    names = {"r": random_sparse(1), "c": random_sparse(2, kind="csc")}
    assert type(fc.evaluate("r + c", names)) is sp.csr_array
    assert type(fc.evaluate("c + r", names)) is sp.csc_array


def test_trees_and_fused_functions():
    a, b = random_sparse(1), random_sparse(2)
    tree = fc.lazy(a) * b + a
    assert (tree.shape, tree.dtype) == ((6, 5), float)
    a.data *= 2
    assert_same(tree.materialize().toarray(), (a * b + a).toarray())
    assert "sparse matrix" in fc.explain(tree)

    def mixed(a, b):
        return (a * b + a) @ b.T, (a * 2).max(axis=0), (a - b).sum(), sp.hstack([a * 2, b])

    for got, expected in zip(fc.fuse(mixed)(a, b), mixed(a, b), strict=True):
        assert sp.issparse(got) == sp.issparse(expected)
        assert_same(dense(got), dense(expected))


def test_a_matrix_class_keeps_its_product():
    m = sp.csr_matrix(random_sparse(1, (4, 4)))
    assert_same(fc.fuse(lambda m: m * m)(m).toarray(), m.toarray() @ m.toarray())
    assert_same(fc.evaluate("m * m").toarray(), m.toarray() @ m.toarray())


def test_neither_operands_nor_results_are_copied():
    a = sp.eye_array(1_000_000, format="csr")
    fc.evaluate("a[:1]")
    tracemalloc.start()  # sees NumPy's allocations, and not the library's
    result = fc.evaluate("a*a + a")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < a.indices.nbytes / 10
    del a
    gc.collect()
    result.data += 1
    assert (result.nnz, result.sum()) == (1_000_000, 3_000_000)


def test_arrays_as_scipy_may_leave_them():
    parts = (np.array([1.0, 0, 2, 4, 0, 0])[::2], [2, 0, 2], [0, 3, 3])
    untidy = sp.csr_array(parts, shape=(2, 3))
    untidy.indptr = untidy.indptr.astype(np.int64)
    assert_same(fc.evaluate("x * x", {"x": untidy}).toarray(), untidy.toarray() ** 2)
    for shape in ((0, 3), (3, 0), (2, 2), (4,)):
        empty = sp.csr_array(shape, dtype=np.int16)
        assert_same(fc.evaluate("x * 2", {"x": empty}).toarray(), np.zeros(shape, np.int16))


def test_a_dense_destination():
    a = random_sparse(1)
    out = np.ones((6, 5))
    assert fc.evaluate("a * 2 + out", out=out) is out
    assert_same(out, a.toarray() * 2 + 1)


def test_refusals():
    a = random_sparse(1)
    for attempt in (
        lambda: fc.evaluate("a *= 2", {"a": a}),
        lambda: fc.evaluate("a[1:] = 2", {"a": a}),
        lambda: fc.evaluate("1.0", out=a),
    ):
        with pytest.raises(TypeError, match="cannot be written"):
            attempt()
    with pytest.raises(TypeError, match="one or two axes"):
        fc.evaluate("x * 2", {"x": sp.coo_array(np.ones((2, 2, 2)))})
    with pytest.raises(TypeError, match="float16"):
        fc.evaluate("sqrt(x)", {"x": a.astype(np.int8)})
    with pytest.raises(TypeError, match="'x' has dtype"):
        fc.evaluate("x * 2", {"x": a.astype(np.longdouble)})
    a.indices[0] = 5
    with pytest.raises(IndexError, match="out of range"):
        fc.evaluate("a * 2")
    a.indptr = a.indptr[:-1]
    with pytest.raises(ValueError, match="do not fit"):
        fc.evaluate("a * 2")


@pytest.mark.parametrize("kind", ["csr", "csc"])
@pytest.mark.parametrize("axis", [None, 0, 1])
@pytest.mark.parametrize("name", ["mean", "var", "std", "prod", "argmin", "argmax"])
def test_reductions_count_the_zeros_in_their_places(name, axis, kind):
    rng = np.random.default_rng(3)
    for density in (0, 0.1, 0.6, 0.95, 1):
        x = rng.choice([-2.0, -1, 1, 3], (9, 12)) * (rng.random((9, 12)) < density) + 0.0
        for values in (x, abs(x), x.astype(np.int8), x.astype(np.float32)):
            a = sp.coo_array(values).asformat(kind)
            actual = fc.evaluate(f"{name}(a, axis={axis})", {"a": a})
            expected = getattr(values, name)(axis=axis)
            assert actual.dtype == expected.dtype
            np.testing.assert_allclose(actual, expected, 2e-6 if values.dtype == "f4" else 1e-14)


def test_reductions_visit_no_zeros():
    n = 300_000
    a = sp.csr_array(([-3.0, 5.0], ([7, n - 1], [2, 4])), (n, n))
    assert fc.evaluate("argmin(a), argmax(a), prod(a)", {"a": a}) == (7 * n + 2, n * n - n + 4, 0)
    np.testing.assert_allclose(fc.evaluate("var(a)", {"a": a}), 34 / n**2)
    np.testing.assert_allclose(fc.evaluate("std(a, axis=0, ddof=1)", {"a": a})[4], 5 / n**0.5)
