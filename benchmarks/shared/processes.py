"""Starts commands in the background, and measures them with all their processes."""

import subprocess
from collections.abc import Callable
from contextlib import suppress

import psutil


def start(*command: object, **options) -> psutil.Popen:
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    return psutil.Popen([*map(str, command)], **quiet, **options)


def total(parent: psutil.Process, measure: Callable[[psutil.Process], float]) -> float:
    """The sum of a measure over a process and all its descendants."""
    result = 0.0
    for process in (parent, *parent.children(recursive=True)):
        with suppress(psutil.Error):
            result += measure(process)
    return result


def total_bytes(parent: psutil.Process) -> float:
    """The memory of a process and its descendants. On Linux, a page that they share counts once."""

    def own_share(process: psutil.Process) -> float:
        memory = process.memory_full_info()
        return getattr(memory, "pss", memory.rss)

    return total(parent, own_share)
