"""Pickles that a release made must load, whole, in every later one.

Each folder of `pickles/` is one version of the format, and is never edited. To add a version, run
this file with that release installed: `python test_pickles.py pickles/v2`.
"""

import pickle
import sys
from pathlib import Path

import numpy as np
import pytest

import fusecast as fc
from oracle import assert_same

VERSIONS = sorted((Path(__file__).parent / "pickles").iterdir())
X = np.arange(1.0, 13.0).reshape(3, 4)
N = np.array([3, -1, 4, 1], np.int16)
TEXT = "t = é*2  # a comment\nout[1:] = t[1:] + N; sum(t, axis=0)"

# Each is called on lazy leaves to make its pickle, and on NumPy arrays to check it.
TREES = {
    "leaf": lambda x, n: x,
    "operators": lambda x, n: (-x + n) * 2 / 4 - x**2 // 3 % 5 + abs(n) + (~n & 6) + (n << 1),
    "numbers": lambda x, n: (n + True) * np.float32(0.5) + 2**70 * 1j + [1, 2, 3, 4],
    "functions": lambda x, n: np.where(x > n, np.sqrt(x), np.clip(n, 0, 2)) + np.round(x / 7, 1),
    "casts": lambda x, n: x.astype(np.uint8) + (x * 1j).imag.astype("f4") + x.real,
    "views": lambda x, n: (x + 1)[None, ::-2, ..., 1:].transpose(2, 0, 1)[1].T + x.reshape(-1)[:2],
    "stretched": lambda x, n: np.broadcast_to(n, (2, 4)),
    "totals": lambda x, n: x.sum(axis=(0, 1)) + n.prod(dtype="f4") + x.mean(0, keepdims=True),
    "spreads": lambda x, n: x.var(axis=0, ddof=1) + x[:2].std(axis=0),
    "extremes": lambda x, n: x.max(1) - n.min() + n.argmin() + x.argmax(axis=-1),
    "truths": lambda x, n: (x > 10).any(axis=0) & (n != 0).all(),
}


def shared():
    tree = fc.lazy(X)
    for _ in range(40):
        tree = tree + tree
    return tree


def masked(m):
    return np.sqrt(m[1:]).cumsum(axis=1) / m.std(ddof=1)


def write(folder):
    folder.mkdir(exist_ok=True)
    stored = {name: build(fc.lazy(X, "x"), fc.lazy(N)) for name, build in TREES.items()}
    stored["shared"] = shared()
    stored["rules"] = fc.lazy(X, "x", strict=True, align="leading") * X[:, 0]
    stored["masked"] = masked(fc.lazy(np.ma.masked_greater(X, 10)))
    (folder / "lazy.pickle").write_bytes(pickle.dumps(stored, protocol=4))
    (folder / "formula.pickle").write_bytes(pickle.dumps(fc.Formula(TEXT), protocol=4))


@pytest.fixture(params=VERSIONS, ids=lambda folder: folder.name)
def load(request):
    return lambda name: pickle.loads((request.param / f"{name}.pickle").read_bytes())


def test_a_stored_formula_runs(load):
    formula = load("formula")
    assert isinstance(formula, fc.Formula)
    assert formula.text == TEXT
    out = np.zeros((3, 4))
    assert_same(fc.evaluate(formula, {"é": X, "N": N, "out": out}), (X * 2).sum(axis=0))
    assert_same(out[1:], X[1:] * 2 + N)


@pytest.mark.parametrize("name", TREES)
def test_a_stored_tree_runs(load, name):
    tree = load("lazy")[name]
    assert isinstance(tree, fc.Lazy)
    assert_same(tree.materialize(), TREES[name](X, N))


def test_a_stored_tree_keeps_its_sharing_labels_and_rules(load):
    stored = load("lazy")
    assert len(list(stored["shared"].walk())) == 41
    assert_same(stored["shared"].materialize(), X * 2.0**40)
    assert stored["rules"].leaves()[0].label == "x"
    assert stored["rules"].rules == {"strict": True, "align": "leading"}
    assert_same((stored["rules"] + X[:, 1]).materialize(), X * X[:, :1] + X[:, 1:2])


def test_a_stored_tree_keeps_how_a_librarys_calls_were_written():
    stored = pickle.loads((VERSIONS[1] / "lazy.pickle").read_bytes())
    got, expected = stored["masked"].materialize(), masked(np.ma.masked_greater(X, 10))
    assert_same(got.filled(0), expected.filled(0))


if __name__ == "__main__":
    write(Path(sys.argv[1]))
