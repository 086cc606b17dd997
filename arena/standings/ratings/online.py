"""Classic TrueSkill, from the trueskill package: one update for each contest, in order."""

from collections.abc import Iterable

import numpy as np
import trueskill

from arena.errors import ArenaError
from arena.standings.ratings.contests import Contests
from arena.standings.ratings.skills import Skills


def online(blocks: Iterable[Contests], entrants: int) -> Skills:
    """Rates the contests with the package's default constants. Later results weigh more."""
    model = trueskill.TrueSkill()
    ratings = [model.create_rating()] * entrants
    contests: list[tuple[int, list[int], list[float], float]] = []
    for block in blocks:
        weights = np.ones(len(block.order)) if block.weights is None else block.weights
        columns = (block.order, block.members, -block.values, weights)
        contests += zip(*(column.tolist() for column in columns), strict=True)
    for _, members, ranks, weight in sorted(contests):
        try:
            teams = model.rate([(ratings[member],) for member in members], ranks)
        except FloatingPointError:
            raise ArenaError(
                "the trueskill package cannot rate an upset this large. Use the default rating"
            ) from None
        for member, (rating,) in zip(members, teams, strict=True):
            ratings[member] = rating if weight == 1 else _part_way(ratings[member], rating, weight)
    mu, sigma = np.array([r.mu for r in ratings]), np.array([r.sigma for r in ratings])
    return Skills(mu, sigma, mu - 3 * sigma, np.diag(sigma**-2))


def _part_way(before: trueskill.Rating, after: trueskill.Rating, weight: float) -> trueskill.Rating:
    """A share of an update, taken in the natural parameters of the normal distribution."""
    precision = before.pi + weight * (after.pi - before.pi)
    precision_times_mean = before.tau + weight * (after.tau - before.tau)
    return trueskill.Rating(precision_times_mean / precision, precision**-0.5)
