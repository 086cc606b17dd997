"""A quicker record of moves for Axelrod's players: theirs spends most of a turn hashing enums."""

from collections.abc import Iterable
from typing import Any

from axelrod import Action

_COOPERATE = Action.C


class History(list[Any]):
    """One player's moves, with as much of `axelrod.History` as strategies use."""

    __slots__ = ("cooperations",)

    def __init__(self, plays: Iterable[Any] = ()) -> None:
        super().__init__(plays)
        self.cooperations = self.count(_COOPERATE)

    def append(self, play: Any, coplay: Any) -> None:  # type: ignore[override]
        list.append(self, play)
        self.cooperations += play is _COOPERATE

    def flip_plays(self) -> "History":
        return History(play.flip() for play in self)

    @property
    def defections(self) -> int:
        return len(self) - self.cooperations
