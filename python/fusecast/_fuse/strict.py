"""`strict=True` for the operations that Python and NumPy run. Regions apply the rule themselves."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from fusecast._fuse.flow import Op
from fusecast._shapes import broadcast_shapes


def check_shapes(operands: Iterable[Any]) -> None:
    operands = list(operands)
    if not any(isinstance(x, np.ndarray) for x in operands):
        return
    try:
        shapes = [np.shape(x) for x in operands if isinstance(x, np.ndarray | list | tuple)]
        np.broadcast_shapes(*shapes)
    except ValueError:
        return  # NumPy has its own words for this
    broadcast_shapes(*shapes, strict=True)


class ShapeCheck:
    """Rewritten code evaluates `check[a, b]` before an operator."""

    @staticmethod
    def applies_to(op: Op) -> bool:
        if op.name == "BINARY_OP":
            return op.arg.name != "SUBSCR" and "MATRIX" not in op.arg.name
        return op.name == "COMPARE_OP"

    def __getitem__(self, operands: tuple[Any, Any]) -> None:
        if isinstance(operands[0], np.ndarray) or isinstance(operands[1], np.ndarray):
            check_shapes(operands)
