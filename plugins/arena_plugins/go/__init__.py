"""Go: its rules, its records, and the kernels that make searching it fast."""

import arena
from arena_plugins.go.game import Go

__all__ = ["Go"]


@arena.hookimpl
def arena_games() -> list[type[arena.Game]]:
    return [Go]
