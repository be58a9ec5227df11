"""Tells the extension which thread handles signals."""

import os
import threading

from fusecast import _core


def follow_main_thread() -> None:
    _core.set_main_thread(threading.main_thread().ident)
    if hasattr(os, "register_at_fork"):
        os.register_at_fork(after_in_child=lambda: _core.set_main_thread(threading.get_ident()))
