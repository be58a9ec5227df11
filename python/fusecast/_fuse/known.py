"""The functions and methods that a region may call, and the arguments that it understands."""

import builtins
import math
import operator
import sys
from enum import IntEnum
from typing import Any

import numpy as np

from fusecast import _core


class Form(IntEnum):
    """As in python/src/fuse/calls.c. Those up to FULL_LIKE are work for the engine."""

    ELEMENTWISE = 0
    FLOAT_ONLY = 1
    OUTER = 2
    CLIP = 3
    ROUND = 4
    ROUTINE = 5
    ROUTINE_OF_FLOATS = 6
    REDUCTION = 7
    DENSE_ROUTINE = 8
    FALLIBLE_ROUTINE = 9
    JOIN = 10
    LOOK_UP = 11
    BINCOUNT = 12
    CAST = 13
    COPY_IN_C_ORDER = 14
    FULL_LIKE = 15
    EMPTY_LIKE = 16
    AS_ARRAY = 17
    LENGTH = 18
    OF_NUMBERS = 19
    UNFUSED = 20


_ROLES = (
    *("x", "y", "z", "out", "axis", "dtype", "keepdims", "ddof"),
    *("option", "other_option", "weights", "mask"),
)

# By address, since hashing an unknown object could run its code.
_FORMS: dict[int, Form] = {}
# What a call is likely to be where only its name is known, as in `xp.exp(x)` and `x.sum()`.
FORMS_BY_NAME: dict[str, Form] = {}


def form_of(function: object) -> Form | None:
    return _FORMS.get(id(function))


def _add(function: Any, form: Form, parameters: str, detail: str = "", key: Any = None) -> None:
    """`parameters` is as in a `def`. Each is named for its role, or is `keyword=role`."""
    words = parameters.split()
    positional = words[: words.index("*")] if "*" in words else words
    by_keyword = words[words.index("/") :] if "/" in words else words
    roles = {word: _ROLES.index(word.rpartition("=")[2]) for word in words if word not in "*/"}
    _core.add_known_function(
        key or id(function),
        function,
        form,
        detail,
        bytes(roles[word] for word in positional if word != "/"),
        {word.partition("=")[0]: roles[word] for word in by_keyword if word in roles},
    )
    _FORMS[id(function)] = form


def _add_numpy(names: str, form: Form, parameters: str, detail: str = "") -> None:
    for name in names.split():
        if hasattr(np, name):
            _add(getattr(np, name), form, parameters, detail)
            FORMS_BY_NAME[name] = form


def _add_method(name: str, form: Form, parameters: str, detail: str = "") -> None:
    _add(getattr(np.ndarray, name), form, parameters, detail, key=name)
    FORMS_BY_NAME[name] = form


def _add_ufuncs() -> None:
    for name, ufunc in vars(np).items():
        own = _core.function_named(name) if isinstance(ufunc, np.ufunc) else None
        if own and form_of(ufunc) is None:
            _add(ufunc, Form.ELEMENTWISE, "x y / out" if ufunc.nin == 2 else "x / out", own)
            if ufunc.nin == 2:
                _add(ufunc.outer, Form.OUTER, "x y /", own, key=id(ufunc))
        if own:
            FORMS_BY_NAME[name] = Form.ELEMENTWISE
    _add_numpy("where", Form.ELEMENTWISE, "x y z /", "where")
    _add_numpy("outer", Form.OUTER, "a=x b=y", "multiply")
    _add_numpy("clip", Form.CLIP, "a=x a_min=y a_max=z out")
    _add_method("clip", Form.CLIP, "x / min=y max=z out")
    _add_numpy("round around", Form.ROUND, "a=x decimals=y")
    _add_method("round", Form.ROUND, "x / decimals=y")
    _add_method("conj", Form.UNFUSED, "x /")


def _add_reductions() -> None:
    for names, parameters in {
        "sum prod": "axis dtype out * keepdims initial=option where=mask",
        "mean": "axis dtype out * keepdims where=mask",
        "min max": "axis out * keepdims initial=option where=mask",
        "any all": "axis out * keepdims where=mask",
        "argmin argmax": "axis out * keepdims",
        "var std": "axis dtype out ddof * keepdims where=mask",
    }.items():
        for name in names.split():
            aliases = f"{name} a{name}" if name in ("min", "max") else name
            _add_numpy(aliases, Form.REDUCTION, f"a=x {parameters}", name)
            _add_method(name, Form.REDUCTION, f"x / {parameters}", name)


