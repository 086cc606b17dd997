"""Order-free TrueSkill: the posterior of all results at once, by expectation propagation.

The model is that of Herbrich, Minka and Graepel (2006) with tau 0. Identical results share one
factor, so the cost follows pairs and not games. Each sweep updates every factor at once, and
solves for all the means together. That has the fixed point of passing one message at a time,
keeps each group of entrants centred, and converges in a few sweeps even along a chain.
"""

from typing import Final

import numpy as np
import trueskill

from arena.standings.ratings.arrays import Floats, totals
from arena.standings.ratings.contests import Tally
from arena.standings.ratings.normal import draw_update, tail, win_update
from arena.standings.ratings.skills import Skills, joint_precision, solve_means

MODEL: Final = trueskill.TrueSkill(tau=0)
NOISE: Final[float] = 2 * MODEL.beta**2
"""The variance of the difference between two performances, given the skills."""
FADE: Final = 0.38
"""Fits `closeness` to the probit model's Fisher information, within 0.02."""

_MOST_SWEEPS: Final = 100
_NEARLY_STILL: Final = 0.3
_DRAW_PRIOR_GAMES: Final = 10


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


def closeness(lead: Floats) -> Floats:
    """What a game tells, as a share of one between equals, at a lead in standard deviations."""
    return np.asarray(np.exp(-FADE * lead**2))


class _FactorGraph:
    """One factor for each distinct result: wins first, with `first` the winner, then draws."""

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
        # One game's message: how hard it pulls the two apart, and the precision it gives each.
        self.pull, self.to_first, self.to_second = np.zeros((3, len(self.count)))
        self.draw_probability: float = MODEL.draw_probability
        self.weight = self.count
        self.calibrate()

    @property
    def margin(self) -> float:
        return float(trueskill.calc_draw_margin(self.draw_probability, 2, MODEL))

    def converge(self, tolerance: float) -> None:
        for _ in range(_MOST_SWEEPS):
            before = np.concatenate([self.mean, self.precision**-0.5])
            self.sweep()
            change = np.concatenate([self.mean, self.precision**-0.5]) - before
            if np.abs(change).max(initial=0) < tolerance:
                return

    def sweep(self) -> None:
        """Fits the means to the present variances, and only then the variances to the means.

        Updating both at once oscillates for ever on a long run of wins.
        """
        first, second, size = self.first, self.second, len(self.prior)
        # The cavity: beliefs without one game of this factor, or without all of a lighter one.
        own = np.minimum(self.weight, 1)
        first_variance = 1 / (self.precision[first] - own * self.to_first)
        second_variance = 1 / (self.precision[second] - own * self.to_second)
        variance = first_variance + second_variance
        for step in range(_MOST_SWEEPS):
            before = self.mean
            curvature = self._step_means(variance, own)
            if step and np.abs(self.mean - before).max(initial=0) < _NEARLY_STILL:
                break

        self.to_first = curvature / (1 - curvature * first_variance)
        self.to_second = curvature / (1 - curvature * second_variance)
        self.precision = (
            self.prior
            + totals(first, self.weight * self.to_first, size)
            + totals(second, self.weight * self.to_second, size)
        )

    def _step_means(self, variance: Floats, own: Floats) -> Floats:
        """One step of Newton's method. Returns the curvature of each game's log likelihood."""
        first, second, cut = self.first, self.second, self.decisive
        lead = self.mean[first] - self.mean[second] - variance * own * self.pull
        spread = np.sqrt(NOISE + variance)
        scaled, margin = lead / spread, self.margin / spread
        shift, shrink = np.concatenate(
            [win_update(scaled[:cut], margin[:cut]), draw_update(scaled[cut:], margin[cut:])], 1
        )
        curvature: Floats = shrink / spread**2

        # Each message as a Gaussian on the difference, whose pull is linear in the means.
        information = curvature / (1 - curvature * variance)
        pull_at_zero = (shift / spread + curvature * lead) / (1 - curvature * variance)
        self.joint = joint_precision(first, second, self.weight * information, self.prior)
        self.mean = solve_means(first, second, self.weight * pull_at_zero, self.joint)
        self.pull = pull_at_zero - information * (self.mean[first] - self.mean[second])
        return curvature

    def calibrate(self) -> None:
        """Fits the weights and the draw probability to the present means."""
        leads = np.subtract.outer(self.mean, self.mean) / NOISE**0.5
        if self.tally.bystanders.any():
            weights = self.tally.weights(closeness(leads))
            self.weight = self.count * weights[self.first, self.second]
        games, draws = self.weight.sum(), self.weight[self.decisive :].sum()
        if games > 1:
            lead, margin = np.abs(leads[self.first, self.second]), self.margin / NOISE**0.5
            expected = np.sum(self.weight * (tail(lead - margin) - tail(lead + margin)))
            observed = min(1.0, self.draw_probability * draws / expected)
            trust = (games - 1) / (games - 1 + _DRAW_PRIOR_GAMES)
            estimate = trust * observed + (1 - trust) * MODEL.draw_probability
            self.draw_probability = min(max(estimate, 0.001), 0.99)
