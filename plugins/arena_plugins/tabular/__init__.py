"""Learners that keep their values in tables, and the solvers that they use."""

import arena
from arena_plugins.tabular.joint import Marmq, NashQ
from arena_plugins.tabular.q_learning import QLearning, Sarsa


@arena.hookimpl
def arena_agents() -> list[type[arena.Agent]]:
    return [QLearning, Sarsa, NashQ, Marmq]
