"""The `alphazero` agent: a tree search guided by a neural network that learns by self-play."""

import arena
from arena_plugins.alphazero.agent import AlphaZero


@arena.hookimpl
def arena_agents() -> list[type[arena.Agent]]:
    return [AlphaZero]
