"""Lazy trees. They are Python objects, built again in the library whenever one is run."""

from __future__ import annotations

import functools
import operator
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any, Unpack

import numpy as np

from fusecast import _core, _foreign
from fusecast._libraries import Library, library_of, mended
from fusecast._operands import as_plain
from fusecast._operators import ArrayOperators, MethodCaller, replace_within
from fusecast._routines import call_numpy, is_routine, routine_call, routine_of
from fusecast._stores import Capsules, is_store
from fusecast._translate import TRANSLATORS, translate
from fusecast._types import Align, Description, Options, Rules, RunOptions, Shape, Step
from fusecast._written import OPERATORS, Form, Operand, Written

_REDUCE_UNDER_A_MASK = frozenset(["sum", "prod", "min", "max", "mean", "var", "std", "any", "all"])


class Lazy(ArrayOperators):
    """An immutable node of a lazy tree: a leaf, or a call on other nodes.

    Make one with `lazy`. It takes operators, indexing, NumPy's ufuncs and reductions, and the
    routines that the manual lists, such as `np.nanmean`. Any other NumPy call computes it first.
    """

    __slots__ = (
        "_description",
        "function",
        "has_routine",
        "is_foreign",
        "is_over_stores",
        "is_sized_by_values",
        "label",
        "library",
        "operands",
        "options",
        "rules",
        "value",
        "written",
    )

    function: str | None  # NumPy's name for it; None for a leaf
    operands: tuple[Lazy, ...]
    options: Mapping[str, Any]  # such as the `axis` of a reduction
    value: Any  # of a leaf, as it was given
    label: str | None
    rules: Rules
    is_foreign: bool
    is_over_stores: bool  # any foreign operands are arrays in files, which the engine reads itself
    library: Library | None  # of an operand below that has arithmetic of its own
    written: Written | None  # kept only if there is such an operand
    has_routine: bool
    is_sized_by_values: bool  # as `x[mask]` is, so that its shape is never kept
    _description: Description | None

    def _described(self) -> Description:
        if self.is_sized_by_values:
            return _core.describe_tree(*linearize([self]), self.rules)
        if self._description is None and _follows_from_operands(self):
            self._description = _describe(self)
        elif self._description is None:
            self._description = (*_foreign.claimant().describe(self), None)
        return self._description

    @property
    def shape(self) -> Shape:
        return self._described()[0]

    @property
    def dtype(self) -> np.dtype[Any]:
        return (self._description or self._described())[1]

    def materialize(self, out: Any = None, **options: Any) -> Any:
        """Compute the tree in one pass, from what its operands hold now.

        The options are `order`, `casting`, `memory_cap` and `element_cap`, as in `evaluate`.
        """
        return materialize(self, out=out, **options)[0]

    def walk(self) -> Iterator[Lazy]:
        """Yield each distinct node once, operands first and from the left."""
        return walk([self])

    def leaves(self) -> list[Lazy]:
        return [node for node in self.walk() if node.function is None]

    def rebuild(self, replace: Callable[[Lazy], Any]) -> Lazy:
        """Return the same tree over other leaves.

        `replace` is asked once for each distinct leaf. It returns an operand or a tree to stand
        in its place, or None to keep it.
        """
        return rebuild([self], replace)[0]

    def __repr__(self) -> str:
        if self.is_foreign:
            return f"<Lazy {self.function or type(self.value).__name__}>"
        return f"<Lazy {_core.tree_text(*linearize([self]), self.rules)}>"

    def __reduce__(self) -> tuple[Any, ...]:
        # As a flat list, because pickle recurses and a chain of operators may be long.
        nodes = list(self.walk())
        position = {id(node): i for i, node in enumerate(nodes)}
        return _unpickle, (
            [
                (node.function, [position[id(x)] for x in node.operands], node.options)
                + ((node.written,) if node.written else ())
                if node.function
                else (None, node.value, (node.label, node.rules))
                for node in nodes
            ],
        )

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> np.ndarray[Any, Any]:
        if copy is False:
            raise ValueError("a lazy tree has no memory to share")
        result = self.materialize()
        if library := library_of(result):
            result = bare_numbers(library, result)
        return np.asarray(result, dtype)

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, /, *args: Any, **kwargs: Any) -> Any:
        out = kwargs.get("out", ())
        written = args[:1] if method == "at" else out
        if any(isinstance(array, Lazy) for array in written):
            raise TypeError("a lazy tree cannot be written to")
        if method == "__call__" and len(out) == 1 and len(kwargs) == 1:
            tree = super().__array_ufunc__(ufunc, method, *args)
            if isinstance(tree, Lazy):
                return tree.materialize(out[0])
        return super().__array_ufunc__(ufunc, method, *args, **kwargs)

    def cumsum(self, *args: Any, **kwargs: Any) -> Lazy:
        return self._method("cumsum", args, kwargs)

    def cumprod(self, *args: Any, **kwargs: Any) -> Lazy:
        return self._method("cumprod", args, kwargs)

    def ravel(self, *args: Any, **kwargs: Any) -> Lazy:
        return self._method("ravel", args, kwargs)

    def squeeze(self, *args: Any, **kwargs: Any) -> Lazy:
        return self._method("squeeze", args, kwargs)

    def swapaxes(self, *args: Any, **kwargs: Any) -> Lazy:
        return self._method("swapaxes", args, kwargs)

    def take(self, *args: Any, **kwargs: Any) -> Lazy:
        return self._method("take", args, kwargs)

    def __iter__(self) -> Iterator[Any]:
        # A library may take `self[i]` for a label.
        return iter(self.materialize()) if self.library else super().__iter__()

    def _computed(self) -> Any:
        return self.materialize()

    def _dispatch(
        self,
        name: str | None,
        plainly: Callable[..., Any],
        args: tuple[Any, ...],
        kwargs: Mapping[str, Any],
    ) -> Any:
        if name and "out" not in kwargs and any(map(has_library, arguments_in(args, kwargs))):
            tree = written_call(_form_of(name, plainly, args[0]), name, args, kwargs)
            if (
                tree.written is None
                or tree.written.is_translated
                or tree.written.form != "function"
            ):
                return tree
        elif name in TRANSLATORS and (fused := translate(name, args, kwargs)):
            return node(*fused)
        routine = name if name and is_routine(name) else routine_of(plainly)
        if routine and (tree := _lazy_routine(routine, args, kwargs)) is not None:
            return tree
        args, kwargs = replace_within((args, dict(kwargs)), _computed_if_lazy)
        if routine and (routine_of(plainly) or kwargs.keys() & {"where", "initial"}):
            plainly = mended(routine, plainly, args, kwargs)
        return plainly(*args, **kwargs)


