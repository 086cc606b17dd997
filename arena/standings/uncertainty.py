"""The uncertainty of the standings: intervals, and each entrant's chance of being the best.

Arrays have shape (entrants,) or (entrants, entrants), in the order of the rows of the standings.
NaN means that there is no evidence.
"""

from dataclasses import dataclass
from typing import Final

import numpy as np

from arena.standings.evidence import Evidence
from arena.standings.ratings.arrays import Floats, Ints, hash_rows, number_keys, sum_by_index
from arena.standings.ratings.normal import Z95, student_95
from arena.standings.ratings.skills import difference_variance, relative_to_field
from arena.standings.table import Standings

_SAMPLES: Final = 20_000
_PAIRING_PRIOR_GAMES: Final = 20


@dataclass(frozen=True)
class Intervals:
    """Estimates with their 95% intervals, as three arrays of one shape."""

    estimate: Floats
    low: Floats
    high: Floats

    @staticmethod
    def around(estimate: Floats, half_width: Floats) -> "Intervals":
        return Intervals(estimate, estimate - half_width, estimate + half_width)


def rating_intervals(table: Standings) -> Intervals:
    """Each entrant's mu with its 95% interval, relative to the average of its group."""
    covariance, variance = _rating_covariance(table), np.full(len(table.rows), np.nan)
    for group in _groups(table):
        variance[group] = np.diag(relative_to_field(covariance[np.ix_(group, group)]))
    return Intervals.around(_mu(table), Z95 * np.sqrt(variance))


def rating_differences(table: Standings) -> Intervals:
    """Each row's mu minus each column's, with 95% intervals. NaN between different groups."""
    group = np.array([row.group for row in table.rows], np.float64)
    leads = np.where(np.equal.outer(group, group), np.subtract.outer(*[_mu(table)] * 2), np.nan)
    return Intervals.around(leads, Z95 * np.sqrt(difference_variance(_rating_covariance(table))))


def score_differences(table: Standings) -> Intervals:
    """Each row's mean score minus each column's, with Student's 95% intervals, paired by seed.

    All are NaN if the entrants met different fields.
    """
    samples, order = table.evidence.scores, table.order
    means = samples.means()[order] + (0 if table.evidence.one_field else np.nan)
    degrees_of_freedom = samples.degrees_of_freedom()[order]
    error = np.sqrt(difference_variance(samples.covariance()[np.ix_(order, order)]))
    half_width = student_95(np.minimum.outer(degrees_of_freedom, degrees_of_freedom)) * error
    return Intervals.around(np.subtract.outer(means, means), half_width)


def chance_of_best(table: Standings) -> Floats:
    """Each entrant's chance of being the best of its group, by the figure that orders the table."""
    rng = np.random.default_rng(0)
    samples, order, chances = table.evidence.scores, table.order, np.full(len(table.rows), np.nan)
    scored = np.flatnonzero(~np.isnan(samples.means()[order]))
    # Scores compare even between entrants that never shared a seed, which ratings do not.
    all_at_once = (
        table.by_score and len(scored) > 1 and samples.degrees_of_freedom()[order[scored]].min() > 0
    )
    for group in [scored] if all_at_once else _groups(table):
        degrees_of_freedom = samples.degrees_of_freedom()[order[group]].min()
        if table.by_score and degrees_of_freedom > 0:
            centre, covariance = samples.means()[order], samples.covariance()[np.ix_(order, order)]
            stretch = np.sqrt(degrees_of_freedom / rng.chisquare(degrees_of_freedom, (_SAMPLES, 1)))
        else:
            centre, covariance, stretch = _mu(table), _rating_covariance(table), np.ones((1, 1))
        variances, axes = np.linalg.eigh(covariance[np.ix_(group, group)])
        noise = rng.standard_normal((_SAMPLES, len(group))) * np.sqrt(np.maximum(variances, 0))
        draws = centre[group] + stretch * (noise @ axes.T)
        # Entrants that always score alike are tied in every draw, up to rounding.
        tolerance = 1e-6 * np.sqrt(max(variances.max(), 0)) + 1e-12 * np.abs(centre[group]).max()
        best = draws >= draws.max(axis=1, keepdims=True) - tolerance * stretch
        chances[group] = (best / best.sum(axis=1, keepdims=True)).mean(axis=0)
    return chances


def _mu(table: Standings) -> Floats:
    return np.array([row.mu for row in table.rows], np.float64)


def _groups(table: Standings) -> list[Ints]:
    groups = np.array([row.group or 0 for row in table.rows], int)
    return [np.flatnonzero(groups == group) for group in range(1, groups.max(initial=0) + 1)]


def _rating_covariance(table: Standings) -> Floats:
    """The covariance matrix of the skills, corrected for games that are paired on one seed."""
    precision = table.skills.precision[np.ix_(table.order, table.order)]
    covariance = np.linalg.inv(precision)
    # Games add a Laplacian to the precision. Its rows sum to zero, which leaves just the prior.
    from_prior = covariance * precision.sum(axis=1) @ covariance
    return np.asarray(from_prior + _pairing_effect(table.evidence) * (covariance - from_prior))


def _pairing_effect(evidence: Evidence) -> float:
    """The design effect (Kish 1965) of playing each seed twice, with the seats swapped.

    It is the variance of the sum of such a pair, divided by that of two independent games. An
    opening that favours one seat tends to give each entrant one win, which makes it less than 1.
    """
    games = evidence.counted
    if not games.conditions.by_outcome or games.conditions.players != 2 or not len(games):
        return 1.0
    values, (one, other) = evidence.contests[0].values, games.seats.T
    first, second = np.minimum(one, other), np.maximum(one, other)
    won = (values[:, 0] > values[:, 1]).astype(np.float64) - (values[:, 0] < values[:, 1])
    won *= np.sign(other - one)
    rivals, seeds = (
        number_keys(hash_rows(first, second)),
        number_keys(hash_rows(first, second, games.game_seed)),
    )
    meetings = np.bincount(rivals)[rivals]
    residual = won - sum_by_index(rivals, won, 0)[rivals] / meetings
    size = np.bincount(seeds)[seeds]
    # The divisors below correct each sum of squares for having estimated the pair's own mean.
    repeated = meetings > size
    residual, seeds = residual[repeated], seeds[repeated]
    size, meetings = size[repeated], meetings[repeated]
    apart = np.sum(residual**2 / (1 - 1 / meetings))
    together = np.sum(residual * sum_by_index(seeds, residual, 0)[seeds] / (1 - size / meetings))
    return float((together + _PAIRING_PRIOR_GAMES) / (apart + _PAIRING_PRIOR_GAMES))
