"""Random expressions over random labels, orders and gaps, with the real libraries as judges."""

import os
import warnings

import numpy as np
import pandas as pd
import pytest
import xarray as xr

import fusecast as fc

SEEDS = range(int(os.environ.get("FUSECAST_TEST_SEEDS", "60")))
# Seeds that once found a difference, and lie beyond those.
SEEDS = [*SEEDS, 63, 177, 184, 255, 261, 566]
NUMBERS = ["2", "0", "-1", "0.5", "3.0", "k", "w", "v"]
DTYPES = ["f8", "f8", "f4", "i8", "i2"]


def number(rng, depth, extras):
    pick = rng.choice
    if depth == 0 or rng.random() < 0.15:
        return pick(list("abc"))
    x = number(rng, depth - 1, extras)
    y = pick(NUMBERS) if rng.random() < 0.35 else number(rng, depth - 1, extras)
    x_or_y = (x, y) if rng.random() < 0.7 else (y, x)
    forms = [
        *[f"({x_or_y[0]} {pick(list('+-*/'))} {x_or_y[1]})"] * 5,
        f"({x} {pick(['//', '%'])} {pick(['2', '0', '-3', 'a'])})",
        f"({x})**{pick(['2', '0', '0.5'])}",
        f"{pick(['-', '+', 'abs', 'np.sqrt', 'np.isnan', 'np.sign', 'np.square'])}({x})",
        f"np.{pick(['add', 'divide'])}({x}, {y})",
        f"np.{pick(['maximum', 'fmin'])}({x_or_y[0]}, {x_or_y[1]})",
        pick(extras).format(x=x, y=y),
    ]
    return pick(forms)


def truth(rng, depth, extras):
    if depth == 0 or rng.random() < 0.5:
        sign = rng.choice(["<", ">=", "==", "!="])
        return f"({number(rng, 1, extras)} {sign} {rng.choice([*NUMBERS, 'a', 'b'])})"
    x, y = truth(rng, depth - 1, extras), truth(rng, depth - 1, extras)
    return f"({rng.choice(['', '~'])}{x} {rng.choice(list('&|^'))} {y})"


def values(rng, shape, dtype):
    """Powers of two, so that sums and quotients are exact and no comparison hangs on rounding."""
    x = rng.choice([-4, -1, 0, 1, 2, 4], shape).astype(dtype)
    return np.where(rng.random(shape) < 0.2, np.nan, x) if x.dtype.kind == "f" else x


def compare(rng, make, plain, extras, assert_alike):
    names = {name: make(name) for name in "abc"}
    names |= {"k": np.int64(2), "w": np.float64(0.25), "v": values(rng, plain, "f8")}
    for _ in range(6):
        text = truth(rng, 2, extras) if rng.random() < 0.3 else number(rng, 3, extras)
        function = eval(f"lambda a, b, c, k, w, v: {text}", {"np": np})
        trees = names | {name: fc.lazy(names[name]) for name in "abc"}
        # The third call of a formula follows what the second has kept.
        ways = [lambda: fc.evaluate(text, names)] * 3  # noqa: B023
        ways.append(lambda: function(**trees).materialize())  # noqa: B023
        with warnings.catch_warnings(action="ignore"):
            try:
                expected = function(**names)
            except (TypeError, ValueError, ArithmeticError, NotImplementedError) as error:
                for way in ways:
                    with pytest.raises(type(error)):
                        way()
                continue
            for way in ways:
                try:
                    got = way()
                    assert type(got) is type(expected) or (np.isscalar(got) and got != got)
                    assert_alike(got, expected)
                except Exception as error:
                    error.add_note(f"{text} of {names}")
                    raise


def assert_close_values(got, expected):
    assert got.dtype == expected.dtype
    np.testing.assert_allclose(got, expected, rtol=1e-5, atol=1e-5)  # float32 takes part


PANDAS_EXTRAS = [
    "({x})[1:]",
    "({x} - ({x}).mean())",
    "({x} * np.sum({x}))",
    "({x} + ({x}).std())",
    "({x} + np.var({x}))",
    "({x} - ({x}).max())",
    "({x}).clip(0, 2)",
]


