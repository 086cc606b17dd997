"""Decides which stored matches count, and turns them into the input of the ratings and means."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from arena.display import words
from arena.standings.fields import common_fields
from arena.standings.ratings import Contests, Tally
from arena.standings.ratings.arrays import (
    Floats,
    Ints,
    Mask,
    first_occurrences,
    hash_rows,
    number_keys,
    reduce_rows,
)
from arena.standings.ratings.contests import contests_by_size
from arena.standings.samples import Samples, ratio, round_off
from arena.store.results import Results


@dataclass(frozen=True)
class Evidence:
    """The matches of a leaderboard, sorted by how they count."""

    played: Results
    """The matches between different entrants. One that several tournaments played is here once."""
    self_play: Results
    """The matches in which one entrant filled every seat. They are shown, and never rated."""
    counted: Results
    """The matches behind the mean scores. A score that does not count is NaN."""
    contests: list[Contests]
    """The rankings that the ratings are fitted to."""
    notes: list[str]
    """Sentences that tell the reader what was left out, and why."""
    one_field: bool = True
    """Whether all entrants met the same opponents, so that their mean scores can be compared."""

    @cached_property
    def tally(self) -> Tally:
        return Tally.of(self.contests, len(self.played.entrants))

    @cached_property
    def seeds(self) -> Ints:
        """The game seed of each counted match, numbered from 0. Shape (matches,)."""
        return number_keys(self.counted.game_seed)

    @cached_property
    def scores(self) -> Samples:
        counted = self.counted
        size = len(counted.entrants)
        return Samples.of(self.seeds[:, None], counted.seats, counted.scores, size)


def outcomes(results: Results) -> Floats:
    """Values that rank the seats of each match, with shape (matches, seats).

    They are the scores, except that a forfeiter has minus infinity and its rivals plus infinity.
    """
    if not results.forfeits.any():
        return results.scores
    forfeited = results.forfeits > 0
    rows = np.flatnonzero(reduce_rows(np.logical_or, forfeited))
    values = results.scores.copy()
    values[rows] = np.where(forfeited[rows], -np.inf, np.inf)
    return values


def gather_evidence(results: Results) -> Evidence:
    """Applies the rules under "What counts" in docs/ratings.md to some stored matches."""
    notes = []
    alone = (results.seats[:, 0] == results.seats[:, -1]) & (results.conditions.players > 1)
    new = np.ones(len(results), bool)
    if len(results) and results.tournament[0] != results.tournament[-1]:
        new = first_occurrences(hash_rows(results.game_seed, *results.seats.T))
    if not new.all():
        notes.append(
            f"{words.counted(int((~new).sum()), 'match')} had the entrants, seats and seed "
            "of an earlier one, and counted once."
        )
    played = _keep(results, new & ~alone)
    evidence = Evidence(played, results.where(np.flatnonzero(new & alone)), played, [], notes)
    if not len(played):
        return evidence
    if results.conditions.by_outcome:
        return _weigh_outcomes(evidence)
    if results.conditions.players == 1:
        return _weigh_solo_scores(evidence)
    return _weigh_scores(evidence, _keep(results, ~alone))


def _keep(results: Results, rows: Mask) -> Results:
    return results if rows.all() else results.where(np.flatnonzero(rows))


def _weigh_outcomes(evidence: Evidence) -> Evidence:
    counted, notes = evidence.played, list(evidence.notes)
    if counted.conditions.repeats_count_once:
        # Forfeits all count: folding those made before the first move would help the forfeiter.
        new = first_occurrences(hash_rows(counted.moves, *counted.seats.T))
        counted = _keep(counted, new | (reduce_rows(np.maximum, counted.forfeits) > 0))
    if len(counted) < len(evidence.played):
        notes.append(
            f"Only {len(counted):,} of the {len(evidence.played):,} games were distinct. A game "
            "repeated move for move counts once in ratings and mean scores."
        )
    contests = [Contests(counted.seats, outcomes(counted), np.arange(len(counted)))]
    return replace(evidence, counted=counted, contests=contests, notes=notes)


def _weigh_solo_scores(evidence: Evidence) -> Evidence:
    counted = _with_lowest_scores(evidence.played)
    seeds, notes = number_keys(counted.game_seed), list(evidence.notes)
    if np.bincount(seeds).min() < np.count_nonzero(np.bincount(counted.seats[:, 0])):
        notes.append("Not all entrants played the same seeds, so part of the difference is chance.")
    contests = _score_contests(counted, seeds[:, None])
    return replace(evidence, counted=counted, contests=contests, notes=notes)


def _weigh_scores(evidence: Evidence, results: Results) -> Evidence:
    fields, notes = common_fields(results), list(evidence.notes)
    counted = _with_lowest_scores(results)
    if len(fields.rows) < len(results):
        counted = counted.where(fields.rows)
    if fields.unfinished:
        notes.append(
            f"Scores and ratings leave out {words.counted(fields.unfinished, 'match')} "
            "from unfinished repetitions, so that all face one field."
        )
    if not fields.counted.all():
        counted = replace(counted, scores=np.where(fields.counted, counted.scores, np.nan))
        with_forfeit = int((~reduce_rows(np.logical_and, fields.counted)).sum())
        notes.append(
            f"The other entrants' scores leave out {words.counted(with_forfeit, 'match')} against "
            "those that forfeited, so that all face one field."
        )

    repetition = hash_rows(counted.tournament, counted.repetition)[:, None]
    one_field = bool((fields.field == fields.field[0, 0]).all())
    if one_field:
        contests = _score_contests(counted, number_keys(repetition.ravel())[:, None])
    else:
        contest = number_keys((repetition + fields.field).ravel()).reshape(counted.seats.shape)
        contests = _score_contests(counted, contest)
        some_field = np.zeros(len(results.entrants), np.uint64)
        some_field[counted.seats] = fields.field
        mixed = np.isin(counted.seats, counted.seats[some_field[counted.seats] != fields.field])
        counted = replace(counted, scores=np.where(mixed, np.nan, counted.scores))
        notes.append(
            "Entrants met different fields, so the order is by rating."
            + (" Those that met several fields have no mean score." if mixed.any() else "")
        )
    return replace(evidence, counted=counted, contests=contests, notes=notes, one_field=one_field)


def _with_lowest_scores(results: Results) -> Results:
    """Gives a forfeiter the worst score that anyone got, where the game has no lowest."""
    unscored = (results.forfeits > 0) & np.isnan(results.scores)
    if not unscored.any():
        return results
    finished = results.scores[reduce_rows(np.maximum, results.forfeits) == 0]
    worst = finished.min() if finished.size else np.nan
    return replace(results, scores=np.where(unscored, worst, results.scores))


def _score_contests(results: Results, contest: Ints) -> list[Contests]:
    """Ranks the members of each contest by their mean scores in it."""
    size = len(results.entrants)
    samples = Samples.of(contest, results.seats, results.scores, size)
    values = round_off(ratio(samples.total, samples.count))
    if results.forfeits.any():
        # A forfeit loses a tie. With no score at all, it loses to all, and its rival beats all.
        forfeited = Samples.of(contest, results.seats, 1.0 * results.forfeits, size).total > 0
        values = np.where(forfeited, np.nextafter(values, -np.inf), values)
        values = np.where(np.isnan(values), np.where(forfeited, -np.inf, np.inf), values)
    return contests_by_size(samples.unit, samples.entrant, values)
