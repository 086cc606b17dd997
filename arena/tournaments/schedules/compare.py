"""The schedule of `arena compare`: the first two entrants play until one is clearly better.

Any further entrants are the field that both play, instead of playing each other.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations
from typing import Final

import numpy as np

from arena.agent import mean_length
from arena.display import words
from arena.errors import UsageError
from arena.matches.conditions import Conditions
from arena.schedule import Change, Fixture, LoadResults, Schedule
from arena.standings.ratings.arrays import Floats, sum_by_index
from arena.standings.ratings.sequential import stopping_time
from arena.standings.repeats import is_distinct
from arena.standings.samples import ratio
from arena.store.penalties import penalised_scores
from arena.store.results import Results
from arena.tournaments.schedules.fixed import rotations
from arena.tournaments.schedules.points import rivals_beaten
from arena.tournaments.schedules.stages import growing_stages

_TIE_BREAK: Final = 1e-12
_SHORTEST_STAGE: Final = 5
_MAX_REPEATS_IN_A_ROW: Final = 20


@dataclass(frozen=True)
class PairedDifferences:
    """The first entrant's lead over the second in each repetition. Shapes are (repetitions,)."""

    values: Floats
    """The difference in mean score. By outcome it is in share of the points, from -1 to 1."""
    distinct: Floats
    """The share of each repetition's matches that did not repeat an earlier repetition's."""

    @property
    def weights(self) -> Floats:
        """After each repetition, the share of all those so far that were distinct."""
        return np.cumsum(self.distinct) / np.arange(1, len(self.distinct) + 1)


class Compare(Schedule):
    """A comparison. It ends with the stage that decides the test, or at `repetitions`."""

    name = "compare"

    def check(self) -> None:
        game, entrants = self.conditions, self.entrants
        if entrants < 2:
            raise UsageError(f"a comparison needs two entrants, and has {entrants}")
        if game.players == 1 and entrants > 2:
            raise UsageError(f"{game.title} has one player, so there is no field to play against")
        if needs_field(game) and entrants - 2 < game.players - 1:
            raise UsageError(
                f"in {game.title} both must play the same field, of at least {game.players - 1}: "
                "name it with --against"
            )

    def check_change(self, change: Change) -> None:
        if change.joined or change.left or change.replaced:
            raise UsageError("a comparison's agents cannot change: start another one")

    @property
    def matches(self) -> int:
        return self.settings.repetitions * _matches_each(self.conditions, self.entrants)

    def stages(self, load: LoadResults) -> Iterator[Iterator[Fixture]]:
        repetitions = self.settings.repetitions
        for stage in growing_stages(_SHORTEST_STAGE):
            results = load()
            if stage.start >= repetitions or _is_over(results, stage.start):
                return
            yield (
                fixture
                for repetition in range(stage.start, min(stage.stop, repetitions))
                for lineup in _lineups(self.conditions, self.entrants)
                for fixture in rotations(lineup, repetition)
            )

    def describe(self, results: Results) -> str:
        a, b, *field = (entrant.label for entrant in results.entrants)
        whom = "each other" if self.conditions.players > 1 else "the same seeds"
        if field:
            whom = "the same opponents"
        return (
            f"A comparison: {a} and {b} play {whom} until a sequential test finds one clearly "
            f"better, or for {words.counted(self.settings.repetitions, 'repetition')} at the most."
        )


def needs_field(conditions: Conditions) -> bool:
    """Whether the two must play common opponents, since their own match would not rank them."""
    return conditions.players > 2 or (
        conditions.players == 2 and conditions.ranking == "score" and not conditions.zero_sum
    )


def paired_differences(results: Results) -> PairedDifferences:
    """The first entrant's lead in each repetition, up to the first that is not complete."""
    each = _matches_each(results.conditions, len(results.entrants))
    whole = int(np.append(np.bincount(results.repetition) == each, False).argmin())
    results = results.where(results.repetition < whole)
    by_outcome = results.conditions.by_outcome
    # Later matches must not lower a forfeiter's score here, or a resumed run could stop elsewhere.
    values = (
        rivals_beaten(results) if by_outcome else penalised_scores(results.earned, results.forfeits)
    )

    sides = []
    for side in (0, 1):
        counted = (results.seats == side) & ~np.isnan(values)
        repetition = results.repetition[np.nonzero(counted)[0]]
        count = 1.0 * np.bincount(repetition, minlength=whole)
        sides.append(ratio(sum_by_index(repetition, values[counted], whole), count))
    lead = sides[0] - sides[1]
    if (lengths := results.lengths()) is not None:
        # A length counts relative to the expected one, which later matches cannot change.
        expected = mean_length(results.conditions.rounds, results.conditions.end_chance)
        lead *= lengths[::each] / expected
    if not by_outcome:
        # As in the standings, fewer forfeits wins a tie. It also decides a repetition in which
        # arena 0.1.0 left one side with no score.
        signs = (results.forfeits > 0) * ((results.seats == 1) - 1.0 * (results.seats == 0))
        tie_break = _TIE_BREAK * sum_by_index(results.repetition, signs.sum(axis=1), whole)
        tied = np.isclose(sides[0], sides[1], rtol=_TIE_BREAK, atol=0) | np.isnan(lead)
        return PairedDifferences(np.where(tied, tie_break, lead), np.ones(whole))
    return PairedDifferences(lead, is_distinct(results).reshape(whole, each).mean(axis=1))


def _is_over(results: Results, played: int) -> bool:
    """Whether the first `played` repetitions decide the test, or have long been only repeats."""
    found = paired_differences(results.where(results.repetition < played))
    if len(found.distinct) and not found.distinct[-_MAX_REPEATS_IN_A_ROW:].any():
        return True
    bounded = results.conditions.by_outcome
    return stopping_time(found.values, bounded=bounded, weights=found.weights) is not None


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
