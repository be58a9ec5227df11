"""pandas: Series and DataFrames whose labels agree are fused, and pandas aligns any others."""

import functools
from collections.abc import Callable, Hashable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from fusecast import _core
from fusecast._gaps import NAN_SKIPPING, apply, either, is_ufunc, skipping_nan, values_of
from fusecast._lazy import Lazy, node
from fusecast._libraries import Fused, Library
from fusecast._written import COMPARISONS, KEYWORDS, Written

_NULLABLE = {"b": pd.arrays.BooleanArray, "f": pd.arrays.FloatingArray}
_NULLABLE |= dict.fromkeys("iu", pd.arrays.IntegerArray)
_ARITHMETIC = frozenset({"add", "subtract", "multiply", "divide", "power"})
_DIVISIONS = frozenset({"floor_divide", "remainder"})
_SIGNS = frozenset({"negative", "positive", "absolute"})
_LOGIC = frozenset({"bitwise_and", "bitwise_or", "bitwise_xor", "invert"})
# A NaN among their operands gives NaN, so whether it counts as missing can be asked at the end.
_KEEP_NAN = _SIGNS | {"add", "subtract", "multiply", "divide", "sqrt", "exp", "log", "sin", "cos"}


class _Labels(NamedTuple):
    axes: tuple[Any, ...]  # the index, and a DataFrame's columns
    name: Any = None


def _is_fusible(dtype: object) -> bool:
    return isinstance(dtype, np.dtype) and dtype.kind in "biuf" and dtype.char not in "eg"


def _same_axis(a: Any, b: Any) -> bool:
    if a is b:
        return True
    is_equal = a.is_(b) or (a.dtype == b.dtype and a.equals(b))
    return bool(is_equal and ((a.nlevels == 1 and a.name is b.name) or a.names == b.names))


def _common_name(names: Sequence[Any]) -> Any:
    first = names[0]
    is_plain = all(isinstance(name, str | int | tuple | None) for name in names)
    return first if all(x is first or (is_plain and x == first) for x in names) else None


def _joined(operands: Sequence[Fused | Lazy]) -> _Labels | None:
    """The result's labels, if no operand needs aligning. A Series lies along a table's columns."""
    labelled: list[_Labels] = [x.labels for x in operands if isinstance(x, Fused)]
    axes = max((x.axes for x in labelled), key=len)
    for other in labelled:
        if not all(map(_same_axis, reversed(axes), reversed(other.axes))):
            return None
    shape = tuple(map(len, axes))
    allowed = ((), shape) if values_of(operands)[0].rules else ((), shape, shape[-1:])
    if any(x.shape not in allowed for x in values_of(operands)):
        return None
    return _Labels(axes, _common_name([x.name for x in labelled]))


def _nan_is_missing() -> bool:
    """Whether a NaN that nullable floats come to is NA. It is from pandas 3, under an option."""
    try:
        return not pd.get_option("future.distinguish_nan_and_na")
    except KeyError:
        return False


def _all_gaps(x: Fused) -> Lazy | None:
    is_computed_float = x.values.function is not None and x.values.dtype.kind == "f"
    if x.gaps is not None and is_computed_float and _nan_is_missing():
        return x.gaps | apply("isnan", x.values)
    return x.gaps


def _is_number(x: Lazy, test: Callable[[Any], bool]) -> bool:
    return x.function is None and np.isscalar(x.value) and bool(test(x.value))


def _keeps_dtype(result: Lazy, values: Sequence[Lazy]) -> bool:
    """pandas takes NumPy's scalars for Python's in arithmetic, so they must widen nothing."""
    if all(x.shape or type(x.value) in (int, float) for x in values):
        return True
    assert result.function is not None
    weak = [x if x.shape else x.dtype.type(1).item() for x in values]
    return node(result.function, weak, {}).dtype == result.dtype and all(
        x.shape or x.dtype.kind != "f" or x.dtype.itemsize <= result.dtype.itemsize for x in values
    )


