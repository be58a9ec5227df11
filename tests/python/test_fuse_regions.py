"""What @fuse fuses, what memory that takes, and what its report says."""

import collections
import dataclasses
import gc
import posixpath
import tracemalloc
import types
import weakref

import numpy as np
import pytest

import fusecast as fc
from fusecast import _core, _fuse
from oracle import assert_close, assert_same

pytestmark = pytest.mark.usefixtures("no_styles")

LARGE = np.linspace(1, 2, 400 * 500).reshape(400, 500)  # large enough for tracemalloc to be told
WEIGHTS = LARGE + 1


def peak_in_arrays(function, *args):
    function(*args)
    tracemalloc.start()
    try:
        function(*args)
        return round(tracemalloc.get_traced_memory()[1] / LARGE.nbytes)
    finally:
        tracemalloc.stop()


def temporaries(x):
    a = x * 2
    b = np.exp(-a) + WEIGHTS
    b *= a
    c = np.where(a > b, a, b)
    return a * b - c


def softmax(x):
    t = np.exp(x - x.max(axis=-1, keepdims=True))
    t /= t.sum(axis=-1, keepdims=True)
    return t


def masked(x):
    y = np.zeros_like(x)
    y[x > 1.5] = x[x > 1.5] ** 2 + 1
    y[y == 0] -= 1
    return y


def shifted(x):
    flux = 0.5 * (x[1:] - x[:-1])
    return x[1:-1] - (flux[1:] - flux[:-1])


def periodic(x):
    return np.roll(x, 1, 0) + np.roll(x, -1, axis=1) - np.linalg.norm(x - 1) * x


def by_helper(x):
    return temporaries(x)


def bump(x, width):
    t = x / width
    return np.exp(-t * t)


def across_helpers(x):
    return bump(x - 1, 2) * bump(width=3, x=x) + shifted(WEIGHTS)[:1]


def after_an_unknown_call(x):
    return np.sort(x, axis=0) * x + x * 2


def after_a_gather(x):
    return x[np.arange(len(x))] * 2 + x


def scanned(x):
    return np.cumsum(x * WEIGHTS + 1, axis=1)


def joined(x):
    return np.concatenate([x[:100] * 2 + 1, np.exp(-x[100:])])


def looked_up(x):
    return WEIGHTS[0][(x * 100).astype(np.uint8)] * x + 1


def summarised(x):
    counts = np.bincount((x.ravel() * 100).astype(int), weights=x.ravel() ** 2)
    return np.mean(x[x > 1.5] ** 2) + np.average(x * x, weights=x + 1) + counts.max()


def in_place(x):
    t = WEIGHTS[1:] * 2
    x[1:] += t * t - 1
    np.multiply(x, x + 1, out=x)
    x[...] = 1
    return x


def reduced(x):
    d = x - WEIGHTS
    return np.sqrt((d * d).sum()) + abs(d).max()


@pytest.mark.parametrize(
    ("function", "arrays"),
    [
        *(
            (f, 1)
            for f in (
                temporaries,
                softmax,
                masked,
                shifted,
                by_helper,
                across_helpers,
                after_an_unknown_call,
            )
        ),
        (after_a_gather, 1),
        *((f, 1) for f in (periodic, scanned, joined, looked_up)),
        (summarised, 0),
        (in_place, 0),
        (reduced, 0),
    ],
)
def test_temporaries_are_never_made(function, arrays):
    fused = fc.fuse(function)
    assert_close(fused(LARGE.copy()), function(LARGE.copy()))
    assert peak_in_arrays(fused, LARGE.copy()) == arrays


@dataclasses.dataclass(slots=True)
class Slotted:
    u: np.ndarray


class Model:
    rate = 2

    def __init__(self, u):
        self.u = u

    def tendency(self):
        return self.u * self.rate + self.u * self.u


@pytest.mark.parametrize(
    ("holder", "text"),
    [
        *((kind(LARGE), "x.u") for kind in (Model, Slotted, collections.namedtuple("Named", "u"))),
        (types.SimpleNamespace(u=[0, {"v": (LARGE,)}]), "x.u[-1]['v'][0]"),
        (Model(LARGE), "x.tendency()"),
    ],
)
def test_arrays_from_anywhere(holder, text):
    function = eval(f"lambda x: {text} * 2 + WEIGHTS * WEIGHTS")
    assert_same(fc.fuse(function)(holder), function(holder))
    assert peak_in_arrays(fc.fuse(function), holder) == 1


def views_in_turn(x):
    for _ in range(2):
        x = (x + 1)[::-1]
        x = (x * 2)[::-1]
        x = (x - 1)[::-1]
    return x


def updates_side_by_side(x):
    a, b, c = x + 1, x + 2, x + 3
    for _ in range(2):
        a = a * 2
        b = b + a
        c = c - b
    return a, b, c


