"""Mean scores and their confidence intervals, allowing for matches that share a seed."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Final

import numpy as np

from arena.standings.ratings.arrays import (
    Floats,
    Ints,
    Mask,
    run_starts,
    sum_by_index,
    unique_with_inverse,
)
from arena.standings.ratings.normal import Z95, student_95

_UNITS_AT_ONCE: Final = 4096


@dataclass(frozen=True)
class Samples:
    """Each entrant's total and number of scores in each unit, which is a seed or a contest.

    Matches on one seed share their chance events, so a unit is one independent observation. The
    variances are the cluster-robust ones of Liang and Zeger (1986), with units as clusters. Each
    array has shape (rows,), with a row for each entrant in each unit, sorted by unit.
    """

    entrants: int
    unit: Ints
    entrant: Ints
    total: Floats
    count: Floats

    @classmethod
    def of(cls, unit: Ints, seats: Ints, values: Floats, entrants: int) -> Samples:
        """Sums `values` by unit and entrant, leaving out NaN.

        `seats` and `values` have shape (matches, seats), and `unit` broadcasts to that shape.
        """
        keys, row = unique_with_inverse((unit * entrants + seats).ravel())
        flat = values.ravel()
        if (missing := np.isnan(flat)).any():
            row, flat = row[~missing], flat[~missing]
        count = np.bincount(row, minlength=len(keys)).astype(np.float64)
        unit, entrant = np.divmod(keys, max(entrants, 1))
        return cls(entrants, unit, entrant, sum_by_index(row, flat, len(keys)), count)

    def by_entrant(self, values: Floats | Mask) -> Floats:
        """Sums a value of each row by entrant. Shape (entrants,)."""
        return sum_by_index(self.entrant, values, self.entrants)

    def means(self) -> Floats:
        """Each entrant's mean; NaN if it has no value."""
        return round_off(ratio(self.by_entrant(self.total), self.by_entrant(self.count)))

    def influence(self) -> Floats:
        """Each row's residual, scaled so that an entrant's squares sum to its mean's variance."""
        units, count = self.by_entrant(self.count > 0), self.by_entrant(self.count)
        means = ratio(self.by_entrant(self.total), count)
        scale = ratio(np.sqrt(ratio(units, units - 1)), count)
        return (self.total - self.count * means[self.entrant]) * scale[self.entrant]

    def covariance(self) -> Floats:
        """The covariance matrix of the entrants' means, with 0 where it is unknown.

        The means are correlated because entrants in one unit share its chance events.
        """
        covariance, influence = np.zeros((self.entrants,) * 2), np.nan_to_num(self.influence())
        batch, row = np.divmod(self.unit, _UNITS_AT_ONCE)
        for part in np.split(np.arange(len(row)), np.flatnonzero(run_starts(batch))[1:]):
            table = np.zeros((row[part].max(initial=0) + 1, self.entrants))
            table[row[part], self.entrant[part]] = influence[part]
            covariance += table.T @ table
        return covariance

    def degrees_of_freedom(self) -> Ints:
        """One less than the number of units in which each entrant has a score."""
        return self.by_entrant(self.count > 0).astype(np.int64) - 1

    def intervals(self, bounds: tuple[float, float] | None = None) -> tuple[Floats, Floats]:
        """The lower and upper ends of each mean's 95% interval, both of shape (entrants,).

        It is Student's interval. If the scores have `bounds` it is Wilson's (1927), which keeps
        some width even when every score is the same.
        """
        means = self.means()
        half_width = student_95(self.degrees_of_freedom()) * np.sqrt(
            self.by_entrant(self.influence() ** 2)
        )
        if bounds is None:
            return round_off(means - half_width), round_off(means + half_width)
        low, span = bounds[0], bounds[1] - bounds[0]
        share = np.clip((means - low) / span, 0, 1)
        # The effective sample size: the number of independent games that would give an interval
        # of this width (Korn and Graubard 1998).
        games = ratio(share * (1 - share) * (Z95 * span) ** 2, half_width**2)
        games = np.where(half_width > 1e-9 * span, games, self.by_entrant(self.count))
        centre = (games * share + Z95**2 / 2) / (games + Z95**2)
        half = Z95 * np.sqrt(games * share * (1 - share) + Z95**2 / 4) / (games + Z95**2)
        return round_off(low + span * (centre - half)), round_off(low + span * (centre + half))


def ratio(above: Floats, below: Floats) -> Floats:
    """Divides element by element, giving NaN wherever the divisor is not positive."""
    return above / np.where(below > 0, below, np.nan)


def round_off(values: Floats) -> Floats:
    """Rounds to 12 digits of the largest value, so that rounding errors in sums break no tie."""
    largest = np.abs(values[np.isfinite(values)]).max(initial=1e-6)
    return np.round(values, 11 - math.floor(math.log10(largest))) + 0.0
