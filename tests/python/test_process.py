"""Living in a process: threads, the GIL, Ctrl-C, fork and leaks."""

import concurrent.futures
import contextlib
import gc
import os
import subprocess
import sys
import textwrap
import tracemalloc

import numpy as np
import pytest

import fusecast as fc
from oracle import assert_same

# Days of work from small operands.
ENDLESS = "sum(sin(x[:, None, None, None, None] + x[:, None, None, None] + x[:, None, None] + x[:, None] + x))"  # noqa: E501


def run_script(body, **environment):
    script = "import os, signal, threading, numpy as np, fusecast as fc\n" + textwrap.dedent(body)
    run = subprocess.run(
        [sys.executable, "-W", "ignore", "-c", script],
        env={**os.environ, **environment},
        capture_output=True,
        text=True,
        timeout=60,
    )
    assert run.returncode == 0, run.stderr
    return run.stdout.strip()


def test_the_number_of_threads():
    default = fc.get_num_threads()
    try:
        assert fc.set_num_threads(3) == default
        assert fc.get_num_threads() == 3
        with pytest.raises(ValueError, match="1 or more"):
            fc.set_num_threads(0)
    finally:
        assert fc.set_num_threads(None) == 3
    assert fc.get_num_threads() == default
    assert run_script("print(fc.get_num_threads())", FUSECAST_NUM_THREADS="7") == "7"


@pytest.mark.parametrize("size", [1000, 4000])
def test_another_thread_runs_meanwhile_and_ctrl_c_stops_the_work(size):
    """The timer's thread can send its signal only if the GIL has been released."""
    output = run_script(f"""
        x = np.ones({size})
        signal.signal(signal.SIGINT, signal.default_int_handler)
        threading.Timer(0.2, os.kill, (os.getpid(), signal.SIGINT)).start()
        try:
            fc.evaluate({ENDLESS!r}, work_cap=np.inf)
        except KeyboardInterrupt:
            print("stopped", fc.evaluate("sum(x)"))
    """)
    assert output == f"stopped {size}.0"


def test_a_signal_handler_may_evaluate():
    output = run_script(f"""
        x = np.ones(1000)
        def handler(*_):
            raise SystemExit(print(fc.evaluate("sum(x[:, None] * x)", globals())))
        signal.signal(signal.SIGALRM, handler)
        signal.setitimer(signal.ITIMER_REAL, 0.1)
        fc.evaluate({ENDLESS!r}, work_cap=np.inf)
    """)
    assert output == "1000000.0"


@pytest.mark.parametrize("whole", ["{}", "sum({})"])
def test_ctrl_c_is_answered_however_long_the_formula(whole):
    """In CPU time, since a busy machine's clock says little."""
    output = run_script(f"""
        x = np.ones(4_000_000)
        formula = fc.Formula({whole!r}.format("+".join(f"sin(x + {{i}})" for i in range(20_000))))
        ticks = []
        def handler(*_):
            ticks.append(os.times().user)
            if len(ticks) == 3:
                os._exit(print(ticks[2] - ticks[1] < 2, flush=True) or 0)
        signal.signal(signal.SIGVTALRM, handler)
        signal.setitimer(signal.ITIMER_VIRTUAL, 0.3, 0.1)
        fc.evaluate(formula)
    """)
    assert output == "True"


def leave_during(formula, setup, after):
    """What Python prints as it exits, `after` seconds into a daemon thread's formula."""
    leaving = f"""
        import sys, time
        class SlowToGo:
            def __del__(self, sleep=time.sleep):
                sleep(0.3)
        fc.set_num_threads(4)
        thread = threading.Thread(target=lambda: fc.evaluate({formula!r}), daemon=True)
        thread.start()
        time.sleep({after})
        assert thread.is_alive()
        sys.slow = SlowToGo()
        print("leaving")
    """
    return run_script(textwrap.dedent(setup) + textwrap.dedent(leaving))


def test_python_exits_while_a_daemon_thread_evaluates():
    setup = "x = np.ones(100_000)"
    assert leave_during("sum(sin(x[:, None] + x), axis=1)", setup, after=0.2) == "leaving"


def test_python_exits_while_a_daemon_thread_reads_a_store():
    setup = """
        import h5py
        class Ones(h5py.Dataset):  # h5py itself can hang at exit while a daemon thread is inside it
            def __getitem__(self, index):
                return np.broadcast_to(1.0, (10**7, 1000))[index].copy()
        file = h5py.File("unsaved", "w", driver="core", backing_store=False)
        z = Ones(file.create_dataset("z", (10**7, 1000), "f8", chunks=(100, 1000)).id)
        threading.stack_size(max(65536, os.sysconf("SC_THREAD_STACK_MIN")))
    """
    assert leave_during("sum(gamma(z[1:] + z[:-1]))", setup, after=0.5) == "leaving"


def test_a_thread_with_a_small_stack():
    output = run_script("""
        x = np.ones((1000, 1000))
        def work():
            for y in [x, x[:4, :4].copy()]:
                total = fc.evaluate("t = exp(y - mean(y, axis=0)); y[...] = t.T + var(t); sum(y)")
                zero = fc.fuse(lambda y: np.sin(y - 1).max())(y)
                print(total, zero, len(fc.explain("y + y.T")) > 0)
        threading.stack_size(max(65536, os.sysconf("SC_THREAD_STACK_MIN")))
        threading.Thread(target=work).start()
    """)
    assert output.split() == ["1000000.0", "0.0", "True", "16.0", "0.0", "True"]


