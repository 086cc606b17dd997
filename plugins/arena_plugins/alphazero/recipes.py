"""Two ways to train: the paper's, and the one that learns fastest on a small machine."""

from collections.abc import Mapping
from dataclasses import dataclass, fields, replace
from typing import Any, Final, Literal


@dataclass(frozen=True, kw_only=True)
class Recipe:
    """The defaults are the fast recipe."""

    blocks: int = 6
    channels: int = 32

    root: Literal["gumbel", "puct"] = "gumbel"
    simulations: int = 24
    reduction: float | None = 0.2
    """How far below its siblings an untried move's Q starts; None starts it at 0."""
    margin: float = 0.3
    """In a game with territory, the share of a result that depends on its size."""
    hurry: bool = True
    """Whether most moves of a decided game, and a few first ones, go unsearched and unrecorded."""
    games: int = 48
    """How many games each process plays at once."""

    trace: float = 0.9
    """The lambda of TD(lambda) over the search's values. At 1 the target is the game's result."""
    value_weight: float = 2.0
    owner_weight: float = 2.0
    reply_weight: float = 0.15
    optimizer: Literal["muon", "sgd"] = "muon"
    learning_rate: float = 0.008
    averaging: float = 1 / 32
    """How far each update moves the weights that play towards those that learn."""
    batch: int = 128
    reuse: float = 3.0
    """How often a position is learnt from, on average."""
    replay: int = 300_000
    """The most positions that the replay window grows to."""


RECIPES: Final = {
    "fast": Recipe(),
    "paper": Recipe(
        root="puct",
        simulations=200,
        reduction=None,
        margin=0.0,
        hurry=False,
        trace=1.0,
        value_weight=1.0,
        owner_weight=0.0,
        reply_weight=0.0,
        optimizer="sgd",
        learning_rate=0.01,
        averaging=1.0,
    ),
}

ON_A_GPU: Final = {"games": 144, "batch": 2048}
"""What either recipe needs to keep one busy."""


def choose(options: Mapping[str, Any], defaults: Mapping[str, Any]) -> Recipe:
    """The named recipe, changed by `defaults` and then by the options that were given."""
    return replace(RECIPES[options["recipe"]], **{**defaults, **_given(options)})


def for_training_only(options: Mapping[str, Any]) -> set[str]:
    """The options that were given, and that mean nothing in a match."""
    named = set() if options["recipe"] == "fast" else {"recipe"}
    return named | _given(options).keys() - {"simulations"}


def _given(options: Mapping[str, Any]) -> dict[str, Any]:
    names = (field.name for field in fields(Recipe))
    return {name: options[name] for name in names if options.get(name) is not None}
