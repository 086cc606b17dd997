"""What Gymnasium and PettingZoo environments have in common when they are played as games."""

from __future__ import annotations

import copy
import json
import math
from collections.abc import Callable, Sequence
from typing import Annotated, Any, Final, TypeAlias

import numpy as np

import arena

_TABLE_CELLS: Final = 128

Arguments: TypeAlias = Annotated[
    Sequence[str], arena.Option("For the environment's constructor: [key=value,...]")
]


class Pool:
    """Lends environments to rounds, since making one can cost more than playing it.

    They come without those outer wrappers, `checks`, whose work the referee does anyway.
    """

    def __init__(self, name: str, make: Callable[[], Any], checks: Sequence[type]) -> None:
        self._make, self._checks = make, checks
        try:
            self.sample = make()
        except Exception as error:  # The libraries pass on whatever a constructor raises.
            raise arena.UsageError(f"cannot make '{name}': {error}") from error
        self._idle = [self.sample]

    def take(self) -> Any:
        """An environment that no other round is using."""
        env = self._idle.pop() if self._idle else self._make()
        while type(env) in self._checks:
            env = env.env
        return env

    def give_back(self, env: Any) -> None:
        """Keeps a finished round's environment for another."""
        self._idle.append(env)


def keywords(arguments: Sequence[str]) -> dict[str, Any]:
    """`key=value` items as keyword arguments. A value is JSON, or else text."""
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
    """A seed that fits a C int."""
    return int(rng.integers(2**31))


def count_actions(name: str, space: Any) -> int:
    """The size of an action space, which must be `Discrete`."""
    from gymnasium.spaces import Box, Discrete

    if isinstance(space, Discrete):
        return int(space.n)
    kind = "continuous" if isinstance(space, Box) else "not one Discrete space"
    raise arena.UsageError(f"'{name}' cannot be played: its actions are {kind}, {space!s:.80}")


def is_discrete(space: Any) -> bool:
    """Whether a space's values can index a table."""
    from gymnasium.spaces import Discrete, Tuple

    if isinstance(space, Tuple):
        return all(isinstance(part, Discrete) for part in space.spaces)
    return space.shape is not None and space.dtype.kind in "biu" and is_small(space.shape)


def is_small(shape: Sequence[int]) -> bool:
    """Whether a board or a hand of this shape may be met often enough to learn it by rote."""
    return math.prod(shape) <= _TABLE_CELLS


def shape_of(space: Any) -> tuple[int, ...]:
    """The shape of a space's values as an array; () if they have none."""
    if space.shape is None:
        return (len(space),) if is_discrete(space) else ()
    return tuple(map(int, space.shape))


def private(observation: Any) -> Any:
    """A copy that the environment cannot change, with plain ints where a table needs them."""
    if isinstance(observation, np.ndarray):
        return observation.copy() if observation.ndim else observation.item()
    return int(observation) if isinstance(observation, np.integer) else copy.deepcopy(observation)


def only(seat: int, actions: arena.Actions) -> arena.Actions:
    """A joint action with every other seat's move hidden."""
    return [action if mover == seat else None for mover, action in enumerate(actions)]
