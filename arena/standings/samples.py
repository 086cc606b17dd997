"""Mean scores and their confidence intervals, allowing for matches that share a seed."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property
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
MIN_EQUAL_SEEDS: Final = 10
"""It takes this many seeds with the same result to suggest that the result never varies."""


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
    repeats: Floats
    """How many times over each entrant played its distinct games: 1 or more. Shape (entrants,)."""
    row_of_seat: Ints
    """The row that each seat of each match went to. Shape (matches * seats,)."""
    by_length: bool = False
    """Whether a score counts once for each round of its match, so that units differ in weight."""

    @classmethod
    def of(
        cls, unit: Ints, seats: Ints, values: Floats, entrants: int, weights: Floats | None = None
    ) -> Samples:
        """Sums `values` by unit and entrant, leaving out NaN.

        `seats` and `values` have shape (matches, seats), and `unit` broadcasts to that shape.
        `weights`, of shape (matches,), are below 1 for repeated games. They widen the intervals,
        and leave the means as they are.
        """
        keys, row = unique_with_inverse((unit * entrants + seats).ravel())
        unit, entrant = np.divmod(keys, max(entrants, 1))
        repeats: Floats = np.ones(entrants)
        if weights is not None:
            copies = sum_by_index(seats.ravel(), np.repeat(1 / weights, seats.shape[1]), entrants)
            repeats = np.fmax(ratio(copies, 1.0 * np.bincount(seats.ravel(), None, entrants)), 1)
        return cls(entrants, unit, entrant, *_sums(row, values, len(keys)), repeats, row)

    def with_values(self, values: Floats, lengths: Floats | None = None) -> Samples:
        """The samples of some other values of the same seats.

        With `lengths`, of shape (matches,), a value counts once for each round of its match.
        """
        if lengths is not None:
            lengths = np.repeat(lengths, values.shape[1])
        total, count = _sums(self.row_of_seat, values, len(self.unit), lengths)
        return replace(self, total=total, count=count, by_length=lengths is not None)

    @cached_property
    def units(self) -> Floats:
        """The number of units in which each entrant has a score, not counting repeats."""
        return (self.by_entrant(self.count > 0) / self.repeats).round(6)

    def by_entrant(self, values: Floats | Mask) -> Floats:
        """Sums a value of each row by entrant. Shape (entrants,)."""
        return sum_by_index(self.entrant, values, self.entrants)

    def means(self) -> Floats:
        """Each entrant's mean; NaN if it has no value."""
        return self._rounded_means.copy()

    @cached_property
    def _counts(self) -> Floats:
        return self.by_entrant(self.count)

    @cached_property
    def _exact_means(self) -> Floats:
        return ratio(self.by_entrant(self.total), self._counts)

    @cached_property
    def _rounded_means(self) -> Floats:
        return round_off(self._exact_means)

    def influence(self) -> Floats:
        """Each row's residual, scaled so that an entrant's squares sum to its mean's variance."""
        scale = ratio(np.sqrt(self.repeats * ratio(self.units, self.units - 1)), self._counts)
        residuals = self.total - self.count * self._exact_means[self.entrant]
        if self.by_length:
            # A long match pulls the mean towards itself, and the jackknife allows for that.
            others = 1 - ratio(self.count, self._counts[self.entrant])
            residuals *= ratio(ratio(self.units - 1, self.units)[self.entrant], others)
        return residuals * scale[self.entrant]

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
        """One less than each entrant's whole number of units."""
        return self.units.astype(np.int64) - 1

    def intervals(self, bounds: tuple[float, float] | None = None) -> tuple[Floats, Floats]:
        """The lower and upper ends of each mean's 95% interval, both of shape (entrants,).

        It is Student's interval. If the scores have `bounds` it is Wilson's (1927), which keeps
        some width even when every score is the same.
        """
        means, error = self.means(), np.sqrt(self.by_entrant(self.influence() ** 2))
        half_width = student_half_width(error, self.degrees_of_freedom(), np.abs(means))
        if bounds is None:
            lower, upper = round_off(np.array([means - half_width, means + half_width]))
            return lower, upper
        low, span = bounds[0], bounds[1] - bounds[0]
        share = np.clip((means - low) / span, 0, 1)
        # The effective sample size: the number of independent games that would give an interval
        # of this width (Korn and Graubard 1998).
        games = ratio(share * (1 - share) * (Z95 * span) ** 2, half_width**2)
        games = np.where(half_width > 1e-9 * span, games, self._counts / self.repeats)
        centre = (games * share + Z95**2 / 2) / (games + Z95**2)
        half = Z95 * np.sqrt(games * share * (1 - share) + Z95**2 / 4) / (games + Z95**2)
        return round_off(low + span * (centre - half)), round_off(low + span * (centre + half))


def _sums(
    row: Ints, values: Floats, rows: int, times: Floats | None = None
) -> tuple[Floats, Floats]:
    """The total and the number of the values in each row, leaving out NaN. Each counts `times`."""
    flat = values.ravel()
    if times is not None:
        return _sums(row, flat * times, rows)[0], sum_by_index(row, times * ~np.isnan(flat), rows)
    if (missing := np.isnan(flat)).any():
        row, flat = row[~missing], flat[~missing]
    return sum_by_index(row, flat, rows), np.bincount(row, minlength=rows).astype(np.float64)


def student_half_width(error: Floats, degrees_of_freedom: Ints, scale: Floats) -> Floats:
    """Half the width of Student's 95% interval, given the standard error of a value near `scale`.

    It is NaN for a single seed, and for a few seeds that all gave the same result.
    """
    never_varied = error <= 1e-12 * scale
    too_few = never_varied & (degrees_of_freedom + 1 < MIN_EQUAL_SEEDS)
    return np.where(too_few, np.nan, student_95(degrees_of_freedom) * error)


def ratio(above: Floats, below: Floats) -> Floats:
    """Divides element by element, giving NaN wherever the divisor is not positive."""
    return above / np.where(below > 0, below, np.nan)


def value_range(values: Floats) -> tuple[float, float] | None:
    """The lowest and the highest value, leaving out NaN. None unless there are two that differ."""
    low = np.fmin.reduce(values, axis=None, initial=np.inf)
    high = np.fmax.reduce(values, axis=None, initial=-np.inf)
    return (low, high) if low < high else None


def round_off(values: Floats) -> Floats:
    """Rounds each value to 12 digits, so that rounding errors in sums break no tie.

    A value near zero can be all rounding error. So none keeps more than 13 decimals, unless all
    the values are tiny.
    """
    sizes = np.where(np.isfinite(values), np.abs(values), 0)
    least = min(sizes.max(initial=1e-200), 0.01)
    decimals = 11 - np.floor(np.log10(np.maximum(sizes, least)))
    # Only positive powers of ten are exact.
    up, down = 10 ** np.maximum(decimals, 0), 10 ** np.maximum(-decimals, 0)
    return np.asarray(np.rint(values * up / down) * down / up + 0.0)
