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
    "share": "The row's wins and losses against the column, with any draws between them.",
    "payoff": "The row's mean score against the column.",
    "lead": "The row's mean score less the column's.",
}
_MOST_COLUMNS: Final = 40


@dataclass(frozen=True)
class Crosstable:
    """Rows and columns are in the order of the standings."""

    leaderboard: Leaderboard
    kind: Literal["share", "payoff", "lead"]
    """The share of the points, the mean score, or for lone players the difference in score."""
    values: Floats
    """NaN where nothing is known."""
    record: HeadToHead

    @classmethod
    def of(cls, leaderboard: Leaderboard) -> Crosstable:
        record = head_to_head(leaderboard.table)
        if leaderboard.conditions.players == 1:
            leads = score_differences(leaderboard.table).estimate.copy()
            np.fill_diagonal(leads, np.nan)
            return cls(leaderboard, "lead", leads, record)
        if leaderboard.conditions.ranking == "outcome":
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
        """Three figures for the largest value, or four if it is a little past a power of ten."""
        largest = np.nanmax(np.abs(self.values), initial=0) or 1
        decimals = min(6, max(0, 2 - math.floor(math.log10(largest / 2))))
        return f"{'+' * (self.kind == 'lead')}z,.{decimals}f"

    def cell(self, row: int, column: int) -> str:
        """Such as `7-1`, `5-2-1` or `2.95`; empty if nothing is known."""
        value = float(self.values[row, column])
        if math.isnan(value):
            return ""
        if self.kind != "share":
            return format(value, self._number_format)
        record, pair = self.record, (row, column)
        draws = f"{record.draws[pair]}-" if record.draws[pair] else ""
        return f"{record.wins[pair]}-{draws}{record.losses[pair]}"

    def cycles(self) -> list[list[str]]:
        """Rings of entrants in which each clearly beats the next."""
        agents = self.agents
        return [[agents[row] for row in ring] for ring in cycles(self.leaderboard.table)]

    def to_json(self) -> dict[str, Any]:
        """Square tables, indexed by row and then column."""
        counts = {key: getattr(self.record, key).tolist() for key in ("wins", "draws", "losses")}
        return {"agents": self.agents, self.kind: self._known(), **counts, "cycles": self.cycles()}

    def table(self) -> Table:
        """The cross table as people read it. Columns are headed by their rows' numbers."""
        agents, game = self.agents, self.leaderboard.game
        rows = [
            {"game": game, "row": number, "agent": agent, "v": dict(zip(agents, own, strict=True))}
            for number, (agent, own) in enumerate(zip(agents, self._known(), strict=True), 1)
        ]
        columns = [
            Column(str(column + 1), partial(self._cell_of, column), right=True)
            for column in range(min(len(agents), _MOST_COLUMNS))
        ]
        notes = [self.caption]
        if len(agents) > _MOST_COLUMNS:
            notes.append(f"The first {_MOST_COLUMNS} columns; --format csv gives all.")
        notes += [f"A cycle: {' beats '.join([*ring, ring[0]])}." for ring in self.cycles()]
        names = [Column("#", "row", "d"), Column("Agent", "agent")]
        return Table([*names, *columns], rows, f"{game}: head to head", notes)

    def _cell_of(self, column: int, row: Row) -> str:
        return self.cell(row["row"] - 1, column) or "."

    def _known(self) -> list[list[float | None]]:
        return [[None if math.isnan(v) else v for v in row] for row in self.values.tolist()]
