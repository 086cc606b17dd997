"""The conditions under which a match was played. Only results under equal ones are pooled."""

from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from typing import Any, Self

from arena.game import Ranking


@dataclass(frozen=True)
class Conditions:
    """A game with its options, rules and pace, and the facts that are needed to rank its results.

    Give a new field a default that describes the matches that were stored before it existed. They
    are then read with that default, and stay on one leaderboard with the new matches.
    """

    title: str = field(compare=False)
    """The game's shortest spec: its name, and the options that differ from their defaults."""
    game: str
    options: str
    """Every option of the game, defaults included, as JSON."""
    version: str
    rounds: int
    move_time: float
    players: int
    ranking: Ranking
    clock: str | None = None
    zero_sum: bool = False
    measures: tuple[str, ...] = ()
    """The names of the extra figures that each seat of each match has."""
    notes: tuple[str, ...] = field(default=(), compare=False)
    """The game's own remarks, which are printed under its standings."""

    @property
    def by_outcome(self) -> bool:
        """Whether each match is a contest. A lone player can only be ranked by its score."""
        return self.ranking == "outcome" and self.players > 1

    @classmethod
    def from_stored(cls, stored: Mapping[str, Any]) -> Self:
        """Reads the fields from JSON, where tuples are lists and a field may be old or missing."""
        known = {each.name: stored[each.name] for each in fields(cls) if each.name in stored}
        values: dict[str, Any] = {
            name: tuple(value) if isinstance(value, list) else value
            for name, value in known.items()
        }
        return cls(**values)
