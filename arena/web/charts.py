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
_GRID: Final = 1000


@dataclass(frozen=True)
class Axis:
    """The range of values that a chart's axis covers."""

    low: float
    high: float

    @classmethod
    def around(cls, values: ArrayLike) -> Axis:
        """An axis that covers the finite values, with a small margin at each end."""
        known = np.asarray(values, np.float64)
        known = known[np.isfinite(known)]
        low, high = (float(known.min()), float(known.max())) if known.size else (0.0, 0.0)
        scale = max(abs(low), abs(high))
        room = (high - low) / 25 if high - low > 1e-9 * scale else scale / 10 or 1.0
        return cls(low - room, high + room)

    def at(self, value: float) -> float:
        """A value's position along the axis, in percent."""
        return round(100 * (value - self.low) / (self.high - self.low), 2)

    def ticks(self) -> list[tuple[float, str]]:
        """The position and label of each tick. Ticks fall on round numbers."""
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
        means = np.concatenate([each.values for each in series])
        edges = [v + sign * r for _, v, r in series if r is not None for sign in (-1, 1)]
        room = np.ptp(means) / 5  # A wide band is cut off, or it would flatten every line.
        y = Axis.around(np.concatenate([means, *edges]).clip(min(means) - room, max(means) + room))
        lines = []
        for name, values, error in series:
            band = []
            if error is not None:
                band = _points(y, values + error) + _points(y, values - error)[::-1]
            lines.append(Line(name, " ".join(_points(y, values)), " ".join(band)))
        return cls(title, caption, x_label, Axis(0, end), y, lines)


def figure(value: float) -> str:
    """Formats a number to three or four significant figures, or whole from 1,000 up."""
    return format(value, "z,.0f" if abs(value) >= 1000 else "z.4g" if abs(value) >= 10 else "z.3g")


def _points(y: Axis, values: Floats) -> list[str]:
    return [
        f"{_GRID * part // len(values)},{_GRID * (1 - y.at(value) / 100):.1f}"
        for part, value in enumerate(values.tolist(), 1)
    ]
