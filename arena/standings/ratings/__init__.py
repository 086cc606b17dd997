"""Estimates skills from contests, by batch TrueSkill, classic online TrueSkill or Elo."""

from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import Final, Literal, TypeAlias, get_args

import numpy as np

from arena.errors import UsageError, did_you_mean
from arena.standings.ratings.contests import Contests, Tally
from arena.standings.ratings.elo import elo
from arena.standings.ratings.online import online
from arena.standings.ratings.posterior import posterior
from arena.standings.ratings.skills import Skills

__all__ = ["RATINGS", "Contests", "Rating", "Skills", "Tally", "check_rating", "rate"]

Rating: TypeAlias = Literal["trueskill", "online", "elo"]
RATINGS: tuple[Rating, ...] = get_args(Rating)

_MAX_CACHED_ENTRANTS: Final = 4


def check_rating(rating: str) -> None:
    """Raises `UsageError` unless `rating` names one of the rating methods."""
    if rating not in RATINGS:
        raise UsageError(f"there is no rating '{rating}'. {did_you_mean(rating, RATINGS)}")


def rate(contests: Sequence[Contests], tally: Tally, rating: Rating) -> Skills:
    """Estimates every entrant's skill by one rating method. `tally` must count `contests`."""
    check_rating(rating)
    if rating == "online":
        return online(contests, len(tally.wins))
    fit = elo if rating == "elo" else posterior
    if (size := len(tally.wins)) > _MAX_CACHED_ENTRANTS:
        return fit(tally)
    return _cached_fit(
        fit, size, np.array([tally.wins, tally.draws, tally.other_members]).tobytes()
    )


@lru_cache(maxsize=1024)
def _cached_fit(fit: Callable[[Tally], Skills], size: int, tally: bytes) -> Skills:
    """A sweep over a game's options makes many small tournaments, which often end alike."""
    return fit(Tally(*np.frombuffer(tally).reshape(3, size, size)))
