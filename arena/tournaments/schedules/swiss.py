"""The Swiss system: in each repetition, every entrant meets one rival of similar rating."""

from collections.abc import Iterator
from functools import partial
from itertools import count

import numpy as np

from arena.display.words import counted
from arena.schedule import Fixture, LoadResults, Schedule
from arena.standings.evidence import gather_evidence
from arena.standings.ratings.arrays import Ints
from arena.standings.ratings.posterior import posterior
from arena.store.results import Results
from arena.tournaments.schedules.checks import require_pairs
from arena.tournaments.schedules.stages import Pair, paired_stages


class Swiss(Schedule):
    """A Swiss tournament. It avoids rematches, and spreads the byes evenly.

    Entrants that joined late play the rounds that they missed at the end.
    """

    name = "swiss"

    def check(self) -> None:
        require_pairs(self.conditions, self.entrants, self.name)

    @property
    def matches(self) -> int:
        return 2 * max(self.settings.repetitions * (self.entrants // 2), (self.entrants + 1) // 2)

    def stages(self, load: LoadResults) -> Iterator[list[Fixture]]:
        choose = partial(_choose, self.entrants, self.settings.repetitions, self.settings.seed)
        return paired_stages((range(r, r + 1) for r in count()), choose, load)

    def describe(self, results: Results) -> str:
        sentence = (
            f"A Swiss tournament of {counted(self.settings.repetitions, 'round')}: in each, an "
            "entrant plays one rival of similar rating, from both seats."
        )
        if self.entrants % 2 and self.settings.repetitions == 1:
            sentence += " The entrant that is left over then plays one of the others."
        elif self.entrants % 2:
            sentence += " One entrant sits out each round, and that bye is neither won nor lost."
        return sentence


def _choose(
    entrants: int, repetitions: int, seed: int, earlier: Results, stage: range
) -> list[tuple[int, Pair]]:
    """The pairs of one round. After the last regular round, only late entrants are paired."""
    meetings = np.zeros((entrants, entrants), np.int64)
    np.add.at(meetings, tuple(earlier.seats.T), 1)
    played = meetings.sum(axis=1)

    tie_breaks = np.random.default_rng([seed, stage.start]).random(entrants)
    order = np.lexsort((tie_breaks, -posterior(gather_evidence(earlier).tally).mu.round(6)))
    place = np.argsort(order)
    # `cost` has shape (entrants, entrants). One rematch outweighs all differences in place.
    cost = meetings * entrants**3 + np.subtract.outer(place, place) ** 2
    if stage.start < repetitions:
        if entrants % 2:
            bye = np.lexsort((place, played))[-1]
            order = order[order != bye]
        pairs = _cheap_pairing(order, cost)
    else:
        regular = np.bincount(earlier.seats[earlier.repetition < repetitions, 0], None, entrants)
        late = (regular < max(regular.max() - 1, 1)) & (played < regular.max())
        np.fill_diagonal(cost, cost.max() + 1)
        pairs = [(int(one), int(cost[one].argmin())) for one in np.flatnonzero(late)]
    return sorted({(stage.start, (min(pair), max(pair))) for pair in pairs})


def _cheap_pairing(order: Ints, cost: Ints) -> list[Pair]:
    """Pairs neighbours in `order`, then swaps partners while that lowers the total cost (2-opt).

    `cost` has shape (entrants, entrants).
    """
    one, other = order[::2].copy(), order[1::2].copy()
    while True:
        now = np.add.outer(cost[one, other], cost[one, other])
        crossed = cost[np.ix_(one, other)]
        parallel = cost[np.ix_(one, one)] + cost[np.ix_(other, other)]
        off_diagonal = 1 - np.eye(len(one), dtype=int)
        savings = np.stack([now - crossed - crossed.T, now - parallel]) * off_diagonal
        if savings.max() <= 0:
            return list(zip(one.tolist(), other.tolist(), strict=True))
        swaps_firsts, i, j = np.unravel_index(savings.argmax(), savings.shape)
        partners = one if swaps_firsts else other
        other[i], partners[j] = partners[j], other[i]
