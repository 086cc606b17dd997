"""The hyperparameters of deep Q-learning, and the recipes that give them their defaults."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, fields, replace
from math import prod
from typing import Any, Final, Literal, TypeAlias

import arena

NetworkName: TypeAlias = Literal["slim", "small", "2013", "2015", "dense"]
OptimizerName: TypeAlias = Literal["soap", "adam", "rmsprop"]

STACK: Final = 4
"""How many of the latest frames a convolutional network sees at once."""


@dataclass(frozen=True)
class ConvArchitecture:
    """The sizes of a convolutional network's input and layers."""

    side: int
    """The side, in pixels, of the square to which screens are shrunk."""
    convolutions: tuple[tuple[int, int, int], ...]
    """The channels, kernel size and stride of each convolution."""
    hidden: int
    """The number of units in the fully connected layer."""
    centred: bool = False
    """Whether the mean screen is subtracted from the input."""


ARCHITECTURES: Final = {
    "slim": ConvArchitecture(60, ((16, 4, 4), (32, 3, 2), (20, 3, 1)), 256, centred=True),
    "small": ConvArchitecture(60, ((32, 4, 4), (32, 3, 2), (32, 3, 1)), 256, centred=True),
    "2013": ConvArchitecture(84, ((16, 8, 4), (32, 4, 2)), 256),
    "2015": ConvArchitecture(84, ((32, 8, 4), (64, 4, 2), (64, 3, 1)), 512),
}


@dataclass(frozen=True, kw_only=True)
class Hyperparameters:
    """How to learn. Each field is an option of `DQN`, whose help describes it."""

    network: NetworkName
    duelling: bool
    distributional: bool = False
    double: bool
    n_step: int
    discount: float = 0.99
    action_gap: float = 0.0
    optimizer: OptimizerName = "adam"
    learning_rate: float
    anneal: bool = True
    batch: int
    update_every: int
    target_every: int
    averaging: bool = True
    replay: int
    prioritized: bool = False
    warmup: int
    epsilon: float
    exploration_steps: int
    clip_rewards: bool
    environments: int = 16


PIXELS: Final = Hyperparameters(
    network="slim",
    duelling=True,
    distributional=True,
    double=False,
    n_step=5,
    action_gap=0.5,
    optimizer="soap",
    learning_rate=1e-3,
    batch=128,
    update_every=32,
    target_every=1_000,
    replay=300_000,
    prioritized=True,
    warmup=8_000,
    epsilon=0.02,
    exploration_steps=30_000,
    clip_rewards=True,
    environments=32,
)
VECTORS: Final = Hyperparameters(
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
PAPER: Final = Hyperparameters(  # Mnih et al. 2015.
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


def observes_screens(game: arena.GameSpec) -> bool:
    """Whether observations are screens (rows, columns, RGB or grey), and not a board's planes."""
    shape = game.observation_shape
    return len(shape) >= 2 and shape[2:] in ((), (1,), (3,)) and min(shape[:2]) >= 32


def pools_frames(game: arena.GameSpec) -> bool:
    """Whether the game says that each observation is the maximum of two frames."""
    return bool(game.facts.get("max_pool"))


def steps_trained(weights: arena.Weights) -> int:
    """Returns the steps behind the weights, in their last run and those before it."""
    return sum(int(weights.recipe.get(key, 0)) for key in ("steps", "earlier_steps"))


def frame_shape(game: arena.GameSpec, network: NetworkName) -> tuple[int, ...]:
    """Returns the shape of one preprocessed observation.

    A vector ends with a one-hot code of the seat, because one network plays every seat.
    """
    if network == "dense":
        return (prod(game.observation_shape) + game.players,)
    return (ARCHITECTURES[network].side,) * 2


def hyperparameters(
    game: arena.GameSpec, options: Mapping[str, Any], weights: arena.Weights | None = None
) -> Hyperparameters:
    """Returns the chosen recipe's values, overridden by each of the agent's options that is set.

    If there are weights, the shape of the network is the one with which they were trained.
    """
    base = PIXELS if observes_screens(game) else VECTORS
    if options.get("recipe") == "paper":
        plain = replace(
            VECTORS, duelling=False, double=False, n_step=1, anneal=False, averaging=False
        )
        base = PAPER if observes_screens(game) else plain
    given = {field.name: options.get(field.name) for field in fields(Hyperparameters)}
    if weights:
        given |= {name: weights.settings[name] for name in ("network", "duelling")}
        # Weights from version 0.1.0 do not have this setting.
        given["distributional"] = weights.settings.get("distributional", False)
    elif given["distributional"] is None and given["clip_rewards"] is False:
        given["distributional"] = False  # Raw scores would overflow the histogram's range.
    return replace(base, **{name: value for name, value in given.items() if value is not None})


def why_unusable(
    game: arena.GameSpec, settings: Hyperparameters, options: Mapping[str, Any]
) -> str | None:
    """Returns the reason why these hyperparameters do not fit the game or the options, if any."""
    for name in ("network", "duelling", "distributional"):
        if options.get(name) not in (None, trained := getattr(settings, name)):
            return (
                f"its weights were trained with {name}={str(trained).lower()}, which cannot change"
            )
    if settings.network != "dense" and not observes_screens(game):
        return f"the network '{settings.network}' needs a screen to look at, so use network=dense"
    return None
