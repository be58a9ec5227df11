"""The C library's state of a reduction, which pieces make and merge wherever they run."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from fusecast import _core
from fusecast._lazy import Lazy
from fusecast._split import reduced_axes
from fusecast._types import Step


class State(NamedTuple):
    elements: int  # that have gone into each result
    parts: tuple[Any, ...]  # the value, and for some reductions an extra


class Reduction:
    """What a worker needs to know of one. Its states and results keep the reduced axes."""

    def __init__(self, reduction: Lazy) -> None:
        (operand,) = reduction.operands
        self.axes, self.rank, self.dtype = reduced_axes(reduction), operand.ndim, operand.dtype
        self.layout: Step = ("layout", operand.shape, operand.dtype)
        self.name, self.options = reduction.function, {**reduction.options, "keepdims": True}

    def _after(self, steps: list[Step]) -> tuple[tuple[Step, ...], int]:
        """The steps with the reduction's own at their end, and its position."""
        return (*steps, self.layout, (self.name, (len(steps),), self.options)), len(steps) + 1

    def whole(self, steps: list[Step], root: int, options: Any) -> Any:
        """The result for a piece that spans the reduced axes."""
        listed = (*steps, (self.name, (root,), self.options))
        return _core.materialize_trees(listed, (len(steps),), options)[0]

    def state(self, steps: list[Step], root: int, options: Any, places: Any) -> State:
        """The state of a piece. `places` has its start and length on each reduced axis."""
        corner, elements = [0] * self.rank, 1
        for axis, (start, length) in zip(self.axes, places, strict=True):
            corner[axis] = int(start)
            elements *= int(length)
        listed, own = self._after(steps)
        return State(elements, _core.reduce_piece(listed, (own, root), options, tuple(corner)))

    def _merge(self, states: Sequence[State], finish: bool) -> tuple[Any, ...]:
        steps: list[Step] = [(None, part, None) for state in states for part in state.parts]
        listed, own = self._after(steps)
        counts = tuple([state.elements for state in states])
        return _core.merge_states(listed, (own, *range(len(steps))), {}, counts, finish)

    def merged(self, states: Sequence[State]) -> State:
        return State(sum(state.elements for state in states), self._merge(states, False))

    def finished(self, states: Sequence[State]) -> Any:
        return self._merge(states, True)[0]
