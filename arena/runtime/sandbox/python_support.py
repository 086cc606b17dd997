"""Keeps Python's standard library working for a confined bot.

These replacements grant nothing: the kernel's limits hold with or without them. A fork server
installs them for its bots. An interpreter that a bot starts imports this file as `sitecustomize`.

`multiprocessing` keeps its locks and shared memory in /dev/shm, which all of a user's processes
share. It has no setting for another folder, so this module replaces parts of its internals.
"""

import ctypes
import errno
import mmap
import os
import signal
import tempfile
from collections.abc import Callable
from importlib import import_module
from typing import Any

_multiprocessing: Any = import_module("_multiprocessing")
_libc = ctypes.CDLL(None)
_SEMAPHORE_BYTES = 64


def install() -> None:
    """Moves `multiprocessing` into the scratch folder, and lets files be copied there."""
    _multiprocessing.SemLock = _SemaphoreInScratch
    shared_memory: Any = import_module("_posixshmem")
    shared_memory.shm_open = lambda name, flags, mode=0o600: os.open(_path(name), flags, mode)
    shared_memory.shm_unlink = lambda name: os.unlink(_path(name))
    import_module("multiprocessing.heap").Arena._dir_candidates = []
    for name in ("chmod", "utime"):
        setattr(os, name, _ignored_in_scratch(getattr(os, name)))


def send_signals_through(ask_parent: Callable[[int, int], None]) -> None:
    """Has arena send this process's signals to its children, which it cannot always do itself."""
    kill = os.kill

    def kill_through_parent(pid: int, number: int, /) -> None:
        is_child = pid > 0 and pid != os.getpid() and os.getpgid(pid) == os.getpgrp()
        if is_child and number in (signal.SIGKILL, signal.SIGTERM, signal.SIGINT):
            ask_parent(pid, number)
        else:
            kill(pid, number)

    os.kill = kill_through_parent


class _SemaphoreInScratch(_multiprocessing.SemLock):  # type: ignore[misc]
    """A semaphore in a mapped file. Its handle is the file's path, for new interpreters to open."""

    def __new__(cls, kind: int, value: int, maximum: int, name: str, unlink: bool) -> Any:
        with open(_path(name), "xb") as file:
            file.write(bytes(_SEMAPHORE_BYTES))
        semaphore = cls._rebuild(_path(name), kind, maximum, None)
        _libc.sem_init(ctypes.byref(semaphore._memory), 1, value)
        if unlink:
            os.unlink(_path(name))
        return semaphore

    @classmethod
    def _rebuild(cls, path: str, kind: int, maximum: int, name: None) -> Any:
        with open(path, "r+b") as file:
            memory = ctypes.c_char.from_buffer(mmap.mmap(file.fileno(), _SEMAPHORE_BYTES))
        semaphore = super()._rebuild(ctypes.addressof(memory), kind, maximum, None)
        semaphore._memory, semaphore._file = memory, path
        return semaphore

    @property
    def handle(self) -> Any:
        return self._file


def _path(name: str) -> str:
    return os.path.join(tempfile.gettempdir(), f".shared-{name.lstrip('/')}")


def _ignored_in_scratch(change: Callable[..., None]) -> Callable[..., None]:
    """`shutil.copy` and its like set a file's mode or times, which the sandbox always refuses."""

    def change_or_ignore(path: Any, *arguments: Any, **keywords: Any) -> None:
        try:
            change(path, *arguments, **keywords)
        except OSError as error:
            resolved = "" if isinstance(path, int) else os.fsdecode(os.path.realpath(path))
            is_in_scratch = resolved.startswith(tempfile.gettempdir() + os.sep)
            if error.errno != errno.EPERM or not (is_in_scratch and os.path.exists(resolved)):
                raise

    return change_or_ignore


if __name__ == "sitecustomize":
    install()
