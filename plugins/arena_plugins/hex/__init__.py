"""Hex, as a compiled game."""

import arena
from arena_plugins.hex.game import Hex

__all__ = ["Hex"]


@arena.hookimpl
def arena_games() -> list[type[arena.Game]]:
    return [Hex]
