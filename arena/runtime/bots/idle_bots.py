"""Freezes a bot that was left running between its turns, once its wait turns out to be long.

Freezing and thawing on every move would take a quarter of the time of a quick match, so the worker
skips them there. If a rival then takes its time, the worker may be deep in that rival's code. So
the fork server, which has nothing else to do during a match, freezes the bot in its place.
"""

from __future__ import annotations

import mmap
import os
import signal
from contextlib import suppress
from time import monotonic
from typing import Final

SHORT_WAIT: Final = 0.001
"""A bot that has waited longer than this for its turn may have been frozen, and must be thawed."""
SECONDS_BETWEEN_CHECKS: Final = 0.005

_SLOTS: Final = 4096
_BYTES: Final = 2 * 8 * _SLOTS


class IdleBots:
    """A table that a worker shares with a fork server, through a file. Each bot has a slot."""

    def __init__(self, descriptor: int) -> None:
        os.ftruncate(descriptor, _BYTES)
        self._memory = mmap.mmap(descriptor, _BYTES)
        self.since = memoryview(self._memory)[: _BYTES // 2].cast("d")
        """When each bot was left running, or 0 if it is on its turn or the worker has frozen it."""
        self._pids = memoryview(self._memory)[_BYTES // 2 :].cast("q")

    def add(self, pid: int) -> int:
        """Gives a bot the first free slot."""
        slot = next(slot for slot, taken in enumerate(self._pids) if not taken)
        self._pids[slot] = pid
        return slot

    def remove(self, slot: int) -> None:
        self.since[slot] = self._pids[slot] = 0

    def freeze_overdue(self, slots: int) -> None:
        """Freezes those bots in the first few slots whose wait is no longer short."""
        overdue = monotonic() - 2 * SHORT_WAIT
        for slot in range(slots):
            if (pid := self._pids[slot]) and 0 < (since := self.since[slot]) < overdue:
                with suppress(ProcessLookupError, PermissionError):
                    os.killpg(pid, signal.SIGSTOP)
                    if self.since[slot] != since:  # Its turn came just then.
                        os.killpg(pid, signal.SIGCONT)

    def close(self) -> None:
        self.since.release()
        self._pids.release()
        self._memory.close()
