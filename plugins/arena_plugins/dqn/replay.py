"""Experience replay that stores each frame once."""

from math import prod
from typing import Any, Final, NamedTuple

import numpy as np
import psutil
from numpy.typing import NDArray

import arena
from arena_plugins.dqn.recipes import STACK
from arena_plugins.dqn.senses import Moment

_NO_ACTION: Final = -1
_LEAST_LANE: Final = 4 * STACK
_SLOT_BYTES: Final = 10  # An action, a reward and two flags.


class Batch(NamedTuple):
    """Transitions of up to n steps: Q(before, action) should be reward + discount * V(after)."""

    before: NDArray[Any]
    actions: NDArray[np.int64]
    rewards: NDArray[np.float32]
    discounts: NDArray[np.float32]
    after: NDArray[Any]
    legal_after: NDArray[np.bool_]


def check_room(capacity: int, frame: tuple[int, ...], actions: int) -> None:
    """Refuses a memory that the machine cannot hold, which would else fail only as it filled."""
    needed = capacity * (prod(frame) * (1 if len(frame) > 1 else 4) + actions + _SLOT_BYTES)
    if needed > (free := psutil.virtual_memory().available):
        raise arena.UsageError(
            f"a replay memory of {capacity:,} steps needs {needed / 1e9:,.1f} GB, and "
            f"{free / 1e9:,.1f} GB of memory is free: choose a smaller one with dqn:replay=STEPS"
        )


class Replay:
    """A ring of moments for each lane, which is one seat of one environment.

    A slot holds a frame and the transition that leaves it. Stacks of frames and returns of several
    steps are put together from neighbouring slots when they are drawn.
    """

    def __init__(self, capacity: int, lanes: int, frame: tuple[int, ...], actions: int) -> None:
        self._pixels = len(frame) > 1
        self._length = max(capacity // lanes, _LEAST_LANE)
        slots = self._length * lanes
        check_room(slots, frame, actions)
        self._frames = np.zeros((slots, *frame), np.uint8 if self._pixels else np.float32)
        self._legal = np.zeros((slots, actions), np.bool_)
        self._actions = np.full(slots, _NO_ACTION, np.int32)
        self._rewards = np.zeros(slots, np.float32)
        self._terminal = np.zeros(slots, np.bool_)
        self._history = np.zeros(slots, np.uint8)  # Earlier frames of the round that a stack uses.
        self._added = np.zeros(lanes, np.int64)
        self.transitions = 0
        """How many transitions have ever been added."""

    def add(self, lane: int, moment: Moment) -> int:
        """Appends to a lane, and returns the slot."""
        added, length = int(self._added[lane]), self._length
        start = lane * length
        slot = start + added % length
        self._frames[slot] = moment.frame
        self._legal[slot] = everything = len(moment.legal) in (0, self._legal.shape[1])
        if not everything:
            self._legal[slot, list(moment.legal)] = True
        # The oldest slots have lost the frames before them, so they are no longer drawn.
        self._actions[start + (added + STACK - 1) % length] = _NO_ACTION
        self._history[slot] = 0
        if moment.action is not None:
            last = start + (added - 1) % length
            self._actions[last], self._rewards[last] = moment.action, moment.reward
            self._terminal[last] = moment.terminal
            self._history[slot] = min(self._history[last] + 1, STACK - 1)
            self.transitions += 1
        self._added[lane] += 1
        return slot

    def inputs(self, slots: NDArray[np.int64]) -> NDArray[Any]:
        """What the network sees at these slots. A round's first frame fills a short stack."""
        if not self._pixels:
            return self._frames[slots]
        from arena_plugins.dqn.pixels import interleave

        back = np.minimum(np.arange(STACK)[::-1], self._history[slots, None])
        return interleave(self._frames, self._shift(slots[:, None], -back))

    def legal(self, slots: NDArray[np.int64]) -> NDArray[np.bool_]:
        """A mask of the actions that may be played at these slots."""
        return self._legal[slots]

    def sample(self, size: int, n_step: int, discount: float, rng: np.random.Generator) -> Batch:
        """Transitions drawn uniformly. A return stops early where its round or its lane ends."""
        first = self._draw(size, rng)
        ahead = self._shift(first[:, None], np.arange(n_step))
        terminal = self._terminal[ahead]
        usable = self._actions[ahead] != _NO_ACTION
        usable[:, 1:] &= ~terminal[:, :-1]
        usable = np.logical_and.accumulate(usable, axis=1)
        steps = usable.sum(1)
        rewards = (self._rewards[ahead] * usable) @ discount ** np.arange(n_step)
        discounts = discount**steps * ~(terminal & usable).any(1)
        last = self._shift(first, steps)
        return Batch(
            self.inputs(first),
            self._actions[first].astype(np.int64),
            rewards.astype(np.float32),
            discounts.astype(np.float32),
            self.inputs(last),
            self._legal[last],
        )

    def _draw(self, size: int, rng: np.random.Generator) -> NDArray[np.int64]:
        filled = min(self._added.max(), self._length)
        found = np.empty(0, np.int64)
        while len(found) < size:
            lanes, places = np.divmod(
                rng.integers(len(self._added) * filled, size=2 * size), filled
            )
            slots = lanes * self._length + places
            found = np.concatenate((found, slots[self._actions[slots] != _NO_ACTION]))
        return found[:size]

    def _shift(self, slots: NDArray[np.int64], by: NDArray[np.int64]) -> NDArray[np.int64]:
        places = slots % self._length
        return np.asarray(slots - places + (places + by) % self._length)
