"""Kuhn poker, and counterfactual regret minimisation for games with hidden information."""

import arena
from arena_plugins.poker.cfr import Cfr
from arena_plugins.poker.kuhn import KuhnPoker


@arena.hookimpl
def arena_games() -> list[type[arena.Game]]:
    return [KuhnPoker]


@arena.hookimpl
def arena_agents() -> list[type[arena.Agent]]:
    return [Cfr]