def bare_numbers(library: Library, value: Any) -> Any:
    numbers = library.numbers(value)
    if numbers is None:
        raise TypeError(
            f"a plain array cannot hold all that this {type(value).__name__} means, such as its "
            "gaps or its units: take the result as a new object"
        )
    return numbers


def _form_of(name: str, plainly: Callable[..., Any], first: object) -> Form:
    # `array / tree` arrives as the ufunc, and is far likelier than a call of it.
    is_reflected = isinstance(first, np.ndarray | np.generic) and not library_of(first)
    if name in OPERATORS and (plainly is OPERATORS[name] or is_reflected):
        return "operator"
    if isinstance(plainly, operator.attrgetter):
        return "attribute"
    return "method" if isinstance(plainly, MethodCaller) else "function"


def _lazy_routine(name: str, args: tuple[Any, ...], kwargs: Mapping[str, Any]) -> Any:
    """Return None for a call that only NumPy, or the library of an operand, can make."""
    is_one_value = name != "histogram" and not kwargs.keys() & {"out", "returned", "retstep"}
    if is_one_value and any(map(has_library, arguments_in(args, kwargs))):
        return call(name, *args, **kwargs)
    try:
        function, operands, options = routine_call(name, args, kwargs)
        trees = [lazy(x) for x in operands]
        if not all(x.is_over_stores for x in trees):
            return None
        tree = node(function, trees, options)
        if name != "histogram":
            return tree
        chosen = {key: kwargs[key] for key in ("bins", "range") if key in kwargs}
        return tree, node(*routine_call("histogram_bin_edges", args[:3], chosen))
    except TypeError:
        return None


def _computed_if_lazy(value: Any) -> Any:
    return value.materialize() if isinstance(value, Lazy) else value


def arguments_in(args: Sequence[Any], kwargs: Mapping[str, Any]) -> list[Any]:
    """A call's arguments, with lists and tuples spread out."""
    found: list[Any] = []

    def note(value: Any) -> Any:
        found.append(value)
        return value

    given = [*args, *kwargs.values()]
    if not any(type(x) in (list, tuple) for x in given):
        return given
    replace_within(given, note)
    return found


