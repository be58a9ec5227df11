"""Every function on every dtype and pair of dtypes, over edge values, against NumPy."""

import itertools
import os
import subprocess
import sys

import mpmath
import numpy as np
import pytest
import scipy.special

import fusecast as fc
from fusecast import _core
from oracle import DTYPES, by_mpmath, close_to, edge_values, identical, saturate, widen

ARITIES = _core.function_arities()
UNARY = [name for name, arity in ARITIES.items() if arity == 1]
BINARY = [name for name, arity in ARITIES.items() if arity == 2 and name != "round"]
WEAK_NUMBERS = [True, 0, 2, -1, 300, 2**63, -(2**70), 0.5, 2.0, -1.0, 1e300, np.nan, 1.5j]

# Their real results may be a little off NumPy's; all others must have its very bits.
INEXACT = set(
    """power float_power exp exp2 expm1 log log2 log10 log1p cbrt hypot logaddexp logaddexp2 sin cos
    tan arcsin arccos arctan arctan2 sinh cosh tanh arcsinh arccosh arctanh deg2rad rad2deg sinc erf
    erfc gamma gammaln angle""".split()  # noqa: SIM905
)
INEXACT_IF_COMPLEX = INEXACT | {
    "multiply",
    "divide",
    "square",
    "reciprocal",
    "sqrt",
    "absolute",
    "sign",
}
# C does not say which infinity or NaN these give for complex numbers, and NumPy's varies by CPU.
ANY_INFINITY = {"multiply", "square", "power", "float_power", "expm1", "sinc"}
ANY_ZERO = {"minimum", "maximum", "fmin", "fmax", "clip"}


def log_gamma(x):
    return mpmath.re(mpmath.loggamma(x))


# Where long double does not serve: NumPy lacks the function, or its formula cancels.
BY_MPMATH = {
    "erf": mpmath.erf,
    "erfc": lambda x: mpmath.erfc(min(max(x, -100), 100)),
    "gamma": lambda x: mpmath.gamma(min(x, 10000)),
    "gammaln": log_gamma,
    "sinc": lambda x: mpmath.sincpi(x) if abs(mpmath.im(x)) < 1e4 else mpmath.nan,
    "log1p": lambda x: mpmath.log1p(x),
    "expm1": lambda x: mpmath.expm1(x) if abs(x) < 1e4 else mpmath.nan,
    "logaddexp": lambda x, y: max(x, y) + mpmath.log1p(mpmath.exp(max(-abs(x - y), -1e4))),
    "logaddexp2": lambda x, y: (
        max(x, y) + mpmath.log1p(mpmath.power(2, max(-abs(x - y), -1e4))) / mpmath.ln2
    ),
}


def special(name):
    """SciPy's function, with the dtypes of NumPy's real functions and C's value at -inf."""

    def function(x):
        values = getattr(scipy.special, name)(np.asarray(x).real.astype(float))
        values = np.where(np.isneginf(x.real), np.inf, values) if name == "gammaln" else values
        return values.astype(np.cbrt(x).dtype)

    return function


def reciprocal(x):
    return np.where(x == 0, 0, np.reciprocal(x)) if x.dtype.kind in "biu" else np.reciprocal(x)


def power(x, y):
    """`power` is the operator, which in NumPy has shortcuts that its function lacks."""
    return x**y if isinstance(x, np.ndarray) and x.dtype.kind in "fc" else np.power(x, y)


def logical(name):
    """NumPy cannot take the truth of an integer beyond 64 bits."""
    return lambda *xs: getattr(np, name)(*(bool(x) if type(x) is int else x for x in xs))


DEPARTURES = {name: special(name) for name in ("erf", "erfc", "gamma", "gammaln")}
DEPARTURES["reciprocal"] = reciprocal
DEPARTURES["power"] = power
DEPARTURES |= {name: logical(name) for name in ("logical_and", "logical_or", "logical_xor")}


def outcome(function, *operands):
    try:
        with np.errstate(all="ignore"):
            return np.asarray(function(*operands))
    except (TypeError, ValueError, OverflowError) as error:
        return next(t for t in (TypeError, ValueError, OverflowError) if isinstance(error, t))


def is_accurate(name, got, operands):
    """Judge only the elements that differ from NumPy's, since mpmath is slow."""
    is_complex = any(np.iscomplexobj(x) for x in operands)
    if got.dtype.kind not in "fc" or name not in (INEXACT_IF_COMPLEX if is_complex else INEXACT):
        return np.zeros(got.shape, bool)
    dtype = np.result_type(got.dtype, np.complex64) if is_complex else got.dtype
    with np.errstate(all="ignore"):
        inputs = [x.astype(dtype) for x in operands]
        accurate = np.zeros(got.shape, bool)
        if hasattr(np, name):
            accurate = close_to(got, getattr(np, name)(*map(widen, inputs)))
        if is_complex and name in ("power", "float_power"):
            # Past this the phase is lost, in long double too, or the result is about to overflow.
            accurate |= np.abs(widen(inputs[1]) * np.log(widen(inputs[0]))) > 709.7
    if name in BY_MPMATH and not accurate.all():
        true = by_mpmath(BY_MPMATH[name], *(x[~accurate] for x in inputs))
        rest = got[~accurate]
        accurate[~accurate] = ~np.isnan(true) & (close_to(rest, true) | (rest == true))
    return accurate


def describe(operand):
    return operand.dtype.name if isinstance(operand, np.ndarray) else repr(operand)


