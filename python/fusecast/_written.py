"""How a call was written, since libraries tell `a * b` from `np.multiply(a, b)`, and `s.std()`
from `np.std(s)`.

Stored pickles of lazy trees name `Written` and `Operand`, and hold their fields.
"""

import operator
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple, TypeAlias

from fusecast._operators import replace_within

Form: TypeAlias = Literal["operator", "update", "function", "method", "attribute"]

# By the name of the engine's function. `and`, `or`, `not` and `if` have no operator in Python.
OPERATORS: dict[str, Callable[..., Any]] = {
    "add": operator.add,
    "subtract": operator.sub,
    "multiply": operator.mul,
    "divide": operator.truediv,
    "floor_divide": operator.floordiv,
    "remainder": operator.mod,
    "power": operator.pow,
    "bitwise_and": operator.and_,
    "bitwise_or": operator.or_,
    "bitwise_xor": operator.xor,
    "left_shift": operator.lshift,
    "right_shift": operator.rshift,
    "negative": operator.neg,
    "positive": operator.pos,
    "absolute": operator.abs,
    "invert": operator.invert,
    "equal": operator.eq,
    "not_equal": operator.ne,
    "less": operator.lt,
    "less_equal": operator.le,
    "greater": operator.gt,
    "greater_equal": operator.ge,
    "getitem": operator.getitem,
}
COMPARISONS = frozenset({"equal", "not_equal", "less", "less_equal", "greater", "greater_equal"})
# The operator on truth values that each keyword comes to.
KEYWORDS = {"logical_and": "bitwise_and", "logical_or": "bitwise_or", "logical_not": "invert"}


def in_place(name: str) -> Callable[[Any, Any], Any]:
    """`+=` for "add"."""
    update: Callable[[Any, Any], Any] = getattr(operator, "i" + OPERATORS[name].__name__.strip("_"))
    return update


@dataclass(frozen=True, slots=True)
class Operand:
    """Stands among the arguments for one of the node's operands."""

    position: int


class Written(NamedTuple):
    form: Form
    name: str
    args: tuple[Any, ...]  # a method's object is the first
    kwargs: Mapping[str, Any]
    # The node's function, operands and options say the same in the engine's terms.
    is_translated: bool = True

    def over(self, operands: Sequence[Any]) -> "Written":
        """The call with these values in place of each `Operand`."""
        args, kwargs = replace_within(
            (self.args, dict(self.kwargs)),
            lambda x: operands[x.position] if type(x) is Operand else x,
        )
        return Written(self.form, self.name, args, kwargs, self.is_translated)


_OPERANDS = [tuple(map(Operand, range(count))) for count in range(4)]


def usual_spelling(function: str, count: int, options: Mapping[str, Any]) -> Written:
    """For a node that does not say: the operator if there is one, or else NumPy's function."""
    operands = _OPERANDS[count] if count < len(_OPERANDS) else tuple(map(Operand, range(count)))
    if function == "getitem":
        index = options["index"]
        return Written(
            "operator", function, (*operands, index[0] if len(index) == 1 else index), {}
        )
    if function in OPERATORS:
        return Written("operator", function, operands, {})
    given = {k: x for k, x in options.items() if x is not None and x is not False}
    if len(given.get("axis", ())) == 1:
        (given["axis"],) = given["axis"]
    return Written("function", function, operands, given)
