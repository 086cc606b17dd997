"""The group stage of a knockout: a round robin in each group, whose best two go through."""

from collections.abc import Iterator, Sequence
from itertools import permutations
from string import ascii_uppercase
from typing import Final

import numpy as np

from arena.matches.seeds import hashed
from arena.schedule import Fixture
from arena.standings.bracket import Group, GroupRow
from arena.standings.ratings.arrays import sum_by_index
from arena.store.results import Results
from arena.tournaments.schedules.points import POINT_DECIMALS, points

ADVANCING: Final = 2
"""How many of each group go through to the bracket."""


def lot(seed: int, entrant: int) -> int:
    """The entrant's number in a drawing of lots. The lowest wins."""
    return hashed(b"lot %d %d" % (seed, entrant))


def deal(entrants: int, groups: int) -> list[list[int]]:
    """Deals the entrants to the groups back and forth, so that the first ones are kept apart."""
    members: list[list[int]] = [[] for _ in range(groups)]
    for entrant in range(entrants if groups else 0):
        turn, group = divmod(entrant, groups)
        members[groups - 1 - group if turn % 2 else group].append(entrant)
    return members


def group_matches(groups: Sequence[Sequence[int]], repetitions: int) -> int:
    """The number of matches in the group stage."""
    return repetitions * sum(len(group) * (len(group) - 1) for group in groups)


def group_fixtures(groups: Sequence[Sequence[int]], repetitions: int) -> Iterator[Fixture]:
    """Every pair in each group, in both seat orders."""
    for repetition in range(repetitions):
        for group in groups:
            for seats in permutations(group, 2):
                yield repetition, seats


class GroupTables:
    """Orders each group by points, then points between those level, fewer forfeits, and lot."""

    def __init__(
        self, groups: Sequence[Sequence[int]], repetitions: int, seed: int, results: Results
    ) -> None:
        size, played = len(results.entrants), results.where(results.repetition < repetitions)
        seats, earned = played.seats, points(played)
        self.finished = len(played) == group_matches(groups, repetitions)
        self._games = np.bincount(seats.ravel(), minlength=size).tolist()
        total = sum_by_index(seats.ravel(), earned.ravel(), size).round(POINT_DECIMALS)
        level = total[seats[:, 0]] == total[seats[:, 1]]
        between = sum_by_index(seats[level].ravel(), earned[level].ravel(), size)
        self._points, self._seed = total.tolist(), seed
        self._forfeits = np.bincount(seats[played.forfeits > 0], minlength=size).tolist()

        def order(entrant: int) -> tuple[float, ...]:
            head_to_head = round(between[entrant], POINT_DECIMALS)
            return -total[entrant], -head_to_head, self._forfeits[entrant], lot(seed, entrant)

        self.orders = [sorted(group, key=order) for group in groups]
        """The entrants of each group, best first."""

    def seeding(self, halves: Sequence[int]) -> list[int]:
        """Those who go through, best seed first: the winners, then the runners-up.

        `halves` gives each seed's half of the bracket. A runner-up takes the best seed that is left
        in the other half from its group's winner, so the two can meet again only in the final.
        """
        seeds = sorted((order[0] for order in self.orders), key=self._record)
        half_of = dict(zip(seeds, halves, strict=False))
        waiting = sorted(self.orders, key=lambda order: self._record(order[1]))
        for half in halves[len(seeds) : ADVANCING * len(seeds)]:
            group = next(order for order in waiting if half_of[order[0]] != half)
            waiting.remove(group)
            seeds.append(group[1])
        return seeds

    def tables(self, labels: Sequence[str]) -> list[Group]:
        """The groups as they are shown."""
        tables = []
        for number, order in enumerate(self.orders):
            name = ascii_uppercase[number] if len(self.orders) <= 26 else str(number + 1)
            through = order[:ADVANCING] if self.finished else []
            rows = [
                GroupRow(labels[i], self._games[i], self._points[i], i in through) for i in order
            ]
            tables.append(Group(f"Group {name}", rows))
        return tables

    def _record(self, entrant: int) -> tuple[float, ...]:
        """Orders entrants from different groups, which can differ in size, best first."""
        each_game = round(self._points[entrant] / self._games[entrant], POINT_DECIMALS)
        return -each_game, self._forfeits[entrant], lot(self._seed, entrant)
