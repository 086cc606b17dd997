"""A faster replacement for Axelrod's record of moves, which spends most of a turn hashing enums.

This is the only module that uses Axelrod's internals. pyproject.toml bounds the library's version
for that reason.
"""

from collections.abc import Iterable
from typing import Any

from axelrod import Action

_COOPERATE = Action.C


class FastHistory(list[Any]):
    """One player's moves, with the parts of `axelrod.History` that strategies use."""

    __slots__ = ("cooperations",)

    def __init__(self, plays: Iterable[Any] = ()) -> None:
        super().__init__(plays)
        self.cooperations = self.count(_COOPERATE)

    def append(self, play: Any, coplay: Any) -> None:  # type: ignore[override]
        list.append(self, play)
        if play is _COOPERATE:
            self.cooperations += 1

    def flip_plays(self) -> "FastHistory":
        return FastHistory(play.flip() for play in self)

    @property
    def defections(self) -> int:
        return len(self) - self.cooperations


def use_fast_history(player: Any) -> None:
    """Gives a new Axelrod player a `FastHistory`. Its public `history` property is read-only."""
    player._history = FastHistory()
