"""Chooses a seat's move inside a search, at positions where several seats move at once.

UCB does badly there: the seats' choices become correlated, and a deterministic choice can be
exploited. This is regret matching over mean results (Lanctot, Lisy and Winands 2014), with negative
regrets reset to zero.
"""

import numpy as np
from numpy.typing import NDArray

from arena_plugins.draws import weighted_choice
from arena_plugins.jit import Random, inner, kernel, random_below, random_fraction

EXPLORATION = 0.15
"""The probability of picking a move uniformly at random instead of by its regret."""
MIN_RELATIVE_WEIGHT = 0.1
"""The final strategy drops any move with less than this share of the top move's weight."""


class RegretMatcher:
    """One seat's strategy at one position. A move is an index among the node's children."""

    def __init__(self, moves: int, random: Random) -> None:
        self._random = random
        self._regrets = np.zeros(moves)
        self._weights = np.zeros(moves)
        """`[move]`: the sum of the strategies so far, each weighted by its iteration number."""
        self._picks = 0
        self._results: dict[tuple[int, ...], NDArray[np.float64]] = {}
        """Maps the other seats' moves to `[move, 2]`: each own move's total value and count."""

    def pick(self) -> int:
        """Draws a move for one simulation from the current strategy."""
        self._picks += 1
        return _pick(self._regrets, self._weights, self._picks, self._random)

    def learn(self, move: int, others: tuple[int, ...], value: float) -> None:
        """Updates the regrets, given the value that `move` got against the moves in `others`."""
        if (results := self._results.get(others)) is None:
            results = self._results[others] = np.zeros((self._regrets.size, 2))
        _learn(self._regrets, results, move, value)

    def final_pick(self) -> int:
        """Draws the move to play from the average strategy."""
        weights = self._weights
        return _draw(weights * (weights >= MIN_RELATIVE_WEIGHT * weights.max()), self._random)


def compile_kernels() -> None:
    """Compiles this module's kernels now, so that no move's clock pays for it."""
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
    """Updates `regrets[move]`. A move untried against these opponents' moves counts as `value`."""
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
    """A move's probability: its share of the total regret, or uniform if there is none."""
    return float(regrets[move] / total) if total else 1 / regrets.size


@kernel
def _draw(weights: NDArray[np.float64], random: Random) -> int:
    return weighted_choice(weights, random_fraction(random))
