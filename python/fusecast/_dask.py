"""Dask's arrays: the result is a lazy Dask array, with one fused task for each chunk."""

from typing import Any, Unpack

import dask.array as da
import numpy as np

from fusecast._dask_runner import DaskArray, DaskRunner
from fusecast._lazy import Lazy, leaf
from fusecast._operands import stand_in
from fusecast._style import Style, unstyled
from fusecast._types import RunOptions


class DaskStyle(Style):
    refuses_conflict = True  # a dense result would compute everything here and now
    _yields_to_libraries = True

    def viewed(self, rank: int) -> Style:
        return self

    def reduced(self, rank: int) -> Style:
        return self

    def copy(self, tree: Lazy, **options: Unpack[RunOptions]) -> DaskArray:
        def replace(x: Lazy) -> Lazy | None:
            if not isinstance(x.value, da.Array):
                return unstyled(x)
            self._layout(x.value, x.label)
            return None

        return DaskRunner(options).run(tree.rebuild(replace))

    def copyto(self, destination: Any, tree: Lazy, **options: Unpack[RunOptions]) -> None:
        if isinstance(destination, da.Array):
            raise TypeError(
                "a Dask array has no memory to write to: take the result as a new array"
            )
        values = leaf(self.copy(tree, **options).compute(), None, tree.rules)
        super().copyto(destination, values, **options)

    def _layout(self, operand: Any, name: str | None) -> Any:
        if type(operand._meta) is not np.ndarray:
            what = f"'{name}'" if name else "a Dask array"
            raise TypeError(
                f"{what} has chunks of type {type(operand._meta).__name__}, not ndarray"
            )
        return stand_in(operand.shape, operand.dtype, name)


def style_for(operand: Any) -> Style:
    return DaskStyle()
