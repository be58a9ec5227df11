"""Random shapes, layouts and formulas.

Hypothesis draws the shape and a seeded generator, which draws the rest.
"""

import math
import random

import numpy as np
from hypothesis import HealthCheck, settings
from hypothesis import strategies as st

from oracle import DTYPES

REAL_DTYPES = [dtype for dtype in DTYPES if dtype.kind != "c"]
COMMON_DTYPES = [np.dtype(code) for code in ("f8", "f8", "f4", "i8", "u1")]
OPERATORS = ["+", "-", "*", "+", "-", "*", "/", "//", "%", "<", ">=", "==", "&", "^"]

seeded = settings(
    max_examples=400,
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=list(HealthCheck),
)
generators = st.integers(0, 2**32).map(random.Random)


@st.composite
def shapes(draw):
    """From empty to several blocks for each of several threads."""
    rng = draw(generators)
    lengths = [rng.choice([1, 2, 3, 3, 4, 5, 7, 8, 17, 33, 64]) for _ in range(rng.randint(0, 5))]
    while math.prod(lengths) > 20_000:
        lengths.pop()
    if lengths and rng.random() < 0.5:
        axis = rng.randrange(len(lengths))
        lengths[axis] = 1
        lengths[axis] = max(1, int(10 ** rng.uniform(3, 5.4)) // math.prod(lengths))
    if lengths and rng.random() < 0.04:
        lengths[rng.randrange(len(lengths))] = 0
    return tuple(lengths)


def small_values(rng, shape, dtype):
    low = 0 if dtype.kind in "bu" else -4
    values = np.random.default_rng(rng.getrandbits(32)).integers(low, 5, shape)
    return np.asarray(values).astype(dtype)


def laid_out(rng, values):
    """The same values in memory that is permuted, stepped, reversed, unaligned or swapped."""
    if rng.random() < 0.4:
        return values
    order = rng.sample(range(values.ndim), values.ndim)
    steps = [rng.choice([1, 1, 1, -1, 2, -3]) if axis < 3 else 1 for axis in order]
    dtype = values.dtype.newbyteorder() if rng.random() < 0.15 else values.dtype
    lengths = [values.shape[axis] * abs(step) for axis, step in zip(order, steps, strict=True)]
    if rng.random() < 0.15:
        memory = np.zeros(lengths, [("padding", "u1"), ("value", dtype)])["value"]
    else:
        memory = np.zeros(lengths, dtype)
    view = memory[(*(slice(None, None, step) for step in steps), ...)].transpose(np.argsort(order))
    view[...] = values
    return view


class Writer:
    """Writes one formula, which is Python too, and makes up its operands."""

    def __init__(self, rng, dtypes=None):
        self.rng = rng
        self.dtypes = dtypes or rng.choice(
            [REAL_DTYPES, COMMON_DTYPES, [rng.choice(COMMON_DTYPES)]]
        )
        self.operators = OPERATORS
        self.operands = {}

    def array(self, shape):
        name = f"x{len(self.operands)}"
        values = small_values(self.rng, shape, self.rng.choice(self.dtypes))
        self.operands[name] = laid_out(self.rng, values)
        return name

    def narrowed(self, shape):
        """A shape that broadcasts to `shape`."""
        if self.rng.random() < 0.5:
            return shape
        kept = shape[self.rng.randint(0, len(shape)) :] if self.rng.random() < 0.5 else shape
        return tuple(1 if self.rng.random() < 0.35 else length for length in kept)

    def leaf(self, shape):
        fitting = [name for name, x in self.operands.items() if x.shape == shape]
        return (
            self.rng.choice(fitting) if fitting and self.rng.random() < 0.4 else self.array(shape)
        )

    def other(self, shape, depth, **kinds):
        if self.rng.random() < 0.2:
            return self.rng.choice(["2", "3", "1", "0", "0.5", "2.0"])
        return self.tree(self.narrowed(shape), depth, **kinds)

    def tree(self, shape, depth, *, views=False, reductions=False):
        """An expression of exactly this shape."""
        kinds = {"views": views, "reductions": reductions}
        if depth == 0 or self.rng.random() < 0.1:
            return self.leaf(shape)
        if views and self.rng.random() < 0.35:
            return self.view(shape, depth - 1, **kinds)
        if reductions and len(shape) < 5 and math.prod(shape) < 30_000 and self.rng.random() < 0.35:
            return self.reduction(shape, depth - 1, **kinds)
        x = self.tree(shape, depth - 1, **kinds)
        kind = self.rng.random()
        if kind < 0.12:
            return f"{self.rng.choice(['np.abs', 'np.square', 'np.floor', '-'])}({x})"
        y = self.other(shape, depth - 1, **kinds)
        if kind < 0.25:
            return f"np.where({x} > 1, {y}, {self.tree(self.narrowed(shape), depth - 1, **kinds)})"
        x, y = self.rng.sample([x, y], 2)
        # The sign of a zero from min or max is free, so nothing may be divided by one.
        operators = ["+", "-", "*", "<"] if reductions else self.operators
        if reductions and kind < 0.35:
            return f"np.{self.rng.choice(['minimum', 'maximum'])}({x}, {y})"
        return f"({x} {self.rng.choice(operators)} {y})"

    def view(self, shape, depth, **kinds):
        if self.rng.random() < 0.3:
            return f"({self.tree(shape[::-1], depth, **kinds)}).T"
        lengths, items = [], []
        can_grow = math.prod(shape) < 30_000
        for length in shape:
            if length == 1 and self.rng.random() < 0.5:
                items.append("None")
                continue
            if can_grow and len(shape) < 4 and self.rng.random() < 0.1:
                lengths.append(2)
                items.append(self.rng.choice(["0", "1", "-1"]))
            choices = [(length, ":"), (length, "::-1"), (length + 1, "1:"), (length + 2, "1:-1")]
            source, item = self.rng.choice([*choices, (2 * length, "::2")] if can_grow else choices)
            lengths.append(source)
            items.append(item)
        return f"({self.tree(tuple(lengths), depth, **kinds)})[{', '.join(items) or '...'}]"

    def reduction(self, shape, depth, **kinds):
        lengths = list(shape)
        keepdims = 1 in shape and self.rng.random() < 0.6
        count = self.rng.choice([1, 1, 2])
        if keepdims:
            ones = [axis for axis, length in enumerate(shape) if length == 1]
            axes = sorted(self.rng.sample(ones, min(count, len(ones))))
        else:
            axes = sorted(self.rng.sample(range(len(shape) + count), count))
            for axis in axes:
                lengths.insert(axis, 1)
        for axis in axes:
            longest = 100_000 // max(1, math.prod(lengths))
            lengths[axis] = min(longest, self.rng.choice([1, 2, 3, 10, 70, 5000]))
        positions = ["argmin", "argmax"] if len(axes) == 1 else []
        name = self.rng.choice(["sum", "sum", "min", "max", "any", "all", *positions])
        x = self.tree(tuple(lengths), depth, **kinds)
        return f"np.{name}({x}, axis={axes[0] if positions else tuple(axes)}, keepdims={keepdims})"


def twin(x):
    """Other values at another address, with the same strides."""
    low, high = np.lib.array_utils.byte_bounds(x)
    if x.size == 0:
        return x
    other = np.ndarray(x.shape, x.dtype, bytearray(high - low), x.ctypes.data - low, x.strides)
    other[...] = np.flip(x)
    return other


def window(rng, memory, shape):
    """A view of this shape somewhere in `memory`, which is a little larger on every axis."""
    items = []
    for length, room in zip(shape, memory.shape, strict=True):
        start = rng.choice([0, 0, rng.randint(0, room - length)])
        items.append(slice(start, start + length))
    view = memory[(*items, ...)]
    if shape and rng.random() < 0.25:
        view = np.flip(view, rng.randrange(len(shape)))
    return view.T if shape == shape[::-1] and rng.random() < 0.4 else view
