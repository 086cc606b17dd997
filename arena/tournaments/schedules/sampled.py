"""The sampled schedule: a balanced sample of a round robin's seatings, for any number of players.

It is a cyclic design, built as with Bose's method of differences. The entrants stand on a circle in
a random order. A repetition takes one offset for each seat, and turns that pattern once round the
circle, so everybody sits once in every seat. Two entrants then meet as often as their distance on
the circle occurs between offsets, and the offsets are chosen to keep those counts level.

In a game that allows copies, offsets may repeat, and each pattern is simply drawn at random.
"""

from collections.abc import Iterator
from itertools import islice
from typing import Final

import numpy as np

from arena.display.words import counted
from arena.errors import UsageError
from arena.schedule import Change, Fixture, LoadResults, Schedule
from arena.standings.ratings.arrays import Ints
from arena.store.results import Results
from arena.tournaments.schedules.checks import refuse_new_entrants, require_entrants
from arena.tournaments.schedules.fixed import describe_solo

_CANDIDATES: Final = 64
"""How many patterns are tried for each repetition."""
_FEWEST_PATTERNS: Final = 120
"""A long tournament uses its patterns again, on a new circle, after at least this many."""


class Sampled(Schedule):
    """In each repetition, every entrant plays once in each seat, against rivals it has met least.

    A larger budget only adds repetitions, so a resumed tournament equals one that had it at once.
    """

    name = "sampled"
    takes = ("budget",)
    rivals = "sample"

    def check(self) -> None:
        require_entrants(self.conditions, self.entrants)
        if not self.matches:
            raise UsageError(
                f"a budget of {self.settings.budget:,} is too small: {self.entrants:,} entrants "
                f"need {self.entrants:,} matches for each to play once in every seat"
            )

    def check_change(self, change: Change) -> None:
        refuse_new_entrants(change, "a sampled schedule's balance")
        planned = Sampled(self.conditions, self.entrants, change.settings).matches
        if self.matches < planned:
            raise UsageError(f"the tournament has {planned:,} matches already, and can only grow")
        if self.settings.budget and self.settings.repetitions != change.settings.repetitions:
            raise UsageError("the budget sets this tournament's length: raise --budget instead")

    @property
    def matches(self) -> int:
        return self._repetitions * self.entrants

    def stages(self, load: LoadResults) -> Iterator[Iterator[Fixture]]:
        make_design = _random_mixes if self.conditions.copies else _design
        design = make_design(self.entrants, self.conditions.players, self.settings.seed)
        yield (
            (repetition, tuple(seats))
            for repetition, seatings in enumerate(islice(design, self._repetitions))
            for seats in seatings.tolist()
        )

    def describe(self, results: Results) -> str:
        if self.conditions.players == 1:
            return describe_solo(self._repetitions)
        if self.conditions.copies:
            return (
                f"A sample of {self.matches:,} matches from a round robin: each entrant plays "
                "equally often, against random mixes of rivals and its own copies."
            )
        return (
            f"A balanced sample of {self.matches:,} matches from a round robin: each entrant plays "
            f"{counted(self._repetitions, 'match')} in each seat, against rivals that are drawn at "
            "random and mixed evenly."
        )

    @property
    def _repetitions(self) -> int:
        budget = self.settings.budget
        return self.settings.repetitions if budget is None else budget // self.entrants


def _design(entrants: int, players: int, seed: int) -> Iterator[Ints]:
    """Yields the seatings of each repetition, with shape (entrants, players), without end."""
    rng = np.random.default_rng(seed)
    # Only after a multiple of this many repetitions can all pairs have met equally often.
    cycle = max(entrants - 1, 1)
    new_patterns = islice(_patterns(entrants, players, rng), -(-_FEWEST_PATTERNS // cycle) * cycle)
    patterns: list[Ints] = []
    turns, circle = np.arange(entrants)[:, None], rng.random(entrants).argsort()
    for pattern in new_patterns:
        patterns.append(pattern)
        yield circle[(turns + pattern) % entrants]
    while True:
        circle = rng.random(entrants).argsort()
        for pattern in patterns:
            yield circle[(turns + pattern) % entrants]


def _random_mixes(entrants: int, players: int, seed: int) -> Iterator[Ints]:
    """Like `_design`, but each match is equally likely to be any mix, with copies or without."""
    rng, turns = np.random.default_rng(seed), np.arange(entrants)[:, None]
    while True:
        # By stars and bars, a mix is a choice of `players` places in a row of this many.
        places = np.sort(rng.choice(entrants + players - 1, players, replace=False))
        pattern = rng.permutation(places - np.arange(players))
        yield rng.permutation(entrants)[(turns + pattern) % entrants]


def _patterns(entrants: int, players: int, rng: np.random.Generator) -> Iterator[Ints]:
    """Yields each repetition's offsets, with shape (players,).

    It takes the candidate that leaves the numbers of meetings most level, by their sum of squares.
    Between equals, it takes the one whose rivals have sat least in those two seats.
    """
    # `seated[s, t, d]` is how often seat s has been d places round the circle from seat t.
    seated = np.zeros((players, players, entrants), np.int64)
    seat, other = np.nonzero(~np.eye(players, dtype=bool))
    while True:
        candidates, meetings = _candidates(seated, rng)
        distances = (candidates[:, seat] - candidates[:, other]) % entrants
        same_seats = seated[seat, other, distances].sum(axis=1)
        best = np.lexsort((same_seats, (meetings**2).sum(axis=1)))[0]
        seated[seat, other, distances[best]] += 1
        yield candidates[best]


def _candidates(seated: Ints, rng: np.random.Generator) -> tuple[Ints, Ints]:
    """Builds patterns seat by seat, each time with an offset whose distances are the least used.

    Returns the offsets, with shape (candidates, players), and for each candidate the number of
    meetings at each distance if it is played, with shape (candidates, entrants).
    """
    players, _, entrants = seated.shape
    offsets = np.zeros((_CANDIDATES, players), np.int64)
    meetings = np.tile(seated.sum(axis=(0, 1)), (_CANDIDATES, 1))
    each = np.arange(_CANDIDATES)[:, None]
    for seat in range(1, players):
        taken = offsets[:, :seat]
        # The distance from each offset that is taken to each possible one: (candidates, seat, n).
        distances = (np.arange(entrants) - taken[:, :, None]) % entrants
        met = meetings[each[:, :, None], distances].sum(axis=1)
        same_seats = seated[seat, np.arange(seat)[:, None], distances].sum(axis=1)
        # The fraction breaks ties. Half of the candidates also get a little noise, so that they
        # can find patterns that the greedy choice would miss.
        fraction = (same_seats + rng.random(met.shape)) / (same_seats.max() + 1)
        cost = met + fraction + 2 * (each % 2) * rng.random(met.shape)
        cost[each, taken] = np.inf
        # Neighbours on the circle meet first, which links everybody however small the budget.
        offsets[:, seat] = cost.argmin(axis=1) if meetings.any() else 1
        for sign in (1, -1):
            np.add.at(meetings, (each, sign * (offsets[:, [seat]] - taken) % entrants), 1)
    return offsets, meetings
