"""Encodes observations for a neural network, in the same way for training and for tournaments."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

import arena


class ObservationEncoder:
    """Turns one seat's observations into arrays, and can append the last `memory` steps' actions.

    With a memory, the array is flat. The observation comes first, and then a block of shape
    [memory, players, actions]. That block has the newest step first, and a one-hot action for each
    seat, starting with this seat. An action that the seat was not told of is all zeros.
    """

    def __init__(self, game: arena.GameSpec, seat: int, memory: int) -> None:
        self._seat = seat
        self._recent_actions = np.zeros((memory, game.players, game.actions), np.float32)

    def observe(self, step: arena.Step) -> None:
        """Adds a step's actions to the memory."""
        if len(self._recent_actions):
            self._recent_actions[1:] = self._recent_actions[:-1]
            self._recent_actions[0] = 0
            for seat, action in enumerate(step.actions):
                if action is not None and action >= 0:
                    self._recent_actions[0, seat - self._seat, action] = 1

    def encode(self, observation: Any) -> NDArray[Any]:
        """Returns an array of float32. Without a memory, an image of bytes stays as bytes."""
        array = np.atleast_1d(observation)
        if array.dtype.kind not in "biuf":
            raise arena.UsageError(f"observations must be numbers, not {observation!r:.60}")
        if len(self._recent_actions):
            return np.concatenate([array.ravel(), self._recent_actions.ravel()], dtype=np.float32)
        return array if array.dtype == np.uint8 else array.astype(np.float32, copy=False)
