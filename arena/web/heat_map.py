"""The cross table as a heat map."""

from __future__ import annotations

from typing import Final, NamedTuple

import numpy as np

from arena.standings.leaderboards.crosstable import Crosstable
from arena.standings.ratings.arrays import Floats

MAX_IN_TABLE: Final = 24
MAX_IN_OVERVIEW: Final = 250
SHADES: Final = 8


class Cell(NamedTuple):
    text: str
    shade: str
    """A CSS class, from `down8` through `up0` to `up8`."""


class HeatMap(NamedTuple):
    """A table for the leading entrants, and for a large field a picture of colours alone."""

    caption: str
    rows: list[list[Cell]]
    overview: dict[str, str]
    """By shade, an SVG path with a stroke for each cell."""
    overview_size: int

    @classmethod
    def of(cls, crosstable: Crosstable) -> HeatMap | None:
        """None if no two entrants have met."""
        size = min(len(crosstable.values), MAX_IN_OVERVIEW)
        values = crosstable.values[:size, :size]
        if np.isnan(values).all():
            return None
        shown = range(min(size, MAX_IN_TABLE))
        levels = _levels(crosstable, values[: len(shown), : len(shown)]).tolist()
        rows = [
            [Cell(crosstable.cell(row, column), _shade(levels[row][column])) for column in shown]
            for row in shown
        ]
        overview = _overview(_levels(crosstable, values)) if size > MAX_IN_TABLE else {}
        return cls(crosstable.caption, rows, overview, size)


def _levels(crosstable: Crosstable, values: Floats) -> Floats:
    """Each cell's shade, from -SHADES to SHADES. General-sum payoffs use only positive shades."""
    if crosstable.kind == "share":
        return np.round((2 * values - 1) * SHADES)
    if crosstable.kind == "payoff" and not crosstable.leaderboard.conditions.zero_sum:
        values = values - np.nanmin(values, initial=np.inf)
    return np.round(values / (np.nanmax(np.abs(values), initial=0) or 1) * SHADES)


def _shade(level: float) -> str:
    return "" if np.isnan(level) else f"{'down' if level < 0 else 'up'}{abs(level):.0f}"


def _overview(levels: Floats) -> dict[str, str]:
    return {
        _shade(level): "".join(f"M{x} {y}h1" for y, x in np.argwhere(levels == level).tolist())
        for level in np.unique(levels[~np.isnan(levels)])
    }
