"""Monte Carlo tree search for any searchable game, with playouts or a network to value leaves."""

import arena
from arena_plugins.search.mcts import MCTS

__all__ = ["MCTS"]


@arena.hookimpl
def arena_agents() -> list[type[arena.Agent]]:
    return [MCTS]
