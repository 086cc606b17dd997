"""Chooses the panels of dots and intervals in a leaderboard's figure."""

from collections.abc import Sequence

from arena.display.figures import MAX_ROWS, Dots
from arena.standings import Standings, rating_intervals
from arena.standings.leaderboards.columns import figure_name
from arena.standings.table import finite_interval


def standings_dots(table: Standings) -> list[Dots]:
    """The figure that orders the leading rows, and then each of the game's measures."""
    return result_dots(table, MAX_ROWS, table.conditions.measures)


def result_dots(table: Standings, count: int, names: Sequence[str]) -> list[Dots]:
    """The figure that orders the first `count` rows, and then the measures with some names."""
    rows = table.rows[:count]
    if table.by_score:
        first = Dots("Score", [row.mean_score for row in rows], [r.score_interval for r in rows])
    else:
        skills = rating_intervals(table)
        first = Dots(
            figure_name("mu", table),
            [row.mu if row.group else None for row in rows],
            list(map(finite_interval, skills.low[:count], skills.high[:count])),
        )
    measures = [
        Dots(
            figure_name(name, table),
            [row.measures[name] for row in rows],
            [row.measure_intervals[name] for row in rows],
        )
        for name in names
    ]
    return [first, *(dots for dots in measures if set(dots.values) != {None})]


def row_names(table: Standings) -> list[str]:
    """The leading rows' labels. Skills compare only within a group, so it is named if need be."""
    rows = table.rows[:MAX_ROWS]
    if table.by_score or all((row.group or 1) == 1 for row in rows):
        return [row.agent for row in rows]
    return [f"{row.agent} (group {row.group})" if row.group else row.agent for row in rows]
