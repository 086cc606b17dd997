"""The geometry of charts, in percent, so that templates draw them at any width."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Final, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from arena.standings.ratings.arrays import Floats

_TICKS: Final = 5
GRID: Final = 1000


@dataclass(frozen=True)
class Axis:
    """The range of values that a chart's axis covers."""

    low: float
    high: float
    logarithmic: bool = False
    """If true, `low` and `high` are logarithms to base 10, and so are the values to place."""

    @classmethod
    def around(cls, values: ArrayLike, *, logarithmic: bool = False) -> Axis:
        """An axis that covers the finite values, with a small margin at each end."""
        known = np.asarray(values, np.float64)
        known = known[np.isfinite(known)]
        low, high = (float(known.min()), float(known.max())) if known.size else (0.0, 0.0)
        scale = max(abs(low), abs(high))
        room = (high - low) / 25 if high - low > 1e-9 * scale else scale / 10 or 1.0
        return cls(low - room, high + room, logarithmic)

    def at(self, value: float) -> float:
        """A value's position along the axis, in percent."""
        return round(100 * (value - self.low) / (self.high - self.low), 2)

    def ticks(self) -> list[tuple[float, str]]:
        """The position and label of each tick. Ticks fall on round numbers."""
        if self.logarithmic:
            powers = range(math.floor(self.low), math.ceil(self.high))
            factors = (1,) if self.high - self.low > 2.5 else (1, 2, 5)
            values = [factor * 10.0**power for power in powers for factor in factors]
            places = [(self.at(math.log10(value)), figure(value)) for value in values]
            return [(place, label) for place, label in places if 0 <= place <= 100]
        rough = (self.high - self.low) / _TICKS
        power = 10.0 ** math.floor(math.log10(rough))
        step = next(power * factor for factor in (1, 2, 5, 10) if power * factor >= rough)
        counts = range(math.ceil(self.low / step), math.floor(self.high / step) + 1)
        unit, suffix = (1e6, "M") if step >= 1e6 else (1e3, "k") if step >= 1e3 else (1, "")
        return [
            (self.at(n * step), f"{n * step / unit:z,.10g}{suffix}" if n else "0") for n in counts
        ]


class Estimate(NamedTuple):
    """An entrant's figure with its interval; NaN where either is unknown."""

    agent: str
    value: float
    low: float
    high: float
    tick: float = math.nan


class IntervalChart(NamedTuple):
    """A dot and a bar for each entrant."""

    title: str
    caption: str
    axis: Axis
    rows: Sequence[Estimate]

    @classmethod
    def of(cls, title: str, caption: str, estimates: Iterable[Estimate]) -> IntervalChart:
        rows = [row for row in estimates if math.isfinite(row.value)]
        return cls(title, caption, Axis.around([row[1:] for row in rows]), rows)


class Series(NamedTuple):
    """Evenly spaced values, with the half-width of the band around each if there is one."""

    name: str
    values: Floats
    error: Floats | None = None


class Line(NamedTuple):
    """A series as SVG points on a square grid."""

    name: str
    points: str
    band: str
    dots: str = ""
    """A path that marks each point, for a series with few of them."""

    @classmethod
    def of(
        cls, name: str, across: Sequence[float], axis: Axis, values: Floats, band: Sequence[Floats]
    ) -> Line:
        """`across` is each value's place on the grid. `band` is its two edges, or is empty."""

        def points(heights: Floats) -> list[str]:
            depths = (GRID * (axis.high - heights) / (axis.high - axis.low)).tolist()
            places = zip(across, depths, strict=True)
            return [f"{x},{depth:.1f}" for x, depth in places if math.isfinite(depth)]

        outline = points(band[0]) + points(band[1])[::-1] if band else []
        return cls(name, " ".join(points(values)), " ".join(outline))

    def with_dots(self) -> Line:
        return self._replace(dots="".join(f"M{point}h0" for point in self.points.split()))


class LineChart(NamedTuple):
    """Lines with error bands."""

    title: str
    caption: str
    x_label: str
    x: Axis
    y: Axis
    lines: Sequence[Line]

    @classmethod
    def of(
        cls, title: str, caption: str, x_label: str, end: float, series: Sequence[Series]
    ) -> LineChart:
        logarithmic = _needs_log_scale(series)
        floor = min(each.values.min() for each in series) / 10

        def scaled(values: Floats) -> Floats:
            return np.log10(np.maximum(values, floor)) if logarithmic else values

        means = [scaled(each.values) for each in series]
        bands = [
            [] if error is None else [scaled(values + error), scaled(values - error)]
            for _, values, error in series
        ]
        low, high = min(map(np.min, means)), max(map(np.max, means))
        room = (high - low) / 5  # A wide band is cut off, or it would flatten every line.
        drawn = np.concatenate([*means, *(edge for band in bands for edge in band)])
        y = Axis.around(drawn.clip(low - room, high + room), logarithmic=logarithmic)
        lines = []
        for each, mean, band in zip(series, means, bands, strict=True):
            across = [GRID * place // len(mean) for place in range(1, len(mean) + 1)]
            lines.append(Line.of(each.name, across, y, mean, band))
        return cls(title, caption, x_label, Axis(0, end), y, lines)


def _needs_log_scale(series: Sequence[Series]) -> bool:
    """Whether some lines end so far below others that a linear scale would flatten them."""
    ends = [each.values[-1] for each in series]
    return all(each.values.min() > 0 for each in series) and bool(max(ends) > 10 * min(ends))


def figure(value: float) -> str:
    """Formats a number to three or four significant figures, or whole from 1,000 up."""
    if math.isnan(value):
        return ""
    return format(value, "z,.0f" if abs(value) >= 1000 else "z.4g" if abs(value) >= 10 else "z.3g")
