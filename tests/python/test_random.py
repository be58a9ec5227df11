"""Random trees, layouts, overlaps, reductions, slices and programs against NumPy.

Only functions that are exact take part, and sums are over small integers, so every result must
equal NumPy's. Hypothesis draws the shape and a seeded generator, which draws the rest.
"""

import math
import random

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import fusecast as fc
from oracle import DTYPES, saturate

REAL_DTYPES = [dtype for dtype in DTYPES if dtype.kind != "c"]
COMMON_DTYPES = [np.dtype(code) for code in ("f8", "f8", "f4", "i8", "u1")]
OPERATORS = ["+", "-", "*", "+", "-", "*", "/", "//", "%", "<", ">=", "==", "&", "^"]
NUMPY = {"np": np}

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
        operators = ["+", "-", "*", "<"] if reductions else OPERATORS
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
        if keepdims:
            axis = self.rng.choice([i for i, length in enumerate(shape) if length == 1])
            lengths.pop(axis)
        else:
            axis = self.rng.randint(0, len(shape))
        longest = 100_000 // max(1, math.prod(shape))
        lengths.insert(axis, min(longest, self.rng.choice([1, 2, 3, 10, 70, 5000])))
        name = self.rng.choice(["sum", "sum", "min", "max", "any", "all", "argmin", "argmax"])
        x = self.tree(tuple(lengths), depth, **kinds)
        return f"np.{name}({x}, axis={axis}, keepdims={keepdims})"


def by_numpy(text, operands):
    try:
        with np.errstate(all="ignore"):
            return eval(text, NUMPY, operands)
    except (TypeError, OverflowError, ValueError) as error:
        return error


def layouts(operands):
    return {name: (x.dtype.str, x.shape, x.strides) for name, x in operands.items()}


def assert_equal(got, expected, text, operands):
    got, expected = np.asarray(got), np.asarray(expected)
    native = expected.dtype.newbyteorder("=")
    is_right = (got.dtype.newbyteorder("="), got.shape) == (native, expected.shape)
    assert is_right, f"{text} is {got.dtype}{got.shape}, not {native}; {layouts(operands)}"
    assert np.array_equal(got, expected, equal_nan=True), f"{text} with {layouts(operands)}"


def twin(x):
    """Other values at another address, with the same strides."""
    low, high = np.lib.array_utils.byte_bounds(x)
    if x.size == 0:
        return x
    other = np.ndarray(x.shape, x.dtype, bytearray(high - low), x.ctypes.data - low, x.strides)
    other[...] = np.flip(x)
    return other


def check(text, operands, **options):
    expected = by_numpy(text, operands)
    if isinstance(expected, Exception):
        with pytest.raises((TypeError, OverflowError, ValueError)):
            fc.evaluate(text, operands, **options)
        return
    for _ in range(3):
        assert_equal(fc.evaluate(text, operands, **options), expected, text, operands)
    # By now the formula has a prepared plan, which must read other data of the same layouts.
    others = {name: twin(x) for name, x in operands.items()}
    assert_equal(fc.evaluate(text, others, **options), by_numpy(text, others), text, others)


@seeded
@given(shapes(), generators)
def test_trees_over_any_layout(shape, rng):
    writer = Writer(rng)
    check(writer.tree(shape, rng.randint(1, 4)), writer.operands, order=rng.choice("KKCF"))


@seeded
@given(shapes(), generators)
def test_views_of_trees(shape, rng):
    writer = Writer(rng)
    check(writer.tree(shape, rng.randint(1, 3), views=True), writer.operands)


@seeded
@given(shapes(), generators)
def test_reductions_anywhere_in_a_tree(shape, rng):
    # Wide enough that NumPy's sums of these small numbers are exact in any order.
    writer = Writer(rng, [np.dtype("i8"), np.dtype("f8")])
    text = writer.tree(shape, rng.randint(1, 3), reductions=True, views=rng.random() < 0.3)
    check(text, writer.operands)


@seeded
@given(shapes(), generators)
def test_each_reduction_over_any_axes(shape, rng):
    dtype = rng.choice(DTYPES)
    x = laid_out(rng, small_values(rng, shape, dtype))
    name = rng.choice(["sum", "min", "max", "mean", "var", "std", "any", "all", "argmin", "argmax"])
    axis = tuple(rng.sample(range(-len(shape), 0), rng.randint(0, len(shape))))
    if name.startswith("arg"):
        axis = axis[0] if axis else None
    text = f"np.{name}(x, axis={rng.choice([axis, axis, None])}, keepdims={rng.random() < 0.5})"
    if name not in ("sum", "mean", "var", "std"):
        check(text, {"x": x})
    elif x.size:
        # NumPy's own sums drift, so the values come from its sums in double precision.
        expected = np.asarray(by_numpy(text, {"x": x}))
        precise = by_numpy(text, {"x": x.astype(np.result_type(dtype, float))})
        got = fc.evaluate(text, {"x": x})
        assert (got.dtype, got.shape) == (expected.dtype, expected.shape), text
        rtol = 0 if name == "sum" else max(4 * np.finfo(got.dtype).eps, 1e-11)
        message = f"{text} with {layouts({'x': x})}"
        np.testing.assert_allclose(got, saturate(precise, got.dtype), rtol, err_msg=message)


