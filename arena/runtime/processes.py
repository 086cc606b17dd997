"""Starts child processes that never outlive their parent: workers, engines and fork servers."""

from __future__ import annotations

import os
import secrets
import signal
import socket
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from functools import cached_property
from pathlib import Path
from typing import IO, Any, Final, Self, cast

import psutil

from arena.runtime.channel import Channel
from arena.runtime.process_tree import MARKER, ProcessTree, remove_folder

ONE_THREAD: Final = dict.fromkeys(
    (
        "OMP_NUM_THREADS",
        "MKL_NUM_THREADS",
        "OPENBLAS_NUM_THREADS",
        "NUMBA_NUM_THREADS",
        "VECLIB_MAXIMUM_THREADS",
    ),
    "1",
)
"""The environment that holds numerical libraries to one compute thread."""

AGENT_VARIABLES: Final = {**ONE_THREAD, "PYTHONHASHSEED": "0", "PYTHONFAULTHANDLER": "1"}
"""What agents run with: one compute thread, and sets that iterate alike in every run."""

KILLED_FROM_OUTSIDE: Final = (-signal.SIGKILL, -signal.SIGTERM, -signal.SIGHUP, -signal.SIGINT)
"""The statuses of a process that a person or the system may have ended."""

ATTEMPTS: Final = 3
"""How often work is tried if its process is killed from outside, before the agent is blamed."""


_GUARD: Final = """trap '' HUP; read _; "$@"; kill -s KILL 0"""
"""A shell script that waits for its input to close, runs its arguments, and kills its group."""


class Child:
    """A program that ends, with every process that it started, on `kill` or when this one dies.

    Its process group is led by a shell that waits on a pipe from us. However we die, the pipe
    closes and the shell ends the program's processes, even if they are stuck in compiled code.
    """

    def __init__(self, command: Sequence[str], **popen_options: Any) -> None:
        parent = os.environ.get(MARKER) or tempfile.gettempdir()
        self.folder = Path(parent, f"arena-{secrets.token_hex(6)}")
        """A place for temporary files, to be made when it is needed. It ends with the child."""
        marker = {MARKER: str(self.folder)}
        given = popen_options.get("env")
        popen_options["env"] = {**(os.environ if given is None else given), **marker}
        self._socket: socket.socket | None = None
        older = psutil.pids()
        self._guard = subprocess.Popen(
            ["/bin/sh", "-c", _GUARD, "guard", *python_command(ProcessTree.__module__)],
            env={**os.environ, **marker},
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            process_group=0,
        )
        self.tree = ProcessTree(self._guard.pid, self.folder, older)
        """The child's processes, to list or to freeze."""
        try:
            self.process = subprocess.Popen(command, process_group=self._guard.pid, **popen_options)
        except BaseException:
            self._end_tree()
            raise

    @classmethod
    def python(cls, module: str, *descriptors: int, **popen_options: Any) -> Self:
        """Runs a module, which reaches `channel` with `Channel.to_parent`.

        It inherits the `descriptors`, and finds their numbers in `sys.argv[2:]`.
        """
        ours, theirs = socket.socketpair()
        with ExitStack() as undo, theirs:
            undo.enter_context(ours)
            passed = (theirs.fileno(), *descriptors)
            child = cls(python_command(module, *passed), pass_fds=passed, **popen_options)
            undo.pop_all()
        child._socket = ours
        return child

    @cached_property
    def channel(self) -> Channel:
        """Talks to a module from `python`, or to a program whose `stdin` and `stdout` are pipes."""
        process = self.process
        reader, writer = self._socket or process.stdout, self._socket or process.stdin
        if reader is None or writer is None:
            raise ValueError("a channel needs stdin=subprocess.PIPE and stdout=subprocess.PIPE")
        return Channel(reader.fileno(), writer.fileno(), lambda: process.poll() is not None)

    def kill(self) -> int:
        """Ends the program and all that it started, closes its pipes and returns its status."""
        self._end_tree()
        self.process.kill()  # It may have left the group and changed its environment.
        for pipe in (self.process.stdin, self.process.stdout, self.process.stderr, self._socket):
            if pipe is not None:
                with suppress(BrokenPipeError):
                    pipe.close()
        status = self.process.wait()
        remove_folder(self.folder)
        return status

    def _end_tree(self) -> None:
        if self._guard.returncode is None:
            self.tree.kill()
            cast("IO[bytes]", self._guard.stdin).close()
            self._guard.wait()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.kill()


def describe_exit(status: int) -> str:
    """A return code in words."""
    if status < 0:
        return f"was killed by signal {-status} ({signal.strsignal(-status)})"
    return f"exited with status {status}"


def usable_cores() -> int:
    """How many cores this process may run on."""
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def python_command(module: str, *descriptors: int, flags: Sequence[str] = ()) -> list[str]:
    """The command that runs a module unbuffered, importing nothing from the current folder."""
    return [sys.executable, "-P", "-u", *flags, "-m", module, *map(str, descriptors)]


def python_environment() -> dict[str, str]:
    """The environment of a worker: ours, with `AGENT_VARIABLES`."""
    return {**os.environ, **AGENT_VARIABLES}
