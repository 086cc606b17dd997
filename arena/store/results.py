"""Finished matches as NumPy arrays, which are the input of ratings, tables and schedules."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Final

import numpy as np
from numpy.typing import NDArray

from arena.entrants.entry import Identity
from arena.matches.conditions import Conditions

FORFEIT_REASONS: Final = (None, "illegal", "timeout", "crash")
"""The meanings of the codes in `Results.forfeits`."""


@dataclass(frozen=True)
class Results:
    """Matches played under the same conditions, sorted by tournament, repetition and seating.

    Every array has a row for each match. `seats`, `scores`, `forfeits` and `measures` also have a
    column for each seat.
    """

    conditions: Conditions
    entrants: Sequence[Identity]
    """The entrants in their order of entry. Dropped entrants and their matches are left out."""
    match: NDArray[np.int64]
    tournament: NDArray[np.int32]
    repetition: NDArray[np.int32]
    game_seed: NDArray[np.uint64]
    """The seed of the game's chance events. Matches of different tournaments can share one."""
    moves: NDArray[np.uint64]
    """A hash of the match's actions."""
    seats: NDArray[np.int32]
    """Indexes into `entrants`. Self-play has one entrant in every seat."""
    scores: NDArray[np.float64]
    """Reward per round. A forfeiter has the game's lowest, or NaN if the game has none."""
    forfeits: NDArray[np.uint8]
    """Why each seat forfeited, as an index into `FORFEIT_REASONS`. It is 0 if it did not."""
    measures: NDArray[np.float64]
    """Indexed by match, seat and `conditions.measures`; NaN in a forfeited match."""

    def __len__(self) -> int:
        return len(self.match)

    def where(self, rows: NDArray[Any]) -> Results:
        """The matches that a mask, or an array of row numbers, selects."""
        columns = {name: c[rows] for name, c in vars(self).items() if isinstance(c, np.ndarray)}
        return replace(self, **columns)
