"""What passes between a tournament and its workers."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from arena.entrants.entry import Entry
from arena.entrants.games import GameChoice
from arena.matches.record import Forfeit, MatchRecord
from arena.matches.settings import Settings
from arena.runtime.processes import ATTEMPTS


@dataclass(frozen=True)
class WorkerSetup:
    """What every match of a tournament shares."""

    game: GameChoice
    entries: Mapping[int, Entry]
    """By the number that the store gave each entrant."""
    settings: Settings


class InterruptedMatch(NamedTuple):
    """What was left of a match in which an agent hung or killed its worker."""

    forfeit: Forfeit
    actions: Sequence[int]
    output: str


class Job(NamedTuple):
    """A fixture on its way through the workers, seated by the store's numbers for entrants."""

    repetition: int
    seating: tuple[int, ...]
    attempts: int = 0
    """How often a process was lost while playing it."""
    verdict: InterruptedMatch | None = None
    """If set, the match is only to be scored."""

    @property
    def is_last_attempt(self) -> bool:
        return self.attempts + 1 >= ATTEMPTS

    def again(self) -> Job:
        return self._replace(attempts=self.attempts + 1)


class EarlyResult(NamedTuple):
    """A result that is sent ahead, so that it stands whatever its agents do in closing."""

    place: int
    """In its batch."""
    record: MatchRecord


@dataclass
class BatchResult:
    """What became of each job in a batch."""

    finished: list[tuple[Job, MatchRecord]] = field(default_factory=list)
    faults: list[tuple[Job, str]] = field(default_factory=list)
    """Matches stopped by nobody's fault, with the cause."""
    unplayed: list[Job] = field(default_factory=list)
