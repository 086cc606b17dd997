"""Reads the curves that are stored with matches, such as regret, and gives them x values."""

from __future__ import annotations

import sqlite3
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Final, NamedTuple

import numpy as np

from arena.display.plots import Curve, Panel
from arena.matches.conditions import Conditions
from arena.standings import Standings
from arena.standings.leaderboards.columns import heading
from arena.standings.ratings.arrays import Floats, Ints
from arena.standings.samples import Samples
from arena.store import Matches
from arena.store.results import Results

SCORE_LABEL: Final = "Score per round"
MAX_MATCHES: Final = 20_000
"""About the most matches that a mean curve is drawn from."""


class XAxis(NamedTuple):
    """What a curve's x values count, and the last of them unless they are percentages."""

    label: str
    end: int | None = None

    def values(self, points: int) -> Floats:
        """Each point's x value, which is the end of the stretch that it covers."""
        places = np.arange(1.0, points + 1)
        return places * 100 / points if self.end is None else places * self.end // points


class SeatCurve(NamedTuple):
    """One curve of one seat of the match that is in `row` of some results."""

    row: int
    seat: int
    name: str
    axis: XAxis
    y: Sequence[float]


class MeanCurves(NamedTuple):
    """A panel for each kind of curve, and how many of the seeds they are drawn from."""

    panels: Sequence[Panel] = ()
    seeds_drawn: int = 0
    seeds: int = 0


def x_axis(conditions: Conditions, name: str, rounds: int, steps: Callable[[], int]) -> XAxis:
    """The axis of one of a match's curves. Counting its `steps` is slow, and seldom needed."""
    if conditions.rounds > 1:
        return XAxis("Round", rounds) if name == "score" else XAxis("% of the last round")
    if conditions.players == 1 and any(name in each for each in conditions.measures):
        # The curve shows how one of the game's measures grew, step by step.
        return XAxis("Step", max(steps(), 1))
    return XAxis("% of the round")


def y_label(name: str) -> str:
    """The heading of a kind of curve."""
    return SCORE_LABEL if name == "score" else heading(name)


def seat_curves(connection: sqlite3.Connection, results: Results) -> Iterator[SeatCurve]:
    """Every curve of some matches."""
    store, matches, rounds = Matches(connection), results.match.tolist(), results.rounds().tolist()
    for row, curves in enumerate(store.curves(matches)):
        for name, by_seat in curves.items():
            steps = partial(store.action_count, matches[row])
            axis = x_axis(results.conditions, name, rounds[row], steps)
            yield from (SeatCurve(row, seat, name, axis, y) for seat, y in enumerate(by_seat) if y)


def mean_curves(connection: sqlite3.Connection, table: Standings, entrants: int) -> MeanCurves:
    """For each kind of curve, the means of the first few entrants, with 95% bands across seeds.

    A match with a forfeit is left out, since a stand-in played some of it.
    """
    counted, seeds = table.evidence.counted, table.evidence.seeds
    wanted = np.isin(counted.seats, table.order[:entrants]) & ~np.isnan(counted.scores)
    chosen = np.flatnonzero(wanted.any(axis=1) & ~counted.forfeits.any(axis=1))
    distinct = np.unique(seeds[chosen])
    drawn = min(len(distinct), max(2, len(distinct) * MAX_MATCHES // max(len(chosen), 1)))
    chosen = chosen[np.isin(seeds[chosen], distinct[:drawn])]
    results, seeds, wanted = counted.where(chosen), seeds[chosen], wanted[chosen]
    # A short match has no learning curve. If the longest has none either, there is nothing to read.
    longest = results.match[np.argsort(-results.rounds(), kind="stable")[:1]]
    if not any(Matches(connection).curves(longest.tolist())):
        return MeanCurves()

    found: dict[str, list[SeatCurve]] = defaultdict(list)
    for curve in seat_curves(connection, results):
        if wanted[curve.row, curve.seat]:
            found[curve.name].append(curve)
    panels = []
    for name, curves in found.items():
        axis, y = _on_one_axis(curves)
        x, (match, seat) = axis.values(y.shape[1]), np.transpose([each[:2] for each in curves])
        lines = [
            mean_curve(row.agent, x, seeds[match][own], y[own])
            for row in table.rows[:entrants]
            if (own := results.seats[match, seat] == row.entrant).any()
            and np.isfinite(y[own]).all()
        ]
        if lines:
            panels.append(Panel(lines, axis.label, y_label(name)))
    return MeanCurves(panels, drawn, len(distinct))


def mean_curve(label: str, x: Floats, seeds: Ints, y: Floats) -> Curve:
    """The mean of curves of shape (curves, points). Those with one seed count as one sample."""
    # Here each point of the curve takes the place of an entrant.
    samples = Samples.of(seeds[:, None], np.broadcast_to(np.arange(len(x)), y.shape), y, len(x))
    means, (_, high) = samples.means(), samples.intervals()
    return Curve(label, x, means, high - means)


def _on_one_axis(curves: Sequence[SeatCurve]) -> tuple[XAxis, Floats]:
    """An axis for all the curves, and their values on it, with shape (curves, points)."""
    axis, lengths = curves[0].axis, {len(curve.y) for curve in curves}
    if any(curve.axis != axis for curve in curves):
        axis = XAxis("% of the match")
    if len(lengths) == 1:
        return axis, np.array([curve.y for curve in curves], float)
    shares = {length: np.arange(1, length + 1) / length for length in lengths}
    return axis, np.array([np.interp(shares[max(lengths)], shares[len(c.y)], c.y) for c in curves])
