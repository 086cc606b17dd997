"""Atari 2600 games on the Arcade Learning Environment."""

import arena
from arena_plugins.atari.game import Atari


@arena.hookimpl
def arena_games() -> list[type[arena.Game]]:
    return [Atari]
