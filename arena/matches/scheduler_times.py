"""Reads from Linux how long processes have run, and how long they have waited for a core."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator
from typing import NamedTuple


class SchedulerTimes(NamedTuple):
    """Seconds, summed over threads."""

    running: float
    waiting: float
    """Ready to run, while something else had the core."""


class SchedulerReader:
    """Remembers each thread's counters, so that a reading covers the time since the last one."""

    def __init__(self) -> None:
        self._last: dict[int, dict[str, tuple[int, int]]] = {}

    def read(self, pids: Iterable[int]) -> SchedulerTimes:
        """The times of some processes since each was last read. Both are 0 without `/proc`."""
        running = waiting = 0
        for pid in pids:
            before = self._last.get(pid, {})
            self._last[pid] = now = dict(_thread_counters(pid))
            for thread, (ran, waited) in now.items():
                ran_before, waited_before = before.get(thread, (0, 0))
                running += max(ran - ran_before, 0)
                waiting += max(waited - waited_before, 0)
        return SchedulerTimes(running / 1e9, waiting / 1e9)

    def reset(self, pids: Iterable[int]) -> None:
        """Reads these processes' counters, and forgets those of any others."""
        self._last = {pid: dict(_thread_counters(pid)) for pid in pids}


def _thread_counters(pid: int) -> Iterator[tuple[str, tuple[int, int]]]:
    """Each thread's nanoseconds on a core and in the run queue, from its `schedstat` file."""
    try:
        threads = os.listdir(f"/proc/{pid}/task")
    except OSError:
        return
    for thread in threads:
        try:
            with open(f"/proc/{pid}/task/{thread}/schedstat", "rb", buffering=0) as file:
                ran, waited, _ = file.read(100).split()
        except (OSError, ValueError):  # The thread has just ended.
            continue
        yield thread, (int(ran), int(waited))
