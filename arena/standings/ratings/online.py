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
    contests = sorted(
        contest
        for block in blocks
        for contest in zip(
            block.order.tolist(), block.members.tolist(), (-block.values).tolist(), strict=True
        )
    )
    for _, members, ranks in contests:
        try:
            teams = model.rate([(ratings[member],) for member in members], ranks)
        except FloatingPointError:
            raise ArenaError(
                "the trueskill package cannot rate an upset this large. Use the default rating"
            ) from None
        for member, (rating,) in zip(members, teams, strict=True):
            ratings[member] = rating
    mu, sigma = np.array([r.mu for r in ratings]), np.array([r.sigma for r in ratings])
    return Skills(mu, sigma, mu - 3 * sigma, np.diag(sigma**-2))
