"""Reinforcement learners that keep their value estimates in tables."""

import arena
from arena_plugins.tabular.joint_action import Marmq, NashQ
from arena_plugins.tabular.q_learning import QLearning, Sarsa


@arena.hookimpl
def arena_agents() -> list[type[arena.Agent]]:
    return [QLearning, Sarsa, NashQ, Marmq]
