"""Broadcast styles: how a Python class takes part, and what happens where it says nothing."""

from __future__ import annotations

import copy
import importlib
from collections.abc import Callable
from typing import Any, ClassVar, Self, Unpack, final

import numpy as np

from fusecast import _core
from fusecast._lazy import Lazy
from fusecast._libraries import STYLED_CLASSES, library_of
from fusecast._operands import as_plain, is_instance
from fusecast._stores import STORE_CLASSES
from fusecast._types import RunOptions

# fc_style_kind
_ARRAY_STYLE, _RANKED_STYLE, _FREE_STYLE = range(3)

# Classes that we give a style to, and the module that holds it, which is imported when one is met.
_ADOPTED = (
    *STYLED_CLASSES,
    *((package, name, "fusecast._store_style") for package, name in STORE_CLASSES),
)


class Style:
    """Decides what a result is and how it is computed.

    A class joins broadcasting by holding an instance of a subclass in `__fusecast_style__`, and
    giving its elements through `__array__` or a buffer. The styles of a tree combine into one,
    whose hooks run. Each hook has a default, which an override reaches through `super()`.

    Two styles are the same if their classes and attributes are equal.
    """

    rank: int | None = None
    """Set by a style that tracks the rank of its arrays."""
    free: ClassVar[bool] = False
    """For a type that is no array: the style beats nothing without a rule."""
    refuses_conflict: ClassVar[bool] = False
    """Meeting another array style with no rule is an error, and not a dense result."""

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        if not cls.__module__.startswith("fusecast."):
            _core.expect_styles(True)  # @fuse must now look at every operand

    def rule(self, other: Style) -> Style | None:
        """Name the winner against `other`, on whichever side it stands, or decline with None."""
        return None

    def at_rank(self, rank: int) -> Style:
        """Say what a style that tracks its rank becomes at a larger one."""
        return self._with_rank(rank)

    def viewed(self, rank: int) -> Style | None:
        """Give the style of a slice, transpose or reshape that has `rank` axes. None is dense."""
        return None

    def reduced(self, rank: int) -> Style | None:
        """Give the style of a reduction that leaves `rank` axes. None is dense."""
        return None

    def similar(self, tree: Lazy) -> Any:
        """Allocate the result, with the tree's shape and dtype."""
        return np.empty(tree.shape, tree.dtype)

    def copy(self, tree: Lazy, **options: Unpack[RunOptions]) -> Any:
        """Compute a new result. By default that is `similar` and then `copyto`."""
        result = self.similar(tree)
        self.copyto(result, tree, **options)
        return result[()] if type(result) is np.ndarray and result.ndim == 0 else result

    def copyto(self, destination: Any, tree: Lazy, **options: Unpack[RunOptions]) -> None:
        """Compute into `destination`: by its own style if that is another, or else fused."""
        own = style_of(destination)
        if own is not None and type(own) is not type(self):
            own.copyto(destination, tree, **options)
        else:
            options["out"] = as_plain(destination, "out", written=True) if own else destination
            unstyled(tree).materialize(**options)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Style) or type(self) is not type(other):
            return NotImplemented
        return {**vars(self), "rank": self.rank} == {**vars(other), "rank": other.rank}

    def __hash__(self) -> int:
        return hash(type(self))

    def __repr__(self) -> str:
        return f"{type(self).__name__}({', '.join(f'{k}={v!r}' for k, v in vars(self).items())})"

    # The extension calls these two.

    def _for_engine(self) -> tuple[str | None, int, bool, int]:
        kind = _FREE_STYLE if self.free else _ARRAY_STYLE if self.rank is None else _RANKED_STYLE
        return type(self).__name__, kind, self.refuses_conflict, self.rank or 0

    def _has_data_of(self, other: Style) -> bool:
        return bool(other == (self if self.rank == other.rank else self._with_rank(other.rank)))

    def _with_rank(self, rank: int | None) -> Self:
        changed = copy.copy(self)
        object.__setattr__(changed, "rank", rank)  # it may be a frozen dataclass
        return changed

    # The rest is for the styles of this package, whose classes were not written for it.

    _yields_to_libraries: ClassVar[bool] = False

    def _elements(self, operand: Any, name: str | None) -> Any:
        """What the engine reads in place of an operand of this style."""
        return as_plain(operand, name)

    def _layout(self, operand: Any, name: str | None) -> Any:
        """The same, where only the shape and dtype matter."""
        return self._elements(operand, name)


class _PlainResult(Style):
    def copy(self, tree: Lazy, **options: Unpack[RunOptions]) -> Any:
        return unstyled(tree).materialize(**options)


@final
class DenseStyle(_PlainResult):
    """The style of NumPy's arrays of one rank, and at rank 0 of numbers."""

    rank: int

    def __init__(self, rank: int) -> None:
        self.rank = rank

    def _for_engine(self) -> tuple[str | None, int, bool, int]:
        return None, _RANKED_STYLE, False, self.rank


@final
class Conflict(_PlainResult):
    """What two array styles with no rule give."""


def style_of(value: object) -> Style | None:
    """None for an operand that is plain, or that only holds numbers."""
    if hasattr(type(value), "__fusecast_style__"):
        style = value.__fusecast_style__  # type: ignore[attr-defined]
        if style is None or isinstance(style, Style):
            return style
        raise TypeError(
            f"__fusecast_style__ of {type(value).__name__} must be an instance of a Style, "
            f"not {style!r}"
        )
    if library_of(value):
        walked: Style = importlib.import_module("fusecast._walk").LibraryStyle()
        return walked
    for package, class_name, module in _ADOPTED:
        if is_instance(value, package, class_name):
            adopted: Style = importlib.import_module(module).style_for(value)
            return adopted
    return None


def _replace_styled(tree: Lazy, replace: Callable[[Style, Lazy], Any]) -> Lazy:
    replaced: dict[int, Any] = {}  # an operand may stand in several leaves

    def replace_once(leaf: Lazy) -> Any:
        style = style_of(leaf.value) if leaf.is_foreign else None
        if style is not None and id(leaf.value) not in replaced:
            replaced[id(leaf.value)] = replace(style, leaf)
        return replaced.get(id(leaf.value))

    return tree.rebuild(replace_once) if tree.is_foreign else tree


def unstyled(tree: Lazy) -> Lazy:
    """The tree over the elements of its operands."""
    return _replace_styled(tree, lambda style, leaf: style._elements(leaf.value, leaf.label))


def with_plain_leaves(tree: Lazy) -> Lazy:
    """A plain tree of the same shape and dtype, which must not be run."""
    return _replace_styled(tree, lambda style, leaf: style._layout(leaf.value, leaf.label))
