"""The learning curve: rows of figures, as CSV and as a picture."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Final

from arena.display.output import print_table
from arena.display.plots import Curve, Panel, plot_curves
from arena.display.tables import Table

_ROW_RESOLUTION: Final = 500
"""New rows are kept at least 1/500 of the run's length so far apart."""
_AXES: Final = ("minutes", "steps")


def paths(out: Path) -> tuple[Path, Path]:
    """The paths of the curve's CSV file and its picture, beside the weights `out`."""
    return out.with_name(f"{out.name}.csv"), out.with_name(f"{out.name}.png")


def figures(row: Mapping[str, float]) -> dict[str, float]:
    """The figures in a row that the trainer reported: all but the minutes and steps."""
    return {name: value for name, value in row.items() if name not in _AXES}


def extend(
    curve: list[dict[str, float]], steps: int, seconds: float, latest: Mapping[str, float]
) -> None:
    """Appends a row. It replaces the last row if that one came too soon after the one before."""
    if (
        len(curve) > 1
        and curve[-1]["minutes"] - curve[-2]["minutes"] < seconds / 60 / _ROW_RESOLUTION
    ):
        curve.pop()
    finite = {name: float(value) for name, value in latest.items() if math.isfinite(value)}
    curve.append({"minutes": round(seconds / 60, 4), "steps": int(steps), **finite})


def write(out: Path, curve: Sequence[Mapping[str, float]]) -> None:
    """Writes the curve as CSV, beside the weights `out`."""
    with paths(out)[0].open("w", encoding="utf-8", newline="") as file:
        print_table(Table((), curve), "csv", file)


def draw(
    out: Path,
    title: str,
    curve: Sequence[Mapping[str, float]],
    strength: Sequence[Mapping[str, Any]],
) -> None:
    """Draws strength, if it was measured, and each figure against time."""
    panels = []
    if strength:
        minutes, mu, sigma = ([row[key] for row in strength] for key in ("minutes", "mu", "sigma"))
        line = Curve("", minutes, mu, sigma)
        panels.append(Panel([line], "minutes", "rating mean, with sigma (random at 0)", title))
    for name in list({name: None for row in curve for name in figures(row)}) or ["steps"]:
        rows = [row for row in curve if name in row]
        line = Curve(name, [row["minutes"] for row in rows], [row[name] for row in rows])
        panels.append(Panel([line], "minutes", name, "" if panels else title))
    plot_curves(paths(out)[1], *panels)
