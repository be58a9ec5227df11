"""Explanations and reports."""


class Text(str):
    """A string that a notebook or the prompt shows as it would be printed."""

    __slots__ = ()

    def __repr__(self) -> str:
        return str(self).rstrip("\n")
