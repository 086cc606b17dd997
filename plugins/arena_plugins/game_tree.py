"""How a game lists its whole tree for a solver, such as `cfr`, that knows no game of its own.

A game offers its tree by implementing `GameWithTree`, and by setting the public fact `game_tree`
to the arguments for which `arena.make_game` makes it, as in `{"game": "kuhn-poker"}`.
"""

from collections.abc import Hashable, Iterator, Sequence
from typing import Any, NamedTuple, Protocol

import numpy as np


class Decision(NamedTuple):
    """One move, with the information set in which it was made."""

    seat: int
    information_set: Hashable
    legal_actions: Sequence[int]
    action: int


class TerminalHistory(NamedTuple):
    """One path through the game tree, from the start of a round to its end."""

    probability: float
    """The product of the probabilities of the chance events on the path."""
    decisions: tuple[Decision, ...]
    returns: Sequence[float]
    """Each seat's total reward."""


class GameWithTree(Protocol):
    """A game that can list every way in which a round can go."""

    def terminal_histories(self) -> Iterator[TerminalHistory]:
        """Yields every terminal history, or raises `UsageError` with the reason that it cannot."""


def information_set_key(observation: Any) -> Hashable:
    """Converts an observation to a hashable key that identifies its information set."""
    key: Hashable = observation.tobytes() if isinstance(observation, np.ndarray) else observation
    return key
