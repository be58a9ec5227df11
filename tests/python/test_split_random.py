"""Random formulas over random chunks, in files and in Dask, against the same formula in memory."""

import os
import pickle
import random

import dask.array as da
import h5py
import numpy as np
import pytest

import fusecast as fc
from fusecast import _store_style
from generators import Writer, small_values

SEEDS = range(int(os.environ.get("FUSECAST_TEST_SEEDS", "150")))


def random_case(rng):
    """A formula, its operands, and its value."""
    while True:
        shape = tuple(rng.choice([1, 2, 3, 5, 8]) for _ in range(rng.randint(0, 3)))
        writer = Writer(rng, [np.dtype(code) for code in ("f8", "i8", "i2")])
        text = writer.tree(shape, 3, views=True, reductions=rng.random() < 0.6)
        if all(x.size < 2000 for x in writer.operands.values()):
            try:
                return text, writer.operands, fc.evaluate(text, writer.operands)
            except TypeError:  # such as the negative of a bool
                continue


def random_chunks(rng, shape):
    return tuple(rng.randint(-(-n // 3), n) for n in shape)


def assert_equal(got, expected, text):
    np.testing.assert_allclose(got, expected, rtol=1e-12, atol=1e-12, err_msg=text, strict=True)


@pytest.fixture
def dataset(tmp_path):
    with h5py.File(tmp_path / "a.h5", "w") as file:

        def create(rng, values):
            chunks = random_chunks(rng, values.shape) if rng.random() < 0.8 else None
            return file.create_dataset(str(len(file)), data=values, chunks=chunks or None)

        yield create


@pytest.mark.parametrize("seed", SEEDS)
def test_formulas_over_stores(seed, dataset, monkeypatch):
    rng = random.Random(seed)
    monkeypatch.setattr(_store_style, "BUDGET", rng.choice([200, 1000, 5000]))
    text, operands, expected = random_case(rng)
    stored = {k: dataset(rng, x) if rng.random() < 0.8 else x for k, x in operands.items()}
    assert_equal(fc.evaluate(text, stored), expected, text)
    fitting = [
        x
        for x in stored.values()
        if isinstance(x, h5py.Dataset) and (x.shape, x.dtype) == (expected.shape, expected.dtype)
    ]
    out = rng.choice([*fitting, dataset(rng, np.zeros_like(expected))])
    fc.evaluate(text, stored, out=out)
    assert_equal(out[...], expected, text)


@pytest.mark.parametrize("seed", SEEDS[::3])
def test_formulas_over_dask(seed):
    rng = random.Random(seed)
    text, operands, expected = random_case(rng)
    chunked = {k: da.from_array(x, random_chunks(rng, x.shape)) for k, x in operands.items()}
    assert_equal(fc.evaluate(text, chunked).compute(scheduler="synchronous"), expected, text)


@pytest.mark.parametrize("seed", SEEDS[::2])
def test_one_part_of_a_store_is_assigned_another(seed, dataset, monkeypatch):
    rng = random.Random(seed)
    monkeypatch.setattr(_store_style, "BUDGET", 400)
    lengths = [rng.randint(1, 6) for _ in range(2)]

    def part():
        items = []
        for length in lengths:
            step = rng.randint(1, 2)
            start = rng.randint(0, 12 - length * step)
            items.append(f"{start}:{start + length * step}:{step}")
        return f"z[{', '.join(items)}]" + rng.choice(["", "[::-1]", "[:, ::-1]"])

    values = small_values(rng, (12, 12), np.dtype("i8"))
    text, z = f"{part()} {rng.choice(['=', '+='])} {part()} * {part()}", dataset(rng, values)
    fc.evaluate(text, {"z": z})
    fc.evaluate(text, {"z": values})
    assert_equal(z[...], values, text)


def test_stencils_of_stencils_stay_small(dataset):
    rng = random.Random(0)
    values = small_values(rng, (40, 40), np.dtype("i8"))

    def smoothed(x):
        for _ in range(15):
            x = (x[2:, 1:-1] + x[:-2, 1:-1] + x[1:-1, 2:] + x[1:-1, :-2]) % 7
        return x

    for operand in (dataset(rng, values), da.from_array(values, 40)):
        result = np.asarray(smoothed(fc.lazy(operand)).materialize())
        assert_equal(result, smoothed(values), "")
    graph = smoothed(fc.lazy(da.from_array(values, 40))).materialize().dask
    assert len(pickle.dumps(graph)) < 300_000
