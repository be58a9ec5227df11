"""Starts the `fusecast` command, which lies beside this file, without loading NumPy."""

import os
import signal
import sys


def main() -> None:
    program = os.path.join(os.path.dirname(__file__), "fusecast")
    if sys.platform == "win32":
        import subprocess

        signal.signal(signal.SIGINT, lambda *_: None)  # the command answers Ctrl-C itself
        sys.exit(subprocess.call([f"{program}.exe", *sys.argv[1:]]))
    # Python ignores it, and the command would inherit that.
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    os.execv(program, ["fusecast", *sys.argv[1:]])
