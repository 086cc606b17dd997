"""Child processes that never outlive their parent."""

from __future__ import annotations

import os
import signal
import subprocess
import sys
from collections.abc import Sequence
from contextlib import suppress
from typing import IO, Any, Final, Self, cast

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

KILLED_FROM_OUTSIDE: Final = (-signal.SIGKILL, -signal.SIGTERM, -signal.SIGHUP, -signal.SIGINT)
"""The statuses of a process that a person or the system may have ended."""

ATTEMPTS: Final = 3
"""A process killed from outside once may be bad luck; one killed every time is to blame."""

KEPT_OUTPUT: Final = 8192
"""How many of the last bytes that an agent printed are stored."""


class Child:
    """A program in its own process group, which ends on `kill` or when this process dies.

    The group's leader is a shell that waits on a pipe from us. However we die, the pipe closes
    and the shell kills the group, even if the program is stuck in compiled code.
    """

    def __init__(self, command: Sequence[str], **popen_options: Any) -> None:
        self._guard = subprocess.Popen(
            ["/bin/sh", "-c", "read _; kill -s KILL 0"],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            process_group=0,
        )
        try:
            self.process = subprocess.Popen(command, process_group=self._guard.pid, **popen_options)
        except BaseException:
            self._end_group()
            raise

    def kill(self) -> int:
        """Ends the program and all that it started, closes its pipes and returns its status."""
        self._end_group()
        self.process.kill()  # It may have left the group.
        for pipe in (self.process.stdin, self.process.stdout, self.process.stderr):
            if pipe is not None:
                with suppress(BrokenPipeError):
                    pipe.close()
        return self.process.wait()

    def _end_group(self) -> None:
        if self._guard.returncode is None:
            kill_group(self._guard.pid)
            cast("IO[bytes]", self._guard.stdin).close()
            self._guard.wait()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.kill()


def kill_group(leader: int) -> None:
    """Kills whatever is left of a process group."""
    # macOS answers "not permitted" for a group that holds only zombies.
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(leader, signal.SIGKILL)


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
    """Runs one of our modules unbuffered, and safe from files in the current folder."""
    return [sys.executable, "-P", "-u", *flags, "-m", module, *map(str, descriptors)]


def python_environment() -> dict[str, str]:
    """The environment for agents: one thread, and sets that iterate alike in every run."""
    return {**os.environ, **ONE_THREAD, "PYTHONHASHSEED": "0", "PYTHONFAULTHANDLER": "1"}
