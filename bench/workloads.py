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
