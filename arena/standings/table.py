"""The standings: one row for each entrant, best first."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, TypeAlias

import numpy as np

from arena.errors import UsageError, did_you_mean
from arena.matches.conditions import Conditions
from arena.standings.copies import first_seats, mean_of_copies
from arena.standings.evidence import Evidence, gather_evidence, outcomes
from arena.standings.labels import distinct_labels
from arena.standings.ranks import rank_entrants
from arena.standings.ratings import Rating, Skills, rate
from arena.standings.ratings.arrays import Floats, Ints, number_keys, reduce_rows, sum_by_index
from arena.standings.samples import ratio, round_off, value_range
from arena.store.results import FORFEIT_REASONS, Results

OrderedBy: TypeAlias = Literal["mean_score", "mu", "rating", "stage_reached"]
Interval: TypeAlias = tuple[float, float] | None


@dataclass(frozen=True)
class Standing:
    """One entrant's row. A figure for which there is no evidence is None."""

    rank: int | None
    """From 1 in each group. The opponents in a comparison have none."""
    agent: str
    """The entrant's label. If another entrant has that label too, what differs is added."""
    rating: float
    mu: float
    sigma: float
    matches: int
    wins: int
    draws: int
    losses: int
    mean_score: float | None
    score_interval: Interval
    forfeits: Mapping[str, int]
    version: str
    group: int | None
    """Entrants that a chain of contests links share a group, numbered from 1.

    Ratings can be compared only within a group.
    """
    mean_seconds: float | None = field(compare=False)
    """The time that the entrant was charged in an average match. No seed makes it repeat."""
    measures: Mapping[str, float | None]
    """The means of the game's own measures, by name. Each is also an attribute of the row."""
    measure_intervals: Mapping[str, Interval]
    """Their 95% intervals, by the same names. Each is also an attribute `NAME_interval`."""
    entrant: int
    """The index into `Results.entrants`."""
    stage_reached: str | None = None
    """In a knockout, how far the entrant went."""

    def __getattr__(self, name: str) -> Any:
        if name in (measures := vars(self).get("measures", {})):
            return measures[name]
        if name.removesuffix("_interval") in measures:
            return self.measure_intervals[name.removesuffix("_interval")]
        raise AttributeError(f"A standing has no '{name}'")

    def to_json(self, clock: str | None = None) -> dict[str, Any]:
        """The row as a flat object of the JSON standings.

        It has the time used only under a game `clock`, so that a seed prints the same output again.
        """
        row = {key: value for key, value in vars(self).items() if key not in _NOT_IN_JSON}
        if self.stage_reached is None:
            del row["stage_reached"]
        if clock is None:
            del row["mean_seconds"]
        row["score_interval"] = self.score_interval and list(self.score_interval)
        for name, interval in self.measure_intervals.items():
            row.setdefault(name, self.measures[name])
            row.setdefault(f"{name}_interval", interval and list(interval))
        return row


_NOT_IN_JSON = ("measures", "measure_intervals", "entrant")


@dataclass(frozen=True)
class Standings:
    """The ranked entrants of a leaderboard, and the evidence that the ranking rests on."""

    rows: list[Standing]
    notes: list[str]
    """Sentences to print under the table."""
    self_play: dict[str, float | None]
    """By `Standing.agent`, the mean score of each entrant that played itself."""
    matches: int
    """The number of matches, with self-play. One that several tournaments played counts once."""
    ordered_by: OrderedBy
    """The field of `Standing` that orders the rows."""
    rating: Rating
    evidence: Evidence = field(repr=False, compare=False)
    skills: Skills = field(repr=False, compare=False)
    anchor: int | None = None
    """The place in `rows` of the entrant whose rating was set, if the ratings were shifted."""

    @property
    def conditions(self) -> Conditions:
        return self.evidence.played.conditions

    @property
    def has_several_groups(self) -> bool:
        return any((row.group or 0) > 1 for row in self.rows)

    @property
    def by_score(self) -> bool:
        """Whether the order is by mean score, and not by skill or rating."""
        return self.ordered_by == "mean_score"

    @property
    def order(self) -> Ints:
        """Each row's index into `Results.entrants`. Shape (entrants,)."""
        return np.array([row.entrant for row in self.rows], np.int64)

    def with_self_play(self, rows: list[dict[str, Any]]) -> list[dict[str, Any]]:
        """Adds `self_play` to rows of plain data, if any entrant played itself."""
        if not self.self_play:
            return rows
        return [row | {"self_play": self.self_play.get(row["agent"])} for row in rows]

    def place_of(self, agent: str) -> int:
        """An entrant's place in `rows`. Raises `UsageError` if none has that name."""
        agents = [row.agent for row in self.rows]
        if agent not in agents:
            raise UsageError(f"there is no entrant '{agent}'. {did_you_mean(agent, agents)}")
        return agents.index(agent)


