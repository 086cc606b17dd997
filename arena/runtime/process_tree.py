"""Finds, freezes and kills all the processes that one child has started.

Run as a script, it cleans up after a `Child` whose parent has died.
"""

from __future__ import annotations

import os
import shutil
import signal
import subprocess
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Final

import psutil

MARKER: Final = "ARENA_CHILD"
"""The environment variable that marks a child's processes. It holds the path of the child's
temporary folder, which lies inside its parent's, so a marker also covers the children's children.
"""


class ProcessTree:
    """A process group, and the processes that have left it, as a daemon does with `setsid`.

    Those are recognised by their parent, or by the marker in their environment. Without a marker
    the tree is just the group, which is exact for a confined bot since it cannot leave its group.
    """

    def __init__(self, group: int, marker: Path | None = None, older: Iterable[int] = ()) -> None:
        """`older` are processes that are known to be no part of the tree."""
        self._group = group
        self._marker = marker
        self._unrelated = set(older)
        self._left_group: list[int] = []

    def pids(self) -> list[int]:
        """The ids of the processes, as of now. It takes about 2 µs for each on the machine."""
        groups = _process_groups()
        members = {pid for pid, group in groups.items() if group == self._group}
        if self._marker is not None:
            self._add_those_that_left(members, groups)
        return sorted(members)

    def freeze(self) -> None:
        """Stops the group, and the processes outside it that `pids` last found."""
        self._signal(signal.SIGSTOP)

    def thaw(self) -> None:
        """Lets the processes run again after `freeze`."""
        self._signal(signal.SIGCONT)

    def kill(self) -> None:
        """Kills every process in the tree."""
        if self._marker is not None:
            self.freeze_all()
        self._signal(signal.SIGKILL)

    def freeze_all(self, spared: Iterable[int] = ()) -> set[int]:
        """Stops each process, until none is left that could start another, and returns them."""
        seen, stopped = set(spared), set[int]()
        while found := set(self.pids()) - seen:
            _send(found, signal.SIGSTOP)
            seen |= found
            stopped |= found
        return stopped

    def _signal(self, number: int) -> None:
        try:  # noqa: SIM105  (This runs on every move, and `suppress` is slower.)
            os.killpg(self._group, number)
        except (ProcessLookupError, PermissionError):  # macOS refuses a group of zombies.
            pass
        if self._left_group:
            _send(self._left_group, number)

    def _add_those_that_left(self, members: set[int], groups: dict[int, int]) -> None:
        self._unrelated &= groups.keys()
        parents = {}
        for pid in groups.keys() - members - self._unrelated:
            with suppress(psutil.Error):
                process = psutil.Process(pid)
                parents[pid] = process.ppid()
                if Path(process.environ().get(MARKER, "")).is_relative_to(str(self._marker)):
                    members.add(pid)
        while related := {
            pid for pid in parents.keys() - members if {parents[pid], groups[pid]} & members
        }:
            members |= related
        self._unrelated = groups.keys() - members
        self._left_group = [pid for pid in members if groups[pid] != self._group]


def remove_folder(folder: str | Path) -> None:
    """Deletes a child's temporary folder, whatever the child has made of it."""
    try:
        shutil.rmtree(folder)
    except (OSError, RecursionError):
        if os.path.lexists(folder):  # It holds locked folders, or is too deep for Python.
            for command in (["chmod", "-R", "u+rwx"], ["rm", "-rf"]):
                subprocess.run([*command, folder], stderr=subprocess.DEVNULL)


def _process_groups() -> dict[int, int]:
    """The group of every process on the machine."""
    groups = {}
    for pid in psutil.pids():
        try:
            groups[pid] = os.getpgid(pid)
        except OSError:
            continue
    return groups


def _send(pids: Iterable[int], number: int) -> None:
    for pid in pids:
        with suppress(ProcessLookupError, PermissionError):
            os.kill(pid, number)


if __name__ == "__main__":
    _folder = Path(os.environ[MARKER])
    _tree = ProcessTree(os.getpgrp(), _folder)
    _send(_tree.freeze_all(spared=[os.getpid(), os.getppid()]), signal.SIGKILL)
    remove_folder(_folder)