def fault(name, *operands):
    """Say how Fusecast differs from NumPy on one call, if it does."""
    names = "xyz"[: len(operands)]
    formula = f"{name}({', '.join(names)})"
    got = outcome(fc.evaluate, formula, dict(zip(names, operands, strict=True)))
    expected = outcome(DEPARTURES.get(name) or getattr(np, name), *operands)
    call = f"{name}({', '.join(map(describe, operands))})"
    if isinstance(got, type) or isinstance(expected, type):
        outcomes = [getattr(x, "__name__", None) or x.dtype for x in (got, expected)]
        return None if got is expected else f"{call}: {outcomes[0]}, not {outcomes[1]}"
    if (got.dtype, got.shape) != (expected.dtype, expected.shape):
        return f"{call}: {got.dtype}{got.shape}, not {expected.dtype}{expected.shape}"

    # NumPy 2.5 changed which of two zeros the float16 nextafter gives.
    any_zero = name in ANY_ZERO or (name, got.dtype) == ("nextafter", np.float16)
    differs = ~identical(got, expected, signed_zeros=not any_zero)
    if name in ANY_INFINITY and got.dtype.kind == "c":
        differs &= np.isfinite(got) | np.isfinite(expected)
    if not differs.any():
        return None
    arrays = [np.asarray(float(x) if type(x) is int else x) for x in operands]
    inputs = [np.broadcast_to(x, got.shape)[differs] for x in arrays]
    got, expected = got[differs], expected[differs]
    wrong = np.flatnonzero(~is_accurate(name, got, inputs))
    if not wrong.size:
        return None
    i = wrong[0]
    values = ", ".join(str(x[i]) for x in inputs)
    return f"{call} at ({values}): {got[i]!s}, not {expected[i]!s}; {wrong.size} such"


def assert_no_faults(faults):
    found = [text for text in faults if text]
    assert not found, f"{len(found)} faults\n" + "\n".join(found[:40])


def grid(*dtypes):
    return [axis.ravel() for axis in np.meshgrid(*map(edge_values, dtypes), indexing="ij")]


@pytest.mark.parametrize("name", UNARY)
def test_one_operand(name):
    assert_no_faults(fault(name, np.tile(edge_values(dtype), 3)) for dtype in DTYPES)


@pytest.mark.parametrize("name", BINARY)
def test_two_operands(name):
    assert_no_faults(fault(name, *grid(*pair)) for pair in itertools.product(DTYPES, repeat=2))


@pytest.mark.parametrize("name", BINARY)
def test_weak_numbers(name):
    assert_no_faults(
        fault(name, *operands)
        for dtype, number in itertools.product(DTYPES, WEAK_NUMBERS)
        for operands in itertools.permutations([edge_values(dtype), number])
    )


def test_integer_powers():
    """One negative exponent refuses a whole array, so the grid never reaches the values."""
    integers = [dtype for dtype in DTYPES if dtype.kind in "biu"]
    grids = (grid(*pair) for pair in itertools.product(integers, repeat=2))
    assert_no_faults(fault("power", x[y >= 0], y[y >= 0]) for x, y in grids)


def test_where():
    pairs = (grid(*pair) for pair in itertools.product(DTYPES, repeat=2))
    assert_no_faults(fault("where", np.arange(x.size) % 3 == 0, x, y) for x, y in pairs)
    assert_no_faults(fault("where", edge_values(dtype), 1, 2.5) for dtype in DTYPES)


def test_clip():
    assert_no_faults(fault("clip", *grid(dtype, dtype, dtype)) for dtype in DTYPES)
    pairs = (grid(*pair) for pair in itertools.product(DTYPES, repeat=2))
    assert_no_faults(fault("clip", x, y, y[::-1]) for x, y in pairs)
    bounds = [(0, 1), (-1, 300), (0.5, 2), (2, 1)]
    assert_no_faults(fault("clip", edge_values(dtype), *b) for dtype in DTYPES for b in bounds)


@pytest.mark.parametrize("decimals", [0, 1, 3, -1, -2])
def test_round(decimals):
    def moderate(x):  # NumPy rounds an integer through a float, and its cast back may not fit
        return x[(x > -100) & (x <= 100)] if x.dtype.kind in "iu" and decimals < 0 else x

    assert_no_faults(fault("round", moderate(edge_values(dtype)), decimals) for dtype in DTYPES)


@pytest.mark.parametrize("source", DTYPES, ids=str)
@pytest.mark.filterwarnings("ignore::numpy.exceptions.ComplexWarning")
def test_casts(source):
    x = np.tile(edge_values(source), 3)
    for target in DTYPES:
        got = fc.evaluate(f"{target}(x)", {"x": x})
        assert got.dtype == target
        assert identical(got, saturate(x, target)).all(), target


def test_every_ufunc_of_numpy_is_there():
    ufuncs = {name: f for name, f in vars(np).items() if name in np.__all__}
    wanted = {
        name
        for name, f in ufuncs.items()
        if isinstance(f, np.ufunc) and f.nout == 1 and not f.signature
    } - {"isnat"}
    assert {name for name in wanted if not _core.function_named(name)} == set()


@pytest.mark.skipif("FUSECAST_ISA" in os.environ, reason="one instruction set was asked for")
@pytest.mark.parametrize("lower", ["avx2", "baseline"])
def test_lower_instruction_sets(lower):
    ladder = ["baseline", "avx2", "avx512"]
    if ladder.index(lower) >= ladder.index(fc.instruction_set):
        pytest.skip(f"{lower} is not below this machine's best")
    command = [sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider", __file__]
    run = subprocess.run(
        command, env={**os.environ, "FUSECAST_ISA": lower}, capture_output=True, text=True
    )
    assert run.returncode == 0, run.stdout