def has_library(value: object) -> bool:
    return (value.library if isinstance(value, Lazy) else library_of(value)) is not None


def leaf(value: Any, label: str | None = None, rules: Rules | None = None) -> Lazy:
    is_plain = _core.is_plain(value)
    library = None if is_plain else library_of(value)
    self = object.__new__((library and library.lazy_class) or Lazy)
    self.function, self.operands, self.options, self.written = None, (), {}, None
    self.value, self.label, self.rules, self.library = value, label, rules or {}, library
    self.is_foreign = not is_plain and (library is not None or _foreign.claims(value))
    self.is_over_stores = not self.is_foreign or is_store(value)
    self.has_routine = self.is_sized_by_values = False
    self._description = (
        None
        if self.is_foreign
        else _core.describe_tree(((None, as_plain(value, label), None),), (0,), self.rules)
    )
    return self


def node(
    function: str,
    operands: Iterable[Any],
    options: Mapping[str, Any],
    written: Written | None = None,
) -> Lazy:
    """Make a call from the parts of another, or of a `Call`. Operands need not be lazy."""
    trees = tuple([x if isinstance(x, Lazy) else leaf(x) for x in operands])
    library, is_foreign, is_over_stores, has_routine = None, False, True, False
    for x in trees:
        is_foreign |= x.is_foreign
        is_over_stores &= x.is_over_stores
        has_routine |= x.has_routine
        if x.library and not (library and library.priority >= x.library.priority):
            library = x.library
    self = object.__new__((library and library.lazy_class) or Lazy)
    self.function, self.options, self.value, self.label = function, options, None, None
    self.operands, self.library, self.is_foreign = trees, library, is_foreign
    self.written = written if library else None
    self.rules = shared_rules(trees)
    self.has_routine = "args" in options or (has_routine and not library)
    self.is_over_stores, self.is_sized_by_values = is_over_stores, False
    if self.has_routine and not is_over_stores:
        return _without_routines(self)
    self._description = None if is_foreign and not self.has_routine else _describe(self)
    self.is_sized_by_values = self.has_routine and _is_sized_by_values(self)
    return self


def _as_operand(value: Any) -> Lazy | None:
    """None for what only a library can compute with, such as a string."""
    if isinstance(value, list | tuple) and any(map(has_library, arguments_in(value, {}))):
        as_plain(value)  # NumPy will make one array of it, which must lose no mask or unit
        return None
    try:
        return value if isinstance(value, Lazy) else leaf(value)
    except TypeError:
        return None


def written_call(form: Form, name: str, args: tuple[Any, ...], kwargs: Mapping[str, Any]) -> Lazy:
    """Make a call that has an operand with a library, whether or not the engine has such a call."""
    # In `s.where(c, y)` the condition comes second.
    is_ours = name in TRANSLATORS and (form, name) != ("method", "where")
    call = translate(name, args, kwargs) if is_ours else None
    given: Sequence[Any] = call.operands if call else ()
    operands = [_as_operand(x) for x in given]
    if call is None or any(x is None for x in operands):
        call = None
        given = [x for x in arguments_in(args, kwargs) if isinstance(x, Lazy) or library_of(x)]
        operands = [_as_operand(x) for x in given]
    elif form == "operator" and name in OPERATORS and not call.options:
        return node(name, operands, call.options)

    places = {id(x): Operand(i) for i, x in enumerate(given)}

    def placed(value: Any) -> Any:
        return places.get(id(value)) or replace_within(value, lambda x: places.get(id(x), x))

    keywords = {keyword: placed(x) for keyword, x in kwargs.items()}
    written = Written(form, name, tuple(map(placed, args)), keywords, call is not None)
    return node(call.function if call else name, operands, call.options if call else {}, written)


def number_of(tree: Lazy) -> Any:
    """The number that a tree of numbers comes to, still weak if it is so. Any other tree stays."""
    if tree.is_foreign or tree.shape:
        return tree
    if tree.function is None:
        return tree.value if isinstance(tree.value, int | float | complex | np.generic) else tree
    number = tree._described()[2]
    if number is not None:
        return tree if number is ... else number
    is_known = all(x.function is None and np.isscalar(x.value) for x in tree.operands)
    return tree.materialize() if is_known else tree


