"""Schedules that are known before any match is played."""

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
    """Every set of entrants that fills the seats meets, with each of them once in each seat."""
    refuse_budget(budget)
    players = conditions.players
    if not (self_play and entrants == 1):
        require_entrants(conditions, entrants)
    selves = entrants if self_play and players > 1 else 0
    matches = repetitions * (math.comb(entrants, players) * players + selves)
    return _repeated(
        lambda: combinations(range(entrants), players), matches, repetitions, selves, conditions
    )


def gauntlet(
    conditions: Conditions,
    entrants: int,
    repetitions: int,
    self_play: bool,
    seed: int,
    budget: int | None,
) -> Plan:
    """The round robin's matches that the first entrant plays in."""
    refuse_budget(budget)
    require_outcomes(conditions, "gauntlet")
    require_entrants(conditions, entrants)
    rivals, selves = conditions.players - 1, int(self_play)
    matches = repetitions * (math.comb(entrants - 1, rivals) * conditions.players + selves)

    def tables() -> Iterator[tuple[int, ...]]:
        return ((0, *others) for others in combinations(range(1, entrants), rivals))

    return _repeated(tables, matches, repetitions, selves, conditions)


def rotations(table: tuple[int, ...], repetition: int) -> Iterator[Fixture]:
    """One match for each turn of the table. Repetitions go through every order of neighbours."""
    order, waiting, choice = [table[0]], list(table[1:]), repetition
    while waiting:
        choice, pick = divmod(choice, len(waiting))
        order.append(waiting.pop(pick))
    for turn in range(len(order)):
        yield repetition, (*order[turn:], *order[:turn])


def refuse_budget(budget: int | None) -> None:
    if budget is not None:
        raise UsageError("only the adaptive schedule takes a budget. Use --repetitions")


def require_entrants(conditions: Conditions, entrants: int) -> None:
    if entrants < conditions.players:
        least = counted(conditions.players, "entrant")
        raise UsageError(f"{conditions.title} needs at least {least}, and has {entrants}")


def require_outcomes(conditions: Conditions, schedule: str) -> None:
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
    tables: Callable[[], Iterable[tuple[int, ...]]],
    matches: int,
    repetitions: int,
    selves: int,
    conditions: Conditions,
) -> Plan:
    def fixtures() -> Iterator[Fixture]:
        for repetition in range(repetitions):
            for table in tables():
                yield from rotations(table, repetition)
            for entrant in range(selves):
                yield repetition, (entrant,) * conditions.players

    return Plan(matches, lambda load: iter([fixtures()]))
