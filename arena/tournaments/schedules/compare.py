"""The schedule of `arena compare`: the first two entrants play until one is clearly better.

Any further entrants are the field that both play, instead of playing each other.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations
from typing import Final

import numpy as np

from arena.errors import UsageError
from arena.matches.conditions import Conditions
from arena.standings.evidence import outcomes
from arena.standings.ratings.arrays import (
    Floats,
    Ints,
    first_occurrences,
    hash_rows,
    reduce_rows,
    run_starts,
    sum_by_index,
)
from arena.standings.ratings.sequential import stopping_time
from arena.standings.samples import ratio
from arena.store.results import Results
from arena.tournaments.schedules.fixed import refuse_budget, rotations
from arena.tournaments.schedules.plan import Fixture, LoadResults, Plan
from arena.tournaments.schedules.stages import growing_stages, refuse_self_play

_TIE_BREAK: Final = 1e-12
_SHORTEST_STAGE: Final = 5
_MAX_REPEATS_IN_A_ROW: Final = 20


@dataclass(frozen=True)
class PairedDifferences:
    """The first entrant's lead over the second in each repetition that counts."""

    repetition: Ints
    values: Floats
    """In scores; by outcome, in shares of the points, from -1 to 1."""
    repeats: int
    """How many repetitions were left out as move-for-move repeats."""


def comparison(
    conditions: Conditions,
    entrants: int,
    repetitions: int,
    self_play: bool,
    seed: int,
    budget: int | None,
) -> Plan:
    """Plans a comparison. It ends with the stage that decides the test, or at `repetitions`."""
    refuse_budget(budget)
    refuse_self_play(self_play, "compare")
    if entrants < 2:
        raise UsageError(f"a comparison needs two entrants, and has {entrants}")
    if conditions.players == 1 and entrants > 2:
        raise UsageError(f"{conditions.title} has one player, so there is no field to play against")
    if needs_field(conditions) and entrants - 2 < conditions.players - 1:
        raise UsageError(
            f"in {conditions.title} both must play the same field, "
            f"of at least {conditions.players - 1}: "
            "name it with --against"
        )

    def stages(load: LoadResults) -> Iterator[Iterator[Fixture]]:
        for stage in growing_stages(_SHORTEST_STAGE):
            results = load()
            if stage.start >= repetitions or _is_over(results, stage.start):
                return
            yield (
                fixture
                for repetition in range(stage.start, min(stage.stop, repetitions))
                for lineup in _lineups(conditions, entrants)
                for fixture in rotations(lineup, repetition)
            )

    return Plan(repetitions * _matches_each(conditions, entrants), stages)


def needs_field(conditions: Conditions) -> bool:
    """Whether the two must play common opponents, since their own match would not rank them."""
    return conditions.players > 2 or (
        conditions.players == 2 and conditions.ranking == "score" and not conditions.zero_sum
    )


def paired_differences(results: Results) -> PairedDifferences:
    """The first entrant's lead in each repetition, up to the first that is not complete."""
    conditions, size = results.conditions, len(results.entrants)
    each = _matches_each(conditions, size)
    whole = int(np.append(np.bincount(results.repetition) == each, False).argmin())
    results = results.where(results.repetition < whole)
    values = _points(results) if results.conditions.by_outcome else _scores(results)

    sides = []
    for side in (0, 1):
        counted = (results.seats == side) & ~np.isnan(values)
        repetition = results.repetition[np.nonzero(counted)[0]]
        count = 1.0 * np.bincount(repetition, minlength=whole)
        sides.append(ratio(sum_by_index(repetition, values[counted], whole), count))
    # As in the standings, a forfeit loses a tie.
    forfeit_signs = (results.forfeits > 0) * ((results.seats == 1) - 1.0 * (results.seats == 0))
    tie_break = _TIE_BREAK * sum_by_index(
        results.repetition, reduce_rows(np.add, forfeit_signs), whole
    )
    tied = np.isclose(sides[0], sides[1], rtol=_TIE_BREAK, atol=0)
    lead = np.where(tied, tie_break, sides[0] - sides[1])

    new = np.ones(whole, bool)
    if conditions.repeats_count_once:
        games = hash_rows(results.moves, *results.seats.T).reshape(whole, each).sum(axis=1)
        new = first_occurrences(games) | results.forfeits.reshape(
            whole, each * conditions.players
        ).any(1)
    kept = np.flatnonzero(new & ~np.isnan(lead))
    return PairedDifferences(kept, lead[kept], int((~new).sum()))


def _is_over(results: Results, played: int) -> bool:
    """Whether the first `played` repetitions decide the test, or only repeat earlier games."""
    found = paired_differences(results.where(results.repetition < played))
    if found.repeats and played - found.repetition.max(initial=0) > _MAX_REPEATS_IN_A_ROW:
        return True
    return stopping_time(found.values, bounded=results.conditions.by_outcome) is not None


def _lineups(conditions: Conditions, entrants: int) -> list[tuple[int, ...]]:
    """The sets of entrants that meet in each repetition."""
    if conditions.players == entrants == 2:
        return [(0, 1)]
    rivals = combinations(range(2, entrants), conditions.players - 1)
    return [(side, *others) for others in rivals for side in (0, 1)]


def _matches_each(conditions: Conditions, entrants: int) -> int:
    """The number of matches in one repetition."""
    if conditions.players == entrants == 2:
        return 2
    return 2 * conditions.players * math.comb(entrants - 2, conditions.players - 1)


def _points(results: Results) -> Floats:
    """The share of its rivals that each seat beat, with a tie as half."""
    values, rivals = outcomes(results), results.conditions.players - 1
    mine, theirs = values[:, :, None], values[:, None, :]
    return np.asarray(0.5 + ((mine > theirs).sum(2) - (mine < theirs).sum(2)) / (2 * rivals))


def _scores(results: Results) -> Floats:
    """Each seat's score under the rules on forfeits, applied without looking ahead."""
    forfeited, seats = results.forfeits > 0, results.seats
    if not forfeited.any():
        return results.scores
    with_forfeit = reduce_rows(np.logical_or, forfeited)[:, None]
    scores = np.where(with_forfeit & ~forfeited, np.nan, results.scores)
    worst = np.fmin.reduceat(
        reduce_rows(np.fmin, scores), np.flatnonzero(run_starts(results.repetition))
    )
    # Before any match has finished there is no worst score, and any loss will do.
    worst = np.nan_to_num(np.fmin.accumulate(worst), nan=-1.0)[results.repetition, None]
    scores = np.where(forfeited & np.isnan(scores), worst, scores)
    if results.conditions.players == len(results.entrants) == 2:
        return np.where(with_forfeit & ~forfeited, -scores[:, ::-1], scores)
    # A member of the field that forfeits is left out of that repetition, for both sides.
    places = results.repetition[:, None].astype(np.int64) * len(results.entrants) + seats
    absent = reduce_rows(np.logical_or, np.isin(places, places[forfeited & (seats > 1)]))
    return np.where(absent[:, None] & ~forfeited, np.nan, scores)
