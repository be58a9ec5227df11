"""Each library's best ordinary way to run a formula."""

import subprocess
import warnings
from collections.abc import Callable, Iterable
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import jax
import numba
import numexpr
import numpy as np
from measure import Runner, timer
from workloads import Operands, Workload

import fusecast

jax.config.update("jax_enable_x64", True)

Call = Callable[[], Any]


def function_of(formula: str, names: Iterable[str], library: Any = np) -> Callable[..., Any]:
    function: Callable[..., Any] = eval(f"lambda {', '.join(names)}: {formula}", {**vars(library)})
    return function


def _bound(function: Callable[..., Any], *arguments: Any) -> Call:
    """Passes the arguments as a user's own call would, with no unpacking."""
    scope = {f"argument{i}": argument for i, argument in enumerate(arguments)}
    call: Call = eval(f"lambda: function({', '.join(scope)})", {"function": function, **scope})
    return call


def with_fusecast(formula: str, operands: Operands) -> list[Call]:
    return [_bound(fusecast.evaluate, formula, operands)]


def with_numpy(formula: str, operands: Operands) -> list[Call]:
    return [eval(f"lambda: {formula}", {**vars(np), **operands})]


def with_numexpr(formula: str, operands: Operands) -> list[Call]:
    return [_bound(numexpr.evaluate, formula, operands)]


def with_numba(formula: str, operands: Operands) -> list[Call]:
    function = function_of(formula, operands)
    warnings.simplefilter("ignore", numba.NumbaPerformanceWarning)
    return [_bound(numba.njit(function, parallel=on), *operands.values()) for on in (False, True)]


def with_jax(formula: str, operands: Operands) -> list[Call]:
    # JAX has no views, so a transposed operand is transposed inside the compiled function.
    function = function_of(formula, operands, jax.numpy)
    flipped = [not x.flags.c_contiguous for x in operands.values()]
    arrays = [jax.device_put(x if x.flags.c_contiguous else x.T) for x in operands.values()]
    compiled = jax.jit(
        lambda *xs: function(*(x.T if flip else x for x, flip in zip(xs, flipped, strict=True)))
    )
    return [lambda: compiled(*arrays).block_until_ready()]


IN_PROCESS = {
    "Fusecast": with_fusecast,
    "NumPy": with_numpy,
    "numexpr": with_numexpr,
    "Numba": with_numba,
    "JAX": with_jax,
}


class Julia:
    """A Julia process that runs lines of code, so that it can take turns with the others."""

    def __init__(self, program: str) -> None:
        self._process = subprocess.Popen(
            [program, "--startup-file=no", str(Path(__file__).with_name("peer.jl"))],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        )
        self.version = self._run("VERSION")

    def _run(self, code: str) -> str:
        assert self._process.stdout
        print(code, file=self._process.stdin, flush=True)
        return str(self._process.stdout.readline()).strip()

    def runner(self, workload: Workload, operands: Operands, expected: Any) -> Runner:
        code = workload.julia or "@. " + workload.formula.replace("**", "^").replace("arcs", "as")
        with TemporaryDirectory() as folder:
            loads = []
            for name, x in operands.items():
                stored = x if x.flags.c_contiguous else x.T
                stored.tofile(f"{folder}/{name}")
                dtype = x.dtype.name.capitalize().replace("Uint", "UInt")
                load = f'read!("{folder}/{name}", Array{{{dtype}}}(undef, {stored.shape[::-1]}))'
                loads.append(load if stored is x else f"transpose({load})")
            self._run(f"operands = ({', '.join(loads)},); 0")
            self._run(f"formula = ({', '.join(operands)},) -> {code}; 0")
            self._run(f'write("{folder}/result", formula(operands...))')
            result = np.fromfile(f"{folder}/result", expected.dtype).reshape(expected.shape)
        np.testing.assert_allclose(result, expected, rtol=1e-5, atol=1e-6)
        return lambda calls: float(self._run(f"seconds(formula, operands, {calls})"))

    def close(self) -> None:
        self._process.communicate()


def _agrees(call: Call, expected: Any, tolerance: float) -> bool:
    result = np.asarray(call())
    return result.shape == expected.shape and np.allclose(result, expected, tolerance, tolerance)


def runners(name: str, formula: str, operands: Operands, expected: Any) -> list[Runner]:
    """The forms that give NumPy's answer. Numba and numexpr cannot run every formula."""
    eps = float(np.finfo(expected.dtype).eps) if expected.dtype.kind in "fc" else 0
    found = []
    for call in IN_PROCESS[name](formula, operands):
        try:
            # NumPy's own sums down long columns are some hundreds of ULP out.
            assert _agrees(call, expected, 1000 * eps * (1 if name == "Fusecast" else 100))
        except Exception:
            if name not in ("Numba", "numexpr"):
                raise
        else:
            found.append(timer(call))
    return found
