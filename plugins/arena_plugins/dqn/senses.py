"""What one seat makes of a game: frames, and the rewards between its own moves."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

import arena
from arena_plugins.dqn.recipes import STACK, Network, frame_shape


class Moment(NamedTuple):
    """A position at which a seat moves or its round ends, and how the seat came there."""

    frame: NDArray[Any]
    legal: Sequence[int]
    action: int | None
    """The seat's previous action; None at its first move of a round."""
    reward: float
    terminal: bool
    """Whether the previous action earns nothing after `reward`."""


class Senses:
    """Turns one seat's observations and rewards into moments."""

    def __init__(self, game: arena.GameSpec, seat: int, network: Network) -> None:
        self._shape = frame_shape(game, network)
        self._seat = np.eye(game.players, dtype=np.float32)[seat]
        self.action: int | None = None
        self.reward = 0.0
        if network != "dense":  # Compiles the loops over pixels before any move is timed.
            from arena_plugins.dqn.pixels import interleave

            frame = self.frame(np.zeros(game.observation_shape, np.uint8))
            interleave(frame[None], np.zeros((1, STACK), np.int64))

    def frame(self, observation: Any) -> NDArray[Any]:
        """An observation as the network takes it."""
        if len(self._shape) == 1:
            return np.concatenate((np.asarray(observation, np.float32).ravel(), self._seat))
        from arena_plugins.dqn.pixels import shrink

        return shrink(np.ascontiguousarray(np.atleast_3d(observation), np.uint8), self._shape[0])

    def moment(self, observation: Any, legal: Sequence[int], terminal: bool = False) -> Moment:
        """Closes the account of the last action."""
        moment = Moment(self.frame(observation), legal, self.action, self.reward, terminal)
        self.action, self.reward = None, 0.0
        return moment
