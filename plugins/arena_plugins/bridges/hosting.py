"""Helpers for playing other libraries' environments as arena games."""

from __future__ import annotations

import copy
import json
import math
from collections.abc import Callable, Sequence
from typing import Annotated, Any, Final, TypeAlias

import numpy as np

import arena

_MAX_DISCRETE_CELLS: Final = 128

Arguments: TypeAlias = Annotated[
    Sequence[str],
    arena.Option("Keyword arguments for the environment's constructor, written as [key=value,...]"),
]


class EnvironmentPool:
    """Reuses environments across rounds, since making one can take longer than playing it.

    Outer wrappers of the types in `skipped_wrappers` are removed, because arena makes the same
    checks itself. `sample` is the first environment made, from which a game reads the spaces.
    """

    def __init__(
        self, name: str, make: Callable[[], Any], skipped_wrappers: Sequence[type]
    ) -> None:
        self._make, self._skipped_wrappers = make, skipped_wrappers
        try:
            self.sample = make()
        except Exception as error:  # The libraries pass on whatever a constructor raises.
            raise arena.UsageError(f"cannot make '{name}': {error}") from error
        self._idle = [self.sample]

    def acquire(self) -> Any:
        """Returns an environment that no other round is using."""
        env = self._idle.pop() if self._idle else self._make()
        while type(env) in self._skipped_wrappers:
            env = env.env
        return env

    def release(self, env: Any) -> None:
        """Takes back the environment of a finished round, for a later round to use."""
        self._idle.append(env)


def parse_arguments(arguments: Sequence[str]) -> dict[str, Any]:
    """Parses `key=value` items. Each value is read as JSON if possible, and otherwise as text."""
    found = {}
    for argument in arguments:
        key, equals, value = (part.strip() for part in argument.partition("="))
        if not equals:
            raise arena.UsageError(f"arguments must look like key=value, not '{argument}'")
        try:
            found[key] = json.loads(value.lower() if value in ("True", "False") else value)
        except json.JSONDecodeError:
            found[key] = value
    return found


def draw_seed(rng: np.random.Generator) -> int:
    """Draws a seed that is small enough for a C int, as other libraries require."""
    return int(rng.integers(2**31))


def count_actions(name: str, space: Any) -> int:
    """The size of an action space, which must be `Discrete`."""
    from gymnasium.spaces import Box, Discrete

    if isinstance(space, Discrete):
        return int(space.n)
    kind = "continuous" if isinstance(space, Box) else "not one Discrete space"
    raise arena.UsageError(f"'{name}' cannot be played: its actions are {kind}, {space!s:.80}")


def is_discrete(space: Any) -> bool:
    """Whether a space's values are few and simple enough for a tabular learner."""
    from gymnasium.spaces import Discrete, Tuple

    if isinstance(space, Tuple):
        return all(isinstance(part, Discrete) for part in space.spaces)
    return space.shape is not None and space.dtype.kind in "biu" and is_small(space.shape)


def is_small(shape: Sequence[int]) -> bool:
    """Whether observations of this shape are small enough that they may repeat often."""
    return math.prod(shape) <= _MAX_DISCRETE_CELLS


def shape_of(space: Any) -> tuple[int, ...]:
    """The shape of a space's values as an array, or () if they are not arrays."""
    if space.shape is None:
        return (len(space),) if is_discrete(space) else ()
    return tuple(map(int, space.shape))


def copy_observation(observation: Any) -> Any:
    """Copies an observation so that the environment cannot change it later.

    NumPy scalars become Python numbers, which tabular learners can use as keys.
    """
    if isinstance(observation, np.ndarray):
        return observation.copy() if observation.ndim else observation.item()
    return int(observation) if isinstance(observation, np.integer) else copy.deepcopy(observation)


def hide_other_actions(seat: int, actions: arena.Actions) -> arena.Actions:
    """Returns the joint action with None in place of every other seat's action."""
    return [action if mover == seat else None for mover, action in enumerate(actions)]
