"""Operands with arithmetic of their own: their library defines the answer.

A `Library` carries out one call, as it was written, on the original objects. That alone is right
for a type that we have never met. A subclass for one library mends the calls by which NumPy would
strip its labels or gaps, and may *recognise* calls that the engine computes alike, which then fuse.
"""

from __future__ import annotations

import copy
import functools
import importlib
import importlib.util
import math
import sys
from collections.abc import Callable, Hashable, Mapping, Sequence, Set
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np

from fusecast._written import KEYWORDS, OPERATORS, Written, in_place

if TYPE_CHECKING:
    from fusecast._lazy import Lazy

# The module for the classes of a package, which is imported when one of them is met.
_MODULES = {
    "xarray": "fusecast._xarray",
    "pandas": "fusecast._pandas",
    "polars": "fusecast._polars",
    "pyarrow": "fusecast._arrow",
}
# Classes that we give a style to: their module, their name, and the module that holds the style.
STYLED_CLASSES = (
    ("scipy.sparse", "sparray", "fusecast._sparse"),
    ("dask.array", "Array", "fusecast._dask"),
)
_HAVE_STYLES = {(module.partition(".")[0], name) for module, name, _ in STYLED_CLASSES}
# The public module of each class whose arithmetic we know, by its package and name.
_KNOWN_CLASSES = {
    ("pandas", "Series"): "pandas",
    ("pandas", "DataFrame"): "pandas",
    ("xarray", "DataArray"): "xarray",
    ("xarray", "Dataset"): "xarray",
    ("numpy", "MaskedArray"): "numpy.ma",
    ("dask", "Array"): "dask.array",
    ("scipy", "csr_array"): "scipy.sparse",
}
_ARITHMETIC = ("__add__", "__sub__", "__mul__", "__array_ufunc__", "__array_function__")


class Fused:
    """An operand or a pending result of one library, taken apart for the engine."""

    __slots__ = ("gaps", "labels", "library", "values")

    def __init__(
        self, library: Library, values: Lazy, labels: Any, gaps: Lazy | None = None
    ) -> None:
        self.library = library
        self.values = values
        self.labels = labels  # whatever else the library needs to make its object
        self.gaps = gaps  # true where a value is missing or masked


class Library:
    name = "its own class"
    classes: ClassVar[tuple[type, ...]] = ()  # of its package, those that it speaks for
    # Where libraries meet in a call, the one with the highest carries it out.
    priority: ClassVar[int] = 0
    # What a lazy tree over its operands is made as, if a plain `Lazy` will not do.
    lazy_class: ClassVar[type[Lazy] | None] = None
    # Whether its recogniser takes Dask arrays.
    holds_chunks: ClassVar[bool] = False

    # ---- Calls on the original objects ----

    def call(self, call: Written) -> Any:
        form, name, args, kwargs, _ = call
        if form == "attribute":
            return getattr(args[0], "T" if name == "transpose" else name)
        if form == "update":
            return in_place(name)(self.copy(args[0]), args[1])
        if form == "operator" and name in OPERATORS:
            return OPERATORS[name](*args)
        if form == "operator" and name in KEYWORDS:
            return self.call(Written(form, KEYWORDS[name], tuple(map(self.truth, args)), {}))
        # Looked up on the class, since a table would answer with a column of that name.
        if form == "method" and hasattr(type(args[0]), name):
            return getattr(args[0], name)(*args[1:], **kwargs)
        if name == "complex":
            return args[0] + 1j * args[1]
        if name == "copy":
            return self.copy(args[0])
        if name == "setitem":
            changed = self.copy(args[0])
            changed[args[1]] = args[2]
            return changed
        return self.function(name, args, kwargs)

    def function(self, name: str, args: tuple[Any, ...], kwargs: Mapping[str, Any]) -> Any:
        if name == "astype":
            return args[0].astype(*args[1:], **kwargs)
        function = numpy_function(name, args[0] if args else None)
        if not isinstance(function, np.ufunc):
            function = mended(name, function, args, kwargs)
        result = function(*args, **kwargs)
        return result[0] if name == "histogram" else result  # the edges are a call of their own

    def truth(self, value: Any) -> Any:
        if np.isscalar(value):
            return np.bool_(value)
        return value if getattr(getattr(value, "dtype", 0), "kind", 0) == "b" else value != 0

    def copy(self, value: Any) -> Any:
        return value.copy() if hasattr(type(value), "copy") else copy.deepcopy(value)

    # ---- Writing ----

    def numbers(self, value: Any) -> Any:
        """What to store in a plain array, or None if that would lose some of its meaning."""
        return np.asarray(value) if _is_bare_array(value) else None

    def part(self, destination: Any, view: Callable[[Any], Any]) -> Any:
        """A view through which to write."""
        return view(destination)

    def memory(self, destination: Any) -> Any:
        """What takes `[...] =` for the destination. An exact ndarray takes bare numbers."""
        if not hasattr(type(destination), "__setitem__") or hasattr(destination, "nnz"):
            raise TypeError(
                f"a {type(destination).__name__} cannot be written to: take the result as a new one"
            )
        return np.asarray(destination) if _is_bare_array(destination) else destination

    def arranged(self, value: Any, destination: Any) -> Any:
        """The value, which may be `Fused` or `Lazy`, lined up with the destination's memory."""
        return value

    # ---- Recognising. Each declines with None, and the call is then left to the library. ----

    def open(self, value: Any, leaf: Callable[[Any], Lazy]) -> Fused | None:
        """Take an operand apart, without a copy."""
        return None

    def fuse(
        self, current: Lazy, call: Written, operands: list[Fused | Lazy]
    ) -> Fused | Lazy | None:
        """Build the call of `current` over these operands. A `Lazy` is a plain array or number."""
        return None

    def parts(self, fused: Fused) -> tuple[Lazy, Lazy | None]:
        """The values and the gaps that the engine must compute."""
        return fused.values, fused.gaps

    def dtype(self, fused: Fused) -> Any:
        return fused.values.dtype

    def bare(self, fused: Fused) -> Fused | Lazy:
        """The values, if a plain array can hold all that they mean."""
        return fused.values if fused.gaps is None else fused

    def wrap(self, labels: Any, values: Any, gaps: Any) -> Any:
        """Put together what the engine has computed of a `Fused`."""
        raise NotImplementedError

    # ---- Repeating a formula without recognising it again: see _recipes ----

    def kind(self, value: Any, arrays: list[Any]) -> Hashable:
        """All of an operand that `open` and `fuse` look at, but for what `agree` compares.

        It appends the arrays that `open` finds in it. None declines.
        """
        return None

    def agree(self, values: Sequence[Any]) -> bool:
        return True

    def labels_again(self, fused: Fused, values: Sequence[Any]) -> Callable[[Sequence[Any]], Any]:
        """How to find the labels of `fused` for other operands in the place of `values`."""
        raise NotImplementedError


