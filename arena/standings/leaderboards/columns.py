"""Chooses and formats the columns of the table of standings."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from functools import partial
from typing import Any

from arena.display.tables import Column, Row, Table
from arena.display.words import span
from arena.standings import Standings


def standings_table(standings: Standings, title: str, notes: Sequence[str]) -> Table:
    """The table of standings. Its first column of figures is the one that orders the rows."""
    conditions = standings.conditions
    rows: list[dict[str, Any]] = [
        {"game": conditions.title} | row.to_json(conditions.clock) for row in standings.rows
    ]
    digits = digits_for(row["mean_score"] for row in rows)
    rating = Column("Rating", partial(_rating, standings.rating == "elo"), right=True)
    skill = Column("Skill", _skill, right=True)
    skills = [skill, rating] if standings.ordered_by in ("mu", "stage_reached") else [rating, skill]
    scores = [Column("Score", "mean_score", digits), interval_column("mean_score", digits)]
    matches = Column("Matches", "matches", ",d")
    if conditions.by_outcome:
        figures = [
            *skills,
            matches,
            Column("Won", "wins", ",d"),
            Column("Drawn", "draws", ",d"),
            Column("Lost", "losses", ",d"),
        ]
    else:
        by_skill = standings.ordered_by in ("mu", "rating")
        figures = [skills[0], *scores] if by_skill else scores
    for name in conditions.measures:
        own_digits = digits_for(row[name] for row in rows)
        figures.append(Column(figure_name(name, standings), name, own_digits))
        key = interval_key(name)
        if any(row[key] for row in rows):
            figures.append(Column("± 95%", partial(_half_width, key, own_digits), right=True))
    if not conditions.by_outcome:
        figures += [rating, matches] if standings.by_score else [matches]
    if standings.ordered_by == "stage_reached":
        figures.insert(0, Column("Reached", "stage_reached"))
    if conditions.clock:
        seconds = digits_for(row["mean_seconds"] for row in rows)
        figures.append(Column("Seconds a match", "mean_seconds", seconds))
    if standings.self_play:
        figures.append(Column("Self-play", "self_play", digits))
    if standings.has_several_groups:
        figures.append(Column("Group", "group", "d"))
    if any(row["forfeits"] for row in rows):
        figures.append(Column("Forfeits", _forfeits))
    columns = [Column("#", "rank", "d"), Column("Agent", "agent"), *figures]
    return Table(columns, standings.with_self_play(rows), title, notes)


def figure_name(key: str, standings: Standings) -> str:
    """The heading of a figure in the rows of some standings, such as a measure."""
    skill = "Elo" if standings.rating == "elo" else "Skill"
    known = {"mu": skill, "mean_score": "Score", "final_score": "Score, last 10%"}
    return known.get(key) or heading(key)


def heading(key: str) -> str:
    """The name of a measure or a curve as a heading: `mean_regret` becomes `Mean regret`."""
    return key.replace("_", " ").capitalize()


def interval_key(key: str) -> str:
    """The key of a figure's interval."""
    return "score_interval" if key == "mean_score" else f"{key}_interval"


def interval_column(key: str, number_format: str) -> Column:
    """The column of a figure's interval, given the key of the figure."""
    interval = interval_key(key)
    return Column("95% interval", lambda row: span(row[interval], number_format), right=True)


def digits_for(values: Iterable[float | None]) -> str:
    """A number format that shows a column's largest value to about four significant digits.

    It has more decimals if one huge value would otherwise make the others look alike.
    """
    sizes = sorted(abs(value) for value in values if value) or [1.0]
    decimals = 3 - math.floor(math.log10(sizes[-1]))
    decimals = max(decimals, 1 - math.floor(math.log10(sizes[len(sizes) // 2])))
    return f"z,.{min(6, max(0, decimals))}f"


def skill_text(row: Row) -> str:
    """Formats a row's mu and sigma."""
    return f"{row['mu']:.1f} ± {row['sigma']:.1f}"


def _half_width(key: str, number_format: str, row: Row) -> str:
    return format((row[key][1] - row[key][0]) / 2, number_format) if row[key] else ""


def _skill(row: Row) -> str:
    """A row's skill, or a blank for an entrant that was never ranked against another."""
    return skill_text(row) if row["group"] else ""


def _rating(is_elo: bool, row: Row) -> str:
    """Formats a row's rating. It is blank for an entrant that was never ranked against another."""
    return format(row["rating"], "z.0f" if is_elo else "z.1f") if row["group"] else ""


def _forfeits(row: Row) -> str:
    return ", ".join(f"{count} {reason}" for reason, count in row["forfeits"].items())
