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

from arena.standings.ratings.arrays import Floats, blocks, sum_by_index
from arena.standings.ratings.contests import Tally
from arena.standings.ratings.normal import draw_update, tail, win_update
from arena.standings.ratings.skills import NormalEquations, Skills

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
    return Skills(mu, sigma, mu - 3 * sigma, graph.equations.precision)


def relative_information(lead: Floats) -> Floats:
    """The Fisher information of one game, as a share of that of a game between equals.

    `lead` is the difference in skill, in standard deviations of the difference in performance.
    """
    return np.asarray(np.exp(-INFORMATION_DECAY * lead**2))


class _FactorGraph:
    """The state of EP, with one factor for each distinct result, such as "A beat B".

    The first `decisive` factors are wins of `first` over `second`, and the rest are draws.

    - Shape (factors,): `first`, `second`, `count`, `weight`, `own`, and the parts of a message.
    - Shape (entrants,): `prior` and `precision`, which are inverse variances, and `mean`, which is
      relative to the prior mean.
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
        self.equations = NormalEquations(self.prior)
        # One game's message is a Gaussian on the difference in skill. It has a precision, which is
        # `information`, and a gradient where that difference is zero. `curvature` is that of the
        # game's log likelihood, from which comes the precision that it adds to each entrant.
        self.information, self.gradient, self.curvature, self.to_first, self.to_second = np.zeros(
            (5, len(self.count))
        )
        self.blocks = [(rows, win_update) for rows in blocks(0, self.decisive)]
        self.blocks += [(rows, draw_update) for rows in blocks(self.decisive, len(self.count))]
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
        variances = [np.add(*self._cavity(rows)) for rows, _ in self.blocks]
        for step in range(_MAX_SWEEPS):
            before = self.mean
            self._step_means(variances)
            if step and np.abs(self.mean - before).max(initial=0) < _NEWTON_TOLERANCE:
                break

        precision, size = self.prior.copy(), len(self.prior)
        for rows, _ in self.blocks:
            curvature = self.curvature[rows]
            sides = (self.first, self.second), (self.to_first, self.to_second), self._cavity(rows)
            for entrant, added, variance in zip(*sides, strict=True):
                added[rows] = curvature / (1 - curvature * variance)
                precision += sum_by_index(entrant[rows], self.weight[rows] * added[rows], size)
        self.precision = precision

    def _cavity(self, rows: slice) -> tuple[Floats, Floats]:
        """The variances of the two skills of some factors, under EP's cavity distribution."""
        own = self.own[rows]
        return (
            1 / (self.precision[self.first[rows]] - own * self.to_first[rows]),
            1 / (self.precision[self.second[rows]] - own * self.to_second[rows]),
        )

    def _step_means(self, variances: list[Floats]) -> None:
        """Updates the messages, and then moves the means by one step of Newton's method.

        For each block, `variances` has those of the differences in skill under the cavity.
        """
        margin = self.margin
        self.equations.clear()
        for (rows, update), variance in zip(self.blocks, variances, strict=True):
            first, second, weight = self.first[rows], self.second[rows], self.weight[rows]
            information, gradient = self.information[rows], self.gradient[rows]
            lead = self.mean[first] - self.mean[second]
            lead -= variance * self.own[rows] * (gradient - information * lead)
            spread = np.sqrt(PERFORMANCE_VARIANCE + variance)
            shift, shrink = update(lead / spread, margin / spread)
            self.curvature[rows] = curvature = shrink / spread**2
            gain = 1 / (1 - curvature * variance)
            information[:] = gain * curvature
            gradient[:] = gain * (shift / spread + curvature * lead)
            self.equations.add(first, second, weight * information, weight * gradient)
        self.mean = self.equations.solve(self.mean)

    def calibrate(self) -> None:
        """Fits the factors' weights and the draw probability to the current means."""
        skill = self.mean / PERFORMANCE_VARIANCE**0.5
        if self.tally.other_members.any():
            weights = self.tally.weights(relative_information(np.subtract.outer(skill, skill)))
            self.weight = self.count * weights[self.first, self.second]
        # The cavity leaves out one game of a factor, or all of it if it weighs less than one game.
        self.own = np.minimum(self.weight, 1)
        games, draws = self.weight.sum(), self.weight[self.decisive :].sum()
        if games > 1:
            margin, expected = self.margin / PERFORMANCE_VARIANCE**0.5, 0.0
            for rows, _ in self.blocks:
                lead = np.abs(skill[self.first[rows]] - skill[self.second[rows]])
                expected += np.sum(self.weight[rows] * (tail(lead - margin) - tail(lead + margin)))
            observed = min(1.0, self.draw_probability * draws / expected)
            trust = (games - 1) / (games - 1 + _DRAW_PRIOR_GAMES)
            estimate = trust * observed + (1 - trust) * MODEL.draw_probability
            self.draw_probability = min(max(estimate, 0.001), 0.99)
