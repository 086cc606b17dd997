"""The input of the ratings: contests, and a count of who finished above whom in them.

A contest is one ranking of two or more entrants. In a game ranked by outcome it is a match. In a
game ranked by score it is a repetition, with the entrants ranked by their mean scores in it.
"""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from itertools import permutations

import numpy as np

from arena.standings.ratings.arrays import Floats, Ints, run_starts


@dataclass(frozen=True)
class Contests:
    """A block of contests that all have the same number of members."""

    members: Ints
    """The entrants in each contest. Shape (contests, members)."""
    values: Floats
    """The values that rank the members, higher being better. Shape (contests, members).

    Infinite values mark forfeits. Two equal infinite values are not a draw.
    """
    order: Ints
    """Sort keys that put the contests of all blocks in the order of play. Shape (contests,)."""
    weights: Floats | None = None
    """How much each contest counts, with shape (contests,). None gives each a weight of 1."""


def contests_by_size(contest: Ints, member: Ints, value: Floats) -> list[Contests]:
    """Splits a flat list of (contest, member, value), sorted by contest, into blocks by size.

    A contest with one member ranks nobody, and is left out.
    """
    starts = np.flatnonzero(run_starts(contest))
    sizes = np.append(starts[1:], len(contest)) - starts
    blocks = []
    for size in sorted(set(sizes.tolist()) - {1}):
        first = starts[sizes == size]
        places = first[:, None] + np.arange(size)
        blocks.append(Contests(member[places], value[places], contest[first]))
    return blocks


@dataclass(frozen=True)
class Tally:
    """The results of each pair of entrants, as arrays of shape (entrants, entrants).

    The batch TrueSkill and Elo ratings depend on nothing else, so the order of play cannot matter.
    """

    wins: Floats
    """How often the row finished above the column."""
    draws: Floats
    """How often the row and the column finished level."""
    other_members: Floats
    """The number of other members in the contests that the two shared, summed over them."""

    @classmethod
    def of(cls, blocks: Iterable[Contests], entrants: int) -> Tally:
        tally = cls(*np.zeros((3, entrants, entrants)))
        for block in blocks:
            contests, size = block.members.shape
            same_members = contests and size > 2 and (block.members == block.members[0]).all()
            count = _count_columns if same_members and block.weights is None else _count_pairs
            wins, draws = count(block, entrants)
            tally.wins[:] += wins
            tally.draws[:] += draws
            if size > 2:
                tally.other_members[:] += (size - 2) * (wins + wins.T + draws)
        return tally

    @cached_property
    def meetings(self) -> Floats:
        """How often the row and the column were compared."""
        return self.wins + self.wins.T + self.draws

    def groups(self) -> Ints:
        """Numbers the connected components of the graph of who met whom. Shape (entrants,).

        An entrant that met nobody has -1.
        """
        met = self.meetings > 0
        if len(met) > 1 and met[0, 1:].all():  # As in every round robin.
            return np.zeros(len(met), np.int64)
        groups = np.full(len(met), -1)
        for entrant in np.flatnonzero(met.any(axis=1)):
            if groups[entrant] < 0:
                group, frontier = groups.max() + 1, np.array([entrant])
                while len(frontier):
                    groups[frontier] = group
                    frontier = np.flatnonzero(met[frontier].any(axis=0) & (groups < 0))
        return groups

    def weights(self, relative_information: Floats) -> Floats:
        """The weight of one comparison of each pair, where a two-player game has weight 1.

        A ranking of n equal entrants holds less information than n(n-1)/2 independent games. Two
        comparisons that have a member in common have correlation 1/3, which gives each the weight
        3/(n+1). Members far above or below the pair add little correlation, so each is counted by
        its `relative_information`, which falls from 1 for equal skills to 0. That argument and the
        result have shape (entrants, entrants).
        """
        meetings = self.meetings
        near = np.vecdot(meetings, relative_information) / np.maximum(meetings.sum(axis=1), 1)
        weights: Floats = np.add.outer(near / 2, near / 2)
        weights *= self._mean_other_members
        weights += 3
        return np.divide(3, weights, out=weights)

    @cached_property
    def _mean_other_members(self) -> Floats:
        return self.other_members / np.maximum(self.meetings, 1)


def _count_pairs(block: Contests, entrants: int) -> tuple[Floats, Floats]:
    """Each pair's wins and draws in a block of contests, both of shape (entrants, entrants)."""
    wins, draws = np.zeros((2, entrants * entrants))
    for one, other in permutations(range(block.members.shape[1]), 2):
        pair = block.members[:, one].astype(np.int64) * entrants + block.members[:, other]
        mine, theirs = block.values[:, one], block.values[:, other]
        for total, rows in ((wins, mine > theirs), (draws, (mine == theirs) & np.isfinite(mine))):
            weights = 1.0 if block.weights is None else np.compress(rows, block.weights)
            np.add.at(total, np.compress(rows, pair), weights)
    return wins.reshape(entrants, entrants), draws.reshape(entrants, entrants)


def _count_columns(block: Contests, entrants: int) -> tuple[Floats, Floats]:
    """A faster `_count_pairs`, for a block in which every contest has the same members."""
    members, contests = block.members[0], len(block.values)
    places = np.ascontiguousarray(_places(block.values).T)
    above = np.array([np.bitwise_count(np.packbits(row > places, axis=1)).sum(1) for row in places])
    level = contests - above - above.T
    for infinity in (-np.inf, np.inf):
        if (forfeited := block.values == infinity).any():
            level = level - forfeited.T.astype(np.float64) @ forfeited
    wins, draws = np.zeros((2, entrants, entrants))
    cells = np.ix_(members, members)
    wins[cells], draws[cells] = above, level
    np.fill_diagonal(draws, 0)
    return wins, draws


def _places(values: Floats) -> Ints:
    """Small integers in the same order as each row's values, since they compare much faster."""
    order = values.argsort(axis=1)
    ordered = np.take_along_axis(values, order, axis=1)
    places = np.zeros(values.shape, np.min_scalar_type(values.shape[1]))
    np.put_along_axis(places, order[:, 1:], (ordered[:, 1:] > ordered[:, :-1]).cumsum(axis=1), 1)
    return places
