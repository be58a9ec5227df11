"""Derives the constants, tables and polynomials of the vector maths.

python tools/derive_tables.py | clang-format > src/kernels/vector/tables.h
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import mpmath as mp  # type: ignore[import-untyped]

mp.mp.prec = 400
Number = Any  # mpmath is untyped
Function = Callable[[Number], Number]
STEPS = 16


@dataclass(frozen=True)
class Precision:
    digits: int
    exponent_bits: int
    suffix: str

    def pick(self, float32: int, float64: int) -> int:
        return float32 if self.digits == 24 else float64

    def rounded(self, x: Number, digits: int = 0) -> Number:
        with mp.workprec(digits or self.digits):
            return +x

    def braced(self, values: Iterable[Number]) -> str:
        texts = []
        for value in values:
            fraction, exponent = float(self.rounded(value)).hex().split("p")
            texts.append(f"{fraction.rstrip('0').rstrip('.')}p{exponent}{self.suffix}")
        return f"{{{', '.join(texts)}}}"

    def array(self, name: str, values: Iterable[Number]) -> str:
        return f"static const real {name}[] = {self.braced(values)};"

    def split(self, name: str, x: Number, *digits: int) -> str:
        """`x` as a sum of parts with so many digits each, and then the rest."""
        parts = []
        for count in digits:
            parts.append(self.rounded(x, count))
            x -= parts[-1]
        return self.array(name, [*parts, x])

    def fit(self, name: str, f: Function, span: list[Number], terms: int) -> str:
        return self.array(name, fit(f, span, terms))


def fit(f: Function, span: list[Number], terms: int) -> list[Number]:
    """Interpolates at Chebyshev's nodes, which is within a bit of the best polynomial."""
    nudge = mp.mpf(2) ** -80  # keeps a node off a removable singularity at 0
    return list(reversed(mp.chebyfit(lambda x: f(x + nudge), span, terms)))


def on_grid(x: Number, bits: int) -> Number:
    return mp.nint(x * 2**bits) / 2**bits


def exponential(p: Precision) -> list[str]:
    powers = [mp.mpf(2) ** (mp.mpf(j) / STEPS) for j in range(STEPS)]
    reach = mp.ln2 / (2 * STEPS)

    def rest(r: Number) -> Number:
        return (mp.expm1(r) - r) / r**2

    return [
        "/* 2^(j/16) = exp_bases[j] (1 + exp_tails[j]), and e^r = 1 + r + r^2 exp_series(r). */",
        p.array("exp_bases", powers),
        p.array("exp_tails", (x / p.rounded(x) - 1 for x in powers)),
        p.fit("exp_series", rest, [-reach, reach], p.pick(3, 6)),
        "/* The same without a table, for r up to log(2) / 2. */",
        p.fit("long_exp_series", rest, [-STEPS * reach, STEPS * reach], p.pick(5, 11)),
        p.split("ln2", +mp.ln2, p.digits),
    ]


def short_inverse(j: int) -> tuple[Number, Number]:
    """A c near 1 / (1 + j/16), short enough that m c - 1 is exact, and how large that gets."""
    middle = 1 + mp.mpf(j) / STEPS
    for bits in (6, 5):
        inverse = on_grid(1 / middle, bits)
        reach = max(abs((middle + side / (2 * STEPS)) * inverse - 1) for side in (-1, 1))
        if reach <= 2.0 ** (1 - bits):
            return inverse, reach
    raise ArithmeticError(f"no short inverse for step {j}")


