"""@fuse lays out, writes and reuses memory as the plain function does."""

import itertools
import weakref

import numpy as np
import pytest

import fusecast as fc
from oracle import assert_close, assert_same

pytestmark = pytest.mark.usefixtures("no_styles")

X = np.linspace(0.5, 6, 12).reshape(3, 4)


@pytest.mark.parametrize("length", [3, 40])  # NumPy reuses large temporaries, with their layouts
def test_layouts_are_numpys(length):
    def function(x, y):
        return (
            x * 2 + y,
            y + x * 2,
            y - x * 2,
            np.add(x * 2, y),
            x.sum(1) * 2,
            np.zeros_like(x[::2]),
        )

    cube = np.ones((length, length, length))
    views = [cube.transpose(axes) for axes in itertools.permutations(range(3))]
    fused = fc.fuse(function)
    for x, y in itertools.product(views, [*views, cube[0].T, cube[:, :1]]):
        assert [r.strides for r in fused(x, y)] == [r.strides for r in function(x, y)]


@pytest.mark.parametrize("limit", [0.5, 0.999, 2])
def test_masks_that_pick_many_few_or_none(limit):
    def function(x, y):
        mask = y > limit
        x[y > limit] = np.exp(y[y > limit]) + x[y > limit]
        picked = np.cumsum(x[mask])
        x[mask] = 1 - x[mask]
        y[mask] = 0
        return x, y, picked

    x, y = np.random.default_rng(0).random((2, 100, 100))
    results = [f(x.copy(), y.copy()) for f in (fc.fuse(function), function)]
    for got, expected in zip(*results, strict=True):
        assert_close(got, expected)


def test_memory_maps(tmp_path):
    def function(m):
        m[1:] = m[:-1] * 2 + 1
        m[0] += 1
        return m[1:], m * 2, m.copy(), m.T, m.sum(axis=0), np.zeros_like(m), m[m > 2], np.asarray(m)

    maps = [np.memmap(tmp_path / name, float, "w+", shape=X.shape) for name in "ab"]
    maps[0][:] = maps[1][:] = X
    for got, expected in zip(fc.fuse(function)(maps[0]), function(maps[1]), strict=True):
        assert type(got) is type(expected)
        assert_same(np.asarray(got), np.asarray(expected))


def test_writes_reach_objects_with_their_own_subscripts():
    class Dataset:
        def __init__(self):
            self.values, self.log = np.zeros((3, 4)), []

        def __getitem__(self, index):
            self.log.append("read")
            return self.values[index].copy()

        def __setitem__(self, index, value):
            self.log.append(type(value))
            self.values[index] = value

    @fc.fuse
    def function(data, x):
        data[...] = x * 2 + 1
        data[1:] += x[1:] * 2

    data = Dataset()
    function(data, X)
    assert data.log == [np.ndarray, "read", np.ndarray]
    assert_same(data.values, X * 2 + 1 + X * [[0], [2], [2]])


def test_a_result_does_not_overwrite_an_array_that_is_still_in_use():
    kept = np.ones(10_000)

    def same(x):
        return x

    @fc.fuse
    def function(x):
        return same(x) * 2 + 1, same(kept[:]) * 2 + 1, x * same(3) + 1, np.cumsum(x) * 2 + x

    assert [result[0] for result in function(kept)] == [3, 3, 4, 3]
    assert (kept == 1).all()


def test_an_array_that_is_replaced_is_reused_only_if_nothing_else_has_it():
    def function(x, keep):
        y, z = x + 0, x + 1
        kept = keep(y)
        for _ in range(2):
            y, z = y * 2 + z, z[::-1] - y
        x = x * 2 + 1
        return x, y, z, kept() if callable(kept) else kept

    for keep in (id, lambda y: y, lambda y: y[1:], memoryview, weakref.ref, lambda y: [y]):
        x = np.arange(1000.0)
        got, expected = fc.fuse(function)(x, keep), function(x.copy(), keep)
        np.testing.assert_equal(got[: 3 + (keep is not id)], expected[: 3 + (keep is not id)])
        assert_same(x, np.arange(1000.0))
