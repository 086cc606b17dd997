"""Counts the matches of a game in which an entrant may fill several seats.

An entrant counts once in a match, with the mean of its seats. In a round robin it then meets every
mix of rivals once, as all the others do. Counting each seat would give more weight to the matches
against its own copies, which flatters cooperators.
"""

from dataclasses import replace

import numpy as np

from arena.standings.ratings.arrays import Floats, Ints, Mask, first_occurrences
from arena.store.results import Results


def counted_once(results: Results) -> Results:
    """Gives an entrant's first seat in each match its mean score, and its other seats no score."""
    seats = results.seats
    scores = np.where(first_seats(seats), mean_of_copies(seats, results.scores), np.nan)
    measures = results.measures.copy()
    for column in range(measures.shape[2]):
        measures[..., column] = mean_of_copies(seats, measures[..., column])
    return replace(results, scores=scores, measures=measures)


def first_seats(seats: Ints) -> Mask:
    """Whether each seat is the first that its entrant has in the match. Shape (matches, seats)."""
    return first_occurrences(_keys(seats)).reshape(seats.shape)


def mean_of_copies(seats: Ints, values: Floats) -> Floats:
    """Gives each seat the mean value of its entrant's seats. Both have shape (matches, seats)."""
    _, first, group = np.unique(_keys(seats), return_index=True, return_inverse=True)
    # Averaging the differences from the first copy keeps equal values exactly equal, and so tied.
    base = np.nan_to_num(values.ravel()[first], posinf=0, neginf=0)
    means = base + np.bincount(group, values.ravel() - base[group]) / np.bincount(group)
    return np.asarray(means[group].reshape(seats.shape))


def _keys(seats: Ints) -> Ints:
    """A number for each seat that only the same entrant's seats in the same match share."""
    return np.ravel(np.arange(len(seats))[:, None] * (int(seats.max(initial=0)) + 1) + seats)
