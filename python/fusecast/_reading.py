"""A formula over operands that cannot be bound, as lazy trees.

The C library binds by position, which labelled or chunked operands cannot go through. So it lists
the terms that it parsed (fusecast/syntax.h), and they are followed here. `x[1:] * 2` arrives as

    name x,  number 1,  none,  slice(1, none),  subscript(x, slice),  number 2,  operator multiply

A term's value is a `Lazy`, or a number, slice, dtype or string as Python has them.
"""

import functools
import math
import operator
from collections.abc import Callable, Mapping, Set
from typing import Any, NamedTuple

import numpy as np
from numpy.lib.array_utils import normalize_axis_index

from fusecast import _core
from fusecast._lazy import (
    Lazy,
    arguments_in,
    call,
    has_library,
    lazy,
    leaf,
    materialize,
    node,
    number_of,
    rules_of,
    with_rules,
    written_call,
)
from fusecast._libraries import library_of
from fusecast._operators import replace_within
from fusecast._routines import is_routine, refuse_writing
from fusecast._store_style import StorePart
from fusecast._stores import is_store
from fusecast._translate import TRANSLATORS, translate
from fusecast._types import Options, RunOptions
from fusecast._undo import Undo
from fusecast._walk import Walk, caps_in, updated
from fusecast._written import COMPARISONS, Form

_CONSTANTS = {"pi": np.pi, "inf": np.inf, "nan": np.nan}
_ALIASES = {"amin": "min", "amax": "max", "around": "round"}
_LITERALS = {"none": None, "ellipsis": ...}
_STATEMENTS = ("assignment", "update", "expression")
_BITWISE = {"bitwise_and": "&", "bitwise_or": "|", "bitwise_xor": "^"}
_WEAK = (bool, int, float, complex)
# fc_name_kind
_UNBOUND, _BOUND_TO_VALUE, _BOUND_TO_ARRAY = range(3)
_MEASURES = ("shape", "size", "ndim", "len")
# The routines that a library's method of the same name may answer. NumPy's function does the rest.
_ROUTINE_METHODS = frozenset({"cumsum", "cumprod", "diff", "isin", "median", "quantile"})
_LONGEST_CACHED_TEXT = 16384


class Term(NamedTuple):
    id: int
    kind: str
    word: Any
    operands: tuple[int, ...]
    at: int
    in_parentheses: bool


class Statement(NamedTuple):
    terms: dict[int, Term]
    head: Term


class _Keyword(NamedTuple):
    name: str
    value: Any


def _read(formula: _core.Formula) -> tuple[list[Statement], dict[str, int]]:
    """The statements, and for each name the last one in which it appears."""
    statements: list[Statement] = []
    last_uses: dict[str, int] = {}
    terms: dict[int, Term] = {}
    for term in map(Term._make, _core.read_formula(formula)):
        if term.kind in _STATEMENTS:
            statements.append(Statement(terms, term))
            terms = {}
        else:
            terms[term.id] = term
        if term.kind == "name":
            last_uses[term.word] = len(statements)
    return statements, last_uses


_read_and_keep = functools.lru_cache(maxsize=256)(_read)


