"""A suite of games: a leaderboard for each, and the aggregate of their normalised scores.

The median, the interquartile mean and their stratified bootstrap intervals follow Agarwal et al.
(2021), "Deep reinforcement learning at the edge of the statistical precipice".
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from functools import cached_property
from typing import Any, Final, NamedTuple, TypeAlias

import numpy as np

from arena.display.tables import Column, Table, Tabulated
from arena.display.words import span
from arena.standings.leaderboards.leaderboard import Leaderboard
from arena.standings.ranks import rank_entrants
from arena.standings.ratings.arrays import Floats
from arena.standings.ratings.normal import Z95, student_95
from arena.standings.samples import MIN_EQUAL_SEEDS, Samples, round_off
from arena.store.results import Results

Interval: TypeAlias = tuple[float, float] | None

_SUFFIX: Final = "_normalized"
"""A game's measure `X_normalized` is its score on a scale where random play is 0 and X is 1."""
_RESAMPLES: Final = 2000
_VALUES_AT_ONCE: Final = 2_000_000
_MIN_SEEDS: Final = 2


class SeedScores(NamedTuple):
    """One entrant's normalised scores in one game."""

    means: Floats
    """Its mean on each seed. Shape (seeds,)."""
    matches: int
    repeats: float
    """How many times over it played its distinct games."""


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
    """The interquartile mean: the mean of the middle half of its scores on all games and seeds."""
    iqm_interval: Interval = None


@dataclass(frozen=True, repr=False)
class Suite(Tabulated):
    """The standings of tournaments that were played together, one for each game."""

    games: Sequence[Leaderboard]

    @cached_property
    def _measure(self) -> str | None:
        """The name of the games' own normalised score, if every kind of game here has it."""
        names = (name for game in self.games for name in game.conditions.measures)
        name = next((name for name in names if name.endswith(_SUFFIX)), None)
        having = {game.conditions.game for game in self.games if name in game.conditions.measures}
        return name if having == {game.conditions.game for game in self.games} else None

    @cached_property
    def _counted(self) -> dict[str, dict[str, SeedScores]]:
        """The normalised scores by game and entrant, for the games that have any."""
        scores = {game.game: _normalised(game, self._measure) for game in self.games}
        return {game: by_agent for game, by_agent in scores.items() if by_agent}

    @cached_property
    def standings(self) -> list[Aggregate]:
        """A row for each entrant, with the highest interquartile mean first.

        That mean ignores the worst and the best quarter, so the plain mean breaks its ties.
        Between entrants that are still level, fewer forfeits is better.
        """
        rows, merits = [], []
        forfeits: Counter[str] = Counter()
        for row in (row for game in self.games for row in game.standings):
            forfeits[row.agent] += sum(row.forfeits.values())
        labels = sorted(forfeits)
        for agent in labels:
            own = [by_agent[agent] for by_agent in self._counted.values() if agent in by_agent]
            figures, merit = {}, np.full(2, np.nan)
            if own and len(own) == len(self._counted):
                means = [each.means for each in own]
                figures = aggregate(means, max(each.repeats for each in own))
                merit = round_off(np.array([figures["iqm"], np.concatenate(means).mean()]))
            matches = sum(each.matches for each in own)
            rows.append({"agent": agent, "games": len(own), "matches": matches, **figures})
            merits.append((*merit, -forfeits[agent]))
        pools = [0 if "iqm" in row else -1 for row in rows]
        return [
            Aggregate(rank if pools[i] == 0 else None, **rows[i])
            for i, rank in rank_entrants(merits, pools, labels, None)
        ]

    @property
    def notes(self) -> list[str]:
        """The sentences that are printed under the table of aggregates."""
        scale = (
            "Scores are min-max normalised among these entrants: in each game, 0 is the lowest "
            "score of any match, or a forfeit, and 1 is the highest."
        )
        if self._measure:
            scale = f"0 is random play and 1 is {self._measure.removesuffix(_SUFFIX)}."
        notes = [f"{scale} Intervals are 95%, by stratified bootstrap."]
        if left_out := [game.game for game in self.games if game.game not in self._counted]:
            notes.append(f"Left out, with no normalised score: {', '.join(left_out)}.")
        if any(row.games < len(self._counted) for row in self.standings):
            notes.append("Only an entrant that has played every game has an aggregate.")
        counted = (game for game in self.games if game.game in self._counted)
        notes += dict.fromkeys(note for game in counted for note in game.conditions.notes)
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
        scale = (self._measure or "normalised").replace(_SUFFIX, "-normalised").capitalize()
        title = f"{scale} score over {len(self._counted)} of {len(self.games)} games"
        each = [table for game in self.games for table in game.tables()]
        return [*each, Table(columns, rows, title, self.notes)]