@seeded
@given(shapes(), generators)
def test_out_of_any_layout_and_dtype(shape, rng):
    writer = Writer(rng)
    text = writer.tree(writer.narrowed(shape), 2)
    expected = by_numpy(text, writer.operands)
    if not isinstance(expected, Exception):
        out = laid_out(rng, np.ones(shape, rng.choice(DTYPES)))
        assert fc.evaluate(text, writer.operands, out=out, casting="unsafe") is out
        expected = np.broadcast_to(saturate(expected, out.dtype), shape)
        assert_equal(out, expected, text, {**writer.operands, "out": out})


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


@seeded
@given(shapes(), generators)
def test_out_overlapping_its_operands(shape, rng):
    if len(shape) == 2 and rng.random() < 0.5:
        shape = (math.isqrt(math.prod(shape)),) * 2
    dtype = rng.choice(COMMON_DTYPES)
    memory = laid_out(
        rng, small_values(rng, [length + 2 for length in shape[:3]] + list(shape[3:]), dtype)
    )
    out = window(rng, memory, shape)
    operands = {name: window(rng, memory, shape) for name in "ab"}
    if shape and rng.random() < 0.4:
        operands["b"] = operands["b"][(slice(None),) * rng.randrange(len(shape)) + (slice(1),)]
    operands["c"] = out
    text = rng.choice(["a + b", "a*c - b", "c*2", "a", "np.where(a > b, c, a)", "c - np.max(a)"])
    expected = by_numpy(text, operands)
    if not isinstance(expected, Exception):
        expected = np.array(expected)
        fc.evaluate(text, operands, out=out)
        assert_equal(out, expected, text, operands)


def random_statement(rng, readable, arrays, shape, number):
    """The statement for Fusecast, the same for NumPy, and any temporary that it defines."""
    x, y = rng.choice(readable), readable[-1]
    if shape and rng.random() < 0.25:
        x = f"{x}[::-1]"
    elif shape and all(shape) and rng.random() < 0.2:
        x = f"np.max({x}, axis={rng.randrange(len(shape))}, keepdims=True)"
    value = f"{x} {rng.choice('+-*')} {y}"
    target = rng.choice(arrays)
    kind = rng.random()
    if kind < 0.3:
        return f"t{number} = {value}", f"t{number} = {value}", f"t{number}"
    if kind < 0.55:
        return f"{target} = {value}", f"{target}[...] = {value}", None
    if kind < 0.8 or not shape:
        return f"{target} -= {value}", f"{target} -= {value}", None
    text = f"{target}[1:] = ({value})[:-1]"
    return text, text, None


@seeded
@given(shapes(), generators)
def test_programs_mean_their_statements_in_order(shape, rng):
    dtype = np.dtype(rng.choice(["i8", "i4", "u1"]))
    ours = {name: laid_out(rng, small_values(rng, shape, dtype)) for name in "abc"}
    theirs = {name: x.copy() for name, x in ours.items()}
    if rng.random() < 0.2:
        ours["c"], theirs["c"] = ours["a"], theirs["a"]
    readable, program, reference = list(ours), [], []
    for number in range(rng.randint(1, 5)):
        text, numpy_text, temporary = random_statement(rng, readable, "abc", shape, number)
        program.append(text)
        reference.append(numpy_text)
        readable += [temporary] if temporary else []
    last = f"{' + '.join(readable)}, a - b"
    text = "; ".join([*program, last])

    got = fc.evaluate(text, ours)
    with np.errstate(all="ignore"):
        exec("; ".join(reference), NUMPY, theirs)
    for result, expected in zip(got, by_numpy(last, theirs), strict=True):
        assert_equal(result, expected, text, ours)
    for name in "abc":
        assert_equal(ours[name], theirs[name], text, ours)


@settings(seeded, max_examples=150)
@given(shapes(), generators)
def test_lazy_trees_and_fused_functions(shape, rng):
    writer = Writer(rng, [np.dtype("i8"), np.dtype("f8")])
    text = writer.tree(shape, 3, views=True, reductions=True)
    expected = by_numpy(text, writer.operands)
    if not isinstance(expected, Exception):
        tree = eval(text, NUMPY, {name: fc.lazy(x) for name, x in writer.operands.items()})
        assert (tree.shape, tree.dtype) == (expected.shape, expected.dtype.newbyteorder("="))
        assert_equal(tree.materialize(), expected, text, writer.operands)
        fused = fc.fuse(lambda **operands: eval(text, NUMPY, operands))
        assert_equal(fused(**writer.operands), expected, text, writer.operands)


@settings(seeded, max_examples=100)
@given(shapes(), generators)
def test_bits_do_not_depend_on_the_threads(shape, rng):
    x = laid_out(
        rng, np.asarray(np.random.default_rng(0).normal(size=shape), rng.choice(["f4", "f8"]))
    )
    axis = rng.choice([None, *range(len(shape))])
    text = f"sin(x)*exp(x), sum(x*x, axis={axis}), std(x, axis={axis})"
    results = []
    try:
        for threads in (1, 2, 5):
            fc.set_num_threads(threads)
            results.append([result.tobytes() for result in fc.evaluate(text, {"x": x})])
    finally:
        fc.set_num_threads(None)
    assert results[0] == results[1] == results[2]
