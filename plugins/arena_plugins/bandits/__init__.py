"""Multi-armed bandits, and the algorithms that play them."""

import arena
from arena_plugins.bandits import agents
from arena_plugins.bandits.games import AdversarialBandit, Bandit


@arena.hookimpl
def arena_games() -> list[type[arena.Game]]:
    return [Bandit, AdversarialBandit]


@arena.hookimpl
def arena_agents() -> list[type[arena.Agent]]:
    return [
        agents.Thompson,
        agents.GaussianThompson,
        agents.Ucb1,
        agents.Moss,
        agents.ExploreFirst,
        agents.EpsilonGreedy,
        agents.Exp3,
    ]
