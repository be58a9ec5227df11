"""An element-wise result depends on its operands' values alone: not on their layout or size, the
threads, or a view that is taken of it. The values are those at which short cuts go wrong."""

import numpy as np
import pytest
from hypothesis import given, settings

import fusecast as fc
from generators import generators, laid_out, seeded, shapes
from oracle import identical

SPECIAL = [np.nan, np.inf, -np.inf, 0.0, -0.0, 0.5, -0.5, 1, -1, 2, 3, 1e-40, 1e-310, 700, -1e30]
UNARY = "sin cos tan exp expm1 log log1p tanh sqrt abs square reciprocal sign rint arcsin sinh"
BINARY = "power power power divide multiply add subtract"
REAL_ONLY = "minimum maximum fmin arctan2 hypot remainder floor_divide logaddexp"

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")


def values(rng, shape, dtype):
    numbers = np.random.default_rng(rng.getrandbits(32))
    special = numbers.choice(rng.sample(SPECIAL, rng.choice([1, 3, 15])), (2, *shape))
    parts = np.where(
        numbers.random(special.shape) < 0.7, special, numbers.normal(0, 3, special.shape)
    )
    result = np.empty(shape, dtype)
    result.real = parts[0]
    if dtype.kind == "c":
        result.imag = parts[1]
    return result


def formula(rng, depth, dtype):
    if depth == 0:
        return rng.choice("xyz")
    if rng.random() < 0.35:
        return f"{rng.choice(UNARY.split())}({formula(rng, depth - 1, dtype)})"
    name = rng.choice(f"{BINARY} {REAL_ONLY if dtype.kind == 'f' else ''}".split())
    return f"{name}({formula(rng, depth - 1, dtype)}, {formula(rng, rng.randrange(depth), dtype)})"


@settings(seeded, max_examples=600)
@given(shapes().filter(lambda shape: shape and all(shape)), generators)
def test_the_same_bits_whatever_the_layout_the_threads_and_the_view(shape, rng):
    dtype = np.dtype(rng.choice(["f2", "f4", "f4", "f8", "f8", "c8", "c16"]))
    text = formula(rng, rng.randint(1, 3), dtype)
    own_shapes = [[n if rng.random() < 0.6 else 1 for n in shape] for _ in "xyz"]
    operands = {
        name: laid_out(rng, values(rng, own[rng.randrange(len(own)) * rng.randrange(2) :], dtype))
        for name, own in zip("xyz", own_shapes, strict=True)
    }
    try:
        fc.set_num_threads(rng.choice([1, 2, 5]))
        got = fc.evaluate(text, operands)
    finally:
        fc.set_num_threads(None)
    flat = {name: np.broadcast_to(x, shape).astype(dtype).ravel() for name, x in operands.items()}
    expected = fc.evaluate(text, flat).reshape(shape)
    assert identical(np.broadcast_to(got, shape), expected).all(), text

    for _ in range(4):
        places = [rng.randrange(n) for n in got.shape]
        index = ", ".join(rng.choice([f"{i}", f"{i}", f"{i}:{i + 3}"]) for i in places)
        part = fc.evaluate(f"({text})[{index}]", operands)
        assert identical(np.asarray(part), np.asarray(eval(f"got[{index}]"))).all(), (text, index)


@pytest.mark.parametrize(
    "text", ["(x**e)[0]", "(x**e)[:1]", "(x**mean(e, keepdims=True))[:1]", "(x**e + 1)[0] - 1"]
)
def test_a_view_does_not_make_an_exponent_a_number(text):
    assert fc.evaluate(text, {"x": np.array([-np.inf, 4]), "e": np.full(2, 0.5)}) == np.inf
