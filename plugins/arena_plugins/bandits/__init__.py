"""Multi-armed bandits, and the algorithms that play them."""

import arena
from arena_plugins.bandits import agents
from arena_plugins.bandits.adversarial import AdversarialBandit
from arena_plugins.bandits.games import Bandit
from arena_plugins.bandits.kl_ucb import KlUcb
from arena_plugins.bandits.sliding_window import SlidingWindowUcb
from arena_plugins.bandits.switching import SwitchingBandit


@arena.hookimpl
def arena_games() -> list[type[arena.Game]]:
    return [Bandit, AdversarialBandit, SwitchingBandit]


@arena.hookimpl
def arena_agents() -> list[type[arena.Agent]]:
    return [
        agents.Thompson,
        agents.GaussianThompson,
        agents.Ucb1,
        KlUcb,
        SlidingWindowUcb,
        agents.Moss,
        agents.ExploreFirst,
        agents.EpsilonGreedy,
        agents.Exp3,
    ]
