"""Charts of results against a swept option, or against the number of a checkpoint."""

from __future__ import annotations

import numpy as np

from arena.display.plots import Panel
from arena.standings.leaderboards.leaderboard import Leaderboard
from arena.standings.leaderboards.suites import Suite
from arena.web.charts import GRID, Axis, Line, LineChart
from arena.web.curves import MAX_SERIES


def sweep_charts(standings: Leaderboard | Suite) -> list[LineChart]:
    """A chart for each figure against each number in which the entrants or the games differ."""
    return list(map(_chart, standings.sweep_panels()))


def _chart(panel: Panel) -> LineChart:
    caption, curves = "With 95% intervals. Tap a name to hide or show its line.", panel.curves
    if len(curves) > MAX_SERIES:
        caption += f" Only the first {MAX_SERIES} lines are drawn."
        curves = curves[:MAX_SERIES]
    # Each has shape (4, points), with the rows x, y, and the band's lower and upper edges.
    tables = [
        np.array([np.log10(each.x) if panel.log_x else each.x, each.y, *each.band()])
        for each in curves
    ]
    everything = np.hstack(tables)
    x_axis = Axis.around(everything[0], logarithmic=panel.log_x)
    y_axis = Axis.around(everything[1:])
    lines = []
    for curve, (x, y, low, high) in zip(curves, tables, strict=True):
        across = [round(GRID * x_axis.at(each) / 100, 1) for each in x.tolist()]
        lines.append(Line.of(curve.label, across, y_axis, y, [high, low]).with_dots())
    scale = " (log scale)" if panel.log_x else ""
    title = f"{panel.y_label} against {panel.x_label}"
    return LineChart(title, caption, panel.x_label + scale, x_axis, y_axis, lines)
