"""The language is the same whatever the operands are, though only plain ones are bound in C."""

import dask
import dask.array as da
import numpy as np
import pytest
import xarray as xr

import fusecast as fc
from oracle import assert_close, assert_same


class Styled(np.ndarray):
    __fusecast_style__ = fc.Style()


class Subclass(np.ndarray):
    pass


KINDS = {
    "style": lambda x: x.view(Styled),
    "dask": lambda x: da.from_array(x, 2),
    "xarray": lambda x: xr.DataArray(x, dims=("row", "column")[2 - x.ndim :]),
    "subclass": lambda x: x.view(Subclass),
}


@pytest.fixture(params=KINDS)
def kind(request):
    with dask.config.set(scheduler="synchronous"):
        yield request.param


def plain_operands():
    x = np.arange(1.0, 7).reshape(2, 3)
    arrays = {"x": x, "n": np.int16([1, 2, 3]), "z": x * (1 + 2j), "f": x.astype(np.float32)}
    return arrays | {"k": 1, "j": np.int64(1), "\N{MICRO SIGN}": 0.5, "unit price": x + 1}


def operands_of(kind, formula):
    """What is written stays a NumPy array beside Dask's, which have no memory."""
    kept = fc.Formula(formula).assigns if kind == "dask" else ()
    return {
        name: KINDS[kind](x) if isinstance(x, np.ndarray) and name not in kept else x
        for name, x in plain_operands().items()
    }


def as_tuple(result):
    return result if isinstance(result, tuple) else (result,)


def check(kind, formula):
    ours, theirs = operands_of(kind, formula), plain_operands()
    got, expected = fc.evaluate(formula, ours), fc.evaluate(formula, theirs)
    assert isinstance(got, tuple) == isinstance(expected, tuple)
    for a, b in zip(as_tuple(got), as_tuple(expected), strict=True):
        assert_close(np.asarray(a), np.asarray(b), rtol=1e-6 if b.dtype == np.float32 else 1e-13)
    for name, value in ours.items():
        assert_same(np.asarray(value), np.asarray(theirs[name]))


@pytest.mark.parametrize(
    "formula",
    [
        "x",
        "-x + +n - x*2 / 3 // 1 % 5 ** 2",
        "~n & 3 | n ^ 1 << 2 >> k",
        "n & 2 == 0",
        "1 < x <= 4 != n and not x == 2 or x > 5 or n >= 3",
        "x - 1 and n",
        "n if x > 1 else 0x10",
        "f * (0.5 if k > 0 else 1)",
        "f * (0.5 if j > 0 else 1) + ~True",
        "float32(x) * (2*pi + np.e) + 10**20 * \N{MICRO SIGN}",
        "`unit price` * x",
        "np.atan2(x, n) + abs(-x) + x.clip(2, 4) + clip(x, max=2) + clip(x, None, n)",
        "round(x / 7, k) + around(x / 7, decimals=2) + x.round() + x.sqrt()",
        "x.astype('int8') + astype(x, np.uint8) + n.astype(dtype=bool)",
        "int(x) + float(n) + double(n) + complex(n)",
        "complex(x, n) + copy(x) + ones_like(n) + z.real + z.imag + conj(z)",
        "erf(x) + sinc(x) + angle(z)",
        "x[-1, ::-k] + n[j] + x[..., k:][0, 0]",
        "x.T + transpose(x) + x.transpose(1, 0)",
        "sum(x, k, float32) + x.mean(axis=-1) + np.amax(x, 1) + std(x, axis=(1,), ddof=k)",
        "argmin(x, axis=0, keepdims=True), argmax(x), any(x), sum(n, dtype=int8), x.var(0)",
        "  t = x*2  # doubled\n  t += 1\n  t + n, t.sum()",
        "t = f*2; t *= x; t",
        "t = k; t += 0.5; t * f",
        "t = x*2; x += 1; x[0] = n; t + x",
        "t = x; x[...] = f * 2; f[...] = t",
        "x[1:, 0] = n[0]",
        "x[0, 0] = n[2]",
        "x.T[...] = n[0]; z.real = x",
        "x = x[::-1] * n",
        "x[: len(x) // 2, x.ndim - 1 :] * x.size + x.shape[-1]",
        "x + arange(3) + zeros(x.shape) + n[[0, 2, 1]]",
        "nansum(x, axis=0) + cumsum(x, axis=1) + x.cumprod(0) + median(x, axis=0)",
        "roll(n, 1) + isin(x, [1, 4]) + nan_to_num(f), take(n, [2, 1, 0])",
        "concatenate([n, n*2]), diff(x), n[n > 1]",
        "n[n > 1] = 7; n[[0]] += 2; n",
        " + ".join(["x"] * 500),
    ],
    ids=lambda formula: formula[:30],
)
def test_the_same_values_and_writes(kind, formula):
    check(kind, formula)


