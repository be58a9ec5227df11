from collections.abc import Callable, Mapping
from typing import Any, Self, Unpack, final

import numpy as np

from fusecast._lazy import Lazy
from fusecast._style import Style
from fusecast._types import Align, Casting, Options, Order, Scope, Shape, Step

version: str
instruction_set: str
math_library: str

@final
class Formula:
    def __new__(cls, text: str) -> Self: ...
    @property
    def text(self) -> str: ...
    @property
    def names(self) -> tuple[str, ...]: ...
    @property
    def reads(self) -> frozenset[str]: ...
    @property
    def assigns(self) -> frozenset[str]: ...

def evaluate(
    formula: str | Formula = ...,
    local_dict: Scope | None = None,
    global_dict: Scope | None = None,
    out: Any = None,
    order: Order = "K",
    casting: Casting = "same_kind",
    *,
    strict: bool = False,
    align: Align = "trailing",
    memory_cap: int | None = None,
    element_cap: int | None = None,
    work_cap: float | None = None,
    **numexpr_settings: Any,
) -> Any: ...
def validate(
    formula: str | Formula = ...,
    local_dict: Scope | None = None,
    global_dict: Scope | None = None,
    out: Any = None,
    order: Order = "K",
    casting: Casting = "same_kind",
    *,
    strict: bool = False,
    align: Align = "trailing",
    memory_cap: int | None = None,
    element_cap: int | None = None,
    work_cap: float | None = None,
    **numexpr_settings: Any,
) -> Exception | None: ...
def explain(
    formula: str | Formula | Lazy,
    local_dict: Scope | None = None,
    global_dict: Scope | None = None,
    out: Any = None,
    order: Order = "K",
    casting: Casting = "same_kind",
    *,
    strict: bool = False,
    align: Align = "trailing",
    memory_cap: int | None = None,
    element_cap: int | None = None,
    work_cap: float | None = None,
) -> str: ...
def re_evaluate(
    local_dict: Scope | None = None, global_dict: Scope | None = None, **options: Unpack[Options]
) -> Any: ...
def get_num_threads() -> int: ...
def set_main_thread(identity: int | None, /) -> None: ...
def set_num_threads(count: int | None, /) -> int: ...
def set_recycling_limit(bytes: int | None, /) -> int: ...

# The rest is for the package's own use.

def run_formula(
    formula: Formula,
    steps: tuple[Step, ...],
    roots: tuple[int | None, ...],
    known_names: list[Any],
    from_scope: bool,
    explain: bool,
    options: Mapping[str, Any],
    /,
) -> Any: ...
def read_formula(formula: Formula, /) -> list[tuple[int, str, Any, tuple[int, ...], int, bool]]: ...
def check_names(
    formula: Formula, kinds: bytes, known_names: list[str], from_scope: bool, /
) -> None: ...
def place_in_formula(formula: Formula, at: int, /) -> str: ...
def materialize_trees(
    steps: tuple[Step, ...], roots: tuple[int, ...], options: Mapping[str, Any], /
) -> tuple[Any, ...]: ...
def reduce_piece(
    steps: tuple[Step, ...], roots: tuple[int, ...], options: Mapping[str, Any], corner: Shape, /
) -> tuple[Any, ...]: ...
def merge_states(
    steps: tuple[Step, ...],
    roots: tuple[int, ...],
    options: Mapping[str, Any],
    counts: tuple[int, ...],
    finish: bool,
    /,
) -> tuple[Any, ...]: ...
def describe_tree(
    steps: tuple[Step, ...], roots: tuple[int, ...], options: Mapping[str, Any], /
) -> tuple[Shape, np.dtype[Any], Any]: ...
def explain_tree(
    steps: tuple[Step, ...], roots: tuple[int, ...], options: Mapping[str, Any], /
) -> str: ...
def tree_text(
    steps: tuple[Step, ...], roots: tuple[int, ...], options: Mapping[str, Any], /
) -> str: ...
def broadcast_shapes(shapes: tuple[Shape, ...], options: Mapping[str, Any], /) -> Shape: ...
def combine_styles(
    left: Style,
    right: Style,
    rule_name: str = ...,
    rule: Callable[[Style, Style], Style | None] = ...,
    /,
) -> Style | None: ...
def wrap_sparse(
    by_columns: bool,
    shape: Shape,
    data: np.ndarray[Any, Any],
    indices: np.ndarray[Any, Any],
    indptr: np.ndarray[Any, Any],
    /,
) -> object: ...
def materialize_sparse(
    steps: tuple[Step, ...], roots: tuple[int, ...], options: Mapping[str, Any], /
) -> Any: ...
def wrap_store(
    owner: object,
    shape: Shape,
    dtype: np.dtype[Any],
    chunks: Shape,
    is_read_only: bool,
    is_concurrent: bool,
    shares: object,
    /,
) -> object: ...
def materialize_stores(
    steps: tuple[Step, ...],
    roots: tuple[int | None, ...],
    options: Mapping[str, Any],
    budget: int,
    progress: Callable[[int, int], object] | None,
    /,
) -> tuple[Any, ...]: ...
def split_tree(
    steps: tuple[Step, ...], roots: tuple[int, ...], options: Mapping[str, Any], /
) -> list[tuple[int, Shape, np.dtype[Any], list[Step], Any]]: ...
def is_plain(value: object, /) -> bool: ...
def routine_names() -> list[str]: ...
def function_named(name: str, /) -> str | None: ...
def function_arities() -> dict[str, int]: ...

# For @fuse: see python/src/fuse/.

@final
class Region:
    def __new__(
        cls, steps: tuple[Any, ...], statements: tuple[Any, ...], variables: int, strict: bool, /
    ) -> Self: ...
    def outcomes(self) -> tuple[tuple[int, int, int, str | None], ...]: ...

@final
class Entry:
    def __new__(
        cls, region: Region, first: int, stop: int, stacked: int, expendable: int, inputs: bytes, /
    ) -> Self: ...

@final
class CallSite:
    def __new__(cls, package: str, strict: bool, /) -> Self: ...
    def followed(self) -> Any: ...

def set_host(**objects: Any) -> None: ...
def expect_styles(expected: bool, /) -> bool: ...
def add_known_function(
    key: int | str,
    function: Any,
    form: int,
    detail: str,
    positional: bytes,
    keywords: dict[str, int],
    /,
) -> None: ...
