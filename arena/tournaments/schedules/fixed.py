"""The round robin and the gauntlet, whose matches are all known before any is played."""

import math
from collections.abc import Callable, Iterable, Iterator
from itertools import combinations

from arena.display.words import counted
from arena.errors import UsageError
from arena.matches.conditions import Conditions
from arena.tournaments.schedules.plan import Fixture, Plan


def round_robin(
    conditions: Conditions,
    entrants: int,
    repetitions: int,
    self_play: bool,
    seed: int,
    budget: int | None,
) -> Plan:
    """Plans a round robin: every set of entrants meets, with each member once in each seat."""
    refuse_budget(budget)
    players = conditions.players
    if not (self_play and entrants == 1):
        require_entrants(conditions, entrants)
    self_players = entrants if self_play and players > 1 else 0
    matches = repetitions * (math.comb(entrants, players) * players + self_players)
    return _repeated(
        lambda: combinations(range(entrants), players),
        matches,
        repetitions,
        self_players,
        conditions,
    )


def gauntlet(
    conditions: Conditions,
    entrants: int,
    repetitions: int,
    self_play: bool,
    seed: int,
    budget: int | None,
) -> Plan:
    """Plans a gauntlet: those matches of a round robin that the first entrant plays in."""
    refuse_budget(budget)
    require_outcomes(conditions, "gauntlet")
    require_entrants(conditions, entrants)
    rivals, self_players = conditions.players - 1, int(self_play)
    matches = repetitions * (math.comb(entrants - 1, rivals) * conditions.players + self_players)

    def lineups() -> Iterator[tuple[int, ...]]:
        return ((0, *others) for others in combinations(range(1, entrants), rivals))

    return _repeated(lineups, matches, repetitions, self_players, conditions)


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


def refuse_budget(budget: int | None) -> None:
    """Raises `UsageError` if a budget was given to a schedule that has no use for one."""
    if budget is not None:
        raise UsageError("only the adaptive schedule takes a budget. Use --repetitions")


def require_entrants(conditions: Conditions, entrants: int) -> None:
    """Raises `UsageError` unless there are enough entrants to fill the game's seats."""
    if entrants < conditions.players:
        least = counted(conditions.players, "entrant")
        raise UsageError(f"{conditions.title} needs at least {least}, and has {entrants}")


def require_outcomes(conditions: Conditions, schedule: str) -> None:
    """Raises `UsageError` unless the game is ranked by outcome, as uneven schedules need."""
    if conditions.players == 1:
        raise UsageError(
            f"the {schedule} schedule chooses opponents, and {conditions.title} has one player. "
            "Use round-robin"
        )
    if conditions.ranking == "score":
        raise UsageError(
            f"{conditions.title} is ranked by score, "
            f"and the {schedule} schedule would give entrants "
            "different fields, whose scores cannot be compared. Use round-robin"
        )


def _repeated(
    lineups: Callable[[], Iterable[tuple[int, ...]]],
    matches: int,
    repetitions: int,
    self_players: int,
    conditions: Conditions,
) -> Plan:
    """The same lineups in each repetition, and self-play for the first `self_players` entrants."""

    def fixtures() -> Iterator[Fixture]:
        for repetition in range(repetitions):
            for lineup in lineups():
                yield from rotations(lineup, repetition)
            for entrant in range(self_players):
                yield repetition, (entrant,) * conditions.players

    return Plan(matches, lambda load: iter([fixtures()]))
