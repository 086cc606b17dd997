"""Decides which stored matches count, and turns them into the input of the ratings and means."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from arena.display import words
from arena.standings.copies import counted_once
from arena.standings.fields import common_fields
from arena.standings.meetings import entrants_in
from arena.standings.ratings import Contests, Tally
from arena.standings.ratings.arrays import (
    Floats,
    Ints,
    Mask,
    first_occurrences,
    hash_rows,
    number_keys,
    run_starts,
)
from arena.standings.ratings.contests import contests_by_size
from arena.standings.repeats import is_distinct, match_hashes, match_weights, repetition_numbers
from arena.standings.rival_effects import against_average_rivals, with_rivals_weighted_equally
from arena.standings.samples import Samples, ratio, round_off
from arena.store.results import Results


@dataclass(frozen=True)
class Evidence:
    """The matches of a leaderboard, sorted by how they count."""

    played: Results
    """The matches between different entrants. One that several tournaments played is here once."""
    self_play: Results
    """The matches in which one entrant filled every seat. Unless the game allows copies, they are
    only shown."""
    counted: Results
    """The matches behind the mean scores. A score that does not count is NaN."""
    contests: list[Contests]
    """The rankings that the ratings are fitted to."""
    notes: list[str]
    """Sentences that tell the reader what was left out, and why."""
    one_field: bool = True
    """Whether all ranked entrants met the same opponents, so that their means can be compared."""
    weights: Floats | None = None
    """If some games were repeated, the weight of each counted match. Shape (matches,)."""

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
        samples = Samples.of(self.seeds[:, None], counted.seats, counted.scores, size, self.weights)
        lengths = counted.lengths()
        return samples if lengths is None else samples.with_values(counted.scores, lengths)

    def measure(self, name: str) -> Samples:
        """The samples of one of the game's measures. It is unknown if a forfeit left it unknown.

        Averaging just the other matches would let an entrant hide its bad ones by forfeiting them.
        """
        counted = self.counted
        values = counted.measures[..., counted.conditions.measures.index(name)]
        left_out = np.isnan(counted.scores)
        if counted.forfeits.any():
            hiding = counted.seats[(counted.forfeits > 0) & np.isnan(values)]
            left_out |= np.isin(counted.seats, hiding)
        lengths = None if name in counted.conditions.summed else counted.lengths()
        return self.scores.with_values(np.where(left_out, np.nan, values), lengths)


def outcomes(results: Results) -> Floats:
    """Values that rank the seats of each match, with shape (matches, seats).

    They are the scores, except that a forfeiter has minus infinity. A seat with no score, in a
    match that arena 0.1.0 stopped at a forfeit, has plus infinity.
    """
    if not results.forfeits.any():
        return results.scores
    scores = np.where(np.isnan(results.scores), np.inf, results.scores)
    return np.where(results.forfeits > 0, -np.inf, scores)


def gather_evidence(results: Results, contenders: int | None = None) -> Evidence:
    """Applies the rules under "What counts" in docs/reference/ratings.md to some stored matches.

    With `contenders`, only that many of the first entrants are to be ranked.
    """
    notes = []
    alone = np.full(len(results), results.conditions.players > 1)
    for other in results.seats.T[1:]:
        alone &= other == results.seats[:, 0]
    results, new = _with_latest_reruns(results)
    if not new.all():
        notes.append(
            f"{words.counted(int((~new).sum()), 'match')} had the entrants, seats and seed of an "
            "earlier one. Each such match is counted once, with its latest result."
        )
    played = _keep(results, new & ~alone)
    evidence = Evidence(played, results.where(new & alone), played, [], notes)
    if not len(played):
        return evidence
    if results.conditions.by_outcome:
        return _by_outcome(evidence)
    if results.conditions.end_chance:
        notes.append(
            "Each match weighs as much as it has rounds, so a score is the discounted payoff per "
            f"round, with a discount factor of {1 - results.conditions.end_chance:.10g}."
        )
    if results.conditions.players == 1:
        return _by_solo_score(evidence)
    scored = counted_once(results) if results.conditions.copies else _keep(results, ~alone)
    return _by_score(evidence, scored, contenders or len(results.entrants))


def _keep(results: Results, rows: Mask) -> Results:
    return results if rows.all() else results.where(np.flatnonzero(rows))


def _with_latest_reruns(results: Results) -> tuple[Results, Mask]:
    """Gives every copy of a match that several tournaments played the result of the latest.

    Also returns a mask of the first copy of each match.
    """
    if not len(results) or results.tournament[0] == results.tournament[-1]:
        return results, np.ones(len(results), bool)
    keys = match_hashes(results)
    new = first_occurrences(keys)
    if new.all():
        return results, new
    _, match = np.unique(keys, return_inverse=True)
    latest = np.zeros(len(keys), np.int64)
    np.maximum.at(latest, match, np.arange(len(keys)))
    rerun = results.where(latest[match])
    return replace(rerun, tournament=results.tournament, repetition=results.repetition), new


def _by_outcome(evidence: Evidence) -> Evidence:
    played, notes, weights = evidence.played, list(evidence.notes), None
    if not (distinct := is_distinct(played)).all():
        weights = match_weights(played, distinct)
        notes.append(
            f"Only {int(distinct.sum()):,} of the {len(played):,} games were in distinct "
            "repetitions; the others repeated them move for move. Repeats count in the averages, "
            "but add no certainty."
        )
    if played.conditions.imported and not (starts := run_starts(played.game_seed)).all():
        # Each pair from a ranking of n has the weight 3/(n+1), as in `Tally.weights`.
        pairs = np.bincount(game := starts.cumsum())[game]
        weights = (1.0 if weights is None else weights) * 6 / (3 + np.sqrt(1 + 8 * pairs))
        notes.append("Games varied in size, so every two players in one are counted as a match.")
    contests = [Contests(played.seats, outcomes(played), np.arange(len(played)), weights)]
    return replace(evidence, contests=contests, notes=notes, weights=weights)


def _by_solo_score(evidence: Evidence) -> Evidence:
    played = evidence.played
    seeds, notes = number_keys(played.game_seed), list(evidence.notes)
    if np.bincount(seeds).min() < len(entrants_in(played.seats)):
        notes.append("Not all entrants played the same seeds, so part of the difference is chance.")
    return replace(evidence, contests=_score_contests(played, seeds[:, None]), notes=notes)


def _by_score(evidence: Evidence, results: Results, contenders: int) -> Evidence:
    fields, notes = common_fields(results), list(evidence.notes)
    if results.conditions.copies:
        if results.ladders != results.finished.keys():  # A ladder seats no copies.
            notes.append(
                "Entrants also meet copies of themselves. One that fills several seats of a match "
                "counts once in it, with their mean score."
            )
    elif results.sampled:
        results = against_average_rivals(results)
        notes.append(
            "Scores from a sampled schedule are adjusted for the rivals that each entrant met, so "
            "they estimate its mean score in a full round robin."
        )
    if results.ladders:
        results = with_rivals_weighted_equally(results)
    counted = results if len(fields.rows) == len(results) else results.where(fields.rows)
    if fields.incomplete:
        notes.append(
            f"Scores and ratings leave out {words.counted(fields.incomplete, 'match')} "
            "from unfinished repetitions, so that every entrant faces the same opponents."
        )

    repetition, field = repetition_numbers(counted)[:, None], fields.field
    ranked = field if contenders == len(results.entrants) else field[counted.seats < contenders]
    one_field = bool((ranked == ranked.flat[0]).all())
    if one_field:
        contests = _score_contests(counted, repetition, contenders)
    else:
        contest = number_keys((hash_rows(repetition[:, 0])[:, None] + field).ravel())
        contests = _score_contests(counted, contest.reshape(field.shape), contenders)
        some_field = np.zeros(len(results.entrants), np.uint64)
        some_field[counted.seats] = field
        mixed = np.isin(counted.seats, counted.seats[some_field[counted.seats] != field])
        counted = replace(counted, scores=np.where(mixed, np.nan, counted.scores))
        notes.append("Entrants met different fields, so they are not ordered by mean score.")
        if mixed.any():
            notes.append("An entrant that met several fields has no mean score.")
    return replace(evidence, counted=counted, contests=contests, notes=notes, one_field=one_field)


def _score_contests(
    results: Results, contest: Ints, contenders: int | None = None
) -> list[Contests]:
    """Ranks the members of each contest by their mean scores in it.

    `contest` numbers each seat's contest, and broadcasts to the shape (matches, seats).
    """
    size = len(results.entrants)
    samples = Samples.of(contest, results.seats, results.scores, size)
    values = round_off(ratio(samples.total, samples.count))
    if results.forfeits.any():
        # A forfeit loses a tie. With no score at all, it loses to all, and its rival beats all.
        forfeited = Samples.of(contest, results.seats, 1.0 * results.forfeits, size).total > 0
        values = np.where(forfeited, np.nextafter(values, -np.inf), values)
        values = np.where(np.isnan(values), np.where(forfeited, -np.inf, np.inf), values)
    rows = slice(None) if contenders in (None, size) else samples.entrant < contenders
    return contests_by_size(samples.unit[rows], samples.entrant[rows], values[rows])