def _elementwise(name: str, is_operator: bool, values: list[Lazy]) -> Lazy | None:
    """The engine's call, where pandas' is NumPy's."""
    kinds = {x.dtype.kind for x in values}
    if name in _LOGIC and kinds != {"b"}:
        return None
    if name == "power" and "b" in kinds:
        return None  # NumPy's `**` squares a bool in int8
    if name in _DIVISIONS and not _is_number(values[1], lambda x: x != 0):
        return None  # pandas has its own answers for a divisor of zero
    if name in _ARITHMETIC | _DIVISIONS | _SIGNS:
        result = node(name, values, {})
        return result if kinds != {"b"} and _keeps_dtype(result, values) else None
    is_known = name in COMPARISONS or name in _LOGIC or name in KEYWORDS or name == "where"
    return node(name, values, {}) if is_known or (not is_operator and is_ufunc(name)) else None


def _three_valued(name: str, operands: Sequence[Fused | Lazy]) -> tuple[Lazy, Lazy]:
    """`False & NA` is False, and `True | NA` is True."""
    masks = [x.gaps if isinstance(x, Fused) else None for x in operands]
    gaps = either(masks)
    assert gaps is not None
    pairs = list(zip(values_of(operands), masks, strict=True))
    if name == "bitwise_and":
        a, b = (x if mask is None else x | mask for x, mask in pairs)
        return (values := a & b), gaps & values
    a, b = (x if mask is None else x & ~mask for x, mask in pairs)
    return (values := a | b), gaps & ~values


def _nullable(name: str, operands: Sequence[Fused | Lazy], values: Lazy) -> tuple[Lazy, Any] | None:
    given = values_of(operands)
    kinds = {x.dtype.kind for x in given}
    if name in KEYWORDS or name == "where" or ("b" in kinds and name not in _LOGIC):
        return None
    if name in ("bitwise_and", "bitwise_or"):
        return _three_valued(name, operands)
    if name == "power" and not _is_number(given[1], lambda x: x > 0):
        return None  # 1 ** NA and NA ** 0 are known
    takes_nan = name in _KEEP_NAN and _nan_is_missing()  # from an operand that has no mask
    for x, numbers in zip(operands, given, strict=True):
        may_be_nan = numbers.dtype.kind == "f" and not _is_number(numbers, lambda v: v == v)
        if may_be_nan and getattr(x, "gaps", None) is None and not takes_nan:
            return None
    fused = [x for x in operands if isinstance(x, Fused)]
    return values, either(x.gaps if name in _KEEP_NAN else _all_gaps(x) for x in fused)


def _method(call: Written, operands: Sequence[Fused | Lazy]) -> Lazy | None:
    """Methods of a column of NumPy's numbers."""
    if call.kwargs or any(getattr(x, "gaps", None) is not None for x in operands):
        return None
    name, (x, *rest) = call.name, call.over(values_of(operands)).args
    if x.ndim != 1 or not all(isinstance(y, Lazy) or type(y) in (int, float) for y in rest):
        return None
    if name in ("isna", "isnull", "notna", "notnull"):
        return apply("isnan", x) if name.startswith("is") else ~apply("isnan", x)
    if name == "between" and len(rest) == 2:
        return apply("bitwise_and", x >= rest[0], x <= rest[1])
    if name == "fillna" and len(rest) == 1 and x.dtype == np.float64 and np.isscalar(rest[0]):
        return apply("where", apply("isnan", x), rest[0], x)
    return None


def _reduction(current: Lazy, call: Written, x: Fused) -> Lazy | None:
    options = dict(current.options)
    is_whole = options["axis"] in (None, (0,)) and not options["keepdims"]
    if x.gaps is not None or x.values.ndim != 1 or not x.values.size:
        return None
    if not is_whole or "dtype" in options or (call.form == "method" and len(call.args) > 2):
        return None
    if "ddof" in options and call.form == "method" and "ddof" not in call.kwargs:
        options["ddof"] = 1
    if x.values.size <= options.get("ddof", 0):
        return None
    return skipping_nan(call.name, x.values, options)


# ---- `where`, which NumPy would take by position ----


def _aligned(operands: Sequence[Any]) -> list[Any]:
    """The operands over the union of their labels, each of the class with most axes."""
    labelled = [x for x in operands if isinstance(x, pd.Series | pd.DataFrame)]
    like = max(labelled, key=lambda x: x.ndim)

    def axis_for(x: Any) -> int | None:
        return 1 if x.ndim < like.ndim else None

    for x in labelled:
        like = like.align(x, axis=axis_for(x))[0]

    def conformed(x: Any) -> Any:
        if not isinstance(x, pd.Series | pd.DataFrame):
            return x
        if all(map(pd.Index.equals, reversed(x.axes), reversed(like.axes))):
            return x
        if x.ndim < like.ndim:
            return x.reindex(like.columns)
        return x.reindex_like(like)

    return [like, *map(conformed, operands)]