@pytest.mark.parametrize("function", [views_in_turn, updates_side_by_side])
def test_memory_is_no_more_than_numpys(function):
    assert peak_in_arrays(fc.fuse(function), LARGE) <= peak_in_arrays(function, LARGE)


def test_shapes_may_change_at_every_step():
    @fc.fuse
    def shrink(x):
        for _ in range(3000):
            x = x[1:] * 0.5 + x[:-1] * 0.5
        return x

    x = np.arange(6000.0)  # short arrays would not repay a new plan each time
    assert_same(shrink(x), shrink.__wrapped__(x))
    assert "not fused" not in shrink.report()


def test_nothing_is_kept_alive():
    def make(weights):
        def helper(x):
            return x * weights + 1

        return helper

    fused = fc.fuse(lambda helper, x: helper(x) * 2 + x)
    x, weights = np.ones(5), np.ones(5)
    results = [fused(make(weights), x) for _ in range(5)]
    references = [weakref.ref(array) for array in (x, weights, *results)]
    del x, weights, results
    gc.collect()
    assert [reference() for reference in references] == [None] * 7


def test_an_entry_that_rests_wakes_up():
    fused = fc.fuse(lambda x: x * 2 + x * x)
    for number in range(5000):
        assert fused(number) == number * 2 + number * number
    for _ in range(300):
        fused(np.ones(3000))
    assert peak_in_arrays(fused, LARGE) == 1


class Odd:
    @property
    def scale(self):
        return 2


def reported(x, odd):
    t = x * 2 + 1
    u = t * odd.scale
    v = np.sort(u) + posixpath.isabs("x")
    w = v * 2 + list(x[0])
    return softmax(w - t)


def test_the_report_goes_by_line_and_into_helpers():
    fused = fc.fuse(reported)
    assert fused.report().count("fused") == 0
    fused(LARGE, Odd())
    remarks, source = collections.defaultdict(str), None
    for line in fused.report().splitlines():
        if line.startswith(" " * 9):
            remarks[source] += line.strip()
        else:
            source = line[7:]
    assert remarks["t = x * 2 + 1"] == remarks["return softmax(w - t)"] == "fused"
    assert remarks["t /= t.sum(axis=-1, keepdims=True)"] == "fused"
    assert "Odd runs Python code: read the value into a variable" in remarks["u = t * odd.scale"]
    assert "NumPy runs np.sort" in remarks['v = np.sort(u) + posixpath.isabs("x")']
    assert "is a list" in remarks["w = v * 2 + list(x[0])"]
    assert "posixpath.py" not in fused.report()


def test_one_small_operation_is_left_to_numpy():
    fused = fc.fuse(lambda x: x.copy())
    for _ in range(20):
        fused(np.ones(3))
    assert "NumPy is as quick" in fused.report()


def test_arithmetic_on_counters_gets_no_entry():
    def count(n):
        total, seen = 0, {}
        for i in range(n):
            total += i * i % int(n)
            seen[i] = -total
        return total

    def accumulate(x):
        total = 0
        for i in range(3):
            total = total + x * i
        return total * 2 + total * total

    assert not any(type(x) is _core.Entry for x in fc.fuse(count).__code__.co_consts)
    assert peak_in_arrays(fc.fuse(accumulate), LARGE) <= 2


def test_helpers_are_unchanged_for_other_callers():
    code = temporaries.__code__
    fc.fuse(by_helper)(LARGE)
    assert temporaries.__code__ is code
    assert not vars(temporaries)


def test_a_helper_that_is_replaced_is_no_longer_used(monkeypatch):
    fused = fc.fuse(across_helpers)
    for replace in (
        lambda: None,
        lambda: monkeypatch.setattr(bump, "__code__", (lambda x, width: x + width).__code__),
        lambda: monkeypatch.setitem(globals(), "bump", lambda x, width: x * width),
    ):
        replace()
        assert_close(fused(LARGE), across_helpers(LARGE))


def test_it_can_be_turned_off(monkeypatch):
    monkeypatch.setenv("FUSECAST_FUSE", "off")
    fused = fc.fuse(temporaries)
    assert fused.__code__ is temporaries.__code__
    assert "off" in fused.report()


def test_an_unknown_python_runs_functions_plainly_with_one_warning(monkeypatch):
    monkeypatch.setattr(_fuse, "_KNOWN_PYTHONS", ())
    _fuse._is_known_python.cache_clear()
    with pytest.warns(RuntimeWarning, match="does not know this Python") as caught:
        functions = [fc.fuse(softmax), fc.fuse(softmax)]
    _fuse._is_known_python.cache_clear()
    assert len(caught) == 1
    assert all(function.__code__ is softmax.__code__ for function in functions)
