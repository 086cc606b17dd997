"""The loops over all arms that a bandit algorithm runs for each pull."""

import math

import numpy as np
from numpy.typing import NDArray

from arena_plugins.draws import gamma, normal
from arena_plugins.jit import Random, kernel, random_below


@kernel
def best_index(
    means: NDArray[np.float64], widths: NDArray[np.float64], scale: float, random: Random
) -> tuple[int, float]:
    """The arm of greatest `mean + scale * width`, and the greatest such index among the others.

    Tied arms are equally likely.
    """
    best, second, chosen, ties = -np.inf, -np.inf, 0, 0
    for arm in range(len(means)):
        index = means[arm] + scale * widths[arm]
        if index >= second:
            second = min(index, best)
            if index >= best:
                ties = ties + 1 if index == best else 1
                if ties == 1 or random_below(random, ties) == 0:
                    best, chosen = index, arm
    return chosen, second


@kernel
def best_gaussian(counts: NDArray[np.float64], sums: NDArray[np.float64], random: Random) -> int:
    """The arm of greatest draw from Normal(sum / (count + 1), variance 1 / (count + 1))."""
    best, chosen = -np.inf, 0
    for arm in range(len(counts)):
        draw = (sums[arm] + normal(random) * math.sqrt(counts[arm] + 1)) / (counts[arm] + 1)
        if draw > best:
            best, chosen = draw, arm
    return chosen


@kernel
def best_beta(counts: NDArray[np.float64], successes: NDArray[np.float64], random: Random) -> int:
    """The arm of greatest draw from Beta(successes + 1, failures + 1)."""
    best, chosen = -np.inf, 0
    for arm in range(len(counts)):
        # A Beta draw is x / (x + y) for two gamma draws, which rises with x / y.
        wins = successes[arm]
        odds = gamma(wins + 1, random) / gamma(counts[arm] - wins + 1, random)
        if odds > best:
            best, chosen = odds, arm
    return chosen
