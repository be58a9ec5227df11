"""Random formulas that nest the routines in each other and in everything else, against NumPy.

The values are small integers, in floats too, so that any order of a sum gives the same result.
"""

import warnings

import numpy as np
import pytest

import fusecast as fc

SCOPE = {name: getattr(np, name) for name in np.__all__}
DTYPES = ["?", "i1", "u1", "i4", "i8", "f4", "f8", "f8", "f8"]


class Writer:
    """Writes a formula from the inside out, and has NumPy compute each step to know its shape."""

    def __init__(self, seed):
        self.rng = np.random.default_rng(seed)
        self.names = {}
        self.longest = 40 if seed % 5 == 0 else 5

    def pick(self, *choices):
        return choices[self.rng.integers(len(choices))]

    def between(self, low, high):
        return int(self.rng.integers(low, high + 1))

    def named(self, values):
        """The same values in some layout, under a new name."""
        values = np.asarray(values)
        layout = self.between(0, 5) if values.ndim else 0
        if layout == 1:
            values = np.asfortranarray(values)
        elif layout == 2:
            values = np.flip(np.flip(values).copy())
        elif layout == 3:
            values = values.repeat(2, -1)[..., ::2]
        elif layout == 4:
            values = values.astype(values.dtype.newbyteorder())
        name = f"a{len(self.names)}"
        self.names[name] = values
        return name

    def array(self, shape, dtype=None):
        values = self.rng.integers(-3, 4, shape).astype(dtype or self.pick(*DTYPES))
        if values.dtype.kind == "f" and self.between(0, 2) == 0:
            values[self.rng.random(shape) < 0.1] = np.nan
        return self.named(values)

    def indices(self, length, shape):
        return self.named(self.rng.integers(-length, length, shape))

    def step(self, x, shape):
        axis = self.between(-len(shape), len(shape) - 1)
        length, before = shape[axis], ":, " * (axis % len(shape))
        along = self.pick(f"axis={axis}", f"axis={axis}", "axis=None")
        bounds = (self.pick("", self.between(-3, 3)) for _ in range(2))
        mode = self.pick("constant", "edge", "reflect", "symmetric", "wrap")
        mask = lambda shape: self.named(self.rng.random(shape) < 0.7)  # noqa: E731
        return self.pick(
            lambda: f"({x} + {self.array(shape[self.between(0, len(shape)) :])})",
            lambda: f"where({x} > 0, {x}, {self.array(shape)})",
            lambda: f"({x} + flip({x}, {axis}))",
            lambda: f"({x} + max({x}, axis={axis}, keepdims=True))",
            lambda: f"{x}[{before}{':'.join(map(str, bounds))}:{self.pick(1, -1, 2)}]",
            lambda: f"{x}[{before}{self.pick('None', self.between(-length, length - 1))}]",
            lambda: f"{x}.T",
            lambda: f"moveaxis({x}, {axis}, 0)",
            lambda: f"reshape({x}, ({length}, -1))",
            lambda: f"ravel({x})",
            lambda: f"{self.pick('sum', 'nansum', 'nanmax', 'count_nonzero')}({x}, {along})",
            lambda: f"sum({x}, {along}, where={mask(shape)}, keepdims=True)",
            lambda: f"{self.pick('median', 'nanmedian')}({x} * 2, {along})",
            lambda: f"{x}[{mask(shape[: self.between(1, len(shape))])}]",
            lambda: f"{x}[{x} > 0]",
            lambda: f"{x}[{before}{self.indices(length, self.pick(3, (2, 3), ()))}]",
            lambda: f"{x}[{', '.join(self.indices(n, self.pick(4, (2, 1))) for n in shape)}]",
            lambda: (
                f"take({self.array((4, 2))}, nan_to_num({x}).astype(int) % 19, 0, None, 'wrap')"
            ),
            lambda: f"take_along_axis({x}, {self.indices(length, shape)}, {axis})",
            lambda: f"searchsorted([-2, 0, 0, 3], {x}, side='{self.pick('left', 'right')}')",
            lambda: f"isin({x}, {self.array(self.pick(2, 50))})",
            lambda: f"roll({x}, {self.between(-7, 7)}, {along})",
            lambda: f"diff({x}, {self.between(1, 2)}, {axis})",
            lambda: f"pad({x}, ({self.between(0, 3)}, {self.between(0, 3)}), '{mode}')",
            lambda: f"concatenate([{x}, {self.array(shape)}, {x}], {along})",
            lambda: f"stack([{x}, {self.array(shape)}], {axis})",
            lambda: f"add.outer({x}, arange({self.between(1, 3)}))",
            lambda: f"{self.pick('cumsum', 'nancumsum')}({x}, {along})",
            lambda: f"maximum.accumulate({x}, {axis})",
            lambda: f"bincount(ravel({x} > 0) * 2 + 1, ravel({x}))",
            lambda: f"histogram({x}, 4, (-2, 6))[0]",
        )()

    def formula(self):
        shape = [self.between(1, self.longest) for _ in range(self.between(1, 3))]
        lines = [f"t0 = {self.array(shape)}"]
        scope = {"t0": self.names["a0"]}
        for _ in range(self.between(2, 9)):
            last = f"t{len(lines) - 1}"
            text = self.step(last, scope[last].shape)
            with warnings.catch_warnings():
                warnings.simplefilter("ignore")
                value = np.asarray(eval(text, SCOPE, self.names | scope))
            is_exact = value.dtype.kind != "f" or not (abs(value) > 1 << 18).any()
            if value.ndim and 0 < value.size < 300_000 and value.ndim < 6 and is_exact:
                scope[f"t{len(lines)}"] = value
                lines.append(f"t{len(lines)} = {text}")
        return "\n".join(lines), scope[f"t{len(lines) - 1}"]


@pytest.mark.parametrize("batch", range(8))
def test_random_formulas(batch):
    for seed in range(150 * batch, 150 * (batch + 1)):
        writer = Writer(seed)
        text, expected = writer.formula()
        actual = fc.evaluate(text, writer.names)
        note = f"seed {seed}:\n{text}"
        assert actual.dtype == expected.dtype.newbyteorder("="), note
        assert actual.shape == expected.shape, note
        np.testing.assert_array_equal(actual, expected, note)
