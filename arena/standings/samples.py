"""Scores summed by seed, and the means and intervals that follow from them."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Final

import numpy as np

from arena.standings.ratings.arrays import Floats, Ints, Mask, changed, distinct, totals
from arena.standings.ratings.normal import Z95, student_95

_UNITS_AT_ONCE: Final = 4096


@dataclass(frozen=True)
class Samples:
    """One row for each entrant in each unit, sorted by unit.

    Matches on one seed share their game_seed, so a unit (a seed, or a contest) is one observation.
    """

    entrants: int
    unit: Ints
    entrant: Ints
    total: Floats
    count: Floats

    @classmethod
    def of(cls, unit: Ints, seats: Ints, values: Floats, entrants: int) -> Samples:
        """Sums a value for each seat of each match, but for those that are NaN."""
        keys, row = distinct((unit * entrants + seats).ravel())
        flat = values.ravel()
        if (missing := np.isnan(flat)).any():
            row, flat = row[~missing], flat[~missing]
        count = np.bincount(row, minlength=len(keys)).astype(np.float64)
        unit, entrant = np.divmod(keys, max(entrants, 1))
        return cls(entrants, unit, entrant, totals(row, flat, len(keys)), count)

    def by_entrant(self, values: Floats | Mask) -> Floats:
        return totals(self.entrant, values, self.entrants)

    def means(self) -> Floats:
        """Each entrant's mean; NaN if it has no value."""
        return steady(ratio(self.by_entrant(self.total), self.by_entrant(self.count)))

    def influence(self) -> Floats:
        """How far each row moves its entrant's mean, scaled so that squares sum to its variance."""
        units, count = self.by_entrant(self.count > 0), self.by_entrant(self.count)
        means = ratio(self.by_entrant(self.total), count)
        scale = ratio(np.sqrt(ratio(units, units - 1)), count)
        return (self.total - self.count * means[self.entrant]) * scale[self.entrant]

    def covariance(self) -> Floats:
        """The covariance of the means, which share the luck of each unit. NaN counts as 0."""
        covariance, influence = np.zeros((self.entrants,) * 2), np.nan_to_num(self.influence())
        batch, row = np.divmod(self.unit, _UNITS_AT_ONCE)
        for part in np.split(np.arange(len(row)), np.flatnonzero(changed(batch))[1:]):
            table = np.zeros((row[part].max(initial=0) + 1, self.entrants))
            table[row[part], self.entrant[part]] = influence[part]
            covariance += table.T @ table
        return covariance

    def freedom(self) -> Ints:
        return self.by_entrant(self.count > 0).astype(np.int64) - 1

    def intervals(self, bounds: tuple[float, float] | None = None) -> tuple[Floats, Floats]:
        """Each mean's 95% interval: Student's, or with bounds Wilson's, which never collapses."""
        means = self.means()
        reach = student_95(self.freedom()) * np.sqrt(self.by_entrant(self.influence() ** 2))
        if bounds is None:
            return steady(means - reach), steady(means + reach)
        low, span = bounds[0], bounds[1] - bounds[0]
        share = np.clip((means - low) / span, 0, 1)
        # The number of independent games that would give this reach (Korn and Graubard 1998).
        games = ratio(share * (1 - share) * (Z95 * span) ** 2, reach**2)
        games = np.where(reach > 1e-9 * span, games, self.by_entrant(self.count))
        centre = (games * share + Z95**2 / 2) / (games + Z95**2)
        half = Z95 * np.sqrt(games * share * (1 - share) + Z95**2 / 4) / (games + Z95**2)
        return steady(low + span * (centre - half)), steady(low + span * (centre + half))


def ratio(above: Floats, below: Floats) -> Floats:
    """A quotient that is NaN unless the divisor is positive."""
    return above / np.where(below > 0, below, np.nan)


def steady(values: Floats) -> Floats:
    """Values rounded to 12 digits of the largest, so that the order of a sum breaks no tie."""
    largest = np.abs(values[np.isfinite(values)]).max(initial=1e-6)
    return np.round(values, 11 - math.floor(math.log10(largest))) + 0.0
