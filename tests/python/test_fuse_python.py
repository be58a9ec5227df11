"""@fuse among the rest of Python: frames, tracebacks, debuggers, generators and threads."""

import asyncio
import concurrent.futures
import functools
import inspect
import json
import sys
import threading
import traceback
import warnings

import numpy as np
import pytest

import fusecast as fc
from oracle import assert_same

pytestmark = pytest.mark.usefixtures("no_styles")

X = np.linspace(0.5, 6, 12).reshape(3, 4)


EVALUATE = fc.evaluate


def test_it_wraps_functions_and_methods():
    class Model:
        weight = 3

        @fc.fuse
        def predict(self, x):
            """Scale."""
            return self.weight * x

    assert_same(Model().predict(X), 3 * X)
    assert (Model.predict.__name__, Model.predict.__doc__) == ("predict", "Scale.")
    assert fc.fuse(lambda x: np.exp(x - 0.5))(0.5) == 1


def test_an_error_comes_on_its_line_after_the_earlier_statements():
    @fc.fuse
    def function(x, y):
        t = x * 2
        x += t
        try:
            u = t + 1
            u = u + y
            x[...] = 0
        except ValueError as error:
            return u, traceback.extract_tb(error.__traceback__)[-1].line

    x = X.copy()
    u, line = function(x, np.ones(5))
    assert line == "u = u + y"
    assert_same(u, X * 2 + 1)
    assert_same(x, X + X * 2)


def test_unknown_code_sees_real_arrays():
    def function(x):
        t = x * 2 + 1
        before = t * 3
        np.random.default_rng(0).shuffle(t)
        return before + t, isinstance(x - 1, np.ndarray), json.dumps((t + 1).tolist()), bytes(t * 2)

    got, expected = fc.fuse(function)(X), function(X)
    assert_same(got[0], expected[0])
    assert got[1:] == expected[1:]


def test_code_that_reads_the_frame_finds_the_temporaries():
    compute = fc.evaluate

    def by_locals(x):
        t = x * 2 + 1
        u = t * t
        return locals()["t"] + u

    def by_formula(x):
        t = x * 2 + 1
        u = t * t
        return compute("t + 0") + u

    def by_alias(x, text="t + 0"):
        t = x * 2 + 1
        u = t * t
        return EVALUATE(text) + u

    def by_closure(x):
        t = x * 2 + 1
        u = t * t
        return (lambda: t)() + u

    for function in (by_locals, by_formula, by_alias, by_closure):
        assert_same(fc.fuse(function)(X), function(X))


def test_a_debugger_sees_every_line_and_variable():
    def function(x):
        t = x * 2
        u = t + 1
        return u * u

    def seen_in(traced):
        seen = []

        def tracer(frame, event, _):
            if frame.f_code.co_name == "function" and event == "return":
                seen.extend(value.tolist() for value in frame.f_locals.values())
            return tracer

        before = sys.gettrace()
        sys.settrace(tracer)
        try:
            traced(X)
        finally:
            sys.settrace(before)
        return seen

    assert seen_in(fc.fuse(function)) == seen_in(function)


def test_numpy_runs_where_its_errors_would_be_seen():
    fused = fc.fuse(lambda x: 1 / (x - x) + 1)
    assert np.isinf(fused(X)).all()
    with np.errstate(divide="raise"), pytest.raises(FloatingPointError):
        fused(X)
    calls = []
    with np.errstate(divide="call", call=lambda *details: calls.append(details)):
        fused(X)
    assert len(calls) == 1
    with warnings.catch_warnings():
        assert np.isinf(fused(X)).all()
        warnings.simplefilter("error")
        with pytest.raises(RuntimeWarning):
            fused(X)


def test_generators_and_coroutines():
    @fc.fuse
    def halves(x):
        while True:
            x = x * 0.5 + 0
            x = x + (yield x * 2) * 2

    @fc.fuse
    async def doubled(x):
        t = x * 2 + 1
        return t * await asyncio.sleep(0, 2) - 1

    assert inspect.isgeneratorfunction(halves)
    running = halves(X)
    assert_same(next(running), X)
    assert_same(running.send(1), X * 0.5 + 2)
    assert_same(asyncio.run(doubled(X)), (X * 2 + 1) * 2 - 1)


def test_recursion_defaults_and_rebound_names(monkeypatch):
    def scaled(x, by=2, *, plus=0):
        return np.abs(x) * by + plus

    @fc.fuse
    def function(x, depth=2, *, step=1):
        return function(scaled(x) + step, depth - 1) if depth else x

    assert_same(function(X), (X * 2 + 1) * 2 + 1)
    scaled.__defaults__, scaled.__kwdefaults__ = (1,), {"plus": 1}
    assert_same(function(X, 1), X + 1 + 1)
    monkeypatch.setattr(np, "abs", np.negative)
    assert_same(function(X, 1), -X + 1 + 1)
    monkeypatch.setattr(np, "abs", lambda x: 0)
    assert function(X, 1) == 2


def test_other_callables():
    class Scale:
        def __call__(self, x, by=2):
            return x * by + 0

        @fc.fuse
        @staticmethod
        def static(x):
            return x * 2 + 0

    for target in (Scale(), Scale().__call__, functools.partial(Scale(), by=2), Scale.static):
        assert_same(fc.fuse(target)(X), X * 2)
    assert_same(fc.fuse(np.negative)(X), -X)
    with pytest.raises(TypeError, match="takes a function"):
        fc.fuse(True)


def test_threads_share_a_function():
    @fc.fuse
    def function(x, number):
        for _ in range(50):
            x[1:] = x[:-1] * 0 + number
        return x[1:].sum()

    with concurrent.futures.ThreadPoolExecutor(4) as pool:
        totals = pool.map(function, np.zeros((16, 5001)), range(16))
    assert list(totals) == [5000 * number for number in range(16)]


def test_a_thread_with_a_small_stack():
    fused = fc.fuse(eval("lambda x: np.roll(x" + " * x - x" * 400 + ", 1)[1:].sum()"))
    before = threading.stack_size(128 * 1024)
    try:
        with concurrent.futures.ThreadPoolExecutor(1) as pool:
            assert (
                list(pool.map(fused, [np.ones(5000)] * 3)) == [fused.__wrapped__(np.ones(5000))] * 3
            )
    finally:
        threading.stack_size(before)


def test_long_functions():
    lines = [f"    t{i + 1} = t{i} * 0.5 + t{i // 2}[::{1 if i % 40 else -1}]" for i in range(600)]
    scope = {}
    exec("\n".join(["def function(t0):", *lines, "    return t600" + " + t0" * 900]), scope)
    assert_same(fc.fuse(scope["function"])(X), scope["function"](X))
