"""Othello, as a compiled game."""

import arena
from arena_plugins.othello.game import Othello

__all__ = ["Othello"]


@arena.hookimpl
def arena_games() -> list[type[arena.Game]]:
    return [Othello]
