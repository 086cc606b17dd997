"""Batch TrueSkill: the posterior given all results at once, by expectation propagation (EP).

The model is that of Herbrich, Minka and Graepel (2006), "TrueSkill: a Bayesian skill rating
system", with tau 0, so that skills do not drift and the order of the games does not matter.

Identical results share one factor, so the cost grows with the number of pairs and not of games.
Each sweep updates every factor at once, and solves one linear system for all the means. That has
the same fixed point as passing one message at a time, but it keeps each group of entrants centred,
and converges in a few sweeps even when the entrants form a long chain.
"""

from typing import Final

import numpy as np
import trueskill

from arena.standings.ratings.arrays import Floats, sum_by_index
from arena.standings.ratings.contests import Tally
from arena.standings.ratings.normal import draw_update, tail, win_update
from arena.standings.ratings.skills import Skills, joint_precision, solve_means

MODEL: Final = trueskill.TrueSkill(tau=0)
PERFORMANCE_VARIANCE: Final[float] = 2 * MODEL.beta**2
"""The variance of the difference between two performances, given the skills."""
INFORMATION_DECAY: Final = 0.38
"""Makes `relative_information` match the probit model's Fisher information to within 0.02."""

_MAX_SWEEPS: Final = 100
_NEWTON_TOLERANCE: Final = 0.3
_DRAW_PRIOR_GAMES: Final = 10
"""The package's default draw probability has the weight of this many games in the fitted one."""


def posterior(tally: Tally) -> Skills:
    """TrueSkill's mu and sigma for each entrant, given every result."""
    graph = _FactorGraph(tally)
    # The draw margin and the weights depend on the skills, so rough fits settle them first.
    for tolerance in (1.0, 0.1):
        graph.converge(tolerance)
        graph.calibrate()
    graph.converge(1e-6)
    mu, sigma = MODEL.mu + graph.mean, graph.precision**-0.5
    return Skills(mu, sigma, mu - 3 * sigma, graph.joint)


def relative_information(lead: Floats) -> Floats:
    """The Fisher information of one game, as a share of that of a game between equals.

    `lead` is the difference in skill, in standard deviations of the difference in performance.
    """
    return np.asarray(np.exp(-INFORMATION_DECAY * lead**2))


class _FactorGraph:
    """The state of EP, with one factor for each distinct result, such as "A beat B".

    The first `decisive` factors are wins of `first` over `second`, and the rest are draws.

    - Shape (factors,): `first`, `second`, `count`, `weight`, `gradient`, `to_first`, `to_second`.
    - Shape (entrants,): `prior` and `precision`, which are inverse variances, and `mean`, which is
      relative to the prior mean.
    - Shape (entrants, entrants): `joint`, the precision matrix of all the skills together.
    """

    def __init__(self, tally: Tally) -> None:
        self.tally = tally
        won, drawn = np.nonzero(tally.wins), np.nonzero(np.triu(tally.draws))
        self.first, self.second = np.concatenate([won, drawn], axis=1)
        self.decisive = len(won[0])
        self.count = np.concatenate([tally.wins[won], tally.draws[drawn]])
        self.prior = np.full(len(tally.wins), MODEL.sigma**-2)

        self.mean = np.zeros_like(self.prior)
        self.precision = self.prior
        self.joint = np.diag(self.prior)
        # One game's message: the gradient of its log likelihood with respect to the difference in
        # skill, and the precision that it adds to each of the two entrants.
        self.gradient, self.to_first, self.to_second = np.zeros((3, len(self.count)))
        self.draw_probability: float = MODEL.draw_probability
        self.weight = self.count
        self.calibrate()

    @property
    def margin(self) -> float:
        """The largest difference in performance that is still a draw."""
        return float(trueskill.calc_draw_margin(self.draw_probability, 2, MODEL))

    def converge(self, tolerance: float) -> None:
        """Sweeps until no mean or standard deviation changes by as much as `tolerance`."""
        for _ in range(_MAX_SWEEPS):
            before = np.concatenate([self.mean, self.precision**-0.5])
            self.sweep()
            change = np.concatenate([self.mean, self.precision**-0.5]) - before
            if np.abs(change).max(initial=0) < tolerance:
                return

    def sweep(self) -> None:
        """Fits the means with the variances held fixed, and then updates the variances.

        Updating both at once would oscillate for ever when one entrant has a long run of wins.
        """
        first, second, size = self.first, self.second, len(self.prior)
        # EP's cavity distribution leaves out one game of the factor, or the whole factor if its
        # weight is less than one game.
        own = np.minimum(self.weight, 1)
        first_variance = 1 / (self.precision[first] - own * self.to_first)
        second_variance = 1 / (self.precision[second] - own * self.to_second)
        variance = first_variance + second_variance
        for step in range(_MAX_SWEEPS):
            before = self.mean
            curvature = self._step_means(variance, own)
            if step and np.abs(self.mean - before).max(initial=0) < _NEWTON_TOLERANCE:
                break

        self.to_first = curvature / (1 - curvature * first_variance)
        self.to_second = curvature / (1 - curvature * second_variance)
        self.precision = (
            self.prior
            + sum_by_index(first, self.weight * self.to_first, size)
            + sum_by_index(second, self.weight * self.to_second, size)
        )

    def _step_means(self, variance: Floats, own: Floats) -> Floats:
        """Moves the means by one step of Newton's method.

        Returns the curvature of one game's log likelihood for each factor. `variance` is that of
        the difference in skill under the cavity distribution, and `own` is the weight that the
        cavity leaves out. All three have shape (factors,).
        """
        first, second, cut = self.first, self.second, self.decisive
        lead = self.mean[first] - self.mean[second] - variance * own * self.gradient
        spread = np.sqrt(PERFORMANCE_VARIANCE + variance)
        scaled, margin = lead / spread, self.margin / spread
        shift, shrink = np.concatenate(
            [win_update(scaled[:cut], margin[:cut]), draw_update(scaled[cut:], margin[cut:])], 1
        )
        curvature: Floats = shrink / spread**2

        # Each message is a Gaussian on the difference in skill, so its gradient is linear.
        information = curvature / (1 - curvature * variance)
        gradient_at_zero = (shift / spread + curvature * lead) / (1 - curvature * variance)
        self.joint = joint_precision(first, second, self.weight * information, self.prior)
        self.mean = solve_means(first, second, self.weight * gradient_at_zero, self.joint)
        self.gradient = gradient_at_zero - information * (self.mean[first] - self.mean[second])
        return curvature

    def calibrate(self) -> None:
        """Fits the factors' weights and the draw probability to the current means."""
        leads = np.subtract.outer(self.mean, self.mean) / PERFORMANCE_VARIANCE**0.5
        if self.tally.other_members.any():
            weights = self.tally.weights(relative_information(leads))
            self.weight = self.count * weights[self.first, self.second]
        games, draws = self.weight.sum(), self.weight[self.decisive :].sum()
        if games > 1:
            lead, margin = (
                np.abs(leads[self.first, self.second]),
                self.margin / PERFORMANCE_VARIANCE**0.5,
            )
            expected = np.sum(self.weight * (tail(lead - margin) - tail(lead + margin)))
            observed = min(1.0, self.draw_probability * draws / expected)
            trust = (games - 1) / (games - 1 + _DRAW_PRIOR_GAMES)
            estimate = trust * observed + (1 - trust) * MODEL.draw_probability
            self.draw_probability = min(max(estimate, 0.001), 0.99)