def standings(
    results: Results, rating: Rating = "trueskill", contenders: int | None = None
) -> Standings:
    """Ranks the entrants of one tournament, or of several played under the same conditions.

    With `contenders`, only that many of the first entrants get a rank. The rest are the opponents
    of a comparison.
    """
    evidence = gather_evidence(results, contenders)
    played, labels = evidence.played, distinct_labels(results.entrants)
    skills = rate(evidence.contests, evidence.tally, rating)
    ratings, mu, sigma = np.round([skills.rating, skills.mu, skills.sigma], 6).tolist()
    means = evidence.scores.means()
    loss_and_win = value_range(played.scores) if results.conditions.by_outcome else None
    low, high = evidence.scores.intervals(loss_and_win)
    seats = played.seats[first_seats(played.seats)] if played.conditions.copies else played.seats
    matches = np.bincount(seats.ravel(), minlength=len(labels)).tolist()
    wins, draws, losses = _records(played).T.tolist()
    forfeits, measures, measure_intervals = _forfeits(played), {}, {}
    for name in results.conditions.measures:
        samples = evidence.measure(name)
        measures[name] = list(map(finite, samples.means().tolist()))
        measure_intervals[name] = list(map(finite_interval, *samples.intervals()))
    if results.conditions.copies:  # A forfeit among its own copies lowers an entrant's score too.
        both = zip(forfeits, _forfeits(evidence.self_play), strict=True)
        forfeits = [dict(Counter(mixed) + Counter(alone)) for mixed, alone in both]
    seconds = _means(played, played.seconds).round(6)

    notes, groups = list(evidence.notes), evidence.tally.groups()
    ordered_by: OrderedBy = "rating"
    if list(results.finished.values()) == [True] and rating != "elo":
        ordered_by = "mu"
    if not results.conditions.by_outcome and evidence.one_field:
        if np.isnan(means[groups >= 0]).any():
            notes.append("Forfeits left an entrant with no score, so the order is not by score.")
        else:
            ordered_by = "mean_score"
    if ordered_by == "mean_score":
        # Mean scores compare across groups. Between equal ones, fewer forfeits is better.
        merits = [(mean, -sum(own.values())) for mean, own in zip(means, forfeits, strict=True)]
        pools = np.where(np.isnan(means), -1, 0)
    else:
        merits, pools = [(each,) for each in (mu if ordered_by == "mu" else ratings)], groups
    places = rank_entrants(merits, labels, pools.tolist(), contenders)

    rows = []
    group_numbers: dict[int, int] = {}
    for i, rank in places:
        if groups[i] >= 0:
            group_numbers.setdefault(groups[i], len(group_numbers) + 1)
        rows.append(
            Standing(
                rank=rank,
                agent=labels[i],
                rating=ratings[i],
                mu=mu[i],
                sigma=sigma[i],
                matches=matches[i],
                wins=wins[i],
                draws=draws[i],
                losses=losses[i],
                mean_score=finite(means[i]),
                score_interval=finite_interval(low[i], high[i]),
                forfeits=forfeits[i],
                version=results.entrants[i].version,
                group=group_numbers.get(groups[i]),
                mean_seconds=finite(seconds[i]),
                measures={name: values[i] for name, values in measures.items()},
                measure_intervals={name: own[i] for name, own in measure_intervals.items()},
                entrant=i,
            )
        )

    if len(group_numbers) > 1:
        what = "Ratings" if ordered_by == "mean_score" else "Ranks and ratings"
        notes.append(
            f"The entrants form {len(group_numbers)} groups that were never ranked against each "
            f"other. {what} compare only within a group."
        )
    if contenders is not None and contenders < len(labels):
        notes.append("Only the compared agents are ranked. The others are their opponents.")
    alone, self_play = evidence.self_play, {}
    if len(alone):
        own = round_off(_means(alone, alone.scores, alone.lengths()))
        self_play = {r.agent: finite(own[r.entrant]) for r in rows if r.entrant in alone.seats}
    total = len(played) + len(alone)
    return Standings(rows, notes, self_play, total, ordered_by, rating, evidence, skills)


