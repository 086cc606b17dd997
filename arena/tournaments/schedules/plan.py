"""The types with which a schedule tells the runner what to play."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import TypeAlias

from arena.matches.conditions import Conditions
from arena.store.results import Results

Fixture: TypeAlias = tuple[int, tuple[int, ...]]
"""A match to be played: its repetition, and the index of the entrant in each seat."""

LoadResults: TypeAlias = Callable[[], Results]
"""A function that reads the results that the tournament has stored so far."""


@dataclass(frozen=True)
class Plan:
    """The matches of a tournament, in stages that can depend on the results of earlier ones."""

    matches: int
    """The number of matches. For a plan that can stop early, it is the greatest possible number."""
    stages: Callable[[LoadResults], Iterator[Iterable[Fixture]]]
    """Yields each stage's fixtures. The runner finishes a stage before it asks for the next."""


Schedule: TypeAlias = Callable[[Conditions, int, int, bool, int, int | None], Plan]
"""A function of (conditions, number of entrants, repetitions, self-play, seed, budget)."""
