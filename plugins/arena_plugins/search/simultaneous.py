"""How a seat chooses inside a search when others move at the same time.

UCB is no good there: seats fall into step with each other, and a pure choice can be exploited.
This is regret matching over mean results (Lanctot, Lisy and Winands 2014).
"""

import numpy as np
from numpy.typing import NDArray

from arena_plugins.draws import weighted_choice
from arena_plugins.jit import Random, inner, kernel, random_below, random_fraction

EXPLORATION = 0.15
"""The share of picks that are uniform."""
MIN_RELATIVE_WEIGHT = 0.1
"""A move with less than this share of the favourite's weight is left out of the final mix."""


class RegretMatcher:
    """One seat's strategy at one position. Moves are places among its node's children."""

    def __init__(self, moves: int, random: Random) -> None:
        self._random = random
        self._regrets = np.zeros(moves)
        self._weights = np.zeros(moves)
        """The strategies so far, summed so that later ones weigh more."""
        self._picks = 0
        self._results: dict[tuple[int, ...], NDArray[np.float64]] = {}
        """For each choice by the other seats, each move's total value and count."""

    def pick(self) -> int:
        self._picks += 1
        return _pick(self._regrets, self._weights, self._picks, self._random)

    def learn(self, move: int, others: tuple[int, ...], value: float) -> None:
        if (results := self._results.get(others)) is None:
            results = self._results[others] = np.zeros((self._regrets.size, 2))
        _learn(self._regrets, results, move, value)

    def final_pick(self) -> int:
        """A draw from the average strategy."""
        weights = self._weights
        return _draw(weights * (weights >= MIN_RELATIVE_WEIGHT * weights.max()), self._random)


def compile_kernels() -> None:
    """So that no move pays for it."""
    matcher = RegretMatcher(1, np.zeros(1, np.uint64))
    matcher.learn(matcher.pick(), (), 0.0)
    matcher.final_pick()


@kernel
def _pick(
    regrets: NDArray[np.float64], weights: NDArray[np.float64], picks: int, random: Random
) -> int:
    total = regrets.sum()
    for move in range(regrets.size):
        weights[move] += picks * _probability(regrets, move, total)
    if random_fraction(random) < EXPLORATION:
        return random_below(random, regrets.size)
    return _draw(regrets, random)


@kernel
def _learn(
    regrets: NDArray[np.float64], results: NDArray[np.float64], played: int, value: float
) -> None:
    """A move not yet tried against these others is taken to be worth the latest value."""
    results[played, 0] += value
    results[played, 1] += 1
    means, total, expected = np.empty(regrets.size), regrets.sum(), 0.0
    for move in range(regrets.size):
        means[move] = results[move, 0] / results[move, 1] if results[move, 1] else value
        expected += means[move] * _probability(regrets, move, total)
    for move in range(regrets.size):
        regrets[move] = max(regrets[move] + means[move] - expected, 0.0)


@inner
def _probability(regrets: NDArray[np.float64], move: int, total: float) -> float:
    return float(regrets[move] / total) if total else 1 / regrets.size


@kernel
def _draw(weights: NDArray[np.float64], random: Random) -> int:
    return weighted_choice(weights, random_fraction(random))