def finite(value: float) -> float | None:
    """The value as a float, or None if it is NaN or infinite, which JSON cannot hold."""
    return float(value) if math.isfinite(value) else None


def finite_interval(low: float, high: float) -> Interval:
    """The two ends as floats, or None if they are unknown."""
    return (float(low), float(high)) if math.isfinite(low) else None


def _records(results: Results) -> Ints:
    """Each entrant's wins, draws and losses: shape (entrants, 3). A shared first is a draw."""
    values, seats = outcomes(results), results.seats
    if results.conditions.copies:
        values, first = mean_of_copies(seats, values), first_seats(seats)
        top = values == values.max(axis=1, keepdims=True)
        shared = np.broadcast_to((top & first).sum(axis=1, keepdims=True) > 1, top.shape)
        seats, values, top, shared = seats[first], values[first], top[first], shared[first]
    elif results.conditions.players > 1:
        top = values == reduce_rows(np.maximum, values)[:, None]
        shared = reduce_rows(np.add, top.view(np.int8))[:, None] > 1
    else:
        # A lone player's rivals are those that played on the same seed.
        seed = number_keys(results.game_seed)
        rivalled = np.bincount(seed)[seed] > 1
        seed, seats, values = seed[rivalled], seats[rivalled, 0], values[rivalled, 0]
        best = np.full(len(results), -np.inf)
        np.maximum.at(best, seed, values)
        top = values == best[seed]
        shared = np.bincount(seed, top)[seed] > 1
    lost = ~top | (values == -np.inf)
    drew = shared & ~lost & (values != np.inf)
    kinds = 3 * seats + (2 * lost.view(np.int8) + drew)
    return np.bincount(kinds.ravel(), minlength=3 * len(results.entrants)).reshape(-1, 3)


def _forfeits(results: Results) -> list[dict[str, int]]:
    if not results.forfeits.any():
        return [{} for _ in results.entrants]
    counts = np.zeros((len(results.entrants), len(FORFEIT_REASONS)), int)
    forfeited = results.forfeits > 0
    np.add.at(counts, (results.seats[forfeited], results.forfeits[forfeited]), 1)
    return [
        {reason: n for reason, n in zip(FORFEIT_REASONS, row, strict=True) if reason and n}
        for row in counts.tolist()
    ]


def _means(results: Results, values: Floats, lengths: Floats | None = None) -> Floats:
    """Each entrant's mean of a value of shape (matches, seats), leaving out NaN.

    `lengths` are the matches' weights, if they differ.
    """
    if lengths is not None:
        weights = np.where(np.isnan(values), np.nan, lengths[:, None])
        return ratio(_means(results, values * weights), _means(results, weights))
    seats, values, size = results.seats.ravel(), values.ravel(), len(results.entrants)
    if (unknown := np.isnan(values)).all():
        return np.full(size, np.nan)
    if unknown.any():
        seats, values = seats[~unknown], values[~unknown]
    return ratio(sum_by_index(seats, values, size), 1.0 * np.bincount(seats, None, size))
