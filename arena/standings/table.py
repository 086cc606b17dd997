"""The standings: one row for each entrant, best first."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from arena.standings.evidence import Evidence, gather_evidence, outcomes
from arena.standings.labels import distinct_labels
from arena.standings.ratings import Rating, Skills, rate
from arena.standings.ratings.arrays import Floats, Ints, number_keys, reduce_rows, sum_by_index
from arena.standings.samples import ratio, round_off
from arena.store.results import FORFEIT_REASONS, Results


@dataclass(frozen=True)
class Standing:
    """One entrant's row. A figure for which there is no evidence is None."""

    rank: int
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
    score_interval: tuple[float, float] | None
    forfeits: Mapping[str, int]
    version: str
    group: int | None
    """Entrants that a chain of contests links share a group, numbered from 1.

    Ratings can be compared only within a group.
    """
    measures: Mapping[str, float | None]
    """The means of the game's own measures, by name. Each is also an attribute of the row."""
    entrant: int
    """The index into `Results.entrants`."""

    def __getattr__(self, name: str) -> float | None:
        measures: Mapping[str, float | None] = vars(self).get("measures", {})
        if name not in measures:
            raise AttributeError(f"A standing has no '{name}'")
        return measures[name]

    def to_json(self) -> dict[str, Any]:
        """The row as a flat object of the JSON standings."""
        row = {key: value for key, value in vars(self).items() if key not in _NOT_IN_JSON}
        row["score_interval"] = self.score_interval and list(self.score_interval)
        return row | {name: value for name, value in self.measures.items() if name not in row}


_NOT_IN_JSON = ("measures", "entrant")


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
    by_score: bool
    """Whether the order is by mean score, and not by rating."""
    rating: Rating
    evidence: Evidence = field(repr=False, compare=False)
    skills: Skills = field(repr=False, compare=False)

    @property
    def order(self) -> Ints:
        """Each row's index into `Results.entrants`. Shape (entrants,)."""
        return np.array([row.entrant for row in self.rows], np.int64)


def standings(results: Results, rating: Rating = "trueskill") -> Standings:
    """Ranks the entrants of one tournament, or of several played under the same conditions."""
    evidence = gather_evidence(results)
    played, labels = evidence.played, distinct_labels(results.entrants)
    skills = rate(evidence.contests, evidence.tally, rating)
    ratings, mu, sigma = np.round([skills.rating, skills.mu, skills.sigma], 6).tolist()
    means = evidence.scores.means()
    low, high = evidence.scores.intervals(
        _bounds(played) if results.conditions.by_outcome else None
    )
    matches = np.bincount(played.seats.ravel(), minlength=len(labels)).tolist()
    wins, draws, losses = _records(played).T.tolist()
    forfeits, measures = _forfeits(played), _measures(evidence.counted)

    groups = evidence.tally.groups()
    unscored = bool(np.isnan(means[groups >= 0]).any())
    by_score = not results.conditions.by_outcome and evidence.one_field and not unscored
    merit = means if by_score else np.where(groups >= 0, ratings, np.nan)
    # Between equal scores, a forfeit must not be as good as playing.
    keys = [
        (math.inf if math.isnan(value) else -value, sum(faults.values()) * by_score)
        for value, faults in zip(merit.tolist(), forfeits, strict=True)
    ]

    rows = []
    ranks: dict[tuple[float, int], int] = {}
    group_numbers: dict[int, int] = {}
    for place, i in enumerate(sorted(range(len(labels)), key=lambda i: (keys[i], labels[i])), 1):
        if groups[i] >= 0:
            group_numbers.setdefault(groups[i], len(group_numbers) + 1)
        rows.append(
            Standing(
                rank=ranks.setdefault(keys[i], place),
                agent=labels[i],
                rating=ratings[i],
                mu=mu[i],
                sigma=sigma[i],
                matches=matches[i],
                wins=wins[i],
                draws=draws[i],
                losses=losses[i],
                mean_score=finite(means[i]),
                score_interval=None if finite(low[i]) is None else (float(low[i]), float(high[i])),
                forfeits=forfeits[i],
                version=results.entrants[i].version,
                group=group_numbers.get(groups[i]),
                measures={name: finite(values[i]) for name, values in measures.items()},
                entrant=i,
            )
        )

    notes = list(evidence.notes)
    if unscored and evidence.one_field and not results.conditions.by_outcome:
        notes.append("Forfeits left an entrant with no score, so the order is by rating.")
    if len(group_numbers) > 1:
        notes.append(
            f"The entrants form {len(group_numbers)} groups that were never ranked against each "
            "other. Ratings compare only within a group."
        )
    alone = evidence.self_play
    own_means = _means(alone, np.where(outcomes(alone) == np.inf, np.nan, alone.scores))
    self_play = {r.agent: finite(own_means[r.entrant]) for r in rows if r.entrant in alone.seats}
    total = len(played) + len(alone)
    return Standings(rows, notes, self_play, total, by_score, rating, evidence, skills)


def finite(value: float) -> float | None:
    """The value as a float, or None if it is NaN or infinite, which JSON cannot hold."""
    return float(value) if math.isfinite(value) else None


def _bounds(results: Results) -> tuple[float, float] | None:
    """The scores of a loss and of a win, if both were seen."""
    low = np.fmin.reduce(results.scores, axis=None, initial=np.inf)
    high = np.fmax.reduce(results.scores, axis=None, initial=-np.inf)
    return (low, high) if low < high else None


def _records(results: Results) -> Ints:
    """Each entrant's wins, draws and losses: shape (entrants, 3). A shared first is a draw."""
    values, seats = outcomes(results), results.seats
    if results.conditions.players > 1:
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
    counts = np.zeros((len(results.entrants), len(FORFEIT_REASONS)), int)
    forfeited = results.forfeits > 0
    np.add.at(counts, (results.seats[forfeited], results.forfeits[forfeited]), 1)
    return [
        {reason: n for reason, n in zip(FORFEIT_REASONS, row, strict=True) if reason and n}
        for row in counts.tolist()
    ]


def _measures(counted: Results) -> dict[str, Floats]:
    return {
        name: _means(counted, np.where(np.isnan(counted.scores), np.nan, counted.measures[..., i]))
        for i, name in enumerate(counted.conditions.measures)
    }


def _means(results: Results, values: Floats) -> Floats:
    known, size = ~np.isnan(values), len(results.entrants)
    seats = results.seats[known]
    return round_off(
        ratio(sum_by_index(seats, values[known], size), 1.0 * np.bincount(seats, None, size))
    )
