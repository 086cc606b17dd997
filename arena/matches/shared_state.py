"""A match's progress, kept in memory that a supervising process can read after a crash."""

from __future__ import annotations

import mmap
from time import monotonic
from typing import Final

MAX_ACTIONS: Final = 50_000_000
MAX_PLAYERS: Final = 64

_SEAT_ARRAYS: Final = 3
_FLOATS_END: Final = 8 * (_SEAT_ARRAYS * MAX_PLAYERS + 2)
_COUNTERS_END: Final = _FLOATS_END + 8 * 3
SIZE: Final = _COUNTERS_END + 4 * (MAX_ACTIONS + MAX_PLAYERS)
"""Bytes of address space; only the pages that a match touches take memory."""

# Indexes into `SharedMatchState.counters`.
LENGTH: Final = 0
"""How many actions the match has had."""
PLACE: Final = 1
"""The index of the match in its batch."""
BATCHES: Final = 2
"""How many batches have been sent to the worker."""

_LONGEST_HEARTBEAT_GAP: Final = 0.2
"""A supervisor beats every 50 ms, so a longer gap than this means that the run was suspended."""


class SharedMatchState:
    """Which seat is on move, its time limit, and the actions so far.

    A worker writes it at every move, which is far cheaper than sending a message.
    """

    def __init__(self, shared_file: int = -1) -> None:
        flags = mmap.MAP_PRIVATE if shared_file < 0 else mmap.MAP_SHARED
        memory = memoryview(mmap.mmap(shared_file, SIZE, flags=flags))
        floats: memoryview[float] = memory[:_FLOATS_END].cast("d")
        self.calls = floats[:MAX_PLAYERS]
        """For each seat, when its present call began; 0 while it is in none."""
        self.limits = floats[MAX_PLAYERS : 2 * MAX_PLAYERS]
        """For each seat, the seconds that its present or next call may take."""
        self.used = floats[2 * MAX_PLAYERS : 3 * MAX_PLAYERS]
        """For each seat, the seconds that it had been charged at the end of its last long call."""
        self._suspension = floats[_SEAT_ARRAYS * MAX_PLAYERS :]
        """The time of the supervisor's last heartbeat, and the sum of the long gaps before it."""
        self.counters = memory[_FLOATS_END:_COUNTERS_END].cast("q")
        self.actions = memory[_COUNTERS_END:].cast("i")

    def on_move(self) -> tuple[int, float] | None:
        """The seat whose code is running, and when that call began."""
        return next(((seat, began) for seat, began in enumerate(self.calls) if began), None)

    def played(self) -> memoryview:
        """The actions of the steps that are complete."""
        return self.actions[: self.counters[LENGTH]]

    def heartbeat(self) -> None:
        """Notes that the supervisor is running, and so that the run is not suspended."""
        self._suspension[1] = self.seconds_suspended()
        self._suspension[0] = monotonic()

    def seconds_suspended(self) -> float:
        """The total length of the gaps in the heartbeat, including one that has not yet ended."""
        last_beat, earlier_gaps = self._suspension
        gap = monotonic() - last_beat if last_beat else 0.0
        return earlier_gaps + (gap if gap > _LONGEST_HEARTBEAT_GAP else 0.0)