@pytest.mark.parametrize("seed", SEEDS)
def test_series(seed):
    rng = np.random.default_rng(seed)

    def make(name):
        index = rng.permutation(7)[:6] if rng.random() < 0.15 else np.arange(6)
        name = rng.choice([name, "same", None])
        s = pd.Series(values(rng, 6, rng.choice(DTYPES)), index, name=name)
        if seed % 2 and rng.random() < 0.7:
            s = s.astype(s.dtype.name.title()).mask(rng.random(6) < 0.2)
        return s

    def assert_alike(got, expected):
        pd.testing.assert_series_equal(got, expected, rtol=1e-5, atol=1e-5)

    compare(rng, make, 6, PANDAS_EXTRAS, assert_alike)


@pytest.mark.parametrize("seed", SEEDS)
def test_frames(seed):
    rng = np.random.default_rng(seed)

    def make(name):
        columns = list("yxz" if rng.random() < 0.15 else "xyz")
        frame = pd.DataFrame(values(rng, (3, 3), rng.choice(DTYPES)), columns=columns)
        return frame.astype({"x": float}) if rng.random() < 0.15 else frame

    def assert_alike(got, expected):
        pd.testing.assert_frame_equal(got, expected, rtol=1e-5, atol=1e-5)

    compare(rng, make, 3, ["({x})[1:]", "({x} - ({x}).mean())", "({x}).T.T"], assert_alike)


@pytest.mark.parametrize("seed", SEEDS)
def test_masked_arrays(seed):
    rng = np.random.default_rng(seed)

    def make(name):
        shape = [(2, 3), (2, 3), (3,), (2, 1)][rng.integers(4)]
        mask = rng.random(shape) < 0.3 if rng.random() < 0.8 else np.ma.nomask
        fill = -99 if rng.random() < 0.3 else None
        return np.ma.array(values(rng, shape, rng.choice(DTYPES)), mask=mask, fill_value=fill)

    def assert_alike(got, expected):
        if expected is not np.ma.masked:
            assert np.array_equal(np.ma.getmaskarray(got), np.ma.getmaskarray(expected))
            assert_close_values(np.ma.filled(got, 0), np.ma.filled(expected, 0))
            assert got.dtype == bool or (got.fill_value == -99) == (expected.fill_value == -99)

    extras = ["({x})[::-1]", "({x} - ({x}).mean())", "({x} * np.sum({x}, axis=0))", "np.log({x})"]
    compare(rng, make, 3, extras, assert_alike)


@pytest.mark.parametrize("seed", SEEDS)
def test_data_arrays(seed):
    rng = np.random.default_rng(seed)
    options = {
        "arithmetic_join": str(rng.choice(["inner", "inner", "outer", "exact"])),
        "keep_attrs": ["default", "default", True, False][rng.integers(4)],
    }

    def make(name):
        dims = [*[("x", "y")] * 2, ("y", "x"), ("x",), ("y",)][rng.integers(5)]
        coords = {
            dim: (dim, rng.permutation(4)[:3] if rng.random() < 0.1 else range(3), {"units": "m"})
            for dim in dims
            if rng.random() < 0.9
        }
        if rng.random() < 0.3:
            coords["run"] = rng.integers(2)
        attrs = {str(rng.choice(["units", name])): int(rng.integers(2))}
        data = values(rng, (3,) * len(dims), rng.choice(DTYPES))
        return xr.DataArray(data, coords, dims, rng.choice([name, "same", None]), attrs)

    def assert_alike(got, expected):
        assert_close_values(got.values, expected.values)
        xr.testing.assert_identical(got.copy(data=expected.values), expected)

    extras = [
        "({x})[1:]",
        "({x}).T",
        "({x} - ({x}).mean('x'))",
        "({x} * np.sum({x}))",
        "({x} + ({x}).std(dim='y', ddof=1))",
        "({x} - ({x}).min(axis=0))",
        "({x}).astype('float32')",
    ]
    with xr.set_options(**options):
        compare(rng, make, 3, extras, assert_alike)
