"""Which of the functions that a fused function calls are fused too."""

import functools
import os
import site
import sysconfig
import weakref
from types import CodeType, FunctionType

from fusecast._fuse.rewrite import is_rewritten, rewrite

# By the address of the original code, since code from two files can compare equal.
_rewritten: dict[tuple[int, str, bool], CodeType | None] = {}


@functools.cache
def _installed_folders() -> tuple[str, ...]:
    paths = sysconfig.get_paths()
    folders = [paths["stdlib"], paths["purelib"], paths["platlib"], site.getusersitepackages()]
    folders += [*site.getsitepackages(), os.path.dirname(os.path.dirname(__file__))]
    return ("<frozen ", *(os.path.join(folder, "") for folder in folders))


def _is_own(function: FunctionType, package: str) -> bool:
    """Following stops at Python's library and at installed packages other than the caller's."""
    if str(function.__module__).partition(".")[0] == package:
        return True
    return not function.__code__.co_filename.startswith(_installed_folders())


def follow(function: FunctionType, caller: tuple[str, bool]) -> CodeType | None:
    """The code for a helper's twin, or None to call the helper as it is."""
    code = function.__code__
    key = (id(code), *caller)
    if key not in _rewritten:
        is_followed = _is_own(function, caller[0]) and not is_rewritten(code)
        _rewritten[key] = rewrite(code, function.__globals__, *caller) if is_followed else None
        weakref.finalize(code, _rewritten.pop, key, None)
    return _rewritten[key]
