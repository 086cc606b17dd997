"""Estimated skills, and the linear algebra of their joint normal distribution."""

from dataclasses import dataclass

import numpy as np

from arena.standings.ratings.arrays import Floats, Ints, sum_by_index


@dataclass(frozen=True)
class Skills:
    """Each entrant's estimated skill, `mu`, and its standard deviation, `sigma`: (entrants,)."""

    mu: Floats
    sigma: Floats
    rating: Floats
    """For TrueSkill, the conservative estimate mu - 3 sigma. For Elo, the same as `mu`."""
    precision: Floats
    """The inverse of the covariance matrix of all the skills. Shape (entrants, entrants)."""


def joint_precision(first: Ints, second: Ints, information: Floats, prior: Floats) -> Floats:
    """The precision matrix of the skills: the prior's diagonal plus a weighted graph Laplacian.

    `information` is the Fisher information on the difference between entrants `first` and `second`.
    Those three have shape (pairs,), and `prior` has shape (entrants,).
    """
    size = len(prior)
    links = sum_by_index(first * size + second, information, size * size).reshape(size, size)
    links += links.T
    return np.asarray(np.diag(prior + links.sum(axis=1)) - links)


def solve_means(first: Ints, second: Ints, gradient: Floats, precision: Floats) -> Floats:
    """The most probable skills, relative to the prior mean. Shape (entrants,).

    `gradient` is that of each pair's log likelihood with respect to the skill of `first` minus that
    of `second`, where that difference is zero. It has shape (pairs,).
    """
    by_entrant = sum_by_index(first, gradient, len(precision)) - sum_by_index(
        second, gradient, len(precision)
    )
    return np.asarray(np.linalg.solve(precision, by_entrant), dtype=np.float64)


def relative_to_field(covariance: Floats) -> Floats:
    """The covariance matrix of the skills after their average has been subtracted from each.

    Results say nothing about the average, so its uncertainty does not belong in an interval.
    """
    shared = covariance.mean(axis=0)
    return np.asarray(covariance - np.add.outer(shared, shared) + shared.mean())


def difference_variance(covariance: Floats) -> Floats:
    """The variance of each row's value minus each column's, given their covariance matrix."""
    own = np.diag(covariance)
    return np.asarray(np.maximum(np.add.outer(own, own) - 2 * covariance, 0))
