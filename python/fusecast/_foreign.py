"""The seam for operands with a meaning of their own, such as labels, sparsity or chunks.

Any operand that is not a plain array or number is offered to `handler`. A tree with a leaf that
it claims is *foreign*: building one checks nothing, and all that needs its shape or its values
is asked of the handler.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Protocol

import numpy as np

if TYPE_CHECKING:
    from fusecast._lazy import Lazy
    from fusecast._types import Options, Shape


class Handler(Protocol):
    def claims(self, value: object) -> bool: ...

    def describe(self, tree: Lazy) -> tuple[Shape, np.dtype[Any]]: ...

    def explain(self, tree: Lazy) -> str: ...

    def materialize(self, trees: Sequence[Lazy], options: Options) -> tuple[Any, ...]:
        """Compute each tree. Some of them may be plain, and `out` may be anything."""


handler: Handler | None = None


def claims(value: object) -> bool:
    return handler is not None and handler.claims(value)


def claims_out(out: object) -> bool:
    return any(map(claims, out)) if isinstance(out, tuple) else out is not None and claims(out)


def claimant() -> Handler:
    """The handler, for a caller that holds something it has claimed."""
    assert handler is not None
    return handler
