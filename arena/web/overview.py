"""The table and charts of one leaderboard's page."""

from __future__ import annotations

import math
from dataclasses import replace
from typing import Any, Final

from arena.display.tables import Column, Table
from arena.standings import chance_of_best, rating_intervals
from arena.standings.leaderboards.columns import interval_column
from arena.standings.leaderboards.crosstable import Crosstable
from arena.standings.leaderboards.leaderboard import Leaderboard
from arena.standings.table import finite_interval
from arena.web.charts import Estimate, IntervalChart
from arena.web.curves import leaderboard_curves
from arena.web.heat_map import HeatMap
from arena.web.site_data import SiteData
from arena.web.sweep_charts import sweep_charts

MAX_PLOTTED: Final = 30
MAX_CONTENDERS: Final = 8


def overview(data: SiteData, leaderboard: Leaderboard) -> dict[str, Any]:
    """The values that the standings' part of a page is filled with."""
    rows, crosstable = leaderboard.standings, Crosstable.of(leaderboard)
    chances = chance_of_best(leaderboard.table).tolist()
    intervals = rating_intervals(leaderboard.table)
    skills = [
        Estimate(row.agent, row.mu if row.group else math.nan, low, high, row.rating)
        for row, low, high in zip(rows, intervals.low, intervals.high, strict=True)
    ]
    contenders = sorted(
        ((row.agent, p) for row, p in zip(rows, chances, strict=True) if not math.isnan(p)),
        key=lambda contender: -contender[1],
    )
    return {
        "standings": _standings(leaderboard, skills, chances),
        "row_pages": data.pages_of_rows(leaderboard),
        "plots": [plot for plot in _plots(leaderboard, skills) if plot.rows],
        "contenders": contenders[:MAX_CONTENDERS],
        "grouped": round(sum(chance for _, chance in contenders)) > 1,
        "heat": HeatMap.of(crosstable),
        "cycles": crosstable.cycles(),
        "sweeps": sweep_charts(leaderboard),
        "curves": leaderboard_curves(data.connection, leaderboard),
    }


def percent(chance: float) -> str:
    """Formats a probability as a percentage, without ever rounding it to 0% or 100%."""
    if math.isnan(chance):
        return ""
    return "<1%" if chance < 0.005 else ">99%" if chance > 0.995 else f"{chance:.0%}"


def _standings(leaderboard: Leaderboard, skills: list[Estimate], chances: list[float]) -> Table:
    """The terminal's table, with the columns that a page has room for."""
    table = leaderboard.tables()[0]
    rows = [
        {**row, "mu_interval": finite_interval(skill.low, skill.high), "chance": chance}
        for row, skill, chance in zip(table.rows, skills, chances, strict=True)
    ]
    columns = list(table.columns)
    headers = [column.header for column in columns]
    if "Forfeits" not in headers:
        columns.append(Column("Forfeits", lambda _: "0", right=True))
    added = []
    if not all(map(math.isnan, chances)):
        added.append(Column("Chance best", lambda row: percent(row["chance"]), right=True))
    if "95% interval" not in headers:
        added.insert(0, interval_column("mu", "z.1f"))
    # They go after the first two columns of figures, but never between a score and its interval.
    place = headers.index("95% interval") + 1 if "95% interval" in headers else 4
    columns[place:place] = added
    # One seed gives no intervals, and on a phone their empty column would hide the others.
    columns = [c for c in columns if c.header != "95% interval" or any(map(c.cell, rows))]
    notes = [note for note in table.notes if note != leaderboard.format]  # It heads the page.
    return replace(table, columns=columns, rows=rows, notes=notes)


def _plots(leaderboard: Leaderboard, skills: list[Estimate]) -> list[IntervalChart]:
    rows = leaderboard.standings[:MAX_PLOTTED]
    part = f" Only the first {len(rows)} entrants are drawn." if len(rows) < len(skills) else ""
    caption = "Each entrant's estimated skill, with its 95% interval."
    if leaderboard.table.rating != "elo":
        caption += " The tick is the rating."
    plots = [IntervalChart.of("Skill", caption + part, skills[:MAX_PLOTTED])]
    if leaderboard.table.by_score:
        scores = [
            Estimate(row.agent, row.mean_score, *(row.score_interval or (math.nan, math.nan)))
            for row in rows
            if row.mean_score is not None
        ]
        caption = "Mean reward per round, with its 95% interval."
        plots.insert(0, IntervalChart.of("Score", caption + part, scores))
    return plots
