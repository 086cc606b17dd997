"""How far each entrant is ahead of a baseline, in every figure, paired by seed."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from arena.display.tables import Column, Row, Table, Tabulated
from arena.standings import Standings, measure_differences, rating_differences, score_differences
from arena.standings.leaderboards.columns import (
    digits_for,
    figure_name,
    interval_column,
    interval_key,
)
from arena.standings.table import finite, finite_interval


@dataclass(frozen=True, repr=False)
class Differences(Tabulated):
    """Each entrant's figures minus those of `baseline`, with 95% intervals."""

    game: str
    baseline: str
    figures: Sequence[tuple[str, str]]
    """The key of each figure in the rows, with its heading."""
    standings: Sequence[Row]
    notes: Sequence[str]

    @classmethod
    def of(cls, table: Standings, baseline: str) -> Differences:
        conditions, column = table.conditions, table.place_of(baseline)
        leads = {"mu": rating_differences(table)} if not table.by_score else {}
        if not conditions.by_outcome and table.evidence.one_field:
            leads["mean_score"] = score_differences(table)
        if table.evidence.one_field:
            leads |= {name: measure_differences(table, name) for name in conditions.measures}
        rows: list[dict[str, Any]] = [{"agent": row.agent} for row in table.rows]
        for key, lead in leads.items():
            for place, row in enumerate(rows):
                cell = place, column
                row[key] = finite(lead.estimate[cell])
                row[interval_key(key)] = finite_interval(lead.low[cell], lead.high[cell])
        del rows[column]
        figures = [(key, figure_name(key, table)) for key in leads]
        notes = [
            f"Each figure is the entrant's minus that of {baseline}, paired on the seeds that they "
            "share. Each interval is for one comparison, and does not allow for making many."
        ]
        return cls(conditions.title, baseline, figures, rows, notes)

    def to_json(self) -> dict[str, Any]:
        """The differences as plain data."""
        return {"baseline": self.baseline, "standings": list(self.standings), "notes": self.notes}

    def tables(self) -> list[Table]:
        """Formats the differences for display."""
        columns = [Column("Agent", "agent")]
        for key, header in self.figures:
            digits = "+" + digits_for(row[key] for row in self.standings)
            columns += [Column(header, key, digits), interval_column(key, digits)]
        rows = [{"game": self.game, "baseline": self.baseline, **row} for row in self.standings]
        return [Table(columns, rows, f"{self.game}: differences from {self.baseline}", self.notes)]
