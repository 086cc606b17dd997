"""Results against a swept option, or against the number of a checkpoint, as panels to draw."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping, Sequence
from typing import Final, NamedTuple

import numpy as np

from arena.display.plots import Curve, Panel
from arena.entrants.entry import Entry
from arena.standings import Standings
from arena.standings.leaderboards.dots import result_dots
from arena.standings.leaderboards.sweeps import entrant_sweeps, game_sweeps

_MAX_SWEEPS: Final = 6


class Point(NamedTuple):
    """An entrant's result."""

    value: float | None
    interval: Sequence[float] | None


Figures = Mapping[str, Mapping[str, Point]]
"""Results by the heading of the figure, and then by the entrant's label."""


def figures_of(table: Standings) -> Figures:
    """The figure that orders the standings, and any regret."""
    measures = [name for name in table.conditions.measures if "regret" in name]
    return {
        dots.label: {
            row.agent: Point(value, interval)
            for row, value, interval in zip(table.rows, dots.values, dots.intervals, strict=True)
            if table.by_score or row.group == 1  # Skills compare only within a group.
        }
        for dots in result_dots(table, len(table.rows), measures)
    }


def against_entrants(entries: Sequence[Entry], figures: Figures) -> list[Panel]:
    """Each figure against each option that the entrants sweep."""
    panels: list[Panel] = []
    for sweep in entrant_sweeps(entries)[:_MAX_SWEEPS]:
        for y_label, results in figures.items():
            series = {
                name: [(x, results[label]) for x, label in points if label in results]
                for name, points in sweep.series.items()
            }
            panels += _panel(series, sweep.x_label, y_label)
    return panels


def against_games(tables: Sequence[Standings], agents: Sequence[str]) -> list[Panel]:
    """Each entrant's figures against each option that the games of a suite sweep."""
    games = [table.conditions for table in tables]
    figures = {game.title: figures_of(table) for game, table in zip(games, tables, strict=True)}
    panels: list[Panel] = []
    for sweep in game_sweeps(games)[:_MAX_SWEEPS]:
        swept = [figures[game] for points in sweep.series.values() for _, game in points]
        for y_label in (label for label in swept[0] if all(label in each for each in swept)):
            series = {
                f"{agent} in {name}" if len(sweep.series) > 1 else agent: [
                    (x, figures[game][y_label].get(agent, Point(None, None))) for x, game in points
                ]
                for agent in agents
                for name, points in sweep.series.items()
            }
            panels += _panel(series, sweep.x_label, y_label)
    return panels


def _panel(
    series: Mapping[str, Sequence[tuple[float, Point]]], x_label: str, y_label: str
) -> Iterator[Panel]:
    """One panel, or none if no series has two results."""
    curves = []
    for name, points in series.items():
        known = [(x, y, *(ends or [math.nan] * 2)) for x, (y, ends) in points if y is not None]
        if len(known) > 1:
            x, y, low, high = np.transpose(known)
            curves.append(Curve(name, x, y, np.array([y - low, high - y])))
    if curves:
        values = np.unique(np.concatenate([curve.x for curve in curves]))
        yield Panel(curves, x_label, y_label, log_x=_needs_log_scale(values.tolist()))


def _needs_log_scale(values: Sequence[float]) -> bool:
    """Whether some sorted values span a factor of ten, and are spaced more evenly as logarithms."""
    if values[0] <= 0 or values[-1] < 10 * values[0]:
        return False
    gaps, ratios = np.diff(values), np.diff(np.log(values))
    return bool(ratios.std() / ratios.mean() < gaps.std() / gaps.mean())
