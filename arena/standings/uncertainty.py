"""The uncertainty of the standings: intervals, and each entrant's chance of being the best.

Arrays have shape (entrants,) or (entrants, entrants), in the order of the rows of the standings.
NaN means that there is no evidence.
"""

from dataclasses import dataclass
from typing import Final

import numpy as np

from arena.errors import UsageError, did_you_mean
from arena.standings.evidence import Evidence
from arena.standings.ratings.arrays import (
    Floats,
    Ints,
    Mask,
    hash_rows,
    mean_by_index,
    number_keys,
    sum_by_index,
)
from arena.standings.ratings.normal import Z95
from arena.standings.ratings.skills import difference_variance, relative_to_field
from arena.standings.samples import Samples, student_half_width
from arena.standings.table import Standings

MIN_SEEDS: Final = 5
"""The fewest seeds for a chance of being best by score. Fewer say too little about the variance."""
MIN_GAMES: Final = 10
"""The fewest distinct games in a group for a chance of being best by skill."""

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
    """Each entrant's mu with its 95% interval, relative to the average of its group.

    In the group of an anchor, it is relative to the anchor.
    """
    covariance, variance = _rating_covariance(table), np.full(len(table.rows), np.nan)
    for group in _groups(table):
        variance[group] = np.diag(relative_to_field(covariance[np.ix_(group, group)]))
        if table.anchor is not None and table.anchor in group:
            variance[group] = difference_variance(covariance)[group, table.anchor]
    return Intervals.around(_mu(table), Z95 * np.sqrt(variance))


def rating_differences(table: Standings) -> Intervals:
    """Each row's mu minus each column's, with 95% intervals. NaN between different groups."""
    group = np.array([row.group for row in table.rows], np.float64)
    leads = np.where(np.equal.outer(group, group), np.subtract.outer(*[_mu(table)] * 2), np.nan)
    return Intervals.around(leads, Z95 * np.sqrt(difference_variance(_rating_covariance(table))))


def score_differences(table: Standings) -> Intervals:
    """Each row's mean score minus each column's, with Student's 95% intervals, paired by seed.

    They are NaN between entrants that met different fields.
    """
    return _differences(table, table.evidence.scores)


def measure_differences(table: Standings, name: str) -> Intervals:
    """The same as `score_differences`, for one of the game's measures, such as `mean_regret`."""
    if name not in (known := table.conditions.measures):
        raise UsageError(f"the game has no measure '{name}'. {did_you_mean(name, known)}")
    return _differences(table, table.evidence.measure(name))


def _differences(table: Standings, samples: Samples) -> Intervals:
    order = table.order
    means = np.where(_has_rank(table) & table.evidence.one_field, samples.means()[order], np.nan)
    covariance, freedom = samples.covariance()[np.ix_(order, order)], samples.degrees_of_freedom()
    # The variance of a difference is found by subtraction, which leaves errors of about this size.
    rounding = np.abs(means) + 1e5 * np.sqrt(np.diag(covariance))
    half_width = student_half_width(
        np.sqrt(difference_variance(covariance)),
        np.minimum.outer(freedom[order], freedom[order]),
        np.add.outer(rounding, rounding),
    )
    np.fill_diagonal(half_width, 0)
    return Intervals.around(np.subtract.outer(means, means), half_width)


def chance_of_best(table: Standings) -> Floats:
    """Each ranked entrant's chance of being the best, by the figure that orders the table.

    By mean score, all the entrants are compared, and each needs five seeds. By skill, each group is
    compared by itself, and needs ten distinct games. With less evidence the chances are NaN.
    """
    chances, ranked = np.full(len(table.rows), np.nan), _has_rank(table)
    if table.by_score:
        samples = table.evidence.scores
        rows: Ints = np.flatnonzero(ranked & ~np.isnan(samples.means()[table.order]))
        entrants = table.order[rows]
        if len(rows) > 1 and (seeds := samples.units[entrants].min()) >= MIN_SEEDS:
            covariance = samples.covariance()[np.ix_(entrants, entrants)]
            chances[rows] = _chances(samples.means()[entrants], covariance, int(seeds) - 1)
        return chances
    covariance, meetings = _rating_covariance(table), table.evidence.tally.meetings
    for group in _groups(table):
        rows, games = group[ranked[group]], meetings[table.order[group]].sum() / 2
        if len(rows) > 1 and round(games) >= MIN_GAMES:
            chances[rows] = _chances(_mu(table)[rows], covariance[np.ix_(rows, rows)], None)
    return chances


