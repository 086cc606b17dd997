"""Estimates skills from contests, by batch TrueSkill, classic online TrueSkill or Elo."""

from collections.abc import Sequence
from typing import Literal, TypeAlias, get_args

from arena.errors import UsageError, did_you_mean
from arena.standings.ratings.contests import Contests, Tally
from arena.standings.ratings.elo import elo
from arena.standings.ratings.online import online
from arena.standings.ratings.posterior import posterior
from arena.standings.ratings.skills import Skills

__all__ = ["RATINGS", "Contests", "Rating", "Skills", "Tally", "check_rating", "rate"]

Rating: TypeAlias = Literal["trueskill", "online", "elo"]
RATINGS: tuple[Rating, ...] = get_args(Rating)


def check_rating(rating: str) -> None:
    """Raises `UsageError` unless `rating` names one of the rating methods."""
    if rating not in RATINGS:
        raise UsageError(f"there is no rating '{rating}'. {did_you_mean(rating, RATINGS)}")


def rate(contests: Sequence[Contests], tally: Tally, rating: Rating) -> Skills:
    """Estimates every entrant's skill by one rating method. `tally` must count `contests`."""
    check_rating(rating)
    if rating == "online":
        return online(contests, len(tally.wins))
    return elo(tally) if rating == "elo" else posterior(tally)
