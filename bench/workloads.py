"""The formulas and operands on which Fusecast is compared with its peers."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

Operands = dict[str, NDArray[Any]]

_random = np.random.default_rng(1)


@dataclass(frozen=True)
class Workload:
    name: str
    formula: str
    operands: Callable[[], Operands]
    julia: str = ""  # where `@.` before the formula won't do; its axes are in reverse


def uniform(*shape: int, low: float = 0, high: float = 1) -> NDArray[np.float64]:
    return _random.uniform(low, high, shape)


def _vectors(names: str, size: int) -> Operands:
    return {name: uniform(size) for name in names}


def _image() -> Operands:
    return {
        "img": _random.integers(0, 256, (1080, 1920, 3), dtype=np.uint8),
        "mean": np.array([123.7, 116.3, 103.5], dtype=np.float32),
        "std": np.array([58.4, 57.1, 57.4], dtype=np.float32),
    }


def _column_and_row(size: int, low: float = 0, high: float = 1) -> Operands:
    return {"x": uniform(size, 1, low=low, high=high), "y": uniform(size, low=low, high=high)}


def _places() -> Operands:
    return {"p": uniform(1000, 1), "u": uniform(1000, 1), "q": uniform(1000), "v": uniform(1000)}


WORKLOADS = [
    Workload("tiny", "a + row", lambda: {"a": uniform(2, 3), "row": uniform(3)}),
    Workload("muladd-10k", "a*b + c", lambda: _vectors("abc", 10_000)),
    Workload("muladd-20m", "a*b + c", lambda: _vectors("abc", 20_000_000)),
    Workload("row", "a + row", lambda: {"a": uniform(3000, 3000), "row": uniform(3000)}),
    Workload("outer", "x + y", lambda: _column_and_row(3000)),
    Workload("arctan2", "arctan2(y, x)", lambda: _column_and_row(1000, -0.5, 0.5), "atan.(y, x)"),
    Workload("image", "(img - mean) / std", _image),
    Workload(
        "poly",
        "(((((((0.1*x + 0.2)*x + 0.3)*x + 0.4)*x + 0.5)*x + 0.6)*x + 0.7)*x + 0.8)*x + 0.9",
        lambda: _vectors("x", 100_000),
    ),
    Workload(
        "where",
        "where(a > 0.5, a*b, c - a)",
        lambda: _vectors("abc", 1_000_000),
        "@. ifelse(a > 0.5, a*b, c - a)",
    ),
    Workload("transposed", "a + b", lambda: {"a": uniform(3000, 3000), "b": uniform(3000, 3000).T}),
    Workload("separable", "sin(x)*cos(y) + exp(-x*x)", lambda: _column_and_row(2000, 0, 6)),
    Workload(
        "gauss",
        "exp(-(a - b)**2 / (2*c*c)) / (c*2.5066282746310002)",
        lambda: _vectors("ab", 1_000_000) | {"c": uniform(1_000_000, low=0.5, high=1.5)},
    ),
    Workload(
        "haversine",
        "12742*arcsin(sqrt(sin((p - q)/2)**2 + cos(p)*cos(q)*sin((u - v)/2)**2))",
        _places,
    ),
    Workload(
        "sqerr",
        "sum((a - b)**2)",
        lambda: _vectors("ab", 5_000_000),
        "sum(Broadcast.instantiate(Broadcast.broadcasted((x, y) -> (x - y)^2, a, b)))",
    ),
    Workload(
        "pairdist",
        "sum((p - q)**2, axis=2)",
        lambda: {"p": uniform(1500, 1, 3), "q": uniform(1500, 3)},
        "sum((p .- q).^2, dims=1)",
    ),
]


def _single(*shape: int, low: float = 0, high: float = 1) -> NDArray[np.float32]:
    return uniform(*shape, low=low, high=high).astype(np.float32)


def _integers(dtype: type[np.integer[Any]], below: int, *shape: int) -> NDArray[Any]:
    return _random.integers(0, below, shape).astype(dtype)


def _complex(size: int) -> NDArray[np.complex128]:
    return uniform(size) + 1j * uniform(size)


def _windows() -> Operands:
    grid = uniform(1024, 1024)
    return {"n": grid[:-2, 1:-1], "s": grid[2:, 1:-1], "c": grid[1:-1, 1:-1]}


_CENTRE = "u[1:-1, 1:-1, 1:-1]"
_NEIGHBOURS = (
    "u[2:, 1:-1, 1:-1] + u[:-2, 1:-1, 1:-1] + u[1:-1, 2:, 1:-1] + u[1:-1, :-2, 1:-1]"
    " + u[1:-1, 1:-1, 2:] + u[1:-1, 1:-1, :-2]"
)

# Shared values, mixed dtypes, short rows and folds.
WIDER = [
    Workload(
        "blend",
        "a*m + b*(1 - m)",
        lambda: {name: _single(720, 1280, 1 if name == "m" else 4) for name in "abm"},
    ),
    Workload(
        "nchw",
        "(x - m)*g + b",
        lambda: {"x": _single(32, 64, 28, 28)} | {name: _single(64, 1, 1) for name in "mgb"},
    ),
    Workload("sigmoid", "1/(1 + exp(-x))", lambda: {"x": _single(2_000_000, low=-4, high=4)}),
    Workload(
        "planck",
        "2*v**3 / (exp(v/t) - 1)",
        lambda: {"v": uniform(1500) + 0.1, "t": uniform(900, 1) + 1},
    ),
    Workload(
        "mask",
        "(a > 0.2) & (b < 0.7) | (k == 3)",
        lambda: _vectors("ab", 3_000_000) | {"k": _integers(np.int32, 10, 3_000_000)},
    ),
    Workload("stencil", "n + s - 2*c", _windows),
    Workload(
        "grid3d",
        "sqrt(x*x + y*y + z*z)",
        lambda: {"x": uniform(130, 1, 1), "y": uniform(130, 1), "z": uniform(130)},
    ),
    Workload(
        "colsum", "sum(a*w, axis=0)", lambda: {"a": uniform(200_000, 12), "w": uniform(200_000, 1)}
    ),
    Workload(
        "unit", "v / sqrt(sum(v*v, axis=1, keepdims=True))", lambda: {"v": uniform(500_000, 3)}
    ),
    Workload(
        "grey",
        "(77*uint16(p[..., 0]) + 150*uint16(p[..., 1]) + 29*uint16(p[..., 2])) >> 8",
        lambda: {"p": _integers(np.uint8, 256, 1080, 1920, 3)},
    ),
    Workload(
        "hash",
        "((k ^ (k >> 15))*40503 + (k << 3)) & 1023",
        lambda: {"k": _integers(np.uint32, 2**32, 200_000)},
    ),
    Workload(
        "count", "sum((a > 0.3) & (b < 0.6))", lambda: {name: _single(2_000_000) for name in "ab"}
    ),
    Workload(
        "heat", f"{_CENTRE} + 0.1*({_NEIGHBOURS} - 6*{_CENTRE})", lambda: {"u": uniform(66, 66, 66)}
    ),
    Workload("dot", "sum(a*b)", lambda: _vectors("ab", 50_000)),
    Workload(
        "layernorm",
        "(x - mean(x, axis=-1, keepdims=True))"
        " / sqrt(var(x, axis=-1, keepdims=True) + 1e-5) * g + b",
        lambda: {"x": _single(2048, 768), "g": _single(768), "b": _single(768)},
    ),
    Workload(
        "gelu",
        "0.5*x*(1 + tanh(0.7978845608*(x + 0.044715*x*x*x)))",
        lambda: {"x": _single(1_000_000, low=-3, high=3)},
    ),
    Workload(
        "lj",
        "4*((s/d)**12 - (s/d)**6)",
        lambda: {"d": uniform(300_000) + 1, "s": uniform(300_000) / 2},
    ),
    Workload(
        "shared",
        "(a*b + c)*(a - b) + (a*b + c)*(b*c - a) - (a - b)*(c*c + b)",
        lambda: _vectors("abc", 30_000),
    ),
    Workload("zsquare", "z*z + c", lambda: {name: _complex(100_000) for name in "zc"}),
]


def _channels() -> Operands:
    return {name: _integers(np.uint16, 4000, 1200, 1600) + np.uint16(1) for name in ("red", "nir")}


# Written after the tuning had ended, as a check that it carries over.
FRESH = [
    Workload("ndvi", "(float32(nir) - float32(red)) / (float32(nir) + float32(red))", _channels),
    Workload(
        "huber",
        "mean(where(abs(a - b) < 0.3, 0.5*(a - b)**2, 0.3*(abs(a - b) - 0.15)))",
        lambda: _vectors("ab", 800_000),
    ),
    Workload(
        "adam",
        "p - 0.001*(0.9*m + 0.1*g) / (sqrt(0.999*v + 0.001*g*g) + 1e-8)",
        lambda: {name: _single(600_000) for name in "pmvg"},
    ),
    Workload(
        "rmsnorm",
        "x / sqrt(mean(x*x, axis=-1, keepdims=True) + 1e-6) * w",
        lambda: {"x": _single(1024, 1024), "w": _single(1024)},
    ),
    Workload(
        "softplus",
        "log1p(exp(-abs(x))) + maximum(x, 0)",
        lambda: {"x": _single(700_000, low=-6, high=6)},
    ),
    Workload(
        "rgb565",
        "((uint16(p[..., 0]) >> 3) << 11) | ((uint16(p[..., 1]) >> 2) << 5)"
        " | (uint16(p[..., 2]) >> 3)",
        lambda: {"p": _integers(np.uint8, 256, 900, 1600, 4)},
    ),
    Workload(
        "leap",
        "(y % 4 == 0) & (y % 100 != 0) | (y % 400 == 0)",
        lambda: {"y": _integers(np.int32, 3000, 1_000_000)},
    ),
    Workload(
        "xorshift",
        "(s ^ (s << 13)) ^ ((s ^ (s << 13)) >> 7)",
        lambda: {"s": _integers(np.uint64, 2**63, 120_000)},
    ),
    Workload(
        "sobel",
        "abs(g[:-2, 2:] + 2*g[1:-1, 2:] + g[2:, 2:] - g[:-2, :-2] - 2*g[1:-1, :-2] - g[2:, :-2])",
        lambda: {"g": _integers(np.int16, 256, 1080, 1920)},
    ),
    Workload(
        "wave",
        "2*u[1:-1] - v[1:-1] + 0.25*(u[2:] - 2*u[1:-1] + u[:-2])",
        lambda: _vectors("uv", 60_000),
    ),
    Workload(
        "iou",
        "maximum(minimum(b, d) - maximum(a, c), 0) / (maximum(b, d) - minimum(a, c))",
        lambda: {
            "a": _single(900, 1),
            "b": _single(900, 1) + 1,
            "c": _single(700),
            "d": _single(700) + 1,
        },
    ),
    Workload(
        "gravity",
        "r * m / sum(r*r, axis=1, keepdims=True)**1.5",
        lambda: {"r": uniform(150_000, 3) + 0.1, "m": uniform(150_000, 1)},
    ),
    Workload(
        "cosine",
        "sum(a*q, axis=1) / sqrt(sum(a*a, axis=1))",
        lambda: {"a": _single(12_000, 128), "q": _single(128)},
    ),
    Workload(
        "outliers",
        "sum(abs(x - m) > 0.4, axis=1)",
        lambda: {"x": uniform(1500, 700), "m": uniform(1500, 1)},
    ),
    Workload(
        "peak", "max(i*i + q*q, axis=-1)", lambda: {name: _single(256, 4096) for name in "iq"}
    ),
    Workload(
        "mixer",
        "z*conj(w) + 0.5*z",
        lambda: {name: _complex(300_000).astype(np.complex64) for name in "zw"},
    ),
    Workload(
        "quantise",
        "int16(clip(rint(x*32767), -32768, 32767))",
        lambda: {"x": _single(1_500_000, low=-1.2, high=1.2)},
    ),
    Workload("fade", "t**3 * (t*(6*t - 15) + 10)", lambda: _vectors("t", 250_000)),
    Workload(
        "dewpoint",
        "243.04*(log(h) + 17.625*t/(243.04 + t)) / (17.625 - log(h) - 17.625*t/(243.04 + t))",
        lambda: {"h": _single(24, 180, 360, low=0.1), "t": _single(24, 180, 360, high=35)},
    ),
    Workload(
        "payoff",
        "mean(maximum(s*exp(0.2*z - 0.02) - k, 0), axis=0)",
        lambda: {
            "z": uniform(20_000, 1, low=-3, high=3),
            "s": uniform(50) + 1,
            "k": uniform(50) + 1,
        },
    ),
]
