"""Which child a search of any game goes down to, when one seat moves."""

from math import inf, sqrt
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

import arena
from arena_plugins.jit import Random, as_int, kernel, random_below, random_fraction
from arena_plugins.search.tree import Nodes, select_uct

Bounds: TypeAlias = NDArray[np.float64]
"""The lowest and the highest return so far, to whose spread exploration is scaled."""


def initial_bounds(game: arena.GameSpec, plain: bool) -> Bounds:
    return np.array(game.score_range if plain and game.score_range else (inf, -inf), np.float64)


@kernel
def update_bounds(bounds: Bounds, values: NDArray[np.float64]) -> None:
    for value in values:
        bounds[0], bounds[1] = min(bounds[0], value), max(bounds[1], value)


@kernel
def select(nodes: Nodes, parent: int, bounds: Bounds, plain: bool, random: Random) -> int:
    """UCB1 if `plain`. Otherwise half of its constant, which finds good moves sooner."""
    spread = bounds[1] - bounds[0] if bounds[1] > bounds[0] else 1.0
    if plain:
        return select_uct(nodes, parent, sqrt(2) * spread)
    # Ever rarer random picks make sure that a move which was unlucky at first gets more chances.
    node = nodes[parent]
    if node.visits > node.count and random_fraction(random) ** 2 * node.visits < 1:
        return as_int(node.first + random_below(random, as_int(node.count)))
    return select_uct(nodes, parent, sqrt(0.5) * spread)