def _choose(index: Any, condition: Any, x: Any, y: Any) -> Any:
    """One column of `where`. A missing condition gives a missing result."""
    truth = pd.Series(condition, index)
    is_gap = truth.isna().to_numpy()
    is_true = truth.to_numpy(bool, na_value=False)
    are_numpys = all(_core.is_plain(z.values if isinstance(z, pd.Series) else z) for z in (x, y))
    if are_numpys and not is_gap.any():
        return pd.Series(np.where(is_true, x, y), index)
    both = pd.concat([pd.Series(z, index) for z in (y, x)], ignore_index=True)
    places = np.where(is_gap, -1, np.arange(len(index)) + len(index) * is_true)
    return pd.Series(both.array.take(places, allow_fill=True), index)


def _column(operand: Any, position: int, shape: tuple[int, ...]) -> Any:
    if isinstance(operand, pd.DataFrame):
        return operand.iloc[:, position]
    if isinstance(operand, pd.Series):
        return operand.iloc[position]
    return operand if np.ndim(operand) == 0 else np.broadcast_to(operand, shape)[:, position]


def _where(*operands: Any) -> Any:
    like, *aligned = _aligned(operands)
    if like.ndim == 1:
        names = [x.name for x in operands if isinstance(x, pd.Series)]
        return _choose(like.index, *aligned).rename(_common_name(names))
    columns = {
        i: _choose(like.index, *(_column(x, i, like.shape) for x in aligned))
        for i in range(like.shape[1])
    }
    return pd.DataFrame(columns, like.index).set_axis(like.columns, axis=1)


def _labelled_like(like: Any, values: Any) -> Any:
    if like.ndim == 1:
        return pd.Series(values, like.index, name=like.name)
    return pd.DataFrame(values, like.index, like.columns)


