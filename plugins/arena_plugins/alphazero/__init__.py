"""AlphaGo Zero: a network that guides the search, and learns from playing itself."""

import arena
from arena_plugins.alphazero.agent import AlphaZero


@arena.hookimpl
def arena_agents() -> list[type[arena.Agent]]:
    return [AlphaZero]
