"""A pluggable tournament platform: games and agents in, a leaderboard to trust out."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from arena.agent import RESIGN, Agent, Seat, Step, View
from arena.errors import ArenaError, UsageError
from arena.game import Actions, Game, GameSpec, State
from arena.hooks import hookimpl
from arena.options import Option
from arena.trainer import Progress, Trainer, Training

if TYPE_CHECKING:
    from arena.processes import Child, describe_exit

# Imported on first use, so that loading a plugin or printing help stays quick.
_LAZY = {
    "Child": "arena.processes",
    "describe_exit": "arena.processes",
}

__all__ = [
    "RESIGN",
    "Actions",
    "Agent",
    "ArenaError",
    "Child",
    "Game",
    "GameSpec",
    "Option",
    "Progress",
    "Seat",
    "State",
    "Step",
    "Trainer",
    "Training",
    "UsageError",
    "View",
    "describe_exit",
    "hookimpl",
]

if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        if name not in _LAZY:
            raise AttributeError(f"module 'arena' has no attribute '{name}'")
        globals()[name] = getattr(import_module(_LAZY[name]), name)
        return globals()[name]
