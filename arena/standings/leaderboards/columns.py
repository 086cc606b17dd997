"""Chooses and formats the columns of the table of standings."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from functools import partial
from typing import Any

from arena.display.tables import Column, Row, Table
from arena.display.words import span
from arena.matches.conditions import Conditions
from arena.standings import Standings


def standings_tables(
    standings: Standings, conditions: Conditions, title: str, notes: Sequence[str]
) -> list[Table]:
    """The table of standings. Its first column of figures is the one that orders the rows."""
    rows: list[dict[str, Any]] = [
        {"game": conditions.title} | row.to_json() for row in standings.rows
    ]
    digits = _digits(row["mean_score"] for row in rows)
    ratings = [Column("Rating", partial(_rating, standings.rating == "elo"), right=True)]
    if conditions.by_outcome:
        figures = [
            *ratings,
            Column("Skill", lambda row: f"{row['mu']:.1f} ± {row['sigma']:.1f}", right=True),
            Column("Matches", "matches", ",d"),
            Column("Won", "wins", ",d"),
            Column("Drawn", "draws", ",d"),
            Column("Lost", "losses", ",d"),
        ]
    else:
        figures = [
            Column("Score", "mean_score", digits),
            Column("95% interval", lambda row: span(row["score_interval"], digits), right=True),
        ]
    for name in conditions.measures:
        header = name.replace("_", " ").capitalize()
        figures.append(Column(header, name, _digits(row[name] for row in rows)))
    if not conditions.by_outcome:
        figures += [*ratings, Column("Matches", "matches", ",d")]
    if standings.self_play:
        rows = [row | {"self_play": standings.self_play.get(row["agent"])} for row in rows]
        figures.append(Column("Self-play", "self_play", digits))
    if any((row["group"] or 0) > 1 for row in rows):
        figures.append(Column("Group", "group", "d"))
    if any(row["forfeits"] for row in rows):
        figures.append(Column("Forfeits", _forfeits))
    return [
        Table([Column("#", "rank", "d"), Column("Agent", "agent"), *figures], rows, title, notes)
    ]


def _digits(values: Iterable[float | None]) -> str:
    """A number format that shows a column's largest value to about four significant digits."""
    largest = max((abs(value) for value in values if value), default=1.0)
    return f"z,.{min(6, max(0, 3 - math.floor(math.log10(largest))))}f"


def _rating(is_elo: bool, row: Row) -> str:
    """Formats a row's rating. It is blank for an entrant that was never ranked against another."""
    return format(row["rating"], "z.0f" if is_elo else "z.1f") if row["group"] else ""


def _forfeits(row: Row) -> str:
    return ", ".join(f"{count} {reason}" for reason, count in row["forfeits"].items())
