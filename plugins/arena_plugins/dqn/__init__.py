"""Deep Q-learning, from screens or from vectors of numbers."""

import arena
from arena_plugins.dqn.agent import DQN


@arena.hookimpl
def arena_agents() -> list[type[arena.Agent]]:
    return [DQN]
