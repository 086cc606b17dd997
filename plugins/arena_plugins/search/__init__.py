"""Tree search for any searchable game: one tree, evaluated by playouts or by a network."""

import arena
from arena_plugins.search.mcts import MCTS

__all__ = ["MCTS"]


@arena.hookimpl
def arena_agents() -> list[type[arena.Agent]]:
    return [MCTS]
