"""Who played and at what. Different identities never share a rating."""

from dataclasses import dataclass

from arena.game import Ranking


@dataclass(frozen=True, order=True)
class Identity:
    """An entrant as the store knows it."""

    label: str
    name: str
    options: str
    """Every option, defaults included, as JSON."""
    version: str


@dataclass(frozen=True)
class Board:
    """The conditions under which results may be pooled, and the facts needed to rank them."""

    title: str
    """The game's shortest spelling, such as `go9:komi=7`."""
    game: str
    options: str
    """Every option, defaults included, as JSON."""
    version: str
    rounds: int
    move_time: float
    players: int
    ranking: Ranking
    zero_sum: bool = False
    repeats_count_once: bool = False
    measures: tuple[str, ...] = ()
    """The extra columns that each seat of each match has."""
