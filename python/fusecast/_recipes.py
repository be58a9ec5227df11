"""Formulas that are repeated on a library's operands of one kind.

Reading a formula and recognising its calls costs more than pandas takes for a hundred rows. So the
second time that a formula meets the same classes, dtypes, shapes and numbers, and if all of it
fuses, its steps are kept with holes for the arrays. A recipe holds no operand.
"""

from collections.abc import Callable, Hashable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from fusecast import _core
from fusecast._lazy import Lazy, linearize, walk
from fusecast._libraries import Fused, Library, library_of
from fusecast._types import Options, Step
from fusecast._walk import Walk

_MOST_KEPT = 256
_LONGEST_TEXT = 16384


class _Result(NamedTuple):
    has_gaps: bool
    labels: Callable[[Sequence[Any]], Any] | None  # from the library's operands; None if plain


class _Recipe(NamedTuple):
    steps: list[Step]
    holes: list[tuple[int, int]]  # a step, and the position of the array that fills it
    roots: tuple[int, ...]
    results: list[_Result]
    is_tuple: bool


_SEEN_ONCE = object()
# None for a formula that does not fuse whole.
_recipes: dict[Hashable, Any] = {}


class Call:
    """The operands of one evaluation, taken apart."""

    __slots__ = ("arrays", "key", "library", "options", "values")

    def __init__(self, options: Options) -> None:
        self.options = options
        self.arrays: list[Any] = []
        self.values: list[Any] = []  # those of the library
        self.library: Any = None
        self.key: Hashable = None

    def recalled(self) -> tuple[Any] | None:
        """The formula's value, if there is a recipe."""
        recipe = _recipes.get(self.key)
        if type(recipe) is not _Recipe:
            return None
        steps = recipe.steps.copy()
        for step, position in recipe.holes:
            steps[step] = (None, self.arrays[position], None)
        arrays = iter(_core.materialize_trees(tuple(steps), recipe.roots, self.options))
        results = []
        for has_gaps, labels in recipe.results:
            values, gaps = next(arrays), next(arrays) if has_gaps else None
            results.append(
                self.library.wrap(labels(self.values), values, gaps) if labels else values
            )
        return (tuple(results) if recipe.is_tuple else results[0],)

    def remember(self, read: Callable[[], Any]) -> None:
        """`read` gives the formula's value, as a tree or a tuple of them."""
        if self.key not in _recipes:
            if len(_recipes) >= _MOST_KEPT:
                _recipes.clear()
            _recipes[self.key] = _SEEN_ONCE
        elif _recipes.get(self.key) is _SEEN_ONCE:
            _recipes[self.key] = self._recipe(read())

    def _recipe(self, value: Any) -> _Recipe | None:
        trees = value if isinstance(value, tuple) else (value,)
        fused = Walk({}).fused(trees) if all(isinstance(x, Lazy) for x in trees) else None
        if fused is None:
            return None
        parts: list[Lazy] = []
        results = []
        for x in fused:
            values, gaps = x.library.parts(x) if isinstance(x, Fused) else (x, None)
            parts += [values] if gaps is None else [values, gaps]
            labels = x.library.labels_again(x, self.values) if isinstance(x, Fused) else None
            results.append(_Result(gaps is not None, labels))
        listed, roots = linearize(parts)
        steps, holes = list(listed), []
        positions = {_place(array): i for i, array in enumerate(self.arrays)}
        if len(positions) < len(self.arrays):
            return None  # two names for one array may be two arrays next time
        if any(x.is_sized_by_values for x in walk(parts)):
            return None
        for i, (_, subject, _) in enumerate(listed):
            if isinstance(subject, np.ndarray):
                if _place(subject) not in positions:
                    return None
                holes.append((i, positions[_place(subject)]))
                steps[i] = (None, None, None)
        return _Recipe(steps, holes, roots, results, isinstance(value, tuple))


def _place(array: Any) -> Hashable:
    return array.ctypes.data, array.shape, array.strides, array.dtype


def taken_apart(
    formula: _core.Formula, operands: Mapping[str, Any], options: Options
) -> Call | None:
    """None unless the operands are plain or of one library, and their labels agree."""
    if "out" in options or len(formula.text) > _LONGEST_TEXT:
        return None
    call = Call(options)
    key: list[Any] = [formula, *options.items()]
    library: Library | None = None
    for name, value in operands.items():
        if type(value) is np.ndarray and value.ndim and _core.is_plain(value):
            call.arrays.append(value)
            key.append((name, value.dtype, value.shape))
        elif type(value) is not np.ndarray and _core.is_plain(value):
            key.append((name, type(value), value, repr(value) if not value else None))  # -0.0
        else:
            own = library_of(value)
            kind = own.kind(value, call.arrays) if own and library in (None, own) else None
            if kind is None:
                return None
            library = own
            call.values.append(value)
            key.append((name, kind))
    if library is None or not library.agree(call.values):
        return None
    call.library, call.key = library, tuple(key)
    return call
