"""A pluggable tournament platform: games and agents in, a leaderboard to trust out."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from arena.agent import RESIGN, Agent, Seat, Step, View
from arena.errors import ArenaError, UsageError, did_you_mean, missing_extra
from arena.game import Actions, Game, GameSpec, State
from arena.hooks import hookimpl
from arena.options import Command, Option
from arena.trainer import Progress, Trainer, Training

if TYPE_CHECKING:
    from arena.display.plots import Curve, Panel, plot_curves
    from arena.display.tables import FORMATS, Column, Table, print_table
    from arena.field.entrant import Entrant
    from arena.leaderboards.leaderboard import Leaderboard, all_leaderboards, leaderboard
    from arena.leaderboards.suites import Suite
    from arena.loading.games import make_game
    from arena.matches.direct import make_agent, play
    from arena.matches.record import Forfeit, MatchRecord
    from arena.matches.replay import Frame, Replay
    from arena.matches.stepper import Stepper
    from arena.processes import Child, describe_exit
    from arena.ratings.normal import student_95
    from arena.reports import report
    from arena.standings import Standing
    from arena.store.replays import load_replay
    from arena.tournaments.comparisons import Comparison, compare
    from arena.tournaments.playing import UnfinishedError, resume, tournament
    from arena.training import Trained, train
    from arena.weights import Weights, load_weights, save_weights

# Imported on first use, so that loading a plugin or printing help stays quick.
_LAZY = {
    "report": "arena.reports",
    "Suite": "arena.leaderboards.suites",
    "Comparison": "arena.tournaments.comparisons",
    "compare": "arena.tournaments.comparisons",
    "student_95": "arena.ratings.normal",
    "Standing": "arena.standings",
    "load_replay": "arena.store.replays",
    "Leaderboard": "arena.leaderboards.leaderboard",
    "leaderboard": "arena.leaderboards.leaderboard",
    "all_leaderboards": "arena.leaderboards.leaderboard",
    "tournament": "arena.tournaments.playing",
    "resume": "arena.tournaments.playing",
    "UnfinishedError": "arena.tournaments.playing",
    "Trained": "arena.training",
    "train": "arena.training",
    "Curve": "arena.display.plots",
    "Panel": "arena.display.plots",
    "plot_curves": "arena.display.plots",
    "Weights": "arena.weights",
    "load_weights": "arena.weights",
    "save_weights": "arena.weights",
    "MatchRecord": "arena.matches.record",
    "Forfeit": "arena.matches.record",
    "Column": "arena.display.tables",
    "Table": "arena.display.tables",
    "print_table": "arena.display.tables",
    "FORMATS": "arena.display.tables",
    "Stepper": "arena.matches.stepper",
    "Frame": "arena.matches.replay",
    "Replay": "arena.matches.replay",
    "Entrant": "arena.field.entrant",
    "make_game": "arena.loading.games",
    "make_agent": "arena.matches.direct",
    "play": "arena.matches.direct",
    "Child": "arena.processes",
    "describe_exit": "arena.processes",
}

__all__ = [
    "FORMATS",
    "RESIGN",
    "Actions",
    "Agent",
    "ArenaError",
    "Child",
    "Column",
    "Command",
    "Comparison",
    "Curve",
    "Entrant",
    "Forfeit",
    "Frame",
    "Game",
    "GameSpec",
    "Leaderboard",
    "MatchRecord",
    "Option",
    "Panel",
    "Progress",
    "Replay",
    "Seat",
    "Standing",
    "State",
    "Step",
    "Stepper",
    "Suite",
    "Table",
    "Trained",
    "Trainer",
    "Training",
    "UnfinishedError",
    "UsageError",
    "View",
    "Weights",
    "all_leaderboards",
    "compare",
    "describe_exit",
    "did_you_mean",
    "hookimpl",
    "leaderboard",
    "load_replay",
    "load_weights",
    "make_agent",
    "make_game",
    "missing_extra",
    "play",
    "plot_curves",
    "print_table",
    "report",
    "resume",
    "save_weights",
    "student_95",
    "tournament",
    "train",
]

if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        if name not in _LAZY:
            raise AttributeError(f"module 'arena' has no attribute '{name}'")
        globals()[name] = getattr(import_module(_LAZY[name]), name)
        return globals()[name]

    def __dir__() -> list[str]:
        return __all__
