"""@fuse cannot be seen: values, types, layouts, writes and errors are the plain function's."""

import collections
import copy
import dataclasses
import pickle

import numpy as np
import pytest
import scipy.special

import fusecast as fc
import random_programs
from oracle import assert_close, assert_same

pytestmark = pytest.mark.usefixtures("no_styles")


X = np.linspace(0.5, 6, 12).reshape(3, 4)


def gauss(x, mu=0.5, s=2):
    return np.exp(-((x - mu) ** 2) / (2 * s * s))


def standardize(x):
    return (x - x.mean(axis=0)) / np.std(x, axis=0)


def softmax(x):
    t = np.exp(x - np.max(x, axis=-1, keepdims=True))
    t /= t.sum(axis=-1, keepdims=True)
    return t


def distances(x):
    return np.sqrt(((x[:, None] - x.reshape(1, -1, 4)) ** 2).sum(-1)).T


def gelu(x):
    return x * (1 + scipy.special.erf(x / np.sqrt(2))) / 2


def nested(x):
    return fc.fuse(gauss)(x * 2) / len(x) / np.size(x)


def cannot_be_fused(x):
    return np.cumsum(x * 2, axis=1) + np.sort(-x) @ np.eye(4) + np.linalg.norm(x + 1)


def unusual_arguments(x):
    y = np.add(x, 1, dtype=np.float32) + x.sum(where=x > 2) + np.std(x, ddof=0.5)
    return y + np.maximum.accumulate(x) + x.astype(np.longdouble) + divmod(x, 2)[1]


def fancy_indices(x):
    return (x * 2)[x > 2].sum() + (x + 1)[[0, 2]] + x[np.argmax(x[:, 0])] + (x * 2).T.reshape(-1)[5]


def methods_and_attributes(x):
    y = x * 2
    return y.ravel().cumsum() * y.itemsize + y.tolist()[0][0] + np.concatenate([*y]) + y.item(3)


def branches(x):
    while (x * x).max() > 1:
        x = x / 2
    return x * float(x.sum()) + round(x.max(), 2) + len(f"{x.min():.3f} {x * 2}")


def writes_to_its_argument(x):
    before = x * 2
    x += 1
    x[0] = x[1] * 3
    np.negative(x, out=x)
    x.sort(axis=0)
    return before + x


def writes_through_an_alias(x):
    t = x * 2
    same, row, earlier = t, t[0], t + 1
    t += 1
    row *= 10
    return same + row + earlier


def writes_to_a_part(x):
    z = x * 1j
    z.real += 1
    z[z.imag > 3] = 0
    return z


def scalars_are_immutable(x):
    total = first = x.sum()
    total += 1
    return x * (total - first)


def keeps_its_dtype_in_place(x):
    t = x.astype(np.float32)
    t += x
    return t


def reuses_a_buffer(x):
    buffer, total = np.empty(4), 0
    for i in range(3):
        buffer[:] = i
        total = total + x * buffer
    return total


def accumulates_into_its_own_array(x):
    total = np.zeros((3, 4))
    alias = total
    total += x * 2
    result = x * total
    alias[...] = 0
    return result


def writes_after_asarray(x):
    raw = np.asarray(x)
    before = x * 2
    raw[...] = 0
    return before + x


def writes_through_flat(x):
    flat = x.flat
    before = x * 2
    flat[0] = 99
    return before + x


def arrays_within_sequences(x):
    raw = np.concatenate(collections.deque([x * 2, x]))
    total = x + [x[0] * 2, x[1], x[2]]  # noqa: RUF005
    np.asarray(x)[...] = 0
    return total + raw[:3]


def copies(x):
    other = copy.copy(x)
    other += 1
    return other + x + copy.deepcopy(x * 2)


def loops_for_long(x):
    for _ in range(6000):
        x = x + 1
    return x


@pytest.mark.parametrize(
    "function",
    [
        *(gauss, standardize, softmax, distances, gelu, nested),
        cannot_be_fused,
        unusual_arguments,
        fancy_indices,
        methods_and_attributes,
        branches,
        writes_to_its_argument,
        writes_through_an_alias,
        writes_to_a_part,
        scalars_are_immutable,
        keeps_its_dtype_in_place,
        reuses_a_buffer,
        accumulates_into_its_own_array,
        writes_after_asarray,
        writes_through_flat,
        arrays_within_sequences,
        copies,
        loops_for_long,
    ],
)
def test_the_answer_and_the_effects_are_numpys(function):
    ours, theirs = X.copy(), X.copy()
    got = fc.fuse(function)(ours)
    assert type(got) is np.ndarray
    assert_close(got, function(theirs))
    assert_same(ours, theirs)


def test_captured_values_are_never_stale():
    scale, offsets = 2, np.zeros(4)
    fused = fc.fuse(lambda x: x * scale + offsets)
    assert_same(fused(X), X * 2)
    scale, offsets[:] = 3, 1
    assert_same(fused(X), X * 3 + 1)


def test_a_result_in_an_object_keeps_its_values():
    box = dataclasses.make_dataclass("Box", ["values"])
    x = X.copy()
    got = fc.fuse(lambda x: box(x * 2))(x)
    x[...] = 0
    assert_same(got.values + 0, X * 2)


def test_masks_are_kept():
    masked = np.ma.masked_greater(X, 3)
    for function in (lambda x, m: x * 2 + m, lambda x, m: m + x * 2, lambda x, m: np.add(x * 2, m)):
        got = fc.fuse(function)(X, masked)
        assert_same(got.mask, masked.mask)
        assert_same(got.compressed(), (X * 3)[X <= 3])


def test_other_dtypes_are_left_to_numpy():
    days = np.arange(3).astype("m8[D]")
    assert_same(fc.fuse(lambda n, d: (n + 1) * d)(np.arange(3), days), np.arange(1, 4) * days)


def test_errors():
    with pytest.raises(ValueError, match=r"\(3,4\)"):
        fc.fuse(lambda x: x + x.T)(X)
    with pytest.raises(TypeError):
        fc.fuse(lambda x: x & x)(X)


@pytest.mark.parametrize("first", range(0, 300, 100))
def test_random_programs(first):
    for seed in range(first, first + 100):
        source = random_programs.Writer(seed).source()
        expected = random_programs.observe(source, seed, lambda function: function)
        assert random_programs.observe(source, seed, fc.fuse) == expected, f"seed {seed}: {source}"


def test_it_can_be_sent_to_another_process():
    cloudpickle = pytest.importorskip("cloudpickle")
    fused = fc.fuse(lambda x: gauss(x[1:] * 2) + 1)
    assert_same(pickle.loads(cloudpickle.dumps(fused))(X), fused(X))


class Holder:
    @property
    def column(self):
        return np.ones((3, 1))


@pytest.mark.parametrize(
    "function",
    [
        lambda x: x[:, 0] + x[:, :1],
        lambda x: x[:, 0] < Holder().column,
        lambda x: np.maximum(np.sort(x[:, 0]), x[:, :1]),
        lambda x: x[:, :1] * [1, 2, 3],
        lambda x: gauss(x[:, 0], x[:, :1]),
    ],
)
def test_strict_holds_on_every_path(function):
    fused = fc.fuse(strict=True)(function)
    for state in ("warn", "raise") * 20:
        with np.errstate(all=state), pytest.raises(ValueError, match="strict"):
            fused(X)
    assert_close(fc.fuse(strict=True)(standardize)(X), standardize(X))
