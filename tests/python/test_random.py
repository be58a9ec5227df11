"""Random trees, layouts, overlaps, reductions, slices and programs against NumPy.

Only functions that are exact take part, and sums are over small integers, so every result must
equal NumPy's.
"""

import math

import numpy as np
import pytest
from hypothesis import given, settings

import fusecast as fc
from generators import (
    COMMON_DTYPES,
    Writer,
    generators,
    laid_out,
    seeded,
    shapes,
    small_values,
    twin,
    window,
)
from oracle import DTYPES, saturate

NUMPY = {"np": np}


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
        return f"{target}[...] = {value}", f"{target}[...] = {value}", None
    if kind < 0.8 or not shape:
        return f"{target} -= {value}", f"{target} -= {value}", None
    text = f"{target}[1:] = ({value})[:-1]"
    return text, text, None


@seeded
@given(shapes(), generators)
def test_programs_mean_their_statements_in_order(shape, rng):
    dtypes = [np.dtype(code) for code in rng.choice([["i8", "i4", "i1"], ["u1"], ["f4", "f8"]])]
    ours = {name: laid_out(rng, small_values(rng, shape, rng.choice(dtypes))) for name in "abc"}
    theirs = {name: x.copy() for name, x in ours.items()}
    if shape and rng.random() < 0.4:
        alias = rng.choice([np.asarray, np.flip, np.ndarray.view])
        ours["c"], theirs["c"] = alias(ours["a"]), alias(theirs["a"])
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
        fused = fc.fuse(eval(f"lambda {', '.join(writer.operands)}: {text}", NUMPY))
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


@settings(seeded, max_examples=200)
@given(shapes(), generators)
def test_results_of_several_shapes_share_subtrees(shape, rng):
    writer = Writer(rng, [np.dtype("i8"), np.dtype("f8")])
    small = writer.tree(writer.narrowed(shape), 2, reductions=True)
    large = f"({small} + {writer.tree(shape, 2, reductions=True)})"
    axis = rng.choice([None, *range(len(shape))])
    total = f"np.sum({large}, axis={axis}, keepdims=True)"
    texts = [small, large, total, f"{large} - {total}", f"np.sum({large} * {total})", f"-{large}"]
    text = ", ".join(rng.sample(texts, rng.randint(2, 4)))
    expected = by_numpy(text, writer.operands)
    if not isinstance(expected, Exception) and all(
        np.all(np.abs(x * 1.0) < 2**40) for x in expected
    ):
        for pair in zip(fc.evaluate(text, writer.operands), expected, strict=True):
            assert_equal(*pair, text, writer.operands)


@settings(seeded, max_examples=100)
@given(shapes(), generators)
def test_leading_alignment_is_the_mirror_of_trailing(shape, rng):
    writer = Writer(rng)
    text = writer.tree(shape, 3)
    expected = by_numpy(text, writer.operands)
    if not isinstance(expected, Exception):
        mirrored = {name: x.T for name, x in writer.operands.items()}
        assert_equal(fc.evaluate(text, mirrored, align="leading"), expected.T, text, mirrored)


@settings(seeded, max_examples=50)
@given(generators)
def test_deep_trees_of_high_rank(rng):
    shape = tuple(rng.choice([1, 2, 2, 3]) for _ in range(rng.randint(6, 13)))
    writer = Writer(rng, [np.dtype("i4"), np.dtype("u1"), np.dtype("i8")])
    writer.operators = ["+", "-", "*"]
    check(writer.tree(shape, 7), writer.operands)
