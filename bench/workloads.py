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


def _frames(names: str, *shape: int) -> Operands:
    return {name: _integers(np.uint8, 256, *shape) for name in names}


# Written after the tuning had ended, as a check that it carries over.
FRESH = [
    Workload(
        "crossfade",
        "uint8((uint16(p)*96 + uint16(q)*160 + 128) >> 8)",
        lambda: _frames("pq", 600, 800, 3),
    ),
    Workload(
        "motion",
        "sum(abs(int16(p) - int16(q)) > 25, axis=1)",
        lambda: _frames("pq", 720, 1280),
    ),
    Workload(
        "chroma",
        "128 - 0.1687*float32(p[..., 0]) - 0.3313*float32(p[..., 1]) + 0.5*float32(p[..., 2])",
        lambda: _frames("p", 720, 1280, 3),
    ),
    Workload(
        "elu",
        "where(x > 0, x, 1.67*(exp(x) - 1))",
        lambda: {"x": _single(400, 1024, low=-4, high=4)},
    ),
    Workload(
        "lstm",
        "tanh(c/(1 + exp(-f)) + tanh(g)/(1 + exp(-i)))",
        lambda: {name: _single(128, 1024, low=-2, high=2) for name in "cfgi"},
    ),
    Workload(
        "minmax",
        "(x - min(x, axis=0)) / (max(x, axis=0) - min(x, axis=0))",
        lambda: {"x": uniform(8000, 48)},
    ),
    Workload(
        "hinge",
        "mean(maximum(1 - y*s, 0)**2)",
        lambda: {"y": _single(900_000, low=-1), "s": _single(900_000, low=-3, high=3)},
    ),
    Workload(
        "manhattan",
        "sum(abs(p - q), axis=-1)",
        lambda: {"p": _single(200, 1, 32), "q": _single(300, 32)},
    ),
    Workload(
        "upwind",
        "u[1:-1] - 0.4*where(v[1:-1] > 0, v[1:-1]*(u[1:-1] - u[:-2]), v[1:-1]*(u[2:] - u[1:-1]))",
        lambda: {"u": uniform(80_000), "v": uniform(80_000, low=-1)},
    ),
    Workload(
        "slope",
        "sqrt((h[2:, 1:-1] - h[:-2, 1:-1])**2 + (h[1:-1, 2:] - h[1:-1, :-2])**2) / 60",
        lambda: {"h": _single(800, 800, high=900)},
    ),
    Workload(
        "kinetic",
        "0.5*m*sum(v*v, axis=1)",
        lambda: {"m": uniform(120_000), "v": uniform(120_000, 3)},
    ),
    Workload(
        "morse",
        "d*(1 - exp(-1.9*(r - 0.74)))**2",
        lambda: {"d": uniform(150_000), "r": uniform(150_000, low=0.4, high=3)},
    ),
    Workload(
        "annuity",
        "p*r / (1 - (1 + r)**-12)",
        lambda: {"p": uniform(400, 1, high=1e5), "r": uniform(500, low=0.01, high=0.09)},
    ),
    Workload(
        "windchill",
        "13.12 + 0.6215*t + (0.3965*t - 11.37)*v**0.16",
        lambda: {"t": _single(360, 720, low=-30, high=5), "v": _single(360, 720, low=5, high=80)},
    ),
    Workload(
        "weekday",
        "((s // 86400 + 4) % 7 < 5) & (s % 86400 >= 32400)",
        lambda: {"s": _integers(np.int64, 2**31, 400_000)},
    ),
    Workload(
        "morton",
        "((k | (k << 8)) & 16711935 | (((k | (k << 8)) & 16711935) << 4)) & 252645135",
        lambda: {"k": _integers(np.uint32, 2**16, 350_000)},
    ),
    Workload(
        "box",
        "all((p >= low) & (p < high), axis=1)",
        lambda: {
            "p": _single(250_000, 3),
            "low": _single(3, high=0.2),
            "high": _single(3, low=0.8),
        },
    ),
    Workload(
        "mobius",
        "(2*z + 1) / (z + 3)",
        lambda: {"z": _complex(80_000)},
    ),
    Workload(
        "decibel",
        "10*log10(i*i + q*q + 1e-12)",
        lambda: {name: _single(300, 2048, low=-1) for name in "iq"},
    ),
    Workload(
        "calibrate",
        "(raw - dark)*gain",
        lambda: {
            "raw": _integers(np.uint16, 4096, 12, 256, 256),
            "dark": _single(256, 256, high=90),
            "gain": _single(256, 256) + 0.5,
        },
    ),
]
