"""How a tournament is played. The flags, a tournament file and Python all give these."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated, Any, Final, Literal

from arena import options
from arena.errors import UsageError
from arena.game import Game
from arena.matches.journal import MAX_ACTIONS
from arena.matches.seeds import MAX_SEED, fresh_seed
from arena.options import Option

MAX_MATCHES: Final = 100_000_000
A_DAY: Final = 86_400

ROUNDS: Final = Option("Rounds in a match", 1, 10_000_000)
SEED: Final = Option("Repeats a tournament exactly", 0, MAX_SEED)
MOVE_TIME: Final = Option("Seconds for each move", 0.001, A_DAY)
STARTUP_TIME: Final = Option("Seconds for an agent to load", 0.1, A_DAY)
MEMORY: Final = Option("Megabytes for each bot from a file", 16, 2**24)


@dataclass(frozen=True)
class Settings:
    """All that is stored of a tournament besides its game and its entrants."""

    repetitions: Annotated[int, Option("Passes of the schedule", 1, MAX_MATCHES)]
    rounds: Annotated[int, ROUNDS]
    seed: Annotated[int, SEED]
    move_time: Annotated[float, MOVE_TIME]
    startup_time: Annotated[float, STARTUP_TIME] = 120.0
    memory: Annotated[int, MEMORY] = 2048
    self_play: Annotated[bool, Option("Also play each entrant against itself, unrated")] = False
    schedule: Annotated[
        Literal["round-robin", "gauntlet", "swiss", "adaptive", "compare"], Option("Who plays whom")
    ] = "round-robin"
    budget: Annotated[int | None, Option("Matches for the adaptive schedule", 1, MAX_MATCHES)] = (
        None
    )


def extended(settings: Settings, **lengths: int | None) -> Settings:
    """The settings of a tournament that is to go on for longer."""
    known = options.parameters(Settings)
    for name, length in lengths.items():
        if length is not None:
            length = known[name].convert(length, Path())
            if length < (getattr(settings, name) or 0):
                raise UsageError(
                    f"{name} is already {getattr(settings, name):,}, and can only grow"
                )
            settings = replace(settings, **{name: length})
    return settings


def settings_for(game: Game, given: Mapping[str, Any]) -> Settings:
    """Checks the settings that were given, and takes the rest from the game."""
    defaults = {
        "repetitions": game.default_repetitions,
        "rounds": game.default_rounds,
        "seed": fresh_seed(),
        "move_time": game.default_move_time,
    }
    stated = {key: value for key, value in given.items() if value is not None}
    settings = Settings(
        **options.convert("tournament", options.parameters(Settings), defaults | stated)
    )
    if (actions := settings.rounds * game.fewest_actions) > MAX_ACTIONS:
        raise UsageError(
            f"that makes {actions:,} actions in a match, and the limit is {MAX_ACTIONS:,}"
        )
    return settings