class Reading:
    """One evaluation. `arrays` are the names of operands that an assignment writes in place."""

    def __init__(
        self, formula: _core.Formula, operands: dict[str, Any], arrays: Set[str], options: Options
    ) -> None:
        is_short = len(formula.text) <= _LONGEST_CACHED_TEXT
        self.statements, self.last_uses = (_read_and_keep if is_short else _read)(formula)
        self.formula, self.operands, self.arrays = formula, operands, arrays
        self.temporaries: dict[str, Any] = {}
        self.unheld: set[str] = set()  # the temporaries that still read their operands
        self.rules = rules_of(options.get("strict", False), options.get("align", "trailing"))
        self.options: Any = {k: x for k, x in options.items() if k in RunOptions.__annotations__}
        self.out = self.options.pop("out", None)

    def check_names(self, known_names: list[Any], from_scope: bool) -> None:
        bound = dict.fromkeys(self.operands, _BOUND_TO_VALUE)
        bound |= dict.fromkeys(self.arrays, _BOUND_TO_ARRAY)
        kinds = bytes([bound.get(name, _UNBOUND) for name in self.formula.names])
        _core.check_names(self.formula, kinds, known_names, from_scope)

    def value(self) -> Any:
        """That of the last statement, with nothing written."""
        for statement in self.statements:
            value = self._value_of(statement)
            self._define(statement, value)
        return value

    def run(self) -> Any:
        with Undo(self.options) as undo:
            for index, statement in enumerate(self.statements):
                value = self._value_of(statement)
                is_written = not self._define(statement, value)
                if is_written:
                    value = self._write(index, value, undo)
            if is_written and self.out is None:
                return value
            if isinstance(value, tuple):
                return materialize(*value, out=self.out, **self.options)
            return materialize(value, out=self.out, **self.options)[0]

    # ---- Statements ----

    def _value_of(self, statement: Statement) -> Any:
        terms, head = statement
        self.values: dict[int, Any] = {}
        target = head.operands[0] if head.kind == "assignment" else None
        update = head.operands[1] if head.kind == "update" else None
        for term in terms.values():
            if term.id == target and term.kind == "name":
                continue
            try:
                value = self._term(term, terms, is_update=term.id == update)
            except (TypeError, ValueError, ArithmeticError, IndexError) as error:
                self._locate(error, term.at)
                raise
            if isinstance(value, Lazy) and value.rules != self.rules:  # a call on numbers alone
                value = with_rules(value, self.rules)
            self.values[term.id] = value
        return self.values[head.operands[-1]]

    def _locate(self, error: Exception, at: int) -> None:
        place = _core.place_in_formula(self.formula, at)
        if len(error.args) == 1 and isinstance(error.args[0], str) and error.args[0] == str(error):
            error.args = (error.args[0] + place,)
        else:
            error.add_note(place.lstrip("\n"))

    def _define(self, statement: Statement, value: Any) -> bool:
        """False if the statement writes in place."""
        if statement.head.kind == "expression":
            return True
        target = statement.terms[statement.head.operands[0]]
        if target.kind != "name" or target.word in self.arrays:
            return False
        self.temporaries[target.word] = value
        self.unheld.add(target.word)
        return True

    def _write(self, index: int, value: Any, undo: Undo) -> Any:
        terms, head = self.statements[index]
        target = terms[head.operands[0]]
        if target.kind == "subscript" and self._basic_index(target) is None:
            # `x[mask] = v` writes all of the `x` that has `v` in those places.
            whole, places = (self.values[i] for i in target.operands)
            value = self._scattered("setitem", [whole, places, value])
            target = terms[target.operands[0]]
        destination = self._destination(target, terms)
        # A temporary means the values that its operands had, and those are about to change.
        live = [
            name
            for name in self.unheld
            if self.last_uses[name] > index and isinstance(self.temporaries[name], Lazy)
        ]
        held = materialize(*(self.temporaries[name] for name in live), **self.options)
        self.temporaries |= {k: leaf(x, k, self.rules) for k, x in zip(live, held, strict=True)}
        self.unheld.clear()
        if index + 1 < len(self.statements) or self.out is not None:
            undo.save(destination)
        return materialize(value, out=destination, **self.options)[0]

    def _destination(self, target: Term, terms: Mapping[int, Term]) -> Any:
        views = []
        while target.kind != "name":
            views.append(target)
            target = terms[target.operands[0]]
        array = self.operands[target.word].value
        for term in reversed(views):
            if view := self._view(term):
                if is_store(array):  # which would answer a subscript with a copy
                    array = StorePart(leaf(array, target.word))
                library = library_of(array)
                array = library.part(array, view) if library else view(array)
        return array

    def _view(self, term: Term) -> Callable[[Any], Any] | None:
        """None for `[...]`, which an operand with a style need not have."""
        if term.kind == "attribute":
            return operator.attrgetter(term.word)
        given = [self.values[i] for i in term.operands[1:]]
        if term.kind == "subscript" and (key := self._basic_index(term)) is not None:
            # With an ellipsis NumPy gives a view even of one element.
            whole = key if ... in key else (*key, ...)
            return None if whole == (...,) else operator.itemgetter(whole)
        if term.word in ("reshape", "transpose"):
            args, kwargs = _arguments(term.word, [None, *given])
            extra = {"copy": False} if term.word == "reshape" else {}
            return lambda array: getattr(np, term.word)(array, *args[1:], **kwargs, **extra)
        raise TypeError("only a view made of integers and slices can be assigned to")

    def _basic_index(self, subscript: Term) -> tuple[Any, ...] | None:
        taken = translate("getitem", (None, self.values[subscript.operands[1]]), {})
        return None if taken is None else taken.options["index"]

    def _scattered(self, name: str, args: list[Any]) -> Lazy:
        """`setitem` or a ufunc's `at`. Into a plain array go bare numbers, by position."""
        if has_library(args[0]):
            if name != "setitem":
                raise TypeError(f"{name} takes a plain array to write to")
            return written_call("function", name, tuple(args), {})
        self._check_caps(name, arguments_in(args, {}))
        whole, places, *values = args
        # The index is left to its library, which knows what a gap in it means.
        keeps_index = name == "setitem" and any(map(has_library, arguments_in([places], {})))
        bare = replace_within([whole, None if keeps_index else places, *values], _bare)
        return call(name, bare[0], places if keeps_index else bare[1], *bare[2:])

    # ---- Terms ----

    def _term(self, term: Term, terms: Mapping[int, Term], *, is_update: bool) -> Any:
        kind, word = term.kind, term.word
        if kind == "name":
            return self._meaning(word)
        if kind == "number":
            return word
        operands = [self.values[i] for i in term.operands]
        if kind == "operator":
            if word in COMPARISONS:
                self._check_sides(term, terms)
            return self._update(word, operands) if is_update else self._operate(word, operands)
        if kind in ("function", "method"):
            return self._call("method" if kind == "method" else "function", word, operands)
        if kind == "attribute":
            return self._apply("attribute", "transpose" if word == "T" else word, operands, {})
        if kind == "subscript":
            return self._apply("operator", "getitem", operands, {})
        if kind == "slice":
            if any(isinstance(bound, Lazy) for bound in operands):
                raise TypeError("part of a slice must be a constant integer")
            return slice(*operands)
        if kind == "keyword":
            return _Keyword(word, operands[0])
        if kind == "string" and "\\" in word:
            raise ValueError("a string in a formula has no escapes: pass it under a name")
        if kind in ("tuple", "list"):
            return tuple(operands) if kind == "tuple" else operands
        return np.dtype(word) if kind == "dtype" else _LITERALS.get(kind, word)

    def _meaning(self, name: str) -> Any:
        if name in self.temporaries:
            return self.temporaries[name]
        operand = self.operands.get(name)
        if operand is None:
            return _CONSTANTS[name]
        return number_of(operand) if isinstance(operand, Lazy) else operand

    def _check_sides(self, comparison: Term, terms: Mapping[int, Term]) -> None:
        """`a > 1 & mask` is meant to join conditions, and `flags & 4 == 0` is not."""
        for on_right, side in enumerate(terms[i] for i in comparison.operands):
            if side.kind != "operator" or side.word not in _BITWISE or side.in_parentheses:
                continue
            left, right = (self.values[i] for i in side.operands)
            starts_with_number = type(left) in _WEAK and type(right) not in _WEAK
            if (on_right and starts_with_number) or self._is_truth(left) or self._is_truth(right):
                symbol = _BITWISE[side.word]
                raise SyntaxError(
                    f"'{symbol}' binds tighter than a comparison; put each comparison in "
                    f"parentheses, as in (a > 0) {symbol} (b < 5)"
                    + _core.place_in_formula(self.formula, side.at)
                )

    def _update(self, name: str, operands: list[Any]) -> Any:
        old = operands[0]
        if has_library(old):
            return written_call("update", name, tuple(operands), {})
        new = self._operate(name, operands)
        if not isinstance(old, Lazy) or new.library:
            return new
        return updated(old, new, self.options.get("casting", "same_kind"))

    def _described(self, value: Any) -> tuple[tuple[int, ...], Any]:
        if has_library(value):
            return Walk(self.options).describe(value)
        return lazy(value).shape, lazy(value).dtype

    def _is_truth(self, value: Any) -> bool:
        return getattr(self._described(value)[1], "kind", None) == "b"

    # ---- Calls ----

    def _operate(self, name: str, operands: list[Any]) -> Any:
        if name == "where" and all(type(x) in _WEAK for x in operands):
            return operands[1 if operands[0] else 2]  # it follows Python, and stays weak
        return self._apply("operator", name, operands, {})

    def _call(self, form: Form, word: str, given: list[Any]) -> Any:
        name = _ALIASES.get(word) or _core.function_named(word) or word
        args, kwargs = _arguments(name, given)
        if name in _MEASURES:
            return _measure(name, self._described(args[0])[0], *args[1:], **kwargs)
        if name.endswith(".at"):
            return self._scattered(name, args)
        if name in ("getitem", "setitem"):
            raise TypeError(f"write {name} with square brackets")
        if word == "abs":
            form = "operator"
        elif len(given) == 1 and name in np.sctypeDict:
            form, name, args = "function", "astype", [*args, np.dtype(name)]
        elif is_routine(name):
            refuse_writing(name, args, kwargs)
            if name not in TRANSLATORS and (name not in _ROUTINE_METHODS or len(args) > 2):
                form = "function"
        return self._apply(form, name, args, kwargs)

    def _apply(self, form: Form, name: str, args: list[Any], kwargs: dict[str, Any]) -> Any:
        given = arguments_in(args, kwargs)
        if any(map(has_library, given)):
            return written_call(form, name, tuple(args), kwargs)
        if name == "copy" or (name == "ones_like" and len(given) == 1):
            return number_of(call("where", True, args[0] if name == "copy" else True, args[0]))
        if name == "complex":
            return number_of(node(name, args, {}))
        if name not in TRANSLATORS and not is_routine(name):
            raise TypeError(f"only an operand of a library such as pandas has the method '{name}'")
        if name in TRANSLATORS and name != "getitem":  # a list is of axes, and None is a default
            args = [tuple(x) if type(x) is list else x for x in args]
            kwargs = {
                k: tuple(x) if type(x) is list else x for k, x in kwargs.items() if x is not None
            }
        if caps_in(self.options):
            is_ours = name in TRANSLATORS and translate(name, tuple(args), kwargs) is not None
            if not is_ours or any(isinstance(x, Lazy) and x.has_routine for x in given):
                self._check_caps(name, given)
        return number_of(call(name, *args, **kwargs))

    def _check_caps(self, name: str, given: list[Any]) -> None:
        """For a call that is computed at once if it meets an operand with a style."""
        if (caps := caps_in(self.options)) and any(map(_is_foreign, given)):
            raise ValueError(
                f"{name} is not fused for these operands, so {caps[0]} cannot be honoured: "
                "pass plain arrays, or leave it out"
            )


def _is_foreign(value: Any) -> bool:
    """Stores aside, over which the engine runs routines as it does over plain arrays."""
    return isinstance(value, Lazy) and not value.is_over_stores


def _bare(value: Any) -> Any:
    return lazy(np.asarray(value), **value.rules) if _is_foreign(value) else value


def _measure(name: str, shape: tuple[int, ...], axis: int | None = None) -> Any:
    if name == "size":
        return math.prod(shape) if axis is None else shape[normalize_axis_index(axis, len(shape))]
    if name == "len" and not shape:
        raise TypeError("len() of unsized object")
    return shape if name == "shape" else len(shape) if name == "ndim" else shape[0]


def _arguments(name: str, given: list[Any]) -> tuple[list[Any], dict[str, Any]]:
    args = [x for x in given if not isinstance(x, _Keyword)]
    if name in ("reshape", "transpose") and len(args) > 2:
        args[1:] = [tuple(args[1:])]
    return args, {x.name: x.value for x in given if isinstance(x, _Keyword)}
