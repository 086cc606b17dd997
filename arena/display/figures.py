"""Figures for a paper: as wide as its text, in type of its size, and legible in grey."""

from __future__ import annotations

import logging
import os
import warnings
from collections.abc import Sequence
from dataclasses import dataclass, replace
from io import BytesIO
from itertools import cycle
from pathlib import Path
from textwrap import fill
from typing import TYPE_CHECKING, Any, Final, TypeAlias

import numpy as np

from arena.display.escaping import printable
from arena.display.plots import Panel, draw_curves
from arena.errors import UsageError

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import SubFigure

FileName: TypeAlias = str | os.PathLike[str]

MAX_ROWS: Final = 40
MAX_SWEEPS: Final = 3
"""More panels of sweeps than this would not fit on a page."""
MAX_LINES: Final = 8
"""More lines than this cannot be told apart."""

_WIDTH: Final = 6.5
_ROW_HEIGHT: Final = 0.17
_LABEL_LENGTH: Final = 36
_DOTS_ACROSS: Final = 5
_MAX_TICKS: Final = 8
# Okabe and Ito's palette, which most colour-blind readers can tell apart.
_COLOURS: Final = (
    "#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000", "#888888",
)  # fmt: skip
_DASHES: Final = ("-", "--", "-.", ":")
_STYLE: Final[dict[Any, Any]] = {
    "font.size": 8,
    "axes.titlesize": 8,
    "axes.linewidth": 0.6,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.formatter.useoffset": False,
    "grid.linewidth": 0.5,
    "lines.linewidth": 1.2,
    "lines.markersize": 3.5,
    "text.parse_math": False,
    "text.usetex": False,
    "pdf.fonttype": 42,  # Publishers refuse the default, Type 3.
    "svg.hashsalt": "arena",
}
_WITHOUT_A_DATE: Final = {"pdf": {"CreationDate": None}, "svg": {"Date": None}, "png": {}}
"""For each format, the metadata with which the same results give the same file."""


@dataclass(frozen=True)
class Dots:
    """A panel with a dot for each row of a figure, and perhaps a bar. None is left out."""

    label: str
    values: Sequence[float | None]
    intervals: Sequence[Sequence[float] | None] = ()
    reference: float | None = None
    """Where to draw a vertical line."""


def figure_format(path: FileName) -> str:
    """The format that a file's suffix names. Raises `UsageError` if there is no such format."""
    suffix = Path(path).suffix.lower().removeprefix(".")
    if suffix not in _WITHOUT_A_DATE:
        raise UsageError(f"a plot's file must end in .pdf, .svg or .png, unlike {os.fspath(path)}")
    return suffix


def save_figure(
    path: FileName, names: Sequence[str], dots: Sequence[Dots], panels: Sequence[Panel] = ()
) -> None:
    """Saves panels of dots, which have a row for each name, above panels of curves."""
    file_format = figure_format(path)
    from matplotlib import rc_context
    from matplotlib.figure import Figure

    labels = [_wrapped(name) for name in names]
    tallest = max(label.count("\n") + 1 for label in labels)
    bands = [dots[first : first + _DOTS_ACROSS] for first in range(0, len(dots), _DOTS_ACROSS)]
    heights = [0.55 + _ROW_HEIGHT * len(labels) * max(1, 0.8 * tallest)] * len(bands)
    heights += [2.1] * len(panels)
    with rc_context(_STYLE), warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        figure = Figure(figsize=(_WIDTH, sum(heights)), layout="constrained")
        parts = figure.subfigures(len(heights), squeeze=False, height_ratios=heights)[:, 0]
        for part, band in zip(parts, bands, strict=False):
            row = part.subplots(1, len(band), sharey=True, squeeze=False)[0]
            for axes, each in zip(row, band, strict=True):
                _draw_dots(axes, each, labels, ticks=max(2, 8 // len(band)))
        for part, panel in zip(parts[len(bands) :], panels, strict=True):
            _draw_panel(part, panel)
        drawn = BytesIO()
        figure.savefig(drawn, format=file_format, dpi=300, metadata=_WITHOUT_A_DATE[file_format])
    if any("missing from font" in str(warning.message) for warning in caught):
        logging.getLogger("arena").warning(
            "The figure's font lacks some characters. Add one that has them to font.family in "
            "matplotlibrc."
        )
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_bytes(drawn.getvalue())


def _draw_dots(axes: Axes, dots: Dots, labels: Sequence[str], ticks: int) -> None:
    if dots.reference is not None:
        axes.axvline(dots.reference, color="0.5", linewidth=0.6)
    for row, interval in enumerate(dots.intervals):
        if interval:
            axes.plot(interval, [row, row], "|-", color=_COLOURS[0], linewidth=1, markersize=4)
    axes.plot(np.array(dots.values, float), range(len(labels)), "o", color=_COLOURS[0])
    axes.set_yticks(range(len(labels)), labels)
    axes.set(xlabel=fill(printable(dots.label), 9 * ticks), ylim=(len(labels) - 0.5, -0.5))
    axes.margins(x=0.08)
    axes.locator_params(axis="x", nbins=ticks)
    axes.tick_params(axis="y", length=0)
    axes.spines["left"].set_visible(False)
    axes.grid(alpha=0.3)


def _draw_panel(part: SubFigure, panel: Panel) -> None:
    axes = part.subplots()
    axes.set_prop_cycle(color=_COLOURS)
    panel = replace(panel, curves=panel.curves[:MAX_LINES])
    lines = draw_curves(axes, panel)
    for line, dashes in zip(lines, cycle(_DASHES)):
        line.set(linestyle=dashes)
    axes.margins(x=0.02 if lines[0].get_marker() == "o" else 0)
    places = np.unique(np.concatenate([curve.x for curve in panel.curves]))
    if panel.log_x and len(places) <= _MAX_TICKS:  # A short sweep may span no two powers of ten.
        axes.set_xticks(places)
        axes.set_xticks([], minor=True)
    elif not panel.log_x:
        axes.locator_params(axis="x", integer=not (places % 1).any())
    labels = [_wrapped(curve.label) for curve in panel.curves]
    axes.legend(lines, labels, frameon=False, loc="center left", bbox_to_anchor=(1, 0.5))


def _wrapped(label: str) -> str:
    return fill(printable(label), _LABEL_LENGTH, max_lines=3, placeholder="…")
