"""Lazy trees."""

import operator
import pickle

import numpy as np
import pytest

import fusecast as fc
from oracle import assert_close, assert_same

X = np.arange(1.0, 7).reshape(2, 3)
N = np.array([1, 2, 3], np.int16)

FUSED = [
    "-x + abs(x) * +x",
    "1 / x - 2 ** x + 7 // x + 7 % x",
    "~n & 3 | (n ^ 1) << 2 >> n",
    "(x < 2) | (x <= n) | (3 > x) & (x >= 1) & (x == n) | (x != 2)",
    "N + x",
    "np.float32(2) * n",
    "np.hypot(np.sin(x), N)",
    "np.degrees(x)",
    "np.where(x > 2, x, n)",
    "np.where(X > 2, 0, x)",
    "np.clip(x, 2, n)",
    "np.clip(x, None, 3) + x.clip(min=2) + x.clip()",
    "np.round(x / 7, 2) + (x / 3).round()",
    "x.astype('u1') + np.astype(n, np.int8)",
    "(x * 1j + 1).real + (x * 1j).conj().imag + np.angle(x * 1j)",
    "x.T + np.transpose(x) + x.transpose(1, 0)",
    "x.reshape(3, -1) + np.reshape(x, (3, 2))",
    "np.broadcast_to(n, (2, 3))",
    "(x + n)[::-1, None, 1:][..., np.int64(0)]",
    "x - x.mean(axis=0)",
    "np.sum(n, dtype=np.int8) + np.prod(x, 1)",
    "np.amax(x, axis=(0, 1), keepdims=True) - x.min(-1)",
    "x.std(axis=1, ddof=1) + np.var(x)",
    "np.argmax(x, axis=1) + x.argmin()",
    "(x > 2).any(0) & np.all(n)",
]


@pytest.mark.parametrize("text", FUSED)
def test_numpy_code_builds_a_tree(text):
    tree = eval(text, globals(), {"x": fc.lazy(X), "n": fc.lazy(N)})
    expected = eval(text, globals(), {"x": X, "n": N})
    assert isinstance(tree, fc.Lazy)
    assert (tree.shape, tree.dtype) == (expected.shape, expected.dtype)
    assert_close(tree.materialize(), expected)


@pytest.mark.parametrize(
    "text",
    [
        "np.sort(x)",
        "x @ N",
        "np.vstack([x, x])",
        "np.add.reduceat(x, [0, 1])",
        "np.pad(x, 1, 'mean')",
    ],
)
def test_other_numpy_code_computes_it(text):
    assert_same(eval(text, globals(), {"x": fc.lazy(X) + 0}), eval(text, globals(), {"x": X}))


def test_operands_are_read_at_each_materialization():
    a = np.ones(3)
    tree = fc.lazy(a) * 2
    a[:] = 5
    assert_same(tree.materialize(), np.full(3, 10.0))
    assert_same(np.asarray(tree, np.float32), np.full(3, 10, np.float32))


def test_faults_are_raised_where_they_are_written():
    with pytest.raises(ValueError, match=r"\(2,3\)"):
        fc.lazy(X) + X.T
    with pytest.raises(OverflowError):
        fc.lazy(N) + 100_000
    with pytest.raises(np.exceptions.AxisError):
        fc.lazy(X).sum(axis=2)
    with pytest.raises(IndexError):
        fc.lazy(X)[2]
    with pytest.raises(ValueError, match="2 axes"):
        fc.lazy(X).transpose((0,))


def test_numbers_stay_weak():
    assert ((fc.lazy(2) * 3.5) * np.ones(2, np.float32)).dtype == np.float32


def test_it_answers_like_an_array():
    tree = fc.lazy(X) + 1
    assert (tree.ndim, tree.size, len(tree), np.shape(tree)) == (2, 6, 2, (2, 3))
    assert [row.materialize().tolist() for row in tree] == (X + 1).tolist()
    assert (float(tree.sum()), int(tree[0, 0]), complex(tree.max())) == (27.0, 2, 7 + 0j)
    assert operator.index(tree.argmax()) == 5
    assert 7 in tree
    with pytest.raises(ValueError, match="ambiguous"):
        bool(tree)


def test_writing():
    y = np.ones((2, 3))
    assert (fc.lazy(N) * 2).materialize(y) is y
    y += fc.lazy(X) * 2
    assert_same(y, N * 2 + X * 2)
    before = tree = fc.lazy(X)
    tree += 1
    assert_same(before.materialize(), X)
    with pytest.raises(TypeError, match="cannot be written"):
        np.add(X, 1, out=tree)


def test_several_results():
    a, b = np.arange(3.0), np.ones(3)
    fc.materialize(fc.lazy(b), fc.lazy(a) + b, out=(a, b))
    assert_same(np.array([a, b]), np.array([[1.0, 1, 1], [1, 2, 3]]))
    assert fc.materialize() == ()


def test_printing_and_explaining():
    tree = fc.lazy(X, "a") * fc.lazy(N, "b") + fc.lazy(X, "c")
    assert "add(multiply(a, b), c)" in repr(tree)
    assert "float64" in fc.explain(tree)


def test_walking_and_rebuilding():
    a = fc.lazy(X, "a")
    tree = (a * a).sum(axis=0) + 1
    assert [x.function for x in tree.walk()] == [None, "multiply", "sum", None, "add"]
    assert tree.leaves()[0].value is X
    rebuilt = tree.rebuild(lambda leaf: N if leaf.label == "a" else None)
    assert_same(rebuilt.materialize(), np.int64(15))


def test_rules_spread_from_a_leaf():
    column = np.ones((3, 1))
    with pytest.raises(ValueError, match="strict"):
        fc.lazy(N, strict=True) * 2 + column
    assert (fc.lazy(N, align="leading") + column).materialize().shape == (3, 1)
    with pytest.raises(ValueError, match="cannot be combined"):
        fc.lazy(N, align="leading") + (fc.lazy(N) + column)


def test_call_by_name():
    assert_close(fc.call("gamma", N.astype(float)).materialize(), np.array([1.0, 1, 2]))
    assert_same(fc.call("sum", X, axis=0).materialize(), X.sum(axis=0))
    with pytest.raises(ValueError, match="no function"):
        fc.call("bessel", X)


def test_a_tree_is_an_operand_of_a_formula():
    t = fc.lazy(X) * 2  # noqa: F841
    assert_same(fc.evaluate("t[0] + N"), X[0] * 2 + N)


def test_long_chains_run_and_pickle():
    tree = fc.lazy(N.astype(int), "n")
    for _ in range(5000):
        tree = tree + 1
    assert_same(pickle.loads(pickle.dumps(tree)).materialize(), N + np.int64(5000))


def test_shared_subtrees_stay_shared():
    tree = fc.lazy(np.ones(2))
    for _ in range(100):
        tree = tree + tree
    assert_same(pickle.loads(pickle.dumps(tree)).materialize(), np.full(2, 2.0**100))
