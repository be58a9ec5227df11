"""Many threads share formulas, plans and fused functions. It matters most where there is no GIL."""

import concurrent.futures
import subprocess
import sys
import sysconfig

import numpy as np
import pytest

import fusecast as fc

THREADS = 8
offset = np.zeros(1)


def on_threads(work):
    with concurrent.futures.ThreadPoolExecutor(THREADS) as pool:
        list(pool.map(work, range(THREADS)))


@pytest.mark.skipif(not sysconfig.get_config_var("Py_GIL_DISABLED"), reason="it has a GIL")
def test_importing_leaves_the_gil_off():
    code = "import sys, fusecast; sys.exit(sys._is_gil_enabled())"
    assert subprocess.run([sys.executable, "-W", "error", "-c", code]).returncode == 0


def test_formulas_and_trees_are_shared_while_their_cache_turns_over():
    x = np.arange(3000.0)
    formula, tree = fc.Formula("x*k + 1"), fc.lazy(x) * 2

    def work(thread):
        for k in range(400):
            names = {"x": x[: 10 + 7 * k], "k": k}
            assert fc.evaluate(formula, names)[3] == 3 * k + 1
            assert fc.evaluate(f"x + {1000 * thread + k}", names)[0] == 1000 * thread + k
            assert (tree + k).materialize()[5] == 10 + k

    on_threads(work)


def test_plans_are_evicted_and_globals_rebound_under_a_fused_function(no_styles):
    def helper(x):
        return x * x + offset

    @fc.fuse
    def function(x, k):
        y = helper(x) - k
        y[1:] += 2 * x[:-1]
        return y.sum()

    def work(thread):
        global offset
        for k in range(600):
            length = 1000 + (k * THREADS + thread) % 2500
            offset = np.zeros(1)
            assert function(np.ones(length), k) == length * (3 - k) - 2

    on_threads(work)


def test_recycled_results_are_never_handed_out_twice():
    x = np.zeros(4_200_000)

    def work(thread):
        for _ in range(3):
            result = fc.evaluate("x + k", {"x": x, "k": thread})
            assert result.min() == result.max() == thread

    on_threads(work)
