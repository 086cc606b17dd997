"""Confines a bot with the Linux kernel's own means, which need no privilege.

`filesystem` limits the files that it can open, with Landlock, and `system_paths` lists those that
every bot may read. `syscalls` limits its system calls, with seccomp. `scratch` is the one folder
that it can write to. `python_support` keeps Python's standard library working inside.
docs/reference/bots.md says what is and is not stopped.
"""

from __future__ import annotations

import sys
from functools import cache


@cache
def why_unavailable() -> str:
    """Why this system cannot confine a bot, or an empty string if it can."""
    if sys.platform != "linux":
        return "the sandbox needs Linux"
    import py_landlock

    try:
        py_landlock.get_abi_version()
    except py_landlock.LandlockError:
        return "the sandbox needs Linux 5.13 or later with Landlock enabled, on x86-64 or ARM64"
    try:
        import pyseccomp  # noqa: F401
    except (RuntimeError, OSError):
        return "the sandbox needs the system library libseccomp"
    return ""
