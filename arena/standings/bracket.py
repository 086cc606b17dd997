"""A knockout's groups and ties, and the standings that follow from them."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any, Literal, TypeAlias

from arena.schedule import Schedule
from arena.standings.table import Standings
from arena.store.results import Results

DecidedBy: TypeAlias = Literal["bye", "games", "extra games", "forfeits", "seed", "lot"]


@dataclass(frozen=True)
class Side:
    """One of the two entrants in a tie."""

    agent: str
    seed: int
    """Its place in the seeding, from 1."""
    points: float = 0.0


@dataclass(frozen=True)
class Tie:
    """The games between two entrants, of whom one goes through."""

    sides: tuple[Side | None, Side | None]
    """A side is None until it is known, and so is the opponent of an entrant with a bye."""
    games: int = 0
    winner: str | None = None
    decided_by: DecidedBy | None = None


@dataclass(frozen=True)
class Round:
    """A round of the bracket. The winners of its first two ties meet in the next one's first."""

    name: str
    ties: Sequence[Tie]


@dataclass(frozen=True)
class GroupRow:
    """One entrant's results in its group."""

    agent: str
    games: int
    points: float
    advances: bool


@dataclass(frozen=True)
class Group:
    """A group's table, best first."""

    name: str
    rows: Sequence[GroupRow]


@dataclass(frozen=True)
class Finish:
    """How far an entrant went."""

    rank: int
    stage_reached: str


@dataclass(frozen=True)
class Bracket:
    """A knockout, as far as it has been played."""

    groups: Sequence[Group]
    rounds: Sequence[Round]
    places: Sequence[Finish]
    """By entrant, in the order of entry."""

    @property
    def champion(self) -> str | None:
        return self.rounds[-1].ties[0].winner

    def to_json(self) -> dict[str, Any]:
        """The bracket as plain data. The places are in the standings."""
        return {
            "groups": [asdict(group) for group in self.groups],
            "rounds": [asdict(each) for each in self.rounds],
            "champion": self.champion,
        }

    def reorder(self, table: Standings) -> Standings:
        """The standings by how far each went. Those that share a rank keep their order."""
        rows = [replace(row, **vars(self.places[row.entrant])) for row in table.rows]
        rows.sort(key=lambda row: self.places[row.entrant].rank)
        return replace(table, rows=rows, ordered_by="stage_reached")


class BracketSchedule(Schedule):
    """A schedule whose standings are in the order of a bracket."""

    @abstractmethod
    def bracket(self, results: Results) -> Bracket:
        """The bracket as far as these results decide it."""
