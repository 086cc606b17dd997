"""Experience replay that stores each frame once."""

from math import prod
from pathlib import Path
from typing import Any, Final, NamedTuple

import numpy as np
import psutil
from numpy.typing import NDArray

import arena
from arena_plugins.dqn.preprocessing import Transition
from arena_plugins.dqn.recipes import STACK

_NO_ACTION: Final = -1
_SHORTEST_STREAM: Final = 4 * STACK
_SLOT_BYTES: Final = 14  # An action, a reward, a priority and two flags.
_CANDIDATES: Final = 16
"""A prioritised batch is picked from a uniform sample of this many times its size."""


class TransitionBatch(NamedTuple):
    """Transitions of up to n steps: Q(before, action) should be reward + discount * V(after)."""

    before: NDArray[Any]
    legal_before: NDArray[np.bool_]
    actions: NDArray[np.int64]
    rewards: NDArray[np.float32]
    discounts: NDArray[np.float32]
    after: NDArray[Any]
    legal_after: NDArray[np.bool_]


def check_memory(capacity: int, frame: tuple[int, ...], actions: int) -> None:
    """Refuses a buffer that the machine cannot hold, which would otherwise fail as it filled."""
    needed = capacity * (prod(frame) * (1 if len(frame) > 1 else 4) + actions + _SLOT_BYTES)
    if needed > (free := psutil.virtual_memory().available):
        raise arena.UsageError(
            f"a replay buffer of {capacity:,} steps needs {needed / 1e9:,.1f} GB, and "
            f"{free / 1e9:,.1f} GB of memory is free: choose a smaller one with dqn:replay=STEPS"
        )


