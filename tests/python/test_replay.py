"""The replay of formulas for foreign operands agrees with the library on plain ones."""

import numpy as np
import pytest

import fusecast as fc
from fusecast._replay import Replay
from oracle import assert_same


def operands():
    x = np.arange(1.0, 7).reshape(2, 3)
    return {"x": x, "n": np.int16([1, 2, 3]), "z": x * (1 + 2j), "k": 1, "\N{MICRO SIGN}": 0.5}


@pytest.mark.parametrize(
    "formula",
    [
        "-x + +n - x*2 / 3 // 1 % 5 ** 2",
        "~n & 3 | n ^ 1 << 2 >> k",
        "1 < x <= 4 != n and not x == 2 or x > 5 or n >= 3",
        "x if n > 1 else 0x10",
        "float32(x) * (2*pi + np.e) + 10**20 * \N{MICRO SIGN}",
        "np.atan2(x, n) + abs(-x) + x.clip(2, 4) + clip(x, max=2) + clip(x, None, n)",
        "round(x / 7, k) + around(x / 7, decimals=2) + x.round()",
        "x.astype('int8') + astype(x, np.uint8) + n.astype(dtype=bool)",
        "int(x) + float(n) + double(n) + complex(n)",
        "complex(x, n) + copy(x) + ones_like(n) + z.real + z.imag + conj(z)",
        "x[:, None][..., k:, :][0] if False else x[-1, ::-k] + n[np.newaxis]",
        "x.T + transpose(x) + x.transpose(1, 0) + reshape(x, (3, -1)) + x.reshape(3, 2)",
        "sum(x, k, float32) + x.mean(axis=-1) + np.amax(x, 1) + std(x, axis=(1,), ddof=k)",
        "argmin(x, axis=0, keepdims=True) + any(x) + sum(n, dtype=int8)",
        "  t = x*2  # doubled\n  t += 1\n  t + n, t.sum()",
        "t = x*2; x += 1; x[0] = n; t + x",
        "x[1:, 0] = 9",
        "x[0, 0] = 9",
        "x.T[...] = 0; z.real = x",
        "x = x[::-1] * 2",
        " + ".join(["x"] * 500),
    ],
    ids=lambda formula: formula[:30],
)
def test_the_same_values_and_writes(formula):
    ours, theirs = operands(), operands()
    trees = {name: fc.lazy(value) for name, value in ours.items()}
    got, expected = Replay(trees, {}, False, {}).run(formula), fc.evaluate(formula, theirs)
    assert type(got) is type(expected)
    for pair in zip(got, expected, strict=True) if type(got) is tuple else [(got, expected)]:
        assert_same(*pair)
    for name, value in ours.items():
        assert_same(value, theirs[name])


def test_an_array_in_scope_is_not_overwritten_by_accident():
    x = np.ones(2)
    with pytest.raises(ValueError, match=r"x\[\.\.\.\] ="):
        Replay({"x": fc.lazy(x)}, {}, True, {}).run("x = x * 2")
    assert (x == 1).all()