def aggregate(scores: Sequence[Floats], repeats: float = 1.0) -> dict[str, Any]:
    """One entrant's median and interquartile mean over some games, with their 95% intervals.

    `scores` has an array of shape (seeds,) for each game, and `repeats` says how many times over
    the distinct games were played. The bootstrap resamples seeds within each game. Its own seed is
    fixed, so the same results always give the same table.
    """
    estimates = _figures([game[None] for game in scores])
    figures: dict[str, Any] = dict(zip(("median", "iqm"), estimates[:, 0].tolist(), strict=True))
    fewest = min(map(len, scores))
    if (seeds := int(round(fewest / repeats, 6))) < _MIN_SEEDS:
        return figures
    rng = np.random.default_rng(0)
    at_once = max(1, min(_RESAMPLES, _VALUES_AT_ONCE // sum(map(len, scores))))
    resampled = [
        _figures([rng.choice(game, (at_once, len(game))) for game in scores])
        for _ in range(_RESAMPLES // at_once)
    ]
    ends = np.percentile(np.hstack(resampled), [2.5, 97.5], axis=1).T
    # With few seeds a percentile interval is too narrow, by the factor that separates it from
    # Student's interval for a mean (Hesterberg 2015, "What teachers should know about the
    # bootstrap"). The median rests on one or two games, and the interquartile mean on many.
    freedom = [[seeds - 1], [int((seeds - 1) * _effective_games(scores))]]
    widening = np.sqrt(fewest / (seeds - 1)) * student_95(np.array(freedom)) / Z95
    widened = (estimates + widening * (ends - estimates)).tolist()
    for name, (low, high) in zip(("median", "iqm"), widened, strict=True):
        if high - low > 1e-12 or seeds >= MIN_EQUAL_SEEDS:
            figures[f"{name}_interval"] = (low, high)
    return figures


def _effective_games(scores: Sequence[Floats]) -> float:
    """How many games contribute to the variance, by the Welch-Satterthwaite equation."""
    variances = np.array([game.var() for game in scores])
    return max(1.0, variances.sum() ** 2 / (variances**2).sum()) if variances.any() else 1.0


def _figures(games: Sequence[Floats]) -> Floats:
    """The median and the interquartile mean of each bootstrap sample, with shape (2, samples).

    `games` has an array of shape (samples, matches) for each game.
    """
    median = np.median([game.mean(axis=1) for game in games], axis=0)
    pooled = np.sort(np.hstack(games), axis=1)
    count = pooled.shape[1]
    return np.array([median, pooled[:, count // 4 : count - count // 4].mean(axis=1)])


def _normalised(game: Leaderboard, measure: str | None) -> dict[str, SeedScores]:
    """Each entrant's normalised scores: the game's own `measure`, or else min-max normalised."""
    evidence = game.table.evidence
    counted, names = evidence.counted, game.conditions.measures
    if measure is None:
        values = _min_max(counted)
    elif measure in names:
        values = counted.measures[..., names.index(measure)]
    else:
        return {}
    samples = Samples.of(evidence.seeds[:, None], counted.seats, values, len(counted.entrants))
    found = {}
    for row in game.standings:
        if (own := (samples.entrant == row.entrant) & (samples.count > 0)).any():
            total, count = samples.total[own], samples.count[own]
            repeats = float(evidence.scores.repeats[row.entrant])
            found[row.agent] = SeedScores(total / count, int(count.sum()), repeats)
    return found


def _min_max(results: Results) -> Floats:
    """The scores on a scale from the lowest to the highest of them, with 0 for a forfeit.

    For a forfeit, the score that its stand-in earned sets the scale, so that the others keep what
    the same moves would have given them. Leaving it out would let an entrant lower all its rivals
    by forfeiting its worst match, and using the penalty would squeeze them all towards 1.
    """
    forfeited = results.forfeits > 0
    played = np.where(forfeited, results.earned, results.scores)
    low = np.fmin.reduce(played, axis=None, initial=np.inf)
    high = np.fmax.reduce(played, axis=None, initial=-np.inf)
    if low < high:
        return np.where(forfeited, 0.0, (results.scores - low) / (high - low))
    return np.where(forfeited, 0.0, np.where(np.isnan(results.scores), np.nan, 1.0))
