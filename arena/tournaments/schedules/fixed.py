"""The round robin and the gauntlet, whose matches are all known before any is played."""

import math
from collections.abc import Iterable, Iterator
from itertools import combinations, combinations_with_replacement
from typing import ClassVar

from arena.display.words import counted
from arena.errors import UsageError
from arena.schedule import Change, Fixture, LoadResults, Rivals, Schedule
from arena.store.results import Results
from arena.tournaments.schedules.checks import require_entrants, require_outcomes


class RoundRobin(Schedule):
    """Every set of entrants meets, with each member once in each seat.

    In a game that allows copies, every mix of entrants meets once instead.
    """

    name = "round-robin"
    takes = ("self_play",)
    rivals: ClassVar[Rivals] = "all"

    def check(self) -> None:
        if not (self.settings.self_play and self.entrants == 1):
            require_entrants(self.conditions, self.entrants)

    @property
    def matches(self) -> int:
        if self.conditions.copies:
            players = self.conditions.players
            return self.settings.repetitions * math.comb(self.entrants + players - 1, players)
        each = self._lineup_count() * self.conditions.players + len(self._self_players())
        return self.settings.repetitions * each

    def stages(self, load: LoadResults) -> Iterator[Iterator[Fixture]]:
        yield self._mixes() if self.conditions.copies else self._fixtures()

    def describe(self, results: Results) -> str:
        players, repetitions = self.conditions.players, self.settings.repetitions
        if players == 1:
            return describe_solo(repetitions)
        if self.conditions.copies:
            return (
                f"A round robin: each entrant plays every mix of {counted(players - 1, 'rival')}, "
                f"copies of itself included, on {counted(repetitions, 'seed')}."
            )
        return f"A round robin: each entrant plays {self._meetings()}."

    def _meetings(self) -> str:
        players = self.conditions.players
        whom = "every other entrant" if players == 2 else f"every set of {players - 1} others"
        return f"{whom} from each seat, on {counted(self.settings.repetitions, 'seed')}"

    def _fixtures(self) -> Iterator[Fixture]:
        for repetition in range(self.settings.repetitions):
            for lineup in self._lineups():
                yield from rotations(lineup, repetition)
            for entrant in self._self_players():
                yield repetition, (entrant,) * self.conditions.players

    def _mixes(self) -> Iterator[Fixture]:
        players = self.conditions.players
        for repetition in range(self.settings.repetitions):
            turn = repetition % players
            for mix in combinations_with_replacement(range(self.entrants), players):
                yield repetition, (*mix[turn:], *mix[:turn])

    def _lineups(self) -> Iterable[tuple[int, ...]]:
        return combinations(range(self.entrants), self.conditions.players)

    def _lineup_count(self) -> int:
        return math.comb(self.entrants, self.conditions.players)

    def _self_players(self) -> range:
        has_self_play = self.settings.self_play and self.conditions.players > 1
        return range(self.entrants if has_self_play else 0)


class Gauntlet(RoundRobin):
    """Those matches of a round robin that the first entrant plays in."""

    name = "gauntlet"
    rivals = "chosen"

    def check(self) -> None:
        require_outcomes(self.conditions, self.name)
        require_entrants(self.conditions, self.entrants)

    def check_change(self, change: Change) -> None:
        if change.entrants[0] in change.left:
            raise UsageError(f"this gauntlet cannot go on without {change.entrants[0]}")

    def describe(self, results: Results) -> str:
        return (
            f"A gauntlet: {results.entrants[0].label} plays {self._meetings()}. "
            "The others have no matches without it."
        )

    def _lineups(self) -> Iterable[tuple[int, ...]]:
        rivals = combinations(range(1, self.entrants), self.conditions.players - 1)
        return ((0, *others) for others in rivals)

    def _lineup_count(self) -> int:
        return math.comb(self.entrants - 1, self.conditions.players - 1)

    def _self_players(self) -> range:
        return super()._self_players()[:1]


def rotations(lineup: tuple[int, ...], repetition: int) -> Iterator[Fixture]:
    """The matches in which each entrant of a lineup takes each seat once.

    With three or more players, successive repetitions go through every order of neighbours.
    """
    order, waiting, choice = [lineup[0]], list(lineup[1:]), repetition
    while waiting:
        choice, pick = divmod(choice, len(waiting))
        order.append(waiting.pop(pick))
    for turn in range(len(order)):
        yield repetition, (*order[turn:], *order[:turn])


def describe_solo(repetitions: int) -> str:
    """Describes a tournament of a game for one player."""
    return f"Every entrant plays alone, on the same {counted(repetitions, 'seed')}."