def known_module(value: object) -> str | None:
    """None for a subclass too, since it may have any arithmetic."""
    kind = type(value)
    name = _KNOWN_CLASSES.get((str(kind.__module__).partition(".")[0], kind.__name__))
    return name if name and getattr(sys.modules.get(name), kind.__name__, None) is kind else None


def _is_sparse(value: object) -> bool:
    return "scipy.sparse" in sys.modules and sys.modules["scipy.sparse"].issparse(value)


def _has(kind: Callable[[object], bool], values: Sequence[Any]) -> bool:
    return any(_has(kind, x) if type(x) in (list, tuple) else kind(x) for x in values)


def mended(
    name: str, function: Callable[..., Any], args: tuple[Any, ...], kwargs: Mapping[str, Any]
) -> Callable[..., Any]:
    """What to call for NumPy's `function`, where SciPy or Dask would not answer that rightly."""
    given = (*args, *kwargs.values())
    if _has(_is_sparse, given):
        return functools.partial(_call_sparse, name)
    if not _has(_is_chunked, given):
        return function
    from fusecast._chunk_routines import for_chunks

    return for_chunks(name, kwargs) or function


def _call_sparse(name: str, /, *args: Any, **kwargs: Any) -> Any:
    """NumPy would take a sparse array for a single element, and often answer without a word."""
    if not (args and _is_sparse(args[0]) and hasattr(args[0], name)):
        raise TypeError(f"SciPy has no {name} of a sparse array: pass its .toarray()")
    own = getattr(args[0], name)
    return own(*args[1:], **kwargs) if callable(own) else own


def _is_chunked(value: object) -> bool:
    return known_module(value) == "dask.array"


def _is_bare_array(value: object) -> bool:
    """Whether it is a subclass of ndarray that adds nothing to what its elements mean."""
    kind = type(value)
    return (
        issubclass(kind, np.ndarray)
        and kind.__array_ufunc__ is np.ndarray.__array_ufunc__
        and kind.__array_wrap__ is np.ndarray.__array_wrap__
        and kind.__setitem__ is np.ndarray.__setitem__
    )


def numpy_function(name: str, operand: object) -> Callable[..., Any]:
    """NumPy's function for one of the engine's, or SciPy's where NumPy has none."""
    function: Any = np
    for part in name.split("."):  # as in `add.reduce`
        function = getattr(function, part, None)
    if function is None and importlib.util.find_spec("scipy"):
        function = getattr(importlib.import_module("scipy.special"), name, None)
    if function is None:
        raise TypeError(f"there is no function '{name}' for a {type(operand).__name__}")
    return function  # type: ignore[no-any-return]


OWN_CLASS = Library()


def _module(name: str) -> Library:
    library: Library = importlib.import_module(name).LIBRARY
    return library


def _has_arithmetic(kind: type) -> bool:
    """Python's numbers and collections have none that counts."""
    if issubclass(kind, Sequence | Set | Mapping):
        return False
    inherited = (int, float, complex)
    classes = [base for base in kind.__mro__ if base not in inherited]
    return any(name in vars(base) for base in classes for name in _ARITHMETIC)


@functools.lru_cache(maxsize=256)
def _library_of_class(kind: type) -> Library | None:
    if hasattr(kind, "__fusecast_style__") or kind in (bool, np.memmap):
        return None
    if issubclass(kind, np.generic):
        return _module("fusecast._dates") if kind in (np.datetime64, np.timedelta64) else None
    if "numpy.ma" in sys.modules and issubclass(kind, np.ma.MaskedArray):
        return _module("fusecast._masked")
    for base in kind.__mro__:
        package = str(base.__module__).partition(".")[0]
        if package == "fusecast" or (package, base.__name__) in _HAVE_STYLES:
            return None
        if package in _MODULES:
            library = _module(_MODULES[package])
            if issubclass(kind, library.classes):
                return library
    return OWN_CLASS if _has_arithmetic(kind) else None


def _is_left_to_dask(value: Any) -> bool:
    """Dask's style needs chunks of numbers whose sizes are known."""
    if not _is_chunked(value):
        return False
    return type(value._meta) is np.ndarray and (value.dtype.kind in "mM" or math.isnan(value.size))


def library_of(value: object) -> Library | None:
    """None for what only holds numbers, or has a style."""
    kind: Any = type(value)
    if kind is np.ndarray or kind is np.memmap:
        return _module("fusecast._dates") if value.dtype.kind in "mM" else None  # type: ignore[attr-defined]
    library = _library_of_class(kind)
    return OWN_CLASS if library is None and _is_left_to_dask(value) else library
