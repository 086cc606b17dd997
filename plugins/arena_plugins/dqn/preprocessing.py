"""Turns what one seat observes and earns into the frames and transitions that DQN learns from."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

import arena
from arena_plugins.dqn.recipes import STACK, NetworkName, frame_shape


class Transition(NamedTuple):
    """A position at which a seat moves or its round ends, and the seat's action that led there."""

    frame: NDArray[Any]
    """The preprocessed observation of the position."""
    legal: Sequence[int]
    """The actions that the seat may play in the position."""
    action: int | None
    """The seat's previous action, or None at its first move of a round."""
    reward: float
    """All that the seat has earned since that action."""
    terminal: bool
    """Whether the return of that action ends with `reward`."""


class Preprocessor:
    """Makes one seat's transitions. The caller sets `action` and adds to `reward` between them."""

    def __init__(self, game: arena.GameSpec, seat: int, network: NetworkName) -> None:
        self._shape = frame_shape(game, network)
        self._seat = np.eye(game.players, dtype=np.float32)[seat]
        self.action: int | None = None
        self.reward = 0.0
        if network != "dense":  # This compiles the loops over pixels before any move is timed.
            from arena_plugins.dqn.pixels import interleave

            frame = self.frame(np.zeros(game.observation_shape, np.uint8))
            interleave(frame[None], np.zeros((1, STACK), np.int64))

    def frame(self, observation: Any) -> NDArray[Any]:
        """Converts an observation to a small grey square, or to a vector of floats."""
        if len(self._shape) == 1:
            try:
                numbers = np.asarray(observation, np.float32)
            except (TypeError, ValueError):
                raise arena.UsageError(
                    f"dqn needs observations that are arrays of numbers, not {observation!r:.60}"
                ) from None
            return np.concatenate((numbers.ravel(), self._seat))
        from arena_plugins.dqn.pixels import shrink

        return shrink(np.ascontiguousarray(np.atleast_3d(observation), np.uint8), self._shape[0])

    def transition(
        self, observation: Any, legal: Sequence[int], terminal: bool = False
    ) -> Transition:
        """Returns the transition to this observation, and clears the action and the reward."""
        transition = Transition(self.frame(observation), legal, self.action, self.reward, terminal)
        self.action, self.reward = None, 0.0
        return transition
