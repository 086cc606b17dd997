"""Fitted ratings, and the Gaussian over all entrants that results between pairs give."""

from dataclasses import dataclass

import numpy as np

from arena.standings.ratings.arrays import Floats, Ints, totals


@dataclass(frozen=True)
class Skills:
    """Each entrant's estimated strength."""

    mu: Floats
    sigma: Floats
    rating: Floats
    """The figure that tables are ordered by."""
    precision: Floats
    """The inverse of the covariance of all the strengths together."""


def joint_precision(first: Ints, second: Ints, information: Floats, prior: Floats) -> Floats:
    """The precision matrix, from that of each prior and the information on each difference."""
    size = len(prior)
    links = totals(first * size + second, information, size * size).reshape(size, size)
    links += links.T
    return np.asarray(np.diag(prior + links.sum(axis=1)) - links)


def solve_means(first: Ints, second: Ints, pull: Floats, precision: Floats) -> Floats:
    """The means, from the prior's, when each pull raises `first` and lowers `second`."""
    force = totals(first, pull, len(precision)) - totals(second, pull, len(precision))
    return np.asarray(np.linalg.solve(precision, force), dtype=np.float64)


def relative_to_field(covariance: Floats) -> Floats:
    """The covariance of each strength less the average one, which no result can tell."""
    shared = covariance.mean(axis=0)
    return np.asarray(covariance - np.add.outer(shared, shared) + shared.mean())


def difference_variance(covariance: Floats) -> Floats:
    """The variance of each row's strength less each column's."""
    own = np.diag(covariance)
    return np.asarray(np.maximum(np.add.outer(own, own) - 2 * covariance, 0))
