"""A suite of games: a leaderboard for each, and the aggregate of their normalised scores.

The median, the interquartile mean and their stratified bootstrap intervals follow Agarwal et al.
(2021), "Deep reinforcement learning at the edge of the statistical precipice".
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from functools import cached_property
from typing import Any, Final, TypeAlias

import numpy as np

from arena.display.tables import Column, Table, Tabulated
from arena.display.words import span
from arena.standings.leaderboards.leaderboard import Leaderboard
from arena.standings.ratings.arrays import Floats

Interval: TypeAlias = tuple[float, float] | None

_SUFFIX: Final = "_normalized"
"""A game's measure `X_normalized` is its score on a scale where random play is 0 and X is 1."""
_RESAMPLES: Final = 2000
_VALUES_AT_ONCE: Final = 2_000_000


@dataclass(frozen=True)
class Aggregate:
    """One entrant's row in a suite. Its figures are None unless it played every counted game."""

    rank: int | None
    agent: str
    games: int
    """The number of counted games in which the entrant has a score."""
    matches: int
    median: float | None = None
    """The median, over the games, of the entrant's mean normalised score in each game."""
    median_interval: Interval = None
    iqm: float | None = None
    """The interquartile mean: the mean of the middle half of all its matches' normalised scores."""
    iqm_interval: Interval = None


@dataclass(frozen=True, repr=False)
class Suite(Tabulated):
    """The standings of tournaments that were played together, one for each game."""

    games: Sequence[Leaderboard]

    @cached_property
    def _measure(self) -> str:
        """The name of the normalised score that the games have, if any has one."""
        names = (name for game in self.games for name in game.conditions.measures)
        return next((name for name in names if name.endswith(_SUFFIX)), _SUFFIX)

    @cached_property
    def _counted(self) -> dict[str, dict[str, Floats]]:
        """By game and entrant, each match's normalised score."""
        scores = {game.game: _normalised(game, self._measure) for game in self.games}
        return {game: by_agent for game, by_agent in scores.items() if by_agent}

    @cached_property
    def standings(self) -> list[Aggregate]:
        """A row for each entrant, with the highest interquartile mean first."""
        rows = []
        for agent in sorted({row.agent for game in self.games for row in game.standings}):
            scores = [by_agent[agent] for by_agent in self._counted.values() if agent in by_agent]
            figures = aggregate(scores) if scores and len(scores) == len(self._counted) else {}
            matches = sum(map(len, scores))
            rows.append({"agent": agent, "games": len(scores), "matches": matches, **figures})
        rows.sort(key=lambda row: -row.get("iqm", -np.inf))
        merits = [row.get("iqm") for row in rows]
        return [
            Aggregate(None if merit is None else merits.index(merit) + 1, **row)
            for merit, row in zip(merits, rows, strict=True)
        ]

    @property
    def notes(self) -> list[str]:
        """The sentences that are printed under the table of aggregates."""
        reference = self._measure.removesuffix(_SUFFIX) or "the reference"
        notes = [
            f"0 is random play and 1 is {reference}. Intervals are 95%, by stratified bootstrap."
        ]
        if left_out := [game.game for game in self.games if game.game not in self._counted]:
            notes.append(f"Left out, with no normalised score: {', '.join(left_out)}.")
        if any(row.games < len(self._counted) for row in self.standings):
            notes.append("Only an entrant that has played every game has an aggregate.")
        return notes

    def to_json(self) -> dict[str, Any]:
        """The standings of each game and the aggregates, as `--format json` prints them."""
        return {
            "games": [game.to_json() for game in self.games],
            "standings": [asdict(row) for row in self.standings],
            "notes": self.notes,
        }

    def tables(self) -> list[Table]:
        """Formats each game's standings, and then the aggregates, for display."""
        columns = [
            Column("#", "rank", "d"),
            Column("Agent", "agent"),
            Column("Interquartile mean", "iqm", "z.3f"),
            Column("95% interval", lambda row: span(row["iqm_interval"], "z.3f"), right=True),
            Column("Median", "median", "z.3f"),
            Column("95% interval", lambda row: span(row["median_interval"], "z.3f"), right=True),
            Column("Games", "games", "d"),
        ]
        rows = [{"game": "aggregate", **asdict(row)} for row in self.standings]
        scale = self._measure.replace(_SUFFIX, "-normalised").lstrip("-").capitalize()
        title = f"{scale} score over {len(self._counted)} of {len(self.games)} games"
        each = [table for game in self.games for table in game.tables()]
        return [*each, Table(columns, rows, title, self.notes)]


def aggregate(scores: Sequence[Floats]) -> dict[str, Any]:
    """One entrant's median and interquartile mean over some games, with their 95% intervals.

    `scores` has an array of shape (matches,) for each game. The bootstrap resamples matches within
    each game. Its seed is fixed, so the same results always give the same table.
    """
    median, iqm = _figures([game[None] for game in scores])[:, 0].tolist()
    if min(map(len, scores)) < 2:
        return {"median": median, "iqm": iqm}
    rng = np.random.default_rng(0)
    at_once = max(1, min(_RESAMPLES, _VALUES_AT_ONCE // sum(map(len, scores))))
    resampled = [
        _figures([rng.choice(game, (at_once, len(game))) for game in scores])
        for _ in range(_RESAMPLES // at_once)
    ]
    for_median, for_iqm = np.percentile(np.hstack(resampled), [2.5, 97.5], axis=1).T.tolist()
    return {
        "median": median,
        "median_interval": tuple(for_median),
        "iqm": iqm,
        "iqm_interval": tuple(for_iqm),
    }


def _figures(games: Sequence[Floats]) -> Floats:
    """The median and the interquartile mean of each bootstrap sample, with shape (2, samples).

    `games` has an array of shape (samples, matches) for each game.
    """
    median = np.median([game.mean(axis=1) for game in games], axis=0)
    pooled = np.sort(np.hstack(games), axis=1)
    count = pooled.shape[1]
    return np.array([median, pooled[:, count // 4 : count - count // 4].mean(axis=1)])


def _normalised(game: Leaderboard, measure: str) -> dict[str, Floats]:
    """Each entrant's scores. A forfeit counts as the worst that anyone got."""
    if measure not in game.conditions.measures:
        return {}
    played = game.table.evidence.played
    values = played.measures[..., game.conditions.measures.index(measure)]
    if np.isnan(values).all():
        return {}
    values = np.where(played.forfeits > 0, np.nanmin(values), values)
    own = {row.agent: values[played.seats == row.entrant] for row in game.standings}
    known = {agent: scores[~np.isnan(scores)] for agent, scores in own.items()}
    return {agent: scores for agent, scores in known.items() if len(scores)}
