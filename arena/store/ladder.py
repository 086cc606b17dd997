"""Stores what a ladder has besides its tournament. A database holds at most one ladder."""

from __future__ import annotations

import sqlite3
from collections.abc import Mapping
from typing import Literal, NamedTuple, TypeAlias

StateField: TypeAlias = Literal["url", "paused", "deadline", "finals"]
"""The fields of `LadderState` that can change."""


class LadderState(NamedTuple):
    """Which tournament the ladder is, and what its organiser has set."""

    tournament: int
    url: str
    """The address at which it was last served, which invitations link to."""
    paused: bool
    deadline: float | None
    """When uploads close, in seconds since 1970."""
    finals: int | None
    """The tournament of the latest finals, unless they were called off."""


class LadderStore:
    """Reads and writes the ladder's state. The caller holds a transaction around writes."""

    def __init__(self, connection: sqlite3.Connection) -> None:
        self._sql = connection.execute

    def add(self, tournament: int) -> None:
        self._sql("INSERT INTO ladder (tournament) VALUES (?)", (tournament,))

    def state(self) -> LadderState | None:
        """The state, or None if the database has never been served."""
        row = self._sql(f"SELECT {', '.join(LadderState._fields)} FROM ladder").fetchone()
        return LadderState(*row) if row else None

    def set(self, field: StateField, value: object) -> None:
        self._sql(f"UPDATE ladder SET {field} = ?", (value,))

    def reserve_repetitions(self, count: int) -> range:
        """Repetitions, and so seeds, that have never been handed out, whether or not played."""
        [(end,)] = self._sql(
            "UPDATE ladder SET repetitions = repetitions + ? RETURNING repetitions", (count,)
        )
        return range(end - count, end)

    def record_ratings(self, time: float, by_label: Mapping[str, float]) -> None:
        """Notes what the standings showed at a moment. Only the chart of its past reads this."""
        for label, value in by_label.items():
            self._sql("REPLACE INTO rating_history VALUES (?, ?, ?)", (label, time, value))

    def ratings_of(self, label: str) -> list[tuple[float, float]]:
        """The times and values that were recorded for an entrant, oldest first."""
        query = "SELECT time, value FROM rating_history WHERE label = ? ORDER BY time"
        return self._sql(query, (label,)).fetchall()
