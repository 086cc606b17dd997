"""A match's progress, kept in memory that a supervising process can read after a crash."""

from __future__ import annotations

import mmap
from typing import Final

MAX_ACTIONS: Final = 50_000_000
MAX_PLAYERS: Final = 64

_DEADLINES_END: Final = 8 * MAX_PLAYERS
_COUNTERS_END: Final = _DEADLINES_END + 8 * 4
SIZE: Final = _COUNTERS_END + 4 * (MAX_ACTIONS + MAX_PLAYERS)
"""Bytes of address space; only the pages that a match touches take memory."""

# Indexes into `SharedMatchState.counters`.
LENGTH: Final = 0
"""How many actions the match has had."""
IN_PLAY: Final = 1
"""1 while the move clock applies, and 0 while agents start or close."""
PLACE: Final = 2
"""The index of the match in its batch."""
BATCHES: Final = 3
"""How many batches have been sent to the worker."""


class SharedMatchState:
    """Which seat is on move, its deadline, and the actions so far.

    A worker writes it at every move, which is far cheaper than sending a message.
    """

    def __init__(self, shared_file: int = -1) -> None:
        flags = mmap.MAP_PRIVATE if shared_file < 0 else mmap.MAP_SHARED
        memory = memoryview(mmap.mmap(shared_file, SIZE, flags=flags))
        self.deadlines = memory[:_DEADLINES_END].cast("d")
        """For each seat, when its call must return; 0 while it has none."""
        self.counters = memory[_DEADLINES_END:_COUNTERS_END].cast("q")
        self.actions = memory[_COUNTERS_END:].cast("i")

    def on_move(self) -> tuple[int, float] | None:
        """The seat whose code is running, and its deadline."""
        return next(((seat, due) for seat, due in enumerate(self.deadlines) if due), None)

    def played(self) -> memoryview:
        """The actions of the steps that are complete."""
        return self.actions[: self.counters[LENGTH]]