def _chances(estimates: Floats, covariance: Floats, degrees_of_freedom: int | None) -> Floats:
    """How often each true value is the highest, in samples from their posterior distribution.

    That is a multivariate normal, or Student's t if the covariance has `degrees_of_freedom`.
    `estimates` and the result have shape (entrants,). The seed is fixed, so a table never changes.
    """
    rng = np.random.default_rng(0)
    variances, axes = np.linalg.eigh(relative_to_field(covariance))
    variances = np.maximum(variances, 0)
    errors = rng.standard_normal((_SAMPLES, len(estimates))) * np.sqrt(variances) @ axes.T
    stretch = np.ones((1, 1))
    if degrees_of_freedom is not None:
        stretch = np.sqrt(degrees_of_freedom / rng.chisquare(degrees_of_freedom, (_SAMPLES, 1)))
    # Each sample is divided by the square root of its reliability, which keeps its order.
    reliability = _reliabilities(estimates, variances.sum() / (len(estimates) - 1), rng)
    samples = np.sqrt(reliability) * (estimates - estimates.max()) + stretch * errors
    # Entrants that always score alike are tied in every sample, up to rounding.
    tolerance = 1e-6 * stretch * covariance.max() ** 0.5
    best = samples >= samples.max(axis=1, keepdims=True) - tolerance
    return np.asarray((best / best.sum(axis=1, keepdims=True)).mean(axis=0))


def _reliabilities(estimates: Floats, noise: float, rng: np.random.Generator) -> Floats:
    """Samples of the share of the estimates' variance that is real, with shape (samples, 1).

    Among many near equals, the leader's lead is mostly noise. A hierarchical normal model allows
    for that, with a uniform prior on the shrinkage (Strawderman 1971). `noise` is the variance of
    one estimate's error. As with the James-Stein estimator, fewer than four values are not shrunk.
    """
    count = len(estimates)
    if count < 4 or not noise:
        return np.ones((1, 1))
    shrinkage = (np.arange(1000) + 0.5) / 1000
    spread = count * estimates.var() / noise
    log_likelihood = ((count - 1) * np.log(shrinkage) - spread * shrinkage) / 2
    posterior = np.exp(log_likelihood - log_likelihood.max())
    return np.asarray(1 - rng.choice(shrinkage, (_SAMPLES, 1), p=posterior / posterior.sum()))


def _mu(table: Standings) -> Floats:
    return np.array([row.mu for row in table.rows], np.float64)


def _has_rank(table: Standings) -> Mask:
    return np.array([row.rank is not None for row in table.rows], bool)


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
    rivals = number_keys(hash_rows(first, second))
    seeds = number_keys(hash_rows(first, second, games.game_seed))
    weights = np.ones(len(games)) if evidence.weights is None else evidence.weights
    residual = won - mean_by_index(rivals, won)
    meetings = sum_by_index(rivals, weights, 0).round(6)[rivals]
    size, seed_total = np.bincount(seeds)[seeds], sum_by_index(seeds, residual, 0)[seeds]
    # Only a pair that met on more than one seed shows how its results vary.
    weights, meetings = np.where(meetings > size, weights, 0), np.maximum(meetings, size + 1)
    # The divisors below correct each sum of squares for having estimated the pair's own mean.
    apart = np.sum(weights * residual**2 / (1 - 1 / meetings))
    together = np.sum(weights * residual * seed_total / (1 - size / meetings))
    return float((together + _PAIRING_PRIOR_GAMES) / (apart + _PAIRING_PRIOR_GAMES))