@pytest.mark.parametrize(
    "start", ["work()", "t = threading.Thread(target=work); t.start(); t.join()"]
)
def test_workers_do_not_inherit_the_cpu_of_a_pinned_caller(start):
    output = run_script(f"""
        import time
        cpus = os.sched_getaffinity(0)
        def work():
            os.sched_setaffinity(0, [min(cpus)])
            fc.set_num_threads(2)
            fc.evaluate("sin(x)", {{"x": np.ones(1_000_000)}})
        def workers():
            name = lambda task: open(f"/proc/self/task/{{task}}/comm").read().strip()
            return [int(t) for t in os.listdir("/proc/self/task") if name(t) == "fusecast"]
        {start}
        while not workers():
            time.sleep(0.01)
        print([os.sched_getaffinity(worker) == cpus for worker in workers()])
    """)
    assert output == "[True]"


def test_a_forked_child_works():
    output = run_script("""
        fc.set_num_threads(2)
        x = np.ones(2_000_000)
        fc.evaluate("sin(x)")
        if os.fork() == 0:
            os._exit(0 if fc.evaluate("sum(sqrt(x))") == x.size else 1)
        print(os.wait()[1], fc.evaluate("sum(x)"))
    """)
    assert output == "0 2000000.0"


def test_deep_nesting_on_a_small_stack():
    output = run_script("""
        x = np.ones((300, 300))
        deep = "-(" * 900 + "x" + ")" * 900
        def work():
            print(fc.evaluate(f"sum(({deep} - mean(x, axis=0)) * sin(x.T))", globals()))
        threading.stack_size(max(65536, os.sysconf("SC_THREAD_STACK_MIN")))
        threading.Thread(target=work).start()
    """)
    assert output == "0.0"


def test_many_threads_at_once():
    x = np.arange(200_000.0)

    def work(k):
        fc.set_num_threads(1 + k % 3)
        assert_same(fc.evaluate(f"x * {k} + 1", {"x": x}), x * k + 1)

    try:
        with concurrent.futures.ThreadPoolExecutor(4) as pool:
            list(pool.map(work, range(300)))
    finally:
        fc.set_num_threads(None)


def memory_in_use():
    """Without the interpreter's free lists and its cache of attribute names."""
    gc.collect()
    (getattr(sys, "_clear_internal_caches", None) or sys._clear_type_cache)()
    return tracemalloc.get_traced_memory()[0]


def test_nothing_leaks():
    a, out = np.ones(3), np.ones(3)
    formulas = [
        "a + 1",
        "a, sum(a)",
        "a[1:] = 1",
        "a + b",
        "a + nope",
        "a + a[1:]",
        "a + big",
        "a +",
    ]

    def exercise():
        for formula in formulas:
            for options in ({}, {"out": out, "element_cap": 10}):
                with contextlib.suppress(NameError, ValueError, SyntaxError):
                    fc.evaluate(formula, {"a": a, "b": [1, 2, 3], "big": 10**30}, **options)
                    fc.re_evaluate({"a": a, "b": 1, "big": 1})
        fc.explain((fc.lazy(a)[::-1] * 2).sum(axis=0))

    exercise()
    references = sys.getrefcount(a), sys.getrefcount(out)
    tracemalloc.start()
    try:
        for _ in range(100):
            exercise()
        before = memory_in_use()
        for _ in range(500):
            exercise()
        growth = memory_in_use() - before
    finally:
        tracemalloc.stop()
    assert growth < 500 * 16  # less than the smallest object in each round
    assert (sys.getrefcount(a), sys.getrefcount(out)) == references


def test_importing_loads_no_optional_package():
    loaded = "import sys; print(sorted({'pandas', 'scipy', 'xarray', 'dask'} & set(sys.modules)))"
    assert run_script(f"fc.evaluate('a + 1', {{'a': [1]}})\n{loaded}") == "[]"


def test_a_freed_result_is_recycled_within_the_limit():
    script = """
        column, row = np.arange(2500.0)[:, None], np.arange(2000.0)

        def mapped():
            return int(open("/proc/self/statm").read().split()[0]) * os.sysconf("SC_PAGESIZE")

        def results_kept():
            return round((mapped() - before) / 40e6)

        fc.set_num_threads(1)
        before = mapped()
        address = fc.evaluate("column + row").ctypes.data
        assert results_kept() == 1
        first, second = fc.evaluate("column - row"), fc.evaluate("column * row")
        assert first.ctypes.data == address != second.ctypes.data
        assert (first[::97] == column[::97] - row).all()
        del first, second
        assert results_kept() == 1
        other = fc.evaluate("column[1:] + row")
        assert results_kept() == 1
        del other

        assert fc.set_recycling_limit(39_000_000) == 256 << 20
        assert results_kept() == 0
        fc.evaluate("column + row")
        assert results_kept() == 0
        print(fc.set_recycling_limit(None))
    """
    assert run_script(script) == "39000000"
    with pytest.raises(ValueError, match="negative"):
        fc.set_recycling_limit(-1)


@pytest.mark.parametrize("order", "CF")
def test_tracemalloc_sees_a_large_result(order):
    operands = {"a": np.ones((1000, 500))}
    handler = np._core.multiarray.get_handler_name()
    tracemalloc.start()
    try:
        result = fc.evaluate("a + 1", operands, order=order)
        traced = tracemalloc.get_traced_memory()[0]
    finally:
        tracemalloc.stop()
    assert result.nbytes <= traced < 1.1 * result.nbytes
    assert result.flags[order]
    assert result.flags.owndata
    assert np._core.multiarray.get_handler_name() == handler
