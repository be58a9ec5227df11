"""Trees over operands with arithmetic of their own.

The walk takes the calls in order. Each is offered to the recogniser of its operands' library, and
whatever that declines the library computes, on the original objects. With Series `a` and `b`:

    (a*b + 1).shift(1) / 2     a*b + 1    fused, and computed when `shift` needs it
                               shift      pandas
                               / 2        fused, over what pandas returned

So a node's value is a `Lazy` if it is plain, a `Fused` if it is pending, or the library's object.
"""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any, Unpack

import numpy as np

from fusecast import _core, _foreign
from fusecast._lazy import Lazy, bare_numbers, leaf, materialize, node, number_of, walk
from fusecast._libraries import OWN_CLASS, Fused, Library, library_of
from fusecast._stores import is_store
from fusecast._style import Style, with_plain_leaves
from fusecast._translate import VIEWS
from fusecast._types import Casting, RunOptions, Shape
from fusecast._written import Written, usual_spelling

# In an explanation, the value of a call that a library would compute.
_UNKNOWN = object()


class LibraryStyle(Style):
    refuses_conflict = True

    def rule(self, other: Style) -> Style | None:
        return self if other._yields_to_libraries else None

    def copy(self, tree: Lazy, **options: Unpack[RunOptions]) -> Any:
        return Walk(options).results([tree])[0]

    def copyto(self, destination: Any, tree: Lazy, **options: Unpack[RunOptions]) -> None:
        Walk(options).write(destination, tree)


def caps_in(options: Mapping[str, Any]) -> list[str]:
    caps = ("memory_cap", "element_cap", "work_cap")
    return [cap for cap in caps if options.get(cap) is not None]


def updated(old: Lazy, new: Lazy, casting: Casting = "same_kind") -> Lazy:
    """`t += x` keeps the dtype and shape of `t`, as it does when `t` is a NumPy array."""
    if not old.shape:
        return new
    if new.shape != old.shape:
        raise ValueError(f"cannot update {old.shape} in place with {new.shape}")
    if not np.can_cast(new.dtype, old.dtype, casting):
        raise TypeError(f"cannot update {old.dtype} in place with {new.dtype}")
    return new if new.dtype == old.dtype else new.astype(old.dtype)


def _library_for(value: Any) -> Library:
    return value.library if isinstance(value, Fused) else library_of(value) or OWN_CLASS


def _shape_of(value: Any) -> Shape:
    described = value.values if isinstance(value, Fused) else value
    if hasattr(described, "shape"):
        return tuple(described.shape)
    return (len(value),) if hasattr(value, "__len__") and not isinstance(value, str) else ()


