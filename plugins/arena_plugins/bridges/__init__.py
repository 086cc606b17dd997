"""Bridges to other libraries' games and agents.

Each bridge needs an optional dependency (an extra), and imports it only when it is used. In the
other direction, `gym_env` and `pettingzoo_env` turn any arena game into an environment.
"""

import arena
from arena_plugins.bridges.axelrod_agent import Axelrod
from arena_plugins.bridges.gym_game import Gym
from arena_plugins.bridges.openspiel_agent import OpenSpielMcts
from arena_plugins.bridges.openspiel_game import OpenSpiel
from arena_plugins.bridges.pettingzoo_game import PettingZoo
from arena_plugins.bridges.sb3_agent import Sb3


@arena.hookimpl
def arena_games() -> list[type[arena.Game]]:
    return [Gym, PettingZoo, OpenSpiel]


@arena.hookimpl
def arena_agents() -> list[type[arena.Agent]]:
    return [Sb3, Axelrod, OpenSpielMcts]
