"""Estimated skills, and the linear algebra of their joint normal distribution."""

from dataclasses import dataclass
from typing import Final

import numpy as np

from arena.standings.ratings.arrays import Floats, Ints, sum_by_index

_FEWEST_TO_ITERATE: Final = 500
"""With fewer entrants than this, a linear system is solved fastest by elimination."""
_MAX_ITERATIONS: Final = 50


@dataclass(frozen=True)
class Skills:
    """Each entrant's estimated skill, `mu`, and its standard deviation, `sigma`: (entrants,)."""

    mu: Floats
    sigma: Floats
    rating: Floats
    """For TrueSkill, the conservative estimate mu - 3 sigma. For Elo, the same as `mu`."""
    precision: Floats
    """The inverse of the covariance matrix of all the skills. Shape (entrants, entrants)."""


class NormalEquations:
    """The linear system of one Newton step for the skills, summed over pairs of entrants."""

    def __init__(self, prior: Floats) -> None:
        """`prior` is each skill's inverse variance. Shape (entrants,)."""
        self._prior, self._gradient = prior, np.zeros(len(prior))
        self.precision: Floats = np.diag(prior)
        """After `solve`, the prior's diagonal plus a weighted graph Laplacian."""

    def clear(self) -> None:
        """Starts a step. The matrix is reused, since a large one is slow to allocate."""
        self.precision.fill(0)
        self._gradient.fill(0)

    def add(self, first: Ints, second: Ints, information: Floats, gradient: Floats) -> None:
        """Adds the evidence on some differences in skill, `first` minus `second`.

        That is the Fisher information on each, and the gradient of its log likelihood where the
        difference is zero. All have shape (pairs,).
        """
        size = len(self._prior)
        for one, other in ((first, second), (second, first)):
            np.subtract.at(self.precision.ravel(), one * size + other, information)
        self._gradient += sum_by_index(first, gradient, size) - sum_by_index(second, gradient, size)

    def solve(self, guess: Floats) -> Floats:
        """Ends the step, and returns the most probable skills, relative to the prior mean."""
        precision, size = self.precision, len(guess)
        precision[np.diag_indices(size)] += self._prior - precision @ np.ones(size)
        if size >= _FEWEST_TO_ITERATE:
            correction = _conjugate_gradients(precision, self._gradient - precision @ guess)
            if correction is not None:
                return guess + correction
        return np.asarray(np.linalg.solve(precision, self._gradient), dtype=np.float64)


def _conjugate_gradients(matrix: Floats, residual: Floats) -> Floats | None:
    """Solves a positive definite system to seven digits, with its diagonal as the preconditioner.

    That takes a few iterations if the entrants are well mixed. If they form a chain it would take
    longer than elimination, and the result is None. SciPy has this too, but is slow to import.
    """
    diagonal, solution = matrix.diagonal().copy(), np.zeros(len(matrix))
    direction = residual / diagonal
    error = first_error = residual @ direction
    for _ in range(_MAX_ITERATIONS):
        if error <= 1e-14 * first_error:
            return solution
        image = matrix @ direction
        step = error / (direction @ image)
        solution, residual = solution + step * direction, residual - step * image
        error, previous = residual @ (residual / diagonal), error
        direction = residual / diagonal + error / previous * direction
    return None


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