def _add_routines() -> None:
    """Only those that never return their operand. The role `axis` takes None for left out."""
    if np.lib.NumpyVersion(np.__version__) >= "2.3.0":  # before, its result could be an int
        _add_numpy("count_nonzero", Form.ROUTINE, "a=x axis", "count_nonzero")
    for form, names, parameters in (
        (Form.ROUTINE, "roll", "a=x shift=z axis"),
        (Form.ROUTINE, "diff", "a=x * axis=z"),
        (Form.ROUTINE_OF_FLOATS, "nansum nanprod nanmean nanmin nanmax", "a=x axis * keepdims"),
        (Form.ROUTINE_OF_FLOATS, "nanvar nanstd", "a=x axis * ddof keepdims"),
        (Form.ROUTINE_OF_FLOATS, "ptp", "a=x axis * keepdims"),
        (Form.ROUTINE_OF_FLOATS, "nan_to_num", "x * nan=option posinf=other_option neginf=ddof"),
        (Form.ROUTINE_OF_FLOATS, "isclose", "a=x b=y rtol=option atol=other_option equal_nan=ddof"),
        (Form.DENSE_ROUTINE, "cumsum cumprod nancumsum nancumprod", "a=x axis"),
        (Form.DENSE_ROUTINE, "pad", "array=x pad_width=z mode=option * constant_values=ddof"),
        (Form.DENSE_ROUTINE, "isin", "element=x test_elements=y * invert=option"),
        (Form.DENSE_ROUTINE, "searchsorted", "a=x v=y side=option"),
        (Form.DENSE_ROUTINE, "interp", "x xp=y fp=weights left=option right=other_option"),
        (Form.DENSE_ROUTINE, "median nanmedian", "a=x axis * keepdims"),
        (Form.FALLIBLE_ROUTINE, "quantile nanquantile", "a=x q=y axis * keepdims"),
        (Form.FALLIBLE_ROUTINE, "percentile nanpercentile", "a=x q=y axis * keepdims"),
        (Form.FALLIBLE_ROUTINE, "nanargmin nanargmax", "a=x axis * keepdims"),
        (Form.FALLIBLE_ROUTINE, "average", "a=x axis weights * keepdims"),
        (Form.FALLIBLE_ROUTINE, "digitize", "x bins=y right=option"),
        (Form.JOIN, "concatenate stack", "x / axis=z"),
        (Form.LOOK_UP, "take", "a=x indices=y axis"),
        (Form.BINCOUNT, "bincount", "x / weights minlength=z"),
    ):
        for name in names.split():
            _add_numpy(name, form, parameters, name)
    _add(np.linalg.norm, Form.ROUTINE_OF_FLOATS, "x * axis keepdims", "linalg.norm")
    _add(operator.getitem, Form.LOOK_UP, "x y /", "getitem")
    for name in ("cumsum", "cumprod"):
        _add_method(name, Form.DENSE_ROUTINE, "x / axis", name)
    for ufunc in (np.add, np.multiply, np.minimum, np.maximum, np.fmin, np.fmax):
        name = f"{ufunc.__name__}.accumulate"
        _add(ufunc.accumulate, Form.DENSE_ROUTINE, "array=x axis=z", name, key=id(ufunc))
    FORMS_BY_NAME["accumulate"] = Form.DENSE_ROUTINE


def _add_makers() -> None:
    _add_method("astype", Form.CAST, "x / dtype")
    _add_numpy("copy", Form.CAST, "a=x")
    _add_method("copy", Form.COPY_IN_C_ORDER, "x /")
    _add_numpy("zeros_like", Form.FULL_LIKE, "a=x dtype", "0")
    _add_numpy("ones_like", Form.FULL_LIKE, "a=x dtype", "1")
    _add_numpy("full_like", Form.FULL_LIKE, "a=x fill_value=y dtype")
    _add_numpy("empty_like", Form.EMPTY_LIKE, "x / dtype")
    _add_numpy("asarray asanyarray", Form.AS_ARRAY, "a=x dtype")
    _add_numpy("zeros ones empty", Form.UNFUSED, "shape=x dtype")
    _add_numpy("full", Form.UNFUSED, "shape=x fill_value=y dtype")
    _add_numpy("arange", Form.UNFUSED, "x y z / dtype")
    _add_numpy("reshape transpose expand_dims broadcast_to", Form.UNFUSED, "x y / * axis")
    _add_numpy("flip squeeze", Form.UNFUSED, "x axis")
    _add_numpy("swapaxes moveaxis", Form.UNFUSED, "x y z /")
    _add_numpy("linspace", Form.UNFUSED, "x y num=z * endpoint=option dtype")
    _add_numpy("real imag ravel shape size ndim", Form.UNFUSED, "x /")
    for name in ("reshape", "transpose", "ravel"):
        _add_method(name, Form.UNFUSED, "x y y y y y y /")


def _add_for_numbers() -> None:
    _add(builtins.abs, Form.ELEMENTWISE, "x /", "absolute")
    _add(builtins.len, Form.LENGTH, "x /")
    names = (
        "sqrt exp log log2 log10 sin cos tan atan atan2 tanh hypot pow fabs floor ceil erf gamma"
    )
    classes = (int, float, complex, bool, np.float32, np.float64, np.int32, np.int64)
    for function in (min, max, round, *classes, *(getattr(math, name) for name in names.split())):
        _add(function, Form.OF_NUMBERS, "")


def add_scipy() -> None:
    """SciPy's functions join once the program has imported them."""
    special = sys.modules.get("scipy.special")
    for name in ("erf", "erfc"):
        function = getattr(special, name, None)
        if function is not None and form_of(function) is None:
            _add(function, Form.FLOAT_ONLY, "x / out", name)


_add_ufuncs()
_add_reductions()
_add_routines()
_add_makers()
_add_for_numbers()
