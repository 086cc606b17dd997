"""Adjusts the scores of a sampled tournament for the rivals that each entrant happened to meet.

A score is modelled as the sum of the entrant's own level, an effect of each rival, an effect of the
seed and seat, and noise. The rivals' effects are random, so their estimates are shrunk as far as
the evidence warrants: they are Henderson's best linear unbiased predictions, with the ratio of the
variances that maximises the restricted likelihood (Patterson and Thompson 1971).
"""

from dataclasses import replace
from itertools import permutations
from typing import Final

import numpy as np

from arena.standings.meetings import count_meetings
from arena.standings.ratings.arrays import (
    Floats,
    Ints,
    mean_by_index,
    sum_by_index,
    unique_with_inverse,
)
from arena.store.results import Results

_VARIANCE_RATIOS: Final = np.append(0, np.logspace(-6, 6, 121))
"""The ratios that are tried, of the variance of the rivals' effects to that of the noise."""


def against_average_rivals(results: Results) -> Results:
    """Gives each seat of the sampled tournaments the score to expect against average rivals.

    An entrant's mean then estimates its mean in a full round robin. If it met all the others
    equally often, its mean does not change.
    """
    scores = results.scores.copy()
    for tournament in results.sampled:
        if (rows := results.tournament == tournament).any():
            present, seats = unique_with_inverse(results.seats[rows].ravel())
            seats = seats.reshape(-1, results.conditions.players)
            effects = _rival_effects(results.repetition[rows], seats, scores[rows])
            met = effects[seats].sum(axis=1, keepdims=True) - effects[seats]
            average = (effects.sum() - effects) / (len(present) - 1)
            scores[rows] -= met - (seats.shape[1] - 1) * average[seats]
    return replace(results, scores=scores)


def with_rivals_weighted_equally(results: Results) -> Results:
    """Shifts each entrant's scores on a ladder so that every rival has the same part in its mean.

    With two players, the mean is then that of its means against each rival, as in a round robin.
    """
    scores, size = results.scores.copy(), len(results.entrants)
    for tournament in results.ladders:
        rows = results.tournament == tournament
        seats, own = results.seats[rows], scores[rows]
        meetings, weights = count_meetings(seats, size), np.zeros(seats.shape)
        for seat, other in permutations(range(seats.shape[1]), 2):
            weights[:, seat] += 1 / meetings[seats[:, seat], seats[:, other]]
        entrant = seats.ravel()
        deviations = _less_means(own.ravel(), entrant) * weights.ravel()
        total = sum_by_index(entrant, weights.ravel(), size)
        scores[rows] += sum_by_index(entrant, deviations, size)[seats] / total[seats]
    return replace(results, scores=scores)


def _rival_effects(repetition: Ints, seats: Ints, scores: Floats) -> Floats:
    """What each entrant adds to the score of a rival, with shape (entrants,).

    `seats` and `scores` have shape (matches, players), and every entrant is in some match.
    """
    size, players = int(seats.max()) + 1, seats.shape[1]
    cells, cell = unique_with_inverse((repetition[:, None] * players + np.arange(players)).ravel())
    residuals = _less_means(_less_means(scores.ravel(), cell), seats.ravel()).reshape(seats.shape)
    total, freedom = float((residuals**2).sum()), scores.size - size - len(cells) + 1
    if not total > 0 or freedom < 1:
        return np.zeros(size)

    # The normal equations of the rivals' effects, with the entrants' own levels eliminated.
    meetings = count_meetings(seats, size)
    games = np.bincount(seats.ravel())
    information = (players - 2) * meetings + np.diag((players - 1) * games)
    meetings /= np.sqrt(games)
    information -= meetings @ meetings.T
    of_rivals = residuals.sum(axis=1, keepdims=True) - residuals
    eigenvalues, axes = np.linalg.eigh(information)
    evidence = sum_by_index(seats.ravel(), of_rivals.ravel(), size) @ axes

    # `spread` and `gains` have shape (ratios, entrants).
    spread = 1 + np.outer(_VARIANCE_RATIOS, np.maximum(eigenvalues, 0))
    gains = _VARIANCE_RATIOS[:, None] / spread
    unexplained = np.maximum(total - gains @ evidence**2, 1e-12 * total)
    deviance = freedom * np.log(unexplained) + np.log(spread).sum(axis=1)
    return np.asarray(axes @ (gains[deviance.argmin()] * evidence))


def _less_means(values: Floats, index: Ints) -> Floats:
    """Subtracts from each value the mean of those with the same index."""
    return values - mean_by_index(index, values)