class Walk:
    def __init__(self, options: RunOptions) -> None:
        for unknown in options.keys() - RunOptions.__annotations__.keys():
            raise TypeError(f"unexpected keyword argument {unknown!r}")
        self._options: Any = options
        self._values: dict[int, Any] = {}  # by node
        self._opened: dict[int, Fused | None] = {}  # by node, where the value is a library's object
        self._shared: set[int] = set()  # nodes whose value may be an operand, or a view of one
        self._notes: list[str] | None = None  # a list while nothing may be computed
        self._has_called = False  # whether any call was left to a library

    # ---- What is asked of a tree ----

    def results(self, trees: Sequence[Lazy]) -> tuple[Any, ...]:
        self._follow(trees)
        values = [self._values[id(tree)] for tree in trees]
        is_new = [tree.library is not None and id(tree) not in self._shared for tree in trees]
        # What a library returned comes back as it is: a number of Python's stays one.
        wanted = [
            i
            for i, x in enumerate(values)
            if isinstance(x, Fused) or (isinstance(x, Lazy) and (x.function or not is_new[i]))
        ]
        results = dict(zip(wanted, self._computed([values[i] for i in wanted]), strict=True))
        for i, value in enumerate(values):
            if i not in results:
                given = value.value if isinstance(value, Lazy) else value
                results[i] = given if is_new[i] else self._copy(given)
        return tuple([results[i] for i in range(len(values))])

    def write(self, destination: Any, tree: Lazy) -> None:
        library = library_of(destination)
        memory = library.memory(destination) if library else destination
        self._follow([tree])
        value = self._values[id(tree)]
        if library:
            opened = value if isinstance(value, Lazy | Fused) else self._open(tree)
            value = library.arranged(value if opened is None else opened, destination)
        is_bare = not library or (type(memory) is np.ndarray and _core.is_plain(memory))
        if is_bare and isinstance(value, Fused):
            value = value.library.bare(value)
        if not (is_bare and isinstance(value, Lazy)):
            value = self._argument(value)
        if not is_bare:
            self._assign(memory, value, tree)
            return
        if own := library_of(value):
            value = bare_numbers(own, value)
        source = value if isinstance(value, Lazy) else leaf(value, None, tree.rules)
        source.materialize(memory, **self._options)

    def describe(self, tree: Lazy) -> tuple[Shape, Any]:
        """Whatever must be left to a library is computed for this, since only it can tell."""
        self._follow([tree])
        value = self._values[id(tree)]
        if isinstance(value, Fused):
            return value.values.shape, value.library.dtype(value)
        return _shape_of(value), getattr(value, "dtype", np.dtype(object))

    def explain(self, tree: Lazy) -> str:
        assert tree.library is not None
        self._notes = []
        self._follow([tree])
        self._argument(self._values[id(tree)])
        head = f"The result is what {tree.library.name} gives."
        return "\n\n".join([head, *self._notes]) + "\n"

    def fused(self, trees: Sequence[Lazy]) -> list[Fused | Lazy] | None:
        """The trees for the engine, if no call is left to a library. It computes nothing."""
        self._notes = []
        self._follow(trees)
        values = [self._values[id(tree)] for tree in trees]
        is_whole = not self._has_called and all(isinstance(x, Fused | Lazy) for x in values)
        return values if is_whole else None

    # ---- Following the calls ----

    def _follow(self, trees: Sequence[Lazy]) -> None:
        nodes = list(walk(trees))
        calls = [x for x in nodes if x.library and x.function]
        uses = Counter([id(x) for call in calls for x in call.operands] + list(map(id, trees)))
        for current in nodes:
            if current.library is None:
                self._values[id(current)] = current
            elif current.function is None:
                self._values[id(current)] = current.value
                self._shared.add(id(current))
            else:
                self._values[id(current)] = self._call(current)
                for key in map(id, current.operands):
                    uses[key] -= 1
                    if not uses[key]:  # a library's intermediate results are whole arrays
                        del self._values[key]
                        self._opened.pop(key, None)

    def _call(self, current: Lazy) -> Any:
        assert current.function is not None
        values = [self._values[id(x)] for x in current.operands]
        call = current.written or usual_spelling(current.function, len(values), current.options)
        if any(x is _UNKNOWN for x in values):
            return self._note(f"{call.name} takes that result, and is fused if its type allows.")
        libraries = {_library_for(x) for x in values if not isinstance(x, Lazy)}
        if not libraries and call.is_translated:
            return node(current.function, values, current.options)

        library = max(libraries, key=lambda x: x.priority, default=OWN_CLASS)
        is_view = current.function in VIEWS and call.is_translated
        is_free = is_view and not isinstance(values[0], Fused | Lazy)
        if len(libraries) == 1 and not is_free:
            fused = self._fuse(library, current, call)
            if fused is not None:
                return fused

        self._has_called = True
        if not is_free or current.function == "reshape":
            self._check_options(library, call, current, values)
        args = [self._computed_operand(x) for x in current.operands]
        if self._notes is not None and not is_free:
            return self._note(f"{call.name} is left to {library.name}.")
        call = call.over(args)
        if call.form == "method" and isinstance(values[0], Lazy) and call.is_translated:
            call = call._replace(form="function")
        result = library.call(call)
        if is_view or any(result is x for x in args):
            self._shared.add(id(current))
        is_plain = _core.is_plain(result) or (not library_of(result) and _foreign.claims(result))
        return leaf(result, None, current.rules) if is_plain else result

    def _open(self, tree: Lazy) -> Fused | None:
        if id(tree) not in self._opened:
            value = self._values[id(tree)]
            self._opened[id(tree)] = _library_for(value).open(
                value, lambda array: leaf(array, tree.label, tree.rules)
            )
        return self._opened[id(tree)]

    def _fuse(self, library: Library, current: Lazy, call: Written) -> Fused | Lazy | None:
        operands = []
        for tree in current.operands:
            value = self._values[id(tree)]
            operand = value if isinstance(value, Lazy | Fused) else self._open(tree)
            is_styled = isinstance(operand, Lazy) and operand.is_foreign
            if operand is None or (is_styled and not library.holds_chunks):
                return None
            operands.append(operand)
        try:
            return library.fuse(current, call, operands)
        except (TypeError, OverflowError, IndexError):
            return None  # the library has the last word, and its own errors
        except ValueError:
            if current.rules:
                raise
            return None

    def _check_options(
        self, library: Library, call: Written, current: Lazy, values: list[Any]
    ) -> None:
        given = caps_in(self._options)
        if current.rules and len({_shape_of(x) for x in values} - {()}) > 1:
            given += current.rules
        if given:
            raise ValueError(
                f"{call.name} is left to {library.name} here, so {given[0]} cannot be honoured: "
                "pass plain arrays, or leave it out"
            )

    def _note(self, note: str) -> object:
        assert self._notes is not None
        self._notes.append(note)
        return _UNKNOWN

    # ---- Computing ----

    def _computed_operand(self, tree: Lazy) -> Any:
        value = self._values[id(tree)]
        result = self._argument(value)
        if isinstance(value, Fused) and self._notes is None:
            self._values[id(tree)] = result  # once, however many calls read it
        return result

    def _argument(self, value: Any) -> Any:
        """The value as a library takes it."""
        if isinstance(value, Lazy):
            if value.function is None and not is_store(value.value):
                return value.value
            number = number_of(value)
            if not isinstance(number, Lazy):
                return number
            if not value.is_foreign and value._described()[2] is ...:
                return value.astype(float).materialize().item()  # an integer beyond 64 bits
        return self._computed([value])[0] if isinstance(value, Lazy | Fused) else value

    def _computed(self, values: Sequence[Lazy | Fused]) -> list[Any]:
        """Those of one shape share a pass, as do values and their gaps."""
        parts = [x.library.parts(x) if isinstance(x, Fused) else (x, None) for x in values]
        if self._notes is not None:
            for tree, _ in parts:
                self._note("Fused:\n" + _core.explain(with_plain_leaves(tree)).rstrip())
            return [_UNKNOWN] * len(values)
        trees = [tree for pair in parts for tree in pair if tree is not None]
        arrays = iter(materialize(*trees, **self._options))
        results = []
        for value, (_, gaps) in zip(values, parts, strict=True):
            array, mask = next(arrays), None if gaps is None else next(arrays)
            if isinstance(value, Fused):
                array = value.library.wrap(value.labels, array, mask)
            results.append(array)
        return results

    def _copy(self, value: Any) -> Any:
        cap = self._options.get("element_cap")
        if cap is not None and np.prod(_shape_of(value), dtype=float) > cap:
            raise ValueError(f"a result of shape {_shape_of(value)} is over the cap of {cap}")
        return value if np.isscalar(value) else _library_for(value).copy(value)

    def _assign(self, memory: Any, value: Any, tree: Lazy) -> None:
        if tree.rules and _shape_of(value) not in ((), _shape_of(memory)):
            raise ValueError(
                f"a {type(memory).__name__} is written by its own rules, so "
                f"{next(iter(tree.rules))} cannot be honoured"
            )
        casting = self._options.get("casting", "same_kind")
        wanted: Any = getattr(memory, "dtype", None)
        given: Any = getattr(value, "dtype", None)
        if isinstance(wanted, np.dtype) and type(value) in (bool, int, float, complex):
            given = np.result_type(value, wanted)
        is_known = isinstance(wanted, np.dtype) and isinstance(given, np.dtype)
        if is_known and not np.can_cast(given, wanted, casting):
            raise TypeError(f"cannot cast {given} to {wanted} by the rule '{casting}'")
        memory[...] = value