def logarithm(p: Precision) -> list[str]:
    inverses, reaches = zip(*(short_inverse(j) for j in range(STEPS)), strict=True)
    grid = p.digits - p.exponent_bits
    logs = [-mp.log(c) for c in inverses]
    span = [-max(reaches), max(reaches)]
    step = 1 / mp.cbrt(2) - 1
    return [
        "/* -log(log_inverses[j]) = log_highs[j] + log_lows[j]. The highs add exactly to",
        " * multiples of short_ln2[0]. log(1 + r) = r - r^2/2 + r^3 log_series(r). */",
        p.array("log_inverses", inverses),
        p.array("log_highs", (on_grid(x, grid) for x in logs)),
        p.array("log_lows", (x - on_grid(x, grid) for x in logs)),
        p.fit("log_series", lambda r: (mp.log1p(r) - r + r * r / 2) / r**3, span, p.pick(3, 9)),
        p.split("short_ln2", +mp.ln2, grid),
        p.split("inverse_ln2", 1 / mp.ln2, p.digits),
        p.split("inverse_ln10", 1 / mp.ln10, p.digits),
        "/* Roughly m^(-1/3) for m from 1 to 2, and 2^(-j/3) for j of 0, 1 and 2. */",
        p.fit("inverse_cbrt_series", lambda m: 1 / mp.cbrt(m), [1, 2], 5),
        p.array("inverse_cbrt_of_two_to_the", [1, step - step**2 / 2, step**2 / 2]),
    ]


def odd_series(f: Function) -> Function:
    return lambda z: (f(mp.sqrt(z)) / mp.sqrt(z) - 1) / z


def trigonometry(p: Precision) -> list[str]:
    span = [0, (mp.pi / 4) ** 2 * 1.01]

    def cosine(z: Number) -> Number:
        return (mp.cos(mp.sqrt(z)) - 1 + z / 2) / z**2

    def angle(name: str, x: Number) -> str:
        high = on_grid(x, p.digits - 2)
        return p.array(name, [high, x - high])

    return [
        "/* With z = r^2, sin r = r + r z sin_series(z), and the same for arcsin and arctan.",
        " * cos r = 1 - z/2 + z^2 cos_series(z). */",
        p.fit("sin_series", odd_series(mp.sin), span, p.pick(4, 7)),
        p.fit("cos_series", cosine, span, p.pick(3, 6)),
        p.fit("arcsin_series", odd_series(mp.asin), [0, 0.25], p.pick(5, 13)),
        p.fit("arctan_series", odd_series(mp.atan), [0, 0.0625], p.pick(4, 9)),
        p.split("half_pi", mp.pi / 2, p.digits, p.digits),
        p.split("pi", +mp.pi, p.digits),
        "/* The first parts of these, and of their multiples up to pi, add exactly. */",
        angle("short_quarter_pi", mp.pi / 4),
        angle("short_arctan_half", mp.atan(0.5)),
    ]


def piece(p: Precision, f: Function, low: Number, high: Number) -> list[Number]:
    """A centre where f is very nearly a float, then the series in the distance from it."""
    near_middle = ((low + high) / 2 + high * mp.mpf(i) / 4096 for i in range(-32, 33))
    candidates = map(p.rounded, near_middle) if low else [mp.mpf(0)]
    centre = min(candidates, key=lambda x: abs(f(x) - p.rounded(f(x))))
    slope = fit(lambda r: (f(centre + r) - f(centre)) / r, [low - centre, high - centre], 7)
    slope[0] -= not low  # the first piece adds x itself
    return [centre, f(centre), *slope]


def pieces(p: Precision, name: str, f: Function) -> str:
    """Half binades up to 12, ordered by the four bits of a float32 that tell them apart."""
    edges = [0, *(mp.ldexp(2 + i % 2, i // 2 - 5) for i in range(STEPS))]
    rising = [piece(p, f, low, high) for low, high in pairwise(edges)]
    rows = zip(*(rising[(i - 5) % STEPS] for i in range(STEPS)), strict=True)
    flushed = ((x if abs(x) > 2.0**-60 else 0 for x in row) for row in rows)
    return f"static const real {name}[][16] = {{{', '.join(map(p.braced, flushed))}}};"


def section(p: Precision) -> str:
    return "\n\n".join("\n".join(part(p)) for part in (exponential, logarithm, trigonometry))


if __name__ == "__main__":
    float32 = Precision(24, 8, "F")
    print(f"""\
/* Written by tools/derive_tables.py. Series start at the constant term. A constant is the sum of
 * its parts. */
#ifndef FC_KERNELS_VECTOR_TABLES_H
#define FC_KERNELS_VECTOR_TABLES_H

#include "kernels/scalar/precision.h"

#if BITS == 32
{section(float32)}

/* The first row holds the centres of the pieces, and the others their series. */
{pieces(float32, "erf_pieces", mp.erf)}
#else
{section(Precision(53, 11, ""))}
#endif

#endif""")
