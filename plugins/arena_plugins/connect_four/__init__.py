"""Connect Four, as a compiled game."""

import arena
from arena_plugins.connect_four.game import ConnectFour

__all__ = ["ConnectFour"]


@arena.hookimpl
def arena_games() -> list[type[arena.Game]]:
    return [ConnectFour]
