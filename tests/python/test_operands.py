"""What may be an operand, and that none is copied or stripped of its meaning."""

import array
import ctypes
import enum

import numpy as np
import pytest

import fusecast as fc
from oracle import assert_same


class WithArray:
    def __init__(self, values):
        self.values = values

    def __array__(self, dtype=None, copy=None):
        return self.values


class WithInterface:
    def __init__(self, values):
        self.values = values
        self.__array_interface__ = values.__array_interface__


class WithDLPack:
    def __init__(self, values):
        self.values = values

    def __dlpack__(self, **options):
        return self.values.__dlpack__(**options)

    def __dlpack_device__(self):
        return self.values.__dlpack_device__()


class Subclass(np.ndarray):
    pass


WRAPPERS = [
    memoryview,
    WithArray,
    WithInterface,
    WithDLPack,
    np.ctypeslib.as_ctypes,
    lambda x: x.view(Subclass),
]


@pytest.mark.parametrize("wrap", WRAPPERS)
def test_operands_share_their_memory(wrap):
    values = np.arange(4.0)
    x = wrap(values)
    tree = fc.lazy(x) * 2
    assert_same(fc.evaluate("x * 2"), np.array([0.0, 2, 4, 6]))
    fc.evaluate("x += 1")
    assert_same(values, np.array([1.0, 2, 3, 4]))
    assert_same(tree.materialize(), np.array([2.0, 4, 6, 8]))


@pytest.mark.parametrize(
    ("x", "expected"),
    [
        (array.array("h", [1, 2]), np.int16([2, 3])),
        (b"\x01\x02", np.uint8([2, 3])),
        (bytearray([1, 2]), np.uint8([2, 3])),
        ((ctypes.c_float * 2)(1, 2), np.float32([2, 3])),
        ([[1, 2.5]], np.array([[2, 3.5]])),
        (range(2), np.array([1, 2])),
        (enum.IntEnum("Level", "LOW").LOW, np.int64(2)),
        (np.longlong(1), np.int64(2)),
        (np.float16(1), np.float16(2)),
        (np.array(1, ">i2"), np.int16(2)),
    ],
)
def test_other_holders_of_numbers(x, expected):
    assert_same(fc.evaluate("x + 1"), expected)


def test_numpy_scalars_are_strong_and_python_numbers_weak():
    x = np.ones(2, np.float32)
    assert fc.evaluate("x * k", {"x": x, "k": 2.0}).dtype == np.float32
    assert fc.evaluate("x * k", {"x": x, "k": np.float64(2)}).dtype == np.float64


@pytest.mark.parametrize("k", [1, np.int64(1)])
def test_an_integer_may_be_an_index_or_an_axis(k):
    x = np.arange(6).reshape(2, 3)
    assert_same(fc.evaluate("sum(x[:, k:], axis=k)"), x[:, 1:].sum(axis=1))


@pytest.mark.parametrize(
    ("x", "message"),
    [
        ("text", "'x' is a str"),
        (None, "'x' is a NoneType"),
        (np.array(["a"]), "'x' has dtype <U1"),
        (np.zeros(2, object), "object"),
        ([np.ma.array([1, 2], mask=[0, 1])], "MaskedArray"),
        (WithArray(np.ma.array([1, 2], mask=[0, 1])), "MaskedArray"),
    ],
)
def test_refused_operands(x, message):
    with pytest.raises(TypeError, match=message):
        fc.evaluate("x + 1")
    with pytest.raises(TypeError):
        fc.lazy(np.ones(2)) + x


def test_too_many_axes():
    with pytest.raises(ValueError, match="32"):
        fc.evaluate("x + 1", {"x": np.ones((1,) * 33)})


def test_what_cannot_be_written_in_place_is_refused():
    with pytest.raises(TypeError, match="must be an array, not a list"):
        fc.evaluate("y = x + 1", {"x": np.ones(2), "y": [0, 0]})
    with pytest.raises(ValueError, match="read-only"):
        fc.evaluate("y = x", {"x": np.uint8(1), "y": b"ab"})


def test_a_memory_map_as_operand_and_out(tmp_path):
    mapped = np.lib.format.open_memmap(tmp_path / "x.npy", "w+", float, (5,))
    assert fc.evaluate("mapped + 2", out=mapped) is mapped
    assert_same(np.load(tmp_path / "x.npy"), np.full(5, 2.0))
