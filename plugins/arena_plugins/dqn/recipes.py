"""The settings of deep Q-learning, and the sets of them that are known to work."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, fields, replace
from math import prod
from typing import Any, Final, Literal, TypeAlias

import arena

Network: TypeAlias = Literal["small", "2013", "2015", "dense"]

STACK: Final = 4
"""How many frames a convolutional network sees at once."""


@dataclass(frozen=True)
class Design:
    """A convolutional network."""

    side: int
    """The side of the square to which screens are shrunk."""
    convolutions: tuple[tuple[int, int, int], ...]
    """Each one's channels, kernel and stride."""
    hidden: int


DESIGNS: Final = {
    "small": Design(60, ((32, 4, 4), (32, 3, 2), (32, 3, 1)), 256),
    "2013": Design(84, ((16, 8, 4), (32, 4, 2)), 256),
    "2015": Design(84, ((32, 8, 4), (64, 4, 2), (64, 3, 1)), 512),
}


@dataclass(frozen=True, kw_only=True)
class Recipe:
    """How to learn. Intervals count steps of the game. `DQN`'s options describe the fields."""

    network: Network
    duelling: bool
    double: bool
    n_step: int
    discount: float = 0.99
    optimizer: Literal["adam", "rmsprop"] = "adam"
    learning_rate: float
    anneal: bool = True
    batch: int
    update_every: int
    target_every: int
    averaging: bool = True
    replay: int
    warmup: int
    epsilon: float
    exploration_steps: int
    clip_rewards: bool
    environments: int = 16


PIXELS: Final = Recipe(
    network="small",
    duelling=True,
    double=False,
    n_step=4,
    learning_rate=5e-4,
    batch=64,
    update_every=16,
    target_every=2_000,
    replay=200_000,
    warmup=16_000,
    epsilon=0.01,
    exploration_steps=100_000,
    clip_rewards=True,
)
VECTORS: Final = Recipe(
    network="dense",
    duelling=True,
    double=True,
    n_step=3,
    learning_rate=1e-3,
    batch=128,
    update_every=8,
    target_every=400,
    replay=100_000,
    warmup=400,
    epsilon=0.02,
    exploration_steps=10_000,
    clip_rewards=False,
)
PAPER: Final = Recipe(  # Mnih et al. 2015.
    network="2015",
    duelling=False,
    double=False,
    n_step=1,
    optimizer="rmsprop",
    learning_rate=2.5e-4,
    anneal=False,
    batch=32,
    update_every=4,
    target_every=10_000,
    averaging=False,
    replay=1_000_000,
    warmup=50_000,
    epsilon=0.1,
    exploration_steps=1_000_000,
    clip_rewards=True,
)


def sees_pixels(game: arena.GameSpec) -> bool:
    """Whether observations are screens (rows, columns, RGB or grey), not a board's planes."""
    shape = game.observation_shape
    return len(shape) >= 2 and shape[2:] in ((), (1,), (3,)) and min(shape[:2]) >= 32


def frame_shape(game: arena.GameSpec, network: Network) -> tuple[int, ...]:
    """The shape of one frame. A vector ends with the seat, since one network plays them all."""
    if network == "dense":
        return (prod(game.observation_shape) + game.players,)
    return (DESIGNS[network].side,) * 2


def choose(
    game: arena.GameSpec, options: Mapping[str, Any], weights: arena.Weights | None = None
) -> Recipe:
    """The recipe that the options name, with those that were given. Weights bring their network."""
    base = PIXELS if sees_pixels(game) else VECTORS
    if options.get("recipe") == "paper":
        plain = replace(
            VECTORS, duelling=False, double=False, n_step=1, anneal=False, averaging=False
        )
        base = PAPER if sees_pixels(game) else plain
    given = {field.name: options.get(field.name) for field in fields(Recipe)}
    if weights:
        given |= {name: weights.settings[name] for name in ("network", "duelling")}
    return replace(base, **{name: value for name, value in given.items() if value is not None})


def misfit(game: arena.GameSpec, recipe: Recipe) -> str | None:
    """Why the recipe cannot learn the game, if so."""
    if recipe.network != "dense" and not sees_pixels(game):
        return f"the network {recipe.network} needs a screen, so use network=dense"
    return None