@pytest.mark.parametrize("kind", ["style", "dask", "subclass"])
@pytest.mark.parametrize(
    "formula",
    ["x[:, None][..., k:][0] + n[np.newaxis, 1:]", "reshape(x, (-1,)) + x.reshape(1, 6)"],
)
def test_views_that_names_rule_out(kind, formula):
    check(kind, formula)


@pytest.mark.parametrize(
    ("formula", "error", "message"),
    [
        ("t = x*2; n + 1", NameError, "nothing reads this value of 't'"),
        ("x + unit", NameError, "'unit' is not defined"),
        ("x + N", NameError, "did you mean 'n'"),
        ("x = n * 2.0; x + f", ValueError, r"x\[\.\.\.\] ="),
        ("t = x*2; t[0] = 1; t", ValueError, "cannot assign to part of 't'"),
        ("x > 1 & n", SyntaxError, "binds tighter"),
        ("t = n*2; t *= 0.5; t", TypeError, "float64"),
        ("t = n*2.0; t += x; t", ValueError, None),
        ("x[n[0]:]", TypeError, r"(?s)constant integer.*line 1"),
        ("x += 1; f[0] = x[:, 0]; n", ValueError, None),
        ("x += 1; x[0] = 5; n[...] = f[0]; z", TypeError, "cast"),
        ("x += 1; f + n[5]", IndexError, None),
        ("x + 1/0", ZeroDivisionError, "line 1, column 6"),
    ],
)
def test_the_same_errors_with_nothing_written(kind, formula, error, message):
    for operands in (plain_operands(), operands_of(kind, formula)):
        with pytest.raises(error, match=message):
            fc.evaluate(formula, operands)
        for name, value in plain_operands().items():
            assert_same(np.asarray(operands[name]), np.asarray(value))


@pytest.mark.parametrize("kind", ["style", "subclass"])
def test_routines_with_dots_and_pairs(kind):
    check(kind, "add.reduce(x) + np.linalg.norm(x), sum(x, where=x > 2), histogram(x, 3)[0]")
    check(kind, "histogram(x, bins=3)")
    check("style", "add.at(n, [0, 0], n[1:])")


@pytest.mark.parametrize(
    "formula",
    [
        "cumsum(x, 0, None, f)",
        "x.cumsum(0, None, f)",
        "take(x, [1, 0], axis=0, out=f)",
        "add.accumulate(x, 0, None, f)",
        "concatenate([x], 0, f)",
        "nan_to_num(x, False)",
        "median(x, overwrite_input=True)",
        "x.diff(inplace=True)",
    ],
)
def test_no_argument_makes_a_routine_write(kind, formula):
    operands = operands_of(kind, formula)
    with pytest.raises(TypeError, match="in a formula"):
        fc.evaluate(formula, operands)
    assert_same(np.asarray(operands["f"]), plain_operands()["f"])


@pytest.mark.parametrize("formula", ["pad(n, 1000)", "n[:1] + zeros(1000)"])
def test_a_routine_does_not_escape_a_cap(kind, formula):
    with pytest.raises(ValueError, match=r"cap|dimension"):
        fc.evaluate(formula, operands_of(kind, formula), element_cap=100)


def test_an_array_in_scope_is_not_overwritten_by_accident(kind):
    x = KINDS[kind](np.ones(2))
    with pytest.raises(ValueError, match=r"x\[\.\.\.\] ="):
        fc.evaluate("x = x * 2")
    assert (x == 1).all()


def test_what_is_kept_for_undoing_counts_against_the_memory_cap():
    names = {"x": np.zeros(1000).view(Styled)}
    with pytest.raises(MemoryError, match="memory cap"):
        fc.evaluate("x += 1; x *= 2", names, memory_cap=1000)
    assert not names["x"].any()


@pytest.mark.parametrize("formula", ["x.fillna(0)", "x == 'a'", "sum(x, axis='row')"])
def test_what_only_libraries_have_is_refused_for_arrays(formula):
    for x in (np.ones(2), KINDS["style"](np.ones(2))):
        with pytest.raises((NameError, SyntaxError, TypeError), match="line 1"):
            fc.evaluate(formula, {"x": x})
