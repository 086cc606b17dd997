"""Tests that a mean is not zero which stay valid however often one looks, and their intervals.

Each follows the wealth of a gambler who bets against a supposed mean. If that mean is right the
bets are fair, so the wealth ever grows twentyfold at most 5% of the time (Ville's inequality).
"""

import math
from dataclasses import dataclass
from typing import Final

import numpy as np

from arena.standings.ratings.arrays import Floats, Mask

LEVEL: Final = 0.05
LEAST_SCORES: Final = 10
"""Fewer unbounded values say too little of their spread."""

_STAKES: Final = np.linspace(0.05, 0.95, 10)
_SUPPOSED_MEANS: Final = np.arange(-1999, 2000) / 2000
_EFFECT_PRECISION: Final = 4.0
"""The Student test is quickest where the mean is about half a standard deviation."""


@dataclass(frozen=True)
class Finding:
    """What the values say, up to the first that settles the matter."""

    used: int
    sign: int
    """Of the true mean; 0 if it may be zero."""
    mean: float
    low: float
    high: float


def settled_after(values: Floats, *, bounded: bool) -> int | None:
    """How many of the values, in order, first rule out a mean of zero.

    Values that are `bounded` lie from -1 to 1, and nothing else is assumed. Others are taken to
    be roughly normal.
    """
    if bounded:
        settled = _rich(np.cumsum(_log_returns(values, np.zeros(1))[:, 0], axis=0))
    else:
        means, reaches = _student_sequence(values)
        settled = np.abs(means) > reaches
    return int(settled.argmax()) + 1 if settled.any() else None


def examine(values: Floats, *, bounded: bool) -> Finding:
    """The verdict, with a 95% interval that holds wherever the test stopped."""
    if not len(values):
        return Finding(0, 0, math.nan, -math.inf, math.inf)
    stop = settled_after(values, bounded=bounded)
    values = values[:stop]
    mean = float(values.mean())
    if bounded:
        kinds, counts = np.unique(values, return_counts=True)
        possible = ~_rich(np.tensordot(counts, _log_returns(kinds, _SUPPOSED_MEANS), 1))
        inside = np.append(_SUPPOSED_MEANS[possible], mean)
        low = -1.0 if possible[0] else float(inside.min())
        high = 1.0 if possible[-1] else float(inside.max())
    else:
        reach = float(_student_sequence(values)[1][-1])
        low, high = mean - reach, mean + reach
    return Finding(len(values), int(np.sign(mean)) if stop else 0, mean, low, high)


def _log_returns(values: Floats, means: Floats) -> Floats:
    """By value, supposed mean and bet: each stake on a higher mean, then each on a lower."""
    surprise = np.subtract.outer(values, means)
    gains = [np.multiply.outer(side * surprise / (1 + side * means), _STAKES) for side in (1, -1)]
    return np.asarray(np.log1p(np.concatenate(gains, axis=-1)))


def _rich(log_wealth: Floats) -> Mask:
    """Whether a purse that was split evenly among the bets has grown enough."""
    return np.asarray(np.exp(np.minimum(log_wealth, 100)).mean(axis=-1) >= 1 / LEVEL)


def _student_sequence(values: Floats) -> tuple[Floats, Floats]:
    """After each value, the mean and its interval's half width.

    The wealth is the Bayes factor of a t-test with a normal prior on the effect size, which is
    a fair game whatever the variance.
    """
    count = np.arange(1.0, len(values) + 1)
    shifted = values - values[:1]
    means = np.cumsum(shifted) / count
    variances = np.maximum(np.cumsum(shifted**2) / count - means**2, 0)
    weight = count + _EFFECT_PRECISION
    kept = (LEVEL**2 * _EFFECT_PRECISION / weight) ** (1 / count)
    room = kept * weight - _EFFECT_PRECISION
    reaches = np.sqrt(variances * weight * (1 - kept) / np.abs(room))
    return means + values[:1], np.where((room > 0) & (count >= LEAST_SCORES), reaches, np.inf)
