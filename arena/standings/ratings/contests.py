"""What ratings are fitted to: contests, and the count of who beat whom in them."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import permutations

import numpy as np

from arena.standings.ratings.arrays import Floats, Ints, changed


@dataclass(frozen=True)
class Contests:
    """Contests of one size: a row for each, and a column for each member."""

    members: Ints
    values: Floats
    """Higher is better. Infinities stand for forfeits, and two equal ones are not a draw."""
    order: Ints
    """When each was played, among contests of all sizes."""


def contests_by_size(contest: Ints, member: Ints, value: Floats) -> list[Contests]:
    """Contests from a flat list of their members, which is sorted by contest."""
    starts = np.flatnonzero(changed(contest))
    sizes = np.diff(starts, append=len(contest))
    blocks = []
    for size in sorted(set(sizes.tolist()) - {1}):
        first = starts[sizes == size]
        places = first[:, None] + np.arange(size)
        blocks.append(Contests(member[places], value[places], contest[first]))
    return blocks


@dataclass(frozen=True)
class Tally:
    """Square tables by entrant. All that the order-free ratings know of the results."""

    wins: Floats
    """How often the row finished above the column."""
    draws: Floats
    bystanders: Floats
    """How many others took part, summed over the contests that the two shared."""

    @classmethod
    def of(cls, blocks: Iterable[Contests], entrants: int) -> Tally:
        tally = cls(*np.zeros((3, entrants, entrants)))
        for block in blocks:
            contests, size = block.members.shape
            same_members = contests and size > 2 and (block.members == block.members[0]).all()
            wins, draws = (_count_columns if same_members else _count_pairs)(block, entrants)
            tally.wins[:] += wins
            tally.draws[:] += draws
            tally.bystanders[:] += (size - 2) * (wins + wins.T + draws)
        return tally

    @property
    def meetings(self) -> Floats:
        return self.wins + self.wins.T + self.draws

    def groups(self) -> Ints:
        """A number shared by entrants that a chain of contests links; -1 for those with none."""
        met = self.meetings > 0
        groups = np.full(len(met), -1)
        for entrant in np.flatnonzero(met.any(axis=1)):
            if groups[entrant] < 0:
                group, frontier = groups.max() + 1, np.array([entrant])
                while len(frontier):
                    groups[frontier] = group
                    frontier = np.flatnonzero(met[frontier].any(axis=0) & (groups < 0))
        return groups

    def weights(self, closeness: Floats) -> Floats:
        """What one comparison of each pair is worth, as a share of a game between the two.

        A ranking of n equals is not n(n-1)/2 games: comparisons with a member in common have
        correlation 1/3, which makes each worth 3/(n+1). Bystanders far above or below say nothing
        of the pair, so they count by `closeness`, which falls from 1 for equals to 0.
        """
        meetings = self.meetings
        near = (meetings * closeness).sum(axis=1) / np.maximum(meetings.sum(axis=1), 1)
        crowd = self.bystanders / np.maximum(meetings, 1) * np.add.outer(near, near) / 2
        return np.asarray(3 / (3 + crowd))


def _count_pairs(block: Contests, entrants: int) -> tuple[Ints, Ints]:
    wins, draws = np.zeros((2, entrants * entrants), np.int64)
    for one, other in permutations(range(block.members.shape[1]), 2):
        pair = block.members[:, one].astype(np.int64) * entrants + block.members[:, other]
        mine, theirs = block.values[:, one], block.values[:, other]
        np.add.at(wins, np.compress(mine > theirs, pair), 1)
        np.add.at(draws, np.compress((mine == theirs) & np.isfinite(mine), pair), 1)
    return wins.reshape(entrants, entrants), draws.reshape(entrants, entrants)


def _count_columns(block: Contests, entrants: int) -> tuple[Ints, Ints]:
    """The same count where every contest has the same members, so that nothing is scattered."""
    members, values = block.members[0], np.ascontiguousarray(block.values.T)

    def above(rows: Floats) -> Ints:
        return np.array([np.bitwise_count(np.packbits(row > rows, axis=1)).sum(1) for row in rows])

    wins, draws = np.zeros((2, entrants, entrants), np.int64)
    cells = np.ix_(members, members)
    wins[cells] = above(values)
    draws[cells] = len(block.values) - wins[cells] - wins[cells].T
    for infinity in (-np.inf, np.inf):
        if (forfeited := values == infinity).any():
            draws[cells] -= forfeited.astype(np.int64) @ forfeited.T
    np.fill_diagonal(draws, 0)
    return wins, draws
