"""Elo ratings from all results at once, with a draw as half a win.

This is the maximum a posteriori fit of the model of Bradley and Terry (1952), under a wide normal
prior, by Newton's method. The order of the games does not matter.
"""

import math
from typing import Final

import numpy as np

from arena.standings.ratings.arrays import Floats, blocks
from arena.standings.ratings.contests import Tally
from arena.standings.ratings.skills import NormalEquations, Skills, relative_to_field

AVERAGE: Final = 1500.0
ELO_PER_LOGIT: Final = 400 / math.log(10)
PRIOR_SIGMA: Final = 1000.0
"""The prior's standard deviation, in Elo. It keeps an unbeaten entrant's rating finite."""


def expected_share(lead: Floats) -> Floats:
    """The share of the points that a lead in logits earns: the logistic function."""
    return np.asarray((1 + np.tanh(lead / 2)) / 2)


def elo(tally: Tally) -> Skills:
    """Each entrant's Elo rating, and its standard error relative to the average of its group."""
    size = len(tally.wins)
    # `first`, `second`, `games` and `points` have an element for each pair that has met.
    first, second = np.nonzero(np.triu(tally.meetings))
    games, points = tally.meetings[first, second], (tally.wins + tally.draws / 2)[first, second]
    equations = NormalEquations(np.full(size, (ELO_PER_LOGIT / PRIOR_SIGMA) ** 2))
    strength = np.zeros(size)
    weight: Floats = np.ones(len(games))
    has_rankings = tally.other_members.any()
    for _ in range(200):
        if has_rankings:
            relative = 1 - np.tanh(np.subtract.outer(strength / 2, strength / 2)) ** 2
            weight = tally.weights(relative)[first, second]
        equations.clear()
        for rows in blocks(0, len(games)):
            lead = strength[first[rows]] - strength[second[rows]]
            expected = expected_share(lead)
            information = weight[rows] * games[rows] * expected * (1 - expected)
            gradient = weight[rows] * (points[rows] - games[rows] * expected) + information * lead
            equations.add(first[rows], second[rows], information, gradient)
        step = equations.solve(strength) - strength
        longest = np.abs(step).max(initial=0)
        # A full Newton step can overshoot on lopsided results.
        strength += step / max(1, longest / 2)
        if longest < 1e-8:
            break

    precision = equations.precision / ELO_PER_LOGIT**2
    covariance, groups = np.linalg.inv(precision).astype(np.float64), tally.groups()
    sigma = np.full(size, PRIOR_SIGMA)
    for group in range(groups.max(initial=-1) + 1):
        members = np.flatnonzero(groups == group)
        sigma[members] = np.diag(relative_to_field(covariance[np.ix_(members, members)])) ** 0.5
    rating = AVERAGE + ELO_PER_LOGIT * strength
    return Skills(rating, sigma, rating, precision)
