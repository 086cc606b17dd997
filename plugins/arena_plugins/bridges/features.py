"""What a network is shown, the same while it trains in an environment and when it is entered."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

import arena


class Features:
    """One seat's observation as an array, and with `memory`, the match's last steps too.

    Then the array is flat: the observation, and for each remembered step, newest first, a
    one-hot action for each seat, starting with this one. An action not heard is all zeros.
    """

    def __init__(self, game: arena.GameSpec, seat: int, memory: int) -> None:
        self._seat = seat
        self._past = np.zeros((memory, game.players, game.actions), np.float32)

    def observe(self, step: arena.Step) -> None:
        """Hears a step, as an agent does."""
        if len(self._past):
            self._past[1:] = self._past[:-1]
            self._past[0] = 0
            for seat, action in enumerate(step.actions):
                if action is not None and action >= 0:
                    self._past[0, seat - self._seat, action] = 1

    def encode(self, observation: Any) -> NDArray[Any]:
        """An array of float32, unless the observation is an image of bytes."""
        array = np.atleast_1d(observation)
        if array.dtype.kind not in "biuf":
            raise arena.UsageError(f"observations must be numbers, not {observation!r:.60}")
        if len(self._past):
            return np.concatenate([array.ravel(), self._past.ravel()], dtype=np.float32)
        return array if array.dtype == np.uint8 else array.astype(np.float32, copy=False)
