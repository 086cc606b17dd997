"""The rule by which the general search selects a child, at positions where one seat moves."""

from math import inf, sqrt
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

import arena
from arena_plugins.jit import Random, as_int, kernel, random_below, random_fraction
from arena_plugins.search.tree import Nodes, select_uct

Bounds: TypeAlias = NDArray[np.float64]
"""An array of the lowest and highest return so far. Exploration is scaled to their difference."""


def initial_bounds(game: arena.GameSpec, plain: bool) -> Bounds:
    """The game's score range for a plain search, or else an empty range for returns to widen."""
    return np.array(game.score_range if plain and game.score_range else (inf, -inf), np.float64)


@kernel
def update_bounds(bounds: Bounds, values: NDArray[np.float64]) -> None:
    """Widens the bounds to include all the values."""
    for value in values:
        bounds[0], bounds[1] = min(bounds[0], value), max(bounds[1], value)


@kernel
def select(
    nodes: Nodes, parent: int, bounds: Bounds | tuple[float, float], plain: bool, random: Random
) -> int:
    """Selects a child by UCB1 (Auer, Cesa-Bianchi and Fischer 2002).

    Unless `plain` is set, the exploration constant is halved, which finds good moves sooner.
    """
    spread = bounds[1] - bounds[0] if bounds[1] > bounds[0] else 1.0
    if plain:
        return select_uct(nodes, parent, sqrt(2) * spread)
    # With probability 1 / sqrt(visits), pick at random, so that a move whose first results were
    # unlucky is still tried again.
    node = nodes[parent]
    if node.visits > node.count and random_fraction(random) ** 2 * node.visits < 1:
        return as_int(node.first + random_below(random, as_int(node.count)))
    return select_uct(nodes, parent, sqrt(0.5) * spread)
