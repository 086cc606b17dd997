"""The normal and Student distributions, without the half second that importing SciPy takes."""

import math
from functools import cache
from typing import Final

import numpy as np

from arena.standings.ratings.arrays import Floats, Ints

Z95: Final = 1.959963984540054


def _fit_mills_polynomial() -> Floats:
    """Mills' ratio at x >= 0 is t times a smooth function of t = 4 / (4 + x)."""
    nodes = 0.55 + 0.45 * np.cos(np.linspace(0, math.pi, 17))
    ratios = [math.erfc(x / math.sqrt(2)) * math.exp(x * x / 2) for x in 4 / nodes - 4]
    values = math.sqrt(math.pi / 2) * np.array(ratios) / nodes
    return np.asarray(np.linalg.solve(np.vander(nodes), values), dtype=np.float64)


_MILLS_POLYNOMIAL: Final = _fit_mills_polynomial()


def density(x: Floats) -> Floats:
    return np.asarray(np.exp(-0.5 * np.minimum(x * x, 900.0)) / math.sqrt(2 * math.pi))


def mills_ratio(x: Floats) -> Floats:
    """P(Z > x) over the density at x, which stays accurate where both underflow."""
    t = 4 / (4 + np.abs(x))
    ratio: Floats = np.zeros_like(t)
    for coefficient in _MILLS_POLYNOMIAL:
        ratio += coefficient
        ratio *= t
    return np.where(x >= 0, ratio, 1 / density(x) - ratio)


def tail(x: Floats) -> Floats:
    """P(Z > x)."""
    return mills_ratio(x) * density(x)


def win_update(lead: Floats, margin: Floats) -> tuple[Floats, Floats]:
    """TrueSkill's v and w: the mean of Z and the variance it loses, given lead + Z > margin."""
    shift = 1 / mills_ratio(margin - lead)
    return shift, shift * (shift + lead - margin)


def draw_update(lead: Floats, margin: Floats) -> tuple[Floats, Floats]:
    """The same, given |lead + Z| < margin."""
    near, far = np.abs(lead) - margin, np.abs(lead) + margin
    fall = np.exp(-2 * np.abs(lead) * margin)
    mass = mills_ratio(near) - fall * mills_ratio(far)
    shift = (1 - fall) / mass
    return -np.sign(lead) * shift, shift**2 - (near - fall * far) / mass


def student_95(freedom: Ints) -> Floats:
    """Half the width of Student's 95% interval; NaN with no degree of freedom."""
    values, inverse = np.unique(freedom, return_inverse=True)
    return np.array([_student_95(int(value)) for value in values])[inverse].reshape(freedom.shape)


@cache
def _student_95(freedom: int) -> float:
    if freedom < 1:
        return math.nan
    if freedom <= 4:
        return (12.706205, 4.302653, 3.182446, 2.776445)[freedom - 1]
    # Fisher's expansion (Abramowitz and Stegun 26.7.5), within 0.02% from here on.
    terms = (Z95, 2.372271, 2.822499, 2.555850, 1.589534)
    return sum(term / freedom**power for power, term in enumerate(terms))