def _without_routines(call: Lazy) -> Lazy:
    """Other libraries know no routines, so where one meets their arrays it is computed at once."""
    assert call.function
    if "args" in call.options:
        values = [
            x.materialize() if x.function or is_store(x.value) else x.value for x in call.operands
        ]
        return leaf(call_numpy(call.function, values, call.options), rules=call.rules)
    operands = [leaf(x.materialize(), rules=x.rules) if x.has_routine else x for x in call.operands]
    return node(call.function, operands, call.options)


def _is_sized_by_values(call: Lazy) -> bool:
    assert call._description
    if call.function in TRANSLATORS and "args" not in call.options and not call._description[0]:
        return False
    if call.function == "bincount" or any(x.is_sized_by_values for x in call.operands):
        return True
    return call.function == "getitem" and any(x.dtype == bool for x in call.operands[1:])


def _takes_any_length(call: Lazy) -> bool:
    """Whether this plain call needs no count of a selection that it is given."""
    if "args" in call.options or not call.function:
        return False
    if call.function in _REDUCE_UNDER_A_MASK:
        return call.options.get("axis") is None and not call.options.get("keepdims")
    ranks = [len(x._description[0]) if x._description else 1 for x in call.operands]
    return sum(ranks) == 1 and bool(_core.function_named(call.function))


def _uncounted(nodes: Sequence[Lazy], roots: Sequence[Lazy]) -> set[int]:
    """The ids of those selections, among `nodes`, that only whole reductions read. The engine
    reduces under the mask, so a pass to count them would be wasted. Integer calls in between may
    fail on what the mask leaves out, and so keep the selection."""
    counted = {id(root) for root in roots}
    for user in reversed(nodes):
        is_reduction = user.function in _REDUCE_UNDER_A_MASK
        passes_on = id(user) not in counted and user.is_sized_by_values and user.dtype.kind in "fcb"
        if any(x.is_sized_by_values for x in user.operands) and not (
            (is_reduction or passes_on) and _takes_any_length(user)
        ):
            counted.update(id(x) for x in user.operands)
    return {id(x) for x in nodes if x.function == "getitem" and x.is_sized_by_values} - counted


def _follows_from_operands(call: Lazy) -> bool:
    """Whether a foreign call can be described without going over its whole tree again."""
    if call.library or not call.function:
        return False
    return all(x._description and x._description[2] is not ... for x in call.operands)


def _describe(call: Lazy) -> Description:
    """Check one call over the shapes and dtypes of its operands, whatever lies below them."""
    steps: list[Step] = []
    is_routine = "args" in call.options
    for operand in call.operands:
        if operand.is_sized_by_values and not _takes_any_length(call):
            return _core.describe_tree(*linearize([call]), call.rules)
        shape, dtype, number = operand._description or operand._described()
        if not operand.function and (number is not None or (is_routine and not shape)):
            steps.append((None, step_value(Capsules(), operand), None))
        elif number is ...:
            return _core.describe_tree(*linearize([call]), call.rules)
        else:
            steps.append(("layout", shape, dtype) if number is None else (None, number, None))
    steps.append((call.function, tuple(range(len(steps))), call.options))
    return _core.describe_tree(tuple(steps), (len(steps) - 1,), call.rules)


def shared_rules(trees: Sequence[Lazy]) -> Rules:
    """A tree has one set of rules, which a leaf without any takes on."""
    rules: Rules = {}
    for tree in trees:
        rules = rules or tree.rules
    if rules and any(tree.rules != rules for tree in trees if tree.rules or tree.function):
        raise ValueError("trees built with different `strict` or `align` cannot be combined")
    return rules


def walk(trees: Sequence[Lazy]) -> Iterator[Lazy]:
    seen: set[int] = set()
    stack = list(reversed(trees))
    while stack:
        current = stack[-1]
        for operand in current.operands:
            if id(operand) not in seen:
                stack.append(operand)
                break
        else:
            stack.pop()
            if id(current) not in seen:
                seen.add(id(current))
                yield current


def rebuild(trees: Sequence[Lazy], replace: Callable[[Lazy], Any]) -> list[Lazy]:
    """`Lazy.rebuild` for several trees, which go on sharing what they shared."""
    built: dict[int, Lazy] = {}
    for old in walk(trees):
        if old.function:
            new = node(old.function, [built[id(x)] for x in old.operands], old.options, old.written)
        elif (new := replace(old)) is None:
            new = old
        elif not isinstance(new, Lazy):
            new = leaf(new, old.label, old.rules)
        built[id(old)] = new
    return [built[id(tree)] for tree in trees]


