"""Counts who played, and how often each two entrants met. `seats` has shape (matches, seats)."""

from itertools import permutations

import numpy as np

from arena.standings.ratings.arrays import Floats, Ints


def entrants_in(seats: Ints) -> Ints:
    """The entrants that have any of these seats, in order. It is faster than `np.unique`."""
    return np.flatnonzero(np.bincount(seats.ravel()))


def count_meetings(seats: Ints, entrants: int) -> Floats:
    """In how many of some matches each two entrants met. Shape (entrants, entrants)."""
    meetings = np.zeros(entrants * entrants)
    for one, other in permutations(seats.T, 2):
        np.add.at(meetings, one.astype(np.int64) * entrants + other, 1.0)
    return meetings.reshape(entrants, entrants)


def are_even(meetings: Floats) -> bool:
    """Whether every two entrants met equally often, apart from those that met nobody."""
    present = meetings.any(axis=1)
    pairs = meetings[np.outer(present, present) & ~np.eye(len(meetings), dtype=bool)]
    return bool((pairs == pairs[:1]).all())
