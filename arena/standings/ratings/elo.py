"""Elo ratings from all results at once, with a draw as half a win.

This is the maximum a posteriori fit of the model of Bradley and Terry (1952), under a wide normal
prior, by Newton's method. The order of the games does not matter.
"""

import math
from typing import Final

import numpy as np

from arena.standings.ratings.arrays import Floats
from arena.standings.ratings.contests import Tally
from arena.standings.ratings.skills import Skills, joint_precision, relative_to_field, solve_means

AVERAGE: Final = 1500.0
ELO_PER_LOGIT: Final = 400 / math.log(10)
PRIOR_SIGMA: Final = 1000.0
"""The prior's standard deviation, in Elo. It keeps an unbeaten entrant's rating finite."""


def elo(tally: Tally) -> Skills:
    """Each entrant's Elo rating, and its standard error relative to the average of its group."""
    size = len(tally.wins)
    # `first`, `second`, `games` and `points` have an element for each pair that has met.
    first, second = np.nonzero(np.triu(tally.meetings))
    games, points = tally.meetings[first, second], (tally.wins + tally.draws / 2)[first, second]
    prior = np.full(size, (ELO_PER_LOGIT / PRIOR_SIGMA) ** 2)
    strength = np.zeros(size)
    weight: Floats = np.ones(len(games))
    for _ in range(200):
        leads = np.subtract.outer(strength, strength)
        if tally.other_members.any():
            weight = tally.weights(1 - np.tanh(leads / 2) ** 2)[first, second]
        lead = leads[first, second]
        expected = (1 + np.tanh(lead / 2)) / 2
        information = weight * games * expected * (1 - expected)
        precision = joint_precision(first, second, information, prior)
        gradient = weight * (points - games * expected) + information * lead
        step = solve_means(first, second, gradient, precision) - strength
        longest = np.abs(step).max(initial=0)
        # A full Newton step can overshoot on lopsided results.
        strength += step / max(1, longest / 2)
        if longest < 1e-8:
            break

    precision /= ELO_PER_LOGIT**2
    covariance, groups = np.linalg.inv(precision).astype(np.float64), tally.groups()
    sigma = np.full(size, PRIOR_SIGMA)
    for group in range(groups.max(initial=-1) + 1):
        members = np.flatnonzero(groups == group)
        sigma[members] = np.diag(relative_to_field(covariance[np.ix_(members, members)])) ** 0.5
    rating = AVERAGE + ELO_PER_LOGIT * strength
    return Skills(rating, sigma, rating, precision)
