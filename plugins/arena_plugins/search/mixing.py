"""How a seat chooses inside a search when others move at the same time.

UCB is no good there: seats fall into step with each other, and a pure choice can be exploited.
This is regret matching over mean results (Lanctot, Lisy and Winands 2014).
"""

import numpy as np
from numpy.typing import NDArray

EXPLORATION = 0.15
"""The share of picks that are uniform."""
NEGLIGIBLE = 0.1
"""A move with less than this share of the favourite's weight is left out of the final mix."""


class Mixer:
    """One seat's strategy at one position. Moves are places among its node's children."""

    def __init__(self, moves: int) -> None:
        self._regrets = np.zeros(moves)
        self._weights = np.zeros(moves)
        self._picks = 0
        self._results: dict[tuple[int, ...], NDArray[np.float64]] = {}
        """For each choice by the other seats, each move's total value and count."""

    def _strategy(self) -> NDArray[np.float64]:
        total = self._regrets.sum()
        return (
            self._regrets / total if total else np.full_like(self._regrets, 1 / self._regrets.size)
        )

    def pick(self, rng: np.random.Generator) -> int:
        strategy = self._strategy()
        self._picks += 1
        self._weights += self._picks * strategy
        return _draw((1 - EXPLORATION) * strategy + EXPLORATION / strategy.size, rng)

    def learn(self, move: int, others: tuple[int, ...], value: float) -> None:
        totals, counts = self._results.setdefault(others, np.zeros((2, self._regrets.size)))
        totals[move] += value
        counts[move] += 1
        means = np.where(counts > 0, totals / np.maximum(counts, 1), value)
        self._regrets = np.maximum(self._regrets + means - means @ self._strategy(), 0)

    def final_pick(self, rng: np.random.Generator) -> int:
        """A draw from the average strategy, in which later picks weigh more."""
        return _draw(self._weights * (self._weights >= NEGLIGIBLE * self._weights.max()), rng)


def _draw(weights: NDArray[np.float64], rng: np.random.Generator) -> int:
    bounds = weights.cumsum()
    return int(bounds.searchsorted(rng.random() * bounds[-1], side="right"))
