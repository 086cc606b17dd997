"""The loops over all arms that a bandit algorithm runs for each pull."""

import math

import numpy as np
from numpy.typing import NDArray

from arena_plugins.jit import Random, inner, kernel, random_below, random_fraction


@kernel
def best_index(
    means: NDArray[np.float64], widths: NDArray[np.float64], scale: float, random: Random
) -> int:
    """The arm of greatest `mean + scale * width`. Tied arms are equally likely."""
    best, chosen, ties = -np.inf, 0, 0
    for arm in range(len(means)):
        index = means[arm] + scale * widths[arm]
        if index >= best:
            ties = ties + 1 if index == best else 1
            if ties == 1 or random_below(random, ties) == 0:
                best, chosen = index, arm
    return chosen


@kernel
def best_gaussian(counts: NDArray[np.float64], sums: NDArray[np.float64], random: Random) -> int:
    """The arm of greatest draw from Normal(sum / (count + 1), variance 1 / (count + 1))."""
    best, chosen, spare = -np.inf, 0, 0.0
    for arm in range(len(counts)):
        normal, spare = (spare, 0.0) if arm % 2 else _normal_pair(random)
        draw = (sums[arm] + normal * math.sqrt(counts[arm] + 1)) / (counts[arm] + 1)
        if draw > best:
            best, chosen = draw, arm
    return chosen


@kernel
def best_beta(counts: NDArray[np.float64], successes: NDArray[np.float64], random: Random) -> int:
    """The arm of greatest draw from Beta(successes + 1, failures + 1)."""
    best, chosen = -np.inf, 0
    for arm in range(len(counts)):
        first, second = _normal_pair(random)
        # A Beta draw is x / (x + y) for two gamma draws, which rises with x / y.
        odds = _gamma(successes[arm] + 1, first, random)
        odds /= _gamma(counts[arm] - successes[arm] + 1, second, random)
        if odds > best:
            best, chosen = odds, arm
    return chosen


@inner
def _normal_pair(random: Random) -> tuple[float, float]:
    """Marsaglia's polar method."""
    while True:
        x, y = 2 * random_fraction(random) - 1, 2 * random_fraction(random) - 1
        square = x * x + y * y
        if 0 < square < 1:
            stretch = math.sqrt(-2 * math.log(square) / square)
            return x * stretch, y * stretch


@inner
def _gamma(shape: float, normal: float, random: Random) -> float:
    """A gamma draw for a shape of 1 or more, from a normal one (Marsaglia and Tsang 2000)."""
    d = shape - 1 / 3
    while True:
        v, u = (1 + normal / math.sqrt(9 * d)) ** 3, random_fraction(random)
        if v > 0 and (
            u < 1 - 0.0331 * normal**4 or math.log(u) < normal**2 / 2 + d * (1 - v + math.log(v))
        ):
            return d * v
        normal = _normal_pair(random)[0]
