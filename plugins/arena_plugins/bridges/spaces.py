"""Describes Gymnasium's action and observation spaces in arena's terms."""

import math
from collections.abc import Mapping, Sequence
from typing import Any, Final

import numpy as np
from numpy.typing import NDArray

import arena
from arena_plugins.bridges.hosting import is_small

MAX_COMBINATIONS: Final = 4_096
"""The most actions that a `MultiDiscrete` or `MultiBinary` space may amount to."""
WHOLE: Final = ""
"""The key of the only part of anything that is not a dictionary."""
_LARGEST: Final = float(np.finfo(np.float32).max)


class NumberedActions:
    """Numbers the values of a `Discrete`, `MultiDiscrete` or `MultiBinary` space from 0.

    Where a value has several parts, the last part changes fastest, as in `np.ndindex`.
    """

    def __init__(self, name: str, space: Any) -> None:
        from gymnasium.spaces import Box, Discrete, MultiBinary, MultiDiscrete

        self._name, self._space = name, space
        self._values: NDArray[Any] | None = None
        if isinstance(space, Discrete):
            self.all, self._start = range(space.n), int(space.start)
            return
        if not isinstance(space, MultiDiscrete | MultiBinary):
            kind = (
                "continuous"
                if isinstance(space, Box)
                else "not Discrete, MultiDiscrete or MultiBinary"
            )
            raise arena.UsageError(
                f"'{name}' cannot be played: its actions are {kind}, {space!s:.80}"
            )
        self.is_binary = isinstance(space, MultiBinary)
        sizes = np.broadcast_to(getattr(space, "nvec", 2), space.shape).ravel().tolist()
        if math.prod(sizes) > MAX_COMBINATIONS:
            raise arena.UsageError(
                f"'{name}' cannot be played: its actions, {space!s:.80}, have more than"
                f" {MAX_COMBINATIONS:,} combinations"
            )
        self.all = range(math.prod(sizes))
        choices = np.array(list(np.ndindex(*sizes)))
        self.parts = np.hstack([choices[:, [i]] == np.arange(n) for i, n in enumerate(sizes)])
        """For each action, its parts' one-hot choices side by side: [actions, sum of sizes]."""
        values = choices.reshape(-1, *space.shape) + getattr(space, "start", 0)
        self._values = values.astype(space.dtype)

    def value(self, action: int) -> Any:
        """An action as the environment takes it."""
        return action + self._start if self._values is None else self._values[action].copy()

    def name(self, action: int) -> str:
        """An action's number, or its parts if it has several."""
        has_parts = self._values is not None and action in self.all
        return str(self.value(action).tolist() if has_parts else action)

    def allowed_in(self, *sources: Any) -> Sequence[int]:
        """The actions that the first `action_mask` in these infos or observations allows."""
        for source in sources:
            if isinstance(source, Mapping) and (mask := source.get("action_mask")) is not None:
                return self.allowed_by(mask)
        return self.all

    def allowed_by(self, mask: Any) -> Sequence[int]:
        """The actions that a mask allows. If it allows none, the first, as `space.sample` gives."""
        if self._values is None:
            allowed: Any = self._flags(mask, len(self.all))
        else:
            if self.is_binary and np.shape(mask) == self._space.shape:
                # Gymnasium's form: 0 or 1 fixes a bit, and 2 leaves it free.
                mask = np.ravel(mask)[:, None] != (1, 0)
            elif isinstance(mask, tuple | list):
                mask = np.concatenate(mask, axis=None)
            allowed = ~self.parts[:, ~self._flags(mask, self.parts.shape[1])].any(axis=1)
        return allowed.nonzero()[0].tolist() or [0]

    def _flags(self, mask: Any, size: int) -> NDArray[np.bool_]:
        flags = np.asarray(mask, bool).ravel()
        if len(flags) != size:
            raise arena.ArenaError(
                f"'{self._name}' gave an action mask of {len(flags)} entries, where"
                f" {self._space!s:.80} needs {size}"
            )
        return flags


def is_discrete(space: Any) -> bool:
    """Whether a space's values are few and simple enough for a tabular learner."""
    from gymnasium.spaces import Discrete, Tuple

    if isinstance(space, Tuple):
        return all(isinstance(part, Discrete) for part in space.spaces)
    return space.shape is not None and space.dtype.kind in "biu" and is_small(space.shape)


def shape_of(space: Any) -> tuple[int, ...]:
    """The shape of a space's values as an array, or () if they are not arrays."""
    if space.shape is None:
        return (len(space),) if is_discrete(space) else ()
    return tuple(map(int, space.shape))


def parts_of(value: Any) -> Mapping[str, Any]:
    """The parts of a space or an observation, by key."""
    return value if isinstance(value, Mapping) else {WHOLE: value}


def sizes_of(space: Any) -> dict[str, int]:
    """How many numbers each part of a space has."""
    return {key: math.prod(shape_of(part)) for key, part in parts_of(space).items()}


def bounds_of(space: Any) -> dict[str, list[float]]:
    """The distinct bounds of each `Box` and `Discrete` part. Reshaping leaves them as they are."""
    from gymnasium.spaces import Box, Discrete

    bounds = {}
    for key, part in parts_of(space).items():
        if isinstance(part, Box):
            # Environments write "no bound" as infinity or as the largest float.
            finite = np.array([part.low, part.high], float).clip(-_LARGEST, _LARGEST)
            bounds[key] = np.unique(finite.astype(np.float32)).tolist()
        elif isinstance(part, Discrete):
            bounds[key] = [int(part.start), int(part.start + part.n - 1)]
    return bounds


def encoded_box(sample: NDArray[Any]) -> Any:
    """The space of an encoded observation. Games state no bounds, so it has the dtype's."""
    from gymnasium.spaces import Box

    if sample.dtype == np.uint8:
        return Box(0, 255, sample.shape, np.uint8)
    # Half of the largest float32, so that the width of the range is finite too.
    return Box(-_LARGEST / 2, _LARGEST / 2, sample.shape, np.float32)