class ReplayBuffer:
    """A ring buffer for each stream of transitions. A stream is one seat of one environment.

    A slot holds a frame, and the action and reward that followed it. Stacks of frames and returns
    of several steps are put together from neighbouring slots when they are sampled.
    """

    def __init__(self, capacity: int, streams: int, frame: tuple[int, ...], actions: int) -> None:
        self._pixels = len(frame) > 1
        self._length = max(capacity // streams, _SHORTEST_STREAM)
        slots = self._length * streams
        check_memory(slots, frame, actions)
        self._frames = np.zeros((slots, *frame), np.uint8 if self._pixels else np.float32)
        self._legal = np.zeros((slots, actions), np.bool_)
        self._actions = np.full(slots, _NO_ACTION, np.int32)
        self._rewards = np.zeros(slots, np.float32)
        self._terminal = np.zeros(slots, np.bool_)
        self._history = np.zeros(slots, np.uint8)  # How many earlier frames the slot's stack has.
        self._priorities = np.ones(slots, np.float32)
        self._new_priority = 1.0
        self._added = np.zeros(streams, np.int64)
        self.transitions = 0
        """How many actions have ever been stored."""

    def add(self, stream: int, transition: Transition) -> int:
        """Appends a transition to a stream, and returns the slot of its frame."""
        added, length = int(self._added[stream]), self._length
        start = stream * length
        slot = start + added % length
        self._frames[slot] = transition.frame
        self._legal[slot] = everything = len(transition.legal) in (0, self._legal.shape[1])
        if not everything:
            self._legal[slot, list(transition.legal)] = True
        # The oldest slots have lost the frames before them, so they are no longer sampled.
        self._actions[start + (added + STACK - 1) % length] = _NO_ACTION
        self._history[slot] = 0
        if transition.action is not None:
            last = start + (added - 1) % length
            self._actions[last], self._rewards[last] = transition.action, transition.reward
            self._terminal[last], self._priorities[last] = transition.terminal, self._new_priority
            self._history[slot] = min(self._history[last] + 1, STACK - 1)
            self.transitions += 1
        self._added[stream] += 1
        return slot

    def inputs(self, slots: NDArray[np.int64]) -> NDArray[Any]:
        """Returns the network's input at each slot. A round's first frame pads a short stack."""
        if not self._pixels:
            return self._frames[slots]
        from arena_plugins.dqn.pixels import interleave

        back = np.minimum(np.arange(STACK)[::-1], self._history[slots, None])
        return interleave(self._frames, self._shift(slots[:, None], -back))

    def legal(self, slots: NDArray[np.int64]) -> NDArray[np.bool_]:
        """Returns a mask of the legal actions at each slot."""
        return self._legal[slots]

    def draw_uniform(self, size: int, rng: np.random.Generator) -> NDArray[np.int64]:
        """Returns slots that have an action, each as likely as any other."""
        filled = min(self._added.max(), self._length)
        found = np.empty(0, np.int64)
        while len(found) < size:
            streams, places = np.divmod(
                rng.integers(len(self._added) * filled, size=2 * size), filled
            )
            slots = streams * self._length + places
            found = np.concatenate((found, slots[self._actions[slots] != _NO_ACTION]))
        return found[:size]

    def draw_prioritized(
        self, size: int, rng: np.random.Generator
    ) -> tuple[NDArray[np.int64], NDArray[np.float32]]:
        """Returns slots drawn in proportion to priority, and their importance weights.

        This is prioritised replay (Schaul et al. 2016) with both exponents at 0.5. Resampling a
        larger uniform sample gives nearly the same distribution as a sum tree, at less cost.
        """
        candidates = self.draw_uniform(_CANDIDATES * size, rng)
        totals = self._priorities[candidates].cumsum(dtype=np.float64)
        points = (np.arange(size) + rng.random()) * totals[-1] / size
        slots = candidates[totals[:-1].searchsorted(points)]
        weights = self._priorities[slots] ** -0.5
        return slots, weights / weights.mean()

    def set_priorities(self, slots: NDArray[np.int64], errors: NDArray[np.float32]) -> None:
        """Records each slot's latest error. New slots get a batch's typical highest priority."""
        self._priorities[slots] = priorities = np.sqrt(np.abs(errors) + 1e-3)
        self._new_priority += 0.01 * (float(priorities.max()) - self._new_priority)

    def batch(self, slots: NDArray[np.int64], n_step: int, discount: float) -> TransitionBatch:
        """Returns the transitions from these slots. One is shorter if its round or stream ends."""
        ahead = self._shift(slots[:, None], np.arange(n_step))
        terminal = self._terminal[ahead]
        usable = self._actions[ahead] != _NO_ACTION
        usable[:, 1:] &= ~terminal[:, :-1]
        usable = np.logical_and.accumulate(usable, axis=1)
        steps = usable.sum(1)
        rewards = (self._rewards[ahead] * usable) @ discount ** np.arange(n_step)
        discounts = discount**steps * ~(terminal & usable).any(1)
        last = self._shift(slots, steps)
        return TransitionBatch(
            self.inputs(slots),
            self._legal[slots],
            self._actions[slots].astype(np.int64),
            rewards.astype(np.float32),
            discounts.astype(np.float32),
            self.inputs(last),
            self._legal[last],
        )

    def save(self, path: Path) -> None:
        """Writes the whole buffer. Frames are much alike, so they compress quickly and well."""
        import zstandard

        with zstandard.open(path, "wb", zstandard.ZstdCompressor(level=1)) as file:
            file.write(np.array([self.transitions, self._new_priority]))
            for array in self._arrays():
                file.write(array)

    def load(self, path: Path) -> None:
        """Reads what `save` wrote from a buffer of the same shape."""
        import zstandard

        counters = np.zeros(2)
        with zstandard.open(path, "rb") as file:
            for array in (counters, *self._arrays()):
                if file.readinto(array) != array.nbytes:
                    raise EOFError(f"{path.name} is cut short")
        self.transitions, self._new_priority = int(counters[0]), float(counters[1])

    def _arrays(self) -> list[NDArray[Any]]:
        return [value for value in vars(self).values() if isinstance(value, np.ndarray)]

    def _shift(self, slots: NDArray[np.int64], by: NDArray[np.int64]) -> NDArray[np.int64]:
        places = slots % self._length
        return np.asarray(slots - places + (places + by) % self._length)