class Pandas(Library):
    name = "pandas"
    classes = (pd.Series, pd.DataFrame, pd.Index, pd.api.extensions.ExtensionArray)
    priority = 4

    def function(self, name: str, args: tuple[Any, ...], kwargs: Mapping[str, Any]) -> Any:
        is_labelled = [isinstance(x, pd.Series | pd.DataFrame) for x in args]
        if name == "where":
            operands = [self.truth(args[0]), *args[1:]]
            if any(is_labelled):
                return _where(*operands)
            length = next(len(x) for x in args if isinstance(x, self.classes))
            return _choose(pd.RangeIndex(length), *operands).values
        if (
            name in ("cumsum", "cumprod")
            and isinstance(args[0], pd.Series)
            and not (args[1:] or kwargs)
        ):
            return getattr(args[0], name)()  # NumPy's would take a nullable column for floats
        result = super().function(name, args, kwargs)
        # NumPy strips the labels in those of its element-wise functions that are no ufuncs.
        is_elementwise = name == "ones_like" or _core.function_named(name) is not None
        if is_elementwise and is_labelled[0] and type(result) is np.ndarray:
            return _labelled_like(args[0], result)
        return result

    def truth(self, value: Any) -> Any:
        if isinstance(value, pd.DataFrame) and all(x.kind == "b" for x in value.dtypes):
            return value
        return super().truth(value)

    def numbers(self, value: Any) -> Any:
        dtypes = value.dtypes if isinstance(value, pd.DataFrame) else [value.dtype]
        are_numpys = all(isinstance(dtype, np.dtype) for dtype in dtypes)
        if not are_numpys and np.asarray(value.isna()).any():
            return None
        if isinstance(value, pd.DataFrame) and not are_numpys:
            return np.column_stack([np.asarray(column) for _, column in value.items()])
        return np.asarray(value)

    def part(self, destination: Any, view: Callable[[Any], Any]) -> Any:
        return self.memory(destination)

    def memory(self, destination: Any) -> Any:
        raise TypeError(
            f"a {type(destination).__name__} cannot be written to, since pandas copies on write: "
            "assign the result instead, as in table['a'] = evaluate('a + 1', table)"
        )

    def open(self, value: Any, leaf: Callable[[Any], Lazy]) -> Fused | None:
        kind = type(value)
        if kind not in (pd.Series, pd.DataFrame):
            return None
        if value.attrs or not value.flags.allows_duplicate_labels:
            return None
        if kind is pd.DataFrame:
            dtypes = set(value.dtypes)
            if len(dtypes) != 1 or not _is_fusible(dtypes.pop()):
                return None
            return Fused(self, leaf(value.to_numpy()), _Labels((value.index, value.columns)))
        array, labels = value.values, _Labels((value.index,), value.name)
        if type(array) is np.ndarray:
            return Fused(self, leaf(array), labels) if _is_fusible(value.dtype) else None
        if type(array) in _NULLABLE.values():
            return Fused(self, leaf(array._data), labels, leaf(array._mask))
        return None

    def fuse(
        self, current: Lazy, call: Written, operands: list[Fused | Lazy]
    ) -> Fused | Lazy | None:
        first = operands[0]
        if call.name in NAN_SKIPPING and call.is_translated and isinstance(first, Fused):
            return _reduction(current, call, first)
        labels = _joined(operands)
        if labels is None or not all(_is_fusible(x.dtype) for x in values_of(operands)):
            return None
        if call.form == "method":
            values = _method(call, operands) if isinstance(first, Fused) else None
            if call.name == "fillna" and isinstance(first, Fused):
                labels = first.labels
            return None if values is None else Fused(self, values, labels)
        if not call.is_translated or current.options or current.function != call.name:
            return None

        name = call.name
        is_operator = call.form != "function"
        if (
            name in KEYWORDS
            and is_operator
            and {x.dtype.kind for x in values_of(operands)} == {"b"}
        ):
            name = KEYWORDS[name]
        fused = [x for x in operands if isinstance(x, Fused)]
        is_mixed = len({len(x.labels.axes) for x in fused}) > 1
        if is_mixed and (name not in _ARITHMETIC or not is_operator or call.form == "update"):
            return None
        is_table_ufunc = len(labels.axes) == 2 and not is_operator and name != "where"
        if is_table_ufunc and not all(x.shape for x in values_of(operands)):
            return None  # a DataFrame's ufuncs take numbers as strong
        values = _elementwise(name, is_operator, values_of(operands))
        if values is None or not _is_fusible(values.dtype):
            return None
        if call.form == "update":
            labels = fused[0].labels
        if all(x.gaps is None for x in fused):
            return Fused(self, values, labels)
        parts = None if is_mixed else _nullable(name, operands, values)
        return None if parts is None else Fused(self, parts[0], labels, parts[1])

    def parts(self, fused: Fused) -> tuple[Lazy, Lazy | None]:
        return fused.values, _all_gaps(fused)

    def dtype(self, fused: Fused) -> Any:
        dtype = fused.values.dtype
        return dtype if fused.gaps is None else _nullable_dtype(dtype)

    def wrap(self, labels: _Labels, values: Any, gaps: Any) -> Any:
        if len(labels.axes) == 2:
            return pd.DataFrame(values, *labels.axes, copy=False)
        array = values if gaps is None else _NULLABLE[values.dtype.kind](values, gaps)
        return pd.Series(array, labels.axes[0], name=labels.name, copy=False)

    def kind(self, value: Any, arrays: list[Any]) -> Hashable:
        if type(value) is not pd.Series or value.attrs or not value.flags.allows_duplicate_labels:
            return None
        array, name = value.values, value.name
        if type(name) not in (str, int, type(None)):
            return None
        if type(array) is np.ndarray and _is_fusible(array.dtype):
            arrays.append(array)
            return name, array.dtype, array.shape
        if type(array) not in _NULLABLE.values():
            return None
        arrays += (array._data, array._mask)
        return name, array._data.dtype, array.shape, _nan_is_missing()

    def agree(self, values: Sequence[Any]) -> bool:
        index = values[0].index
        return all(_same_axis(index, x.index) for x in values[1:])

    def labels_again(self, fused: Fused, values: Sequence[Any]) -> Callable[[Sequence[Any]], Any]:
        axes, name = fused.labels
        position = [x.index is axes[0] for x in values].index(True)
        return lambda others: _Labels((others[position].index,), name)


@functools.cache
def _nullable_dtype(dtype: np.dtype[Any]) -> Any:
    return pd.array(np.empty(0, dtype)).dtype


LIBRARY = Pandas()
