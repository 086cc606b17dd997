"""Sequential tests that a mean is not zero, which stay valid however often one looks.

Each test follows an e-value: a statistic whose expectation is at most 1 if the hypothesis is true.
By Ville's inequality, the chance that it ever reaches 1 / alpha is then at most alpha. The means
that the test has not rejected form a confidence sequence.

- For bounded values the e-value is a mixture of constant bets, as in Waudby-Smith and Ramdas
  (2024), "Estimating means of bounded random variables by betting".
- For other values it is the Bayes factor of a t-test, as in Wang and Ramdas (2025), "Anytime-valid
  t-tests and confidence sequences for Gaussian means with unknown variance".
"""

import math
from dataclasses import dataclass
from typing import Final

import numpy as np

from arena.standings.ratings.arrays import Floats, Mask

ALPHA: Final = 0.05
"""The greatest chance that a test ever rejects a true mean."""
MIN_SCORES: Final = 10
"""The fewest unbounded values for a verdict. Fewer say too little about their variance."""

_BET_FRACTIONS: Final = np.linspace(0.05, 0.95, 10)
_CANDIDATE_MEANS: Final = np.arange(-1999, 2000) / 2000
_EFFECT_PRECISION: Final = 4.0
"""The prior precision of the effect size. It suits a mean of half a standard deviation."""


@dataclass(frozen=True)
class SequentialResult:
    """The outcome of a sequential test, from the values up to the one at which it stopped."""

    used: int
    """How many values the test read."""
    sign: int
    """The sign of the true mean, or 0 if the test did not rule out a mean of zero."""
    mean: float
    low: float
    high: float


def stopping_time(values: Floats, *, bounded: bool, weights: Floats | None = None) -> int | None:
    """How many values the test reads before it rules out a mean of zero; None if it never does.

    Values that are `bounded` lie from -1 to 1, and need only be independent. Other values are
    assumed to be roughly normal. `values` has shape (repetitions,).

    For bounded values, `weights[i]` is the weight, at most 1, of each of the first i + 1 values.
    Raising the e-values to such a power only makes the test more cautious (Jensen's inequality).
    """
    if bounded:
        log_e_values = np.cumsum(_log_returns(values, np.zeros(1))[:, 0], axis=0)
        settled = _rejects(log_e_values if weights is None else weights[:, None] * log_e_values)
    else:
        means, half_widths = _student_sequence(values)
        settled = np.abs(means) > half_widths
    return int(settled.argmax()) + 1 if settled.any() else None


def sequential_test(
    values: Floats, *, bounded: bool, weights: Floats | None = None
) -> SequentialResult:
    """Tests whether the mean is zero, and gives a 95% interval that is valid where it stopped."""
    if not len(values):
        return SequentialResult(0, 0, math.nan, -math.inf, math.inf)
    stop = stopping_time(values, bounded=bounded, weights=weights)
    values = values[:stop]
    mean = float(values.mean())
    if bounded:
        kinds, counts = np.unique(values, return_counts=True)
        weight = 1.0 if weights is None else weights[len(values) - 1]
        log_e_values = np.tensordot(weight * counts, _log_returns(kinds, _CANDIDATE_MEANS), 1)
        possible = ~_rejects(log_e_values)
        inside = np.append(_CANDIDATE_MEANS[possible], mean)
        low = -1.0 if possible[0] else float(inside.min())
        high = 1.0 if possible[-1] else float(inside.max())
    else:
        half_width = float(_student_sequence(values)[1][-1])
        low, high = mean - half_width, mean + half_width
    return SequentialResult(len(values), int(np.sign(mean)) if stop else 0, mean, low, high)


def _log_returns(values: Floats, means: Floats) -> Floats:
    """The log of the factor by which each value multiplies each bet's e-value.

    The shape is (values, means, bets). The first half of the bets are that the true mean is above
    the candidate mean, and the second half that it is below.
    """
    deviation = np.subtract.outer(values, means)
    gains = [
        np.multiply.outer(side * deviation / (1 + side * means), _BET_FRACTIONS) for side in (1, -1)
    ]
    return np.asarray(np.log1p(np.concatenate(gains, axis=-1)))


def _rejects(log_e_values: Floats) -> Mask:
    """Whether the mixture e-value has passed 1 / alpha (Ville's inequality).

    The mixture is the plain average over the bets, which are the last axis.
    """
    return np.asarray(np.exp(np.minimum(log_e_values, 100)).mean(axis=-1) >= 1 / ALPHA)


def _student_sequence(values: Floats) -> tuple[Floats, Floats]:
    """The mean after each value, and the half width of its interval; both of shape (values,).

    The e-value is the Bayes factor of a t-test with a normal prior on the effect size, which is
    valid whatever the variance. The half width is where that factor equals 1 / alpha.
    """
    count = np.arange(1.0, len(values) + 1)
    shifted = values - values[:1]
    means = np.cumsum(shifted) / count
    variances = np.maximum(np.cumsum(shifted**2) / count - means**2, 0)
    weight = count + _EFFECT_PRECISION
    root = (ALPHA**2 * _EFFECT_PRECISION / weight) ** (1 / count)
    denominator = root * weight - _EFFECT_PRECISION
    half_widths = np.sqrt(variances * weight * (1 - root) / np.abs(denominator))
    return means + values[:1], np.where(
        (denominator > 0) & (count >= MIN_SCORES), half_widths, np.inf
    )