def with_rules(tree: Lazy, rules: Rules) -> Lazy:
    """The same tree, which was built without any."""
    built: dict[int, Lazy] = {}
    for old in tree.walk():
        if old.function:
            new = node(old.function, [built[id(x)] for x in old.operands], old.options, old.written)
            new.rules = rules  # it may have no operand to take them from, as `arange(3)` has not
        else:
            new = leaf(old.value, old.label, rules)
        built[id(old)] = new
    return built[id(tree)]


def step_value(capsules: Capsules, x: Lazy) -> Any:
    is_in_file = x.is_foreign and x.is_over_stores
    return capsules.of(x.value, x.label) if is_in_file else as_plain(x.value, x.label)


def linearize(
    trees: Sequence[Lazy], value_of: Callable[[Lazy], Any] | None = None
) -> tuple[tuple[Step, ...], tuple[int, ...]]:
    """List trees over plain arrays and stores as steps for the extension, and their roots."""
    if value_of is None and any(tree.is_foreign for tree in trees):
        value_of = functools.partial(step_value, Capsules())
    steps: list[Step] = []
    position: dict[int, int] = {}
    nodes = list(walk(trees))
    uncounted = _uncounted(nodes, trees) if any(tree.has_routine for tree in trees) else ()
    for current in nodes:
        position[id(current)] = len(steps)
        if current.function:
            operands = tuple([position[id(x)] for x in current.operands])
            options = current.options
            if id(current) in uncounted and "args" in options:
                options = {**options, "kwargs": {"counted": False}}
            steps.append((current.function, operands, options))
        else:
            value = value_of(current) if value_of else as_plain(current.value, current.label)
            steps.append((None, value, current.label))
    return tuple(steps), tuple([position[id(tree)] for tree in trees])


def _unpickle(steps: list[Any]) -> Lazy:
    nodes: list[Lazy] = []
    for function, subject, details, *written in steps:
        if function:
            nodes.append(node(function, [nodes[i] for i in subject], details, *written))
        else:
            nodes.append(leaf(subject, *details))
    return nodes[-1]


def rules_of(strict: bool = False, align: Align = "trailing") -> Rules:
    """Leave out the defaults, so that equal rules compare equal."""
    rules: Rules = {"strict": True} if strict else {}
    if align != "trailing":
        rules["align"] = align
    return rules


def lazy(
    operand: Any, label: str | None = None, *, strict: bool = False, align: Align = "trailing"
) -> Lazy:
    """Start a lazy tree. The operand is not copied, and is read when the tree is materialized.

    `label` names it in printed trees and explanations. `strict` and `align` are as in
    `evaluate`, and hold for every call that is built on this leaf.
    """
    rules = rules_of(strict, align)
    if not isinstance(operand, Lazy):
        return leaf(operand, label, rules)
    if label or rules:
        raise ValueError("this is a lazy tree already: give a label or rules to its leaves")
    return operand


def call(function: str, /, *args: Any, **kwargs: Any) -> Lazy:
    """Call one of the engine's functions by name, lazily: `call("erf", x)`."""
    translator = TRANSLATORS.get(_core.function_named(function) or function)
    if is_routine(function) and translate(function if translator else None, args, kwargs) is None:
        if any(map(has_library, arguments_in(args, kwargs))):
            form: Form = "operator" if function == "getitem" else "function"
            return written_call(form, function, args, kwargs)
        return node(*routine_call(function, args, kwargs))
    if translator is None:
        raise ValueError(f"there is no function {function!r}")
    return node(*translator(*args, **kwargs))


def needs_handler(trees: Iterable[Lazy], options: Options) -> bool:
    return any(tree.is_foreign for tree in trees) or _foreign.claims_out(options.get("out"))


def materialize(*trees: Any, **options: Unpack[RunOptions]) -> tuple[Any, ...]:
    """Compute several trees, giving a tuple. Those of one shape share a pass.

    `out` is a tuple of arrays, and every operand is read before any of them is written.
    """
    nodes = [lazy(tree) for tree in trees]
    chosen: Options = {**options, **shared_rules(nodes)}
    if needs_handler(nodes, chosen):
        return _foreign.claimant().materialize(nodes, chosen)
    return _core.materialize_trees(*linearize(nodes), chosen) if nodes else ()
