"""A grid on which two players must reach different goals without colliding."""

import arena
from arena_plugins.gridworld.game import Gridworld


@arena.hookimpl
def arena_games() -> list[type[arena.Game]]:
    return [Gridworld]
