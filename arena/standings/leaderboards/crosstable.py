"""How each entrant did against each other one, for the terminal and the report."""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any, Final, Literal

import numpy as np

from arena.display.tables import Column, Row, Table
from arena.standings import HeadToHead, cycles, head_to_head, score_differences
from arena.standings.leaderboards.leaderboard import Leaderboard
from arena.standings.ratings.arrays import Floats

_CAPTIONS: Final = {
    "share": "The row's record against the column, as wins-losses or wins-draws-losses.",
    "payoff": "The row's mean score against the column.",
    "lead": "The row's mean score minus the column's.",
}
_MAX_COLUMNS: Final = 40


@dataclass(frozen=True)
class Crosstable:
    """A square table of each entrant's results against each other, in the standings' order."""

    leaderboard: Leaderboard
    kind: Literal["share", "payoff", "lead"]
    """What a cell holds: the row's share of the points, its mean score, or its lead in mean score.

    The lead is for one-player games, in which entrants never meet.
    """
    values: Floats
    """The cells, with shape (entrants, entrants). NaN where two entrants have no result."""
    record: HeadToHead

    @classmethod
    def of(cls, leaderboard: Leaderboard) -> Crosstable:
        record = head_to_head(leaderboard.table)
        if leaderboard.conditions.players == 1:
            leads = score_differences(leaderboard.table).estimate.copy()
            np.fill_diagonal(leads, np.nan)
            return cls(leaderboard, "lead", leads, record)
        if leaderboard.conditions.by_outcome:
            return cls(leaderboard, "share", record.share, record)
        return cls(leaderboard, "payoff", record.payoff, record)

    @property
    def agents(self) -> list[str]:
        return [row.agent for row in self.leaderboard.standings]

    @property
    def caption(self) -> str:
        return _CAPTIONS[self.kind]

    @cached_property
    def _number_format(self) -> str:
        """A format that shows the largest value to three digits, or four if it starts with a 1."""
        largest = np.nanmax(np.abs(self.values), initial=0) or 1
        decimals = min(6, max(0, 2 - math.floor(math.log10(largest / 2))))
        sign = "+" if self.kind == "lead" else ""
        return f"{sign}z,.{decimals}f"

    def cell(self, row: int, column: int) -> str:
        """Formats one cell, such as `7-1`, `5-2-1` or `2.95`. It is empty if there is no result."""
        value = float(self.values[row, column])
        if math.isnan(value):
            return ""
        if self.kind != "share":
            return format(value, self._number_format)
        record, pair = self.record, (row, column)
        draws = f"{record.draws[pair]}-" if record.draws[pair] else ""
        return f"{record.wins[pair]}-{draws}{record.losses[pair]}"

    def cycles(self) -> list[list[str]]:
        """Lists of entrants in which each clearly beats the next, and the last beats the first."""
        agents = self.agents
        return [[agents[row] for row in cycle] for cycle in cycles(self.leaderboard.table)]

    def to_json(self) -> dict[str, Any]:
        """The cross table as plain data. Each matrix is indexed by row and then by column."""
        counts = {key: getattr(self.record, key).tolist() for key in ("wins", "draws", "losses")}
        return {
            "agents": self.agents,
            self.kind: self._values_as_lists(),
            **counts,
            "cycles": self.cycles(),
        }

    def table(self) -> Table:
        """Formats the cross table for display. A column is headed by its entrant's row number."""
        agents, game = self.agents, self.leaderboard.game
        rows = [
            {"game": game, "row": number, "agent": agent, "v": dict(zip(agents, own, strict=True))}
            for number, (agent, own) in enumerate(
                zip(agents, self._values_as_lists(), strict=True), 1
            )
        ]
        columns = [
            Column(str(column + 1), partial(self._cell_of, column), right=True)
            for column in range(min(len(agents), _MAX_COLUMNS))
        ]
        notes = [self.caption]
        if len(agents) > _MAX_COLUMNS:
            notes.append(f"This shows {_MAX_COLUMNS} columns. --format csv has all.")
        notes += [f"A cycle: {' beats '.join([*cycle, cycle[0]])}." for cycle in self.cycles()]
        names = [Column("#", "row", "d"), Column("Agent", "agent")]
        return Table([*names, *columns], rows, f"{game}: head to head", notes)

    def _cell_of(self, column: int, row: Row) -> str:
        return self.cell(row["row"] - 1, column) or "."

    def _values_as_lists(self) -> list[list[float | None]]:
        return [[None if math.isnan(v) else v for v in row] for row in self.values.tolist()]
