"""NumPy as the judge of dtypes and values, and higher precision where NumPy is inexact too."""

import functools

import mpmath
import numpy as np

DTYPES = [np.dtype(code) for code in "? i1 u1 i2 u2 i4 u4 i8 u8 f2 f4 f8 c8 c16".split()]  # noqa: SIM905

# The promised distance from the true value, in units in the last place.
ULPS = {"float16": 1, "float32": 2, "float64": 1, "complex64": 4, "complex128": 4}


@functools.cache
def edge_values(dtype):
    dtype = np.dtype(dtype)
    if dtype.kind == "b":
        return np.array([False, True])
    if dtype.kind in "iu":
        info = np.iinfo(dtype)
        values = {0, 1, 2, 3, 7, 39, 100, info.bits - 1, info.bits, info.max - 1, info.max}
        values |= {info.max // 2 + 1, min(info.max, 2**53 + 1)}
        if info.min:
            values |= {-1, -2, -3, -7, info.min, info.min + 1}
        return np.array(sorted(values), dtype)
    info = np.finfo(dtype)
    if dtype.kind == "f":
        sizes = [0, info.smallest_subnormal, info.tiny, 0.2, 0.5, 1, 1.5, 2, 2.5, 3, 49, 1000]
        return np.array(
            [*sizes, info.max, np.inf, *(-x for x in sizes[1:]), -0.0, -info.max, -np.inf, np.nan],
            dtype,
        )
    huge, tiny = float(info.max) ** 0.65, float(info.tiny) ** 0.65
    parts = [(0, 0), (-0.0, 0), (0, -0.0), (1, 0), (-1, 0), (-1, -0.0), (0, 1), (0, -2), (2, 0)]
    parts += [(0.5, 0.25), (-1.5, 2.5), (3, -4), (3, 5), (huge, huge), (tiny, -tiny), (1, tiny)]
    parts += [(np.inf, 0), (-np.inf, 1), (1, np.inf), (np.nan, 0), (1, np.nan), (np.inf, np.nan)]
    return np.array([complex(*pair) for pair in parts], dtype)


def identical(got, expected, *, signed_zeros=True):
    """Element by element, the same bits but for the sign and payload of a NaN."""
    if expected.dtype.kind == "c":
        return identical(got.real, expected.real, signed_zeros=signed_zeros) & identical(
            got.imag, expected.imag, signed_zeros=signed_zeros
        )
    same = got == expected
    if expected.dtype.kind != "f":
        return same
    if signed_zeros:
        same &= np.signbit(got) == np.signbit(expected)
    return same | (np.isnan(got) & np.isnan(expected))


def close_to(got, true):
    """Element by element, within the promised distance of a value known to more digits."""
    info = np.finfo(got.dtype)
    with np.errstate(all="ignore"):
        size = np.abs(true)
        exponent = np.maximum(np.frexp(size)[1] - 1, info.minexp)
        ulp = np.ldexp(np.longdouble(1), np.where(size == 0, info.minexp, exponent) - info.nmant)
        near = np.isfinite(size) & (np.abs(got - true) <= ULPS[got.dtype.name] * ulp)
        if got.dtype.kind == "f":
            near &= (true != 0) | (np.signbit(got) == np.signbit(true))
        return near | identical(got, true.astype(got.dtype))


def widen(x):
    return x.astype(np.clongdouble if x.dtype.kind == "c" else np.longdouble)


def saturate(x, dtype):
    """A cast as Fusecast defines it where NumPy's depends on the platform."""
    x, dtype = np.asarray(x), np.dtype(dtype)
    if x.dtype.kind == "c" and dtype.kind in "iuf":
        x = x.real
    if x.dtype.kind == "f" and dtype.kind in "iu":
        info = np.iinfo(dtype)
        x = np.clip(
            np.where(np.isnan(x), 0, widen(x)), np.longdouble(info.min), np.longdouble(info.max)
        )
    with np.errstate(all="ignore"):
        return x.astype(dtype)


def _from_mpmath(x):
    mantissa, exponent = mpmath.frexp(x)
    high = float(mantissa)
    whole = np.longdouble(high) + np.longdouble(float(mantissa - high))
    return np.ldexp(whole, max(-20000, min(20000, int(exponent))))


def by_mpmath(function, *operands):
    """The true values as long doubles, and NaN wherever mpmath has no finite answer."""
    operands = np.broadcast_arrays(*operands)
    is_complex = operands[0].dtype.kind == "c"
    true = np.full(operands[0].shape, np.nan, np.clongdouble if is_complex else np.longdouble)
    with mpmath.workprec(1200), np.errstate(all="ignore"):
        for index in np.ndindex(true.shape):
            values = [x[index].item() for x in operands]
            if not np.isfinite(values).all():
                continue
            try:
                value = function(*map(mpmath.mpmathify, values))
            except (ValueError, OverflowError, ZeroDivisionError):
                continue
            if mpmath.isfinite(value):
                true.real[index] = _from_mpmath(mpmath.re(value))
                if is_complex:
                    true.imag[index] = _from_mpmath(mpmath.im(value))
    return true


def assert_same(got, expected):
    """The same type, dtype, shape and values."""
    assert isinstance(got, np.ndarray) == isinstance(expected, np.ndarray)
    np.testing.assert_array_equal(got, expected, strict=True)


def assert_close(got, expected, rtol=1e-13):
    np.testing.assert_allclose(got, expected, rtol=rtol, atol=rtol, strict=True)
