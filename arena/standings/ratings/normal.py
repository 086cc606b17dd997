"""The normal and Student's t distributions. Importing SciPy for them would take half a second.

Z stands for a standard normal variable. Every function works element by element.
"""

import math
from functools import cache
from typing import Final

import numpy as np

from arena.standings.ratings.arrays import Floats, Ints

Z95: Final = 1.959963984540054


def _fit_mills_polynomial() -> Floats:
    """The coefficients of a polynomial p such that Mills' ratio at x >= 0 is t * p(t).

    Here t = 4 / (4 + x). The polynomial interpolates `math.erfc` at 17 Chebyshev nodes.
    """
    nodes = 0.55 + 0.45 * np.cos(np.linspace(0, math.pi, 17))
    ratios = [math.erfc(x / math.sqrt(2)) * math.exp(x * x / 2) for x in 4 / nodes - 4]
    values = math.sqrt(math.pi / 2) * np.array(ratios) / nodes
    return np.asarray(np.linalg.solve(np.vander(nodes), values), dtype=np.float64)


_MILLS_POLYNOMIAL: Final = _fit_mills_polynomial()


def density(x: Floats) -> Floats:
    """The density of the standard normal distribution."""
    return np.asarray(np.exp(-0.5 * np.minimum(x * x, 900.0)) / math.sqrt(2 * math.pi))


def mills_ratio(x: Floats) -> Floats:
    """Mills' ratio, P(Z > x) / density(x). It stays accurate where both of those underflow."""
    t = 4 / (4 + np.abs(x))
    ratio: Floats = np.zeros_like(t)
    for coefficient in _MILLS_POLYNOMIAL:
        ratio += coefficient
        ratio *= t
    # Below zero it is 1 / density minus the ratio at -x. `np.where` is slow on mixed signs.
    return np.asarray(np.signbit(x) / density(x) + np.copysign(ratio, x))


def tail(x: Floats) -> Floats:
    """The upper tail probability, P(Z > x)."""
    return mills_ratio(x) * density(x)


def win_update(lead: Floats, margin: Floats) -> tuple[Floats, Floats]:
    """TrueSkill's functions v and w for a win (Herbrich, Minka and Graepel 2006).

    Given that lead + Z > margin, v is the mean of Z and w is 1 minus its variance.
    """
    shift = 1 / mills_ratio(margin - lead)
    return shift, shift * (shift + lead - margin)


def draw_update(lead: Floats, margin: Floats) -> tuple[Floats, Floats]:
    """TrueSkill's functions v and w for a draw, that is, given that |lead + Z| < margin."""
    near, far = np.abs(lead) - margin, np.abs(lead) + margin
    density_ratio = np.exp(-2 * np.abs(lead) * margin)
    mass = mills_ratio(near) - density_ratio * mills_ratio(far)
    shift = (1 - density_ratio) / mass
    return -np.sign(lead) * shift, shift**2 - (near - density_ratio * far) / mass


def student_95(freedom: Ints) -> Floats:
    """The 97.5th percentile of Student's t distribution. NaN for under one degree of freedom."""
    values = map(_student_95, freedom.ravel().tolist())
    return np.fromiter(values, np.float64).reshape(freedom.shape)


@cache
def _student_95(degrees_of_freedom: int) -> float:
    if degrees_of_freedom < 1:
        return math.nan
    if degrees_of_freedom <= 4:
        return (12.706205, 4.302653, 3.182446, 2.776445)[degrees_of_freedom - 1]
    # Fisher's expansion (Abramowitz and Stegun 26.7.5), accurate to 0.02% from 5 degrees up.
    terms = (Z95, 2.372271, 2.822499, 2.555850, 1.589534)
    return sum(term / degrees_of_freedom**power for power, term in enumerate(terms))
