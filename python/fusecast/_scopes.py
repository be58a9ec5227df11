"""Telling `locals()` from a dict that was put together by hand."""

import dis
import functools
import itertools
from types import CodeType


@functools.lru_cache(maxsize=256)
def may_pass_its_variable(code: CodeType, name: str) -> bool:
    """Whether the function has a variable `name`, and calls `locals()` or `vars()`."""
    if name not in code.co_varnames + code.co_cellvars + code.co_freevars:
        return False
    steps = (step for step in dis.get_instructions(code) if step.opname != "EXTENDED_ARG")
    return any(
        load.opname == "LOAD_GLOBAL" and load.argval in ("locals", "vars") and "CALL" in call.opname
        for load, call in itertools.pairwise(steps)
    )
