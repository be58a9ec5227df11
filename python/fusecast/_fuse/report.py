"""`f.report()`: what was fused, line by line, and why the rest was not."""

import linecache
import weakref
from collections.abc import Iterator
from dataclasses import dataclass, field
from types import CodeType

from fusecast import _core
from fusecast._text import Text

# In the order of `reason` in python/src/fuse/region.h.
_REASONS = (
    "",
    "an operand is {}: only NumPy arrays of numbers fuse, so convert it with np.asarray",
    "looking into {} runs Python code: read the value into a variable on a line before",
    "it calls or reads something of {} that we do not know: give that a line of its own",
    "these arguments are not fused: leave out keywords such as where= and order=",
    "it raises an error, or its shapes or dtypes do not fit",
    "an array is empty",
    "NumPy may raise or warn for some values, as with an integer power or a complex cast",
    "it goes on after a write: make each write a statement of its own",
    "np.errstate or a warnings filter must see NumPy's floating-point errors",
    "a debugger or a coverage tool is tracing",
    "it is so little work that NumPy is as quick",
)


@dataclass
class Notes:
    """What rewriting put into one code object."""

    name: str
    file: str
    regions: list[tuple[_core.Region, list[int]]] = field(default_factory=list)  # with lines
    unfused_calls: list[tuple[int, str, bool]] = field(default_factory=list)  # line, name, is known
    sites: list[_core.CallSite] = field(default_factory=list)
    comprehensions: list[CodeType] = field(default_factory=list)


_notes: dict[int, Notes] = {}


def keep_notes(code: CodeType, notes: Notes) -> None:
    _notes[id(code)] = notes
    weakref.finalize(code, _notes.pop, id(code), None)


def _remarks(notes: Notes) -> Iterator[tuple[int, str]]:
    for region, lines in notes.regions:
        for line, (fused, declined, why, culprit) in zip(lines, region.outcomes(), strict=True):
            if fused:
                yield line, "fused"
            if declined:
                reason = _REASONS[why].format(f"a {culprit}" if culprit else "an object")
                yield line, f"{'at times ' if fused else ''}not fused: {reason}"
    for line, name, is_known in notes.unfused_calls:
        if is_known:
            yield line, f"NumPy runs {name}: to fuse it, compute its arguments on a line before"
        else:
            yield line, f"NumPy runs {name}, so its arguments and its result are whole arrays"


def _section(notes: Notes) -> Iterator[str]:
    by_line: dict[int, dict[str, None]] = {}
    for line, remark in _remarks(notes):
        by_line.setdefault(line, {})[remark] = None
    if by_line:
        yield f"{notes.name} in {notes.file}"
    for line, remarks in sorted(by_line.items()):
        yield f"{line:5}  {linecache.getline(notes.file, line).strip()}".rstrip()
        yield from (f"         {remark}" for remark in remarks)


def report(code: CodeType) -> str:
    """Say, by source line, what the calls so far have fused, here and in the helpers."""
    if id(code) not in _notes:
        return Text("fusing is off: FUSECAST_FUSE says so, or this Python is not known")
    codes = [code]
    lines: list[str] = []
    for each in codes:
        notes = _notes[id(each)]
        lines += _section(notes)
        for inner in (*notes.comprehensions, *(site.followed() for site in notes.sites)):
            if id(inner) in _notes and not any(inner is seen for seen in codes):
                codes.append(inner)
    return Text("\n".join(lines) or "nothing has been fused: no call so far has worked on arrays")
