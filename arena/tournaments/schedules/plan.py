"""What a schedule hands to the runner."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import TypeAlias

from arena.matches.conditions import Conditions
from arena.store.results import Results

Fixture: TypeAlias = tuple[int, tuple[int, ...]]
"""A match's unique key: its repetition, and the entrant in each seat."""

Load: TypeAlias = Callable[[], Results]
"""Reads all that the tournament has stored so far."""


@dataclass(frozen=True)
class Plan:
    matches: int
    """How many matches there will be; for a plan that may stop early, the most."""
    stages: Callable[[Load], Iterator[Iterable[Fixture]]]
    """The runner plays a stage's unplayed fixtures before it asks for the next stage."""


Schedule: TypeAlias = Callable[[Conditions, int, int, bool, int, int | None], Plan]
"""Makes a plan from the board, entrants, repetitions, self-play, seed and budget."""
