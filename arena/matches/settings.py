"""The settings of a tournament, listed once.

Each field is a flag of `arena tournament`, a key of a tournament file and a keyword in Python.
"""

from __future__ import annotations

import secrets
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated, Any, Final

from arena import options
from arena.clock import MAX_SECONDS, Clock
from arena.errors import UsageError
from arena.game import Game
from arena.matches.lengths import MAX_ROUNDS, longest_match
from arena.matches.shared_state import MAX_ACTIONS
from arena.options import Option

MAX_MATCHES: Final = 100_000_000
MAX_SEED: Final = 2**63 - 1

ROUNDS: Final = Option(
    "The number of rounds in a match. Agents learn within a match.", 1, MAX_ROUNDS
)
END_CHANCE: Final = Option(
    "End the match after each round with this chance, and do not tell agents its length. "
    "The number of rounds is then only a cap.",
    0,
    1,
)
SEED: Final = Option("The same seed gives the same play. By default, a fresh one.", 0, MAX_SEED)
MOVE_TIME: Final = Option(
    "The seconds allowed for each move. A slower move forfeits.", 0.001, MAX_SECONDS
)
STARTUP_TIME: Final = Option("The seconds that an agent may take to load.", 0.1, MAX_SECONDS)
MEMORY: Final = Option("The megabytes that each bot from a file may use.", 16, 2**24)


@dataclass(frozen=True)
class Settings:
    """All that is stored of a tournament besides its game and its entrants.

    Give a new field a default that describes the tournaments that were stored before it existed.
    """

    repetitions: Annotated[
        int, Option("How many times the schedule is played, each on its own seed.", 1, MAX_MATCHES)
    ]
    rounds: Annotated[int, ROUNDS]
    seed: Annotated[int, SEED]
    move_time: Annotated[float, MOVE_TIME]
    clock: Annotated[
        str | None,
        Option(
            "Each seat's time for a whole round: 60+0.5 is 60 seconds with 0.5 added after each "
            "move, and 600/5x30 is 600 seconds and then five byo-yomi periods of 30."
        ),
    ] = None
    end_chance: Annotated[float, END_CHANCE] = 0.0
    startup_time: Annotated[float, STARTUP_TIME] = 120.0
    memory: Annotated[int, MEMORY] = 2048
    self_play: Annotated[
        bool, Option("Also play each entrant against itself. Those matches are not rated.")
    ] = False
    schedule: Annotated[
        str,
        Option("Who plays whom, such as swiss or knockout. `arena plugins` lists the schedules."),
    ] = "round-robin"
    budget: Annotated[
        int | None,
        Option("How many matches a sampled or adaptive schedule may play.", 1, MAX_MATCHES),
    ] = None
    groups: Annotated[
        int | None,
        Option("Start a knockout with this many groups. The best two of each go through.", 1, 1000),
    ] = None


SCHEDULE_SETTINGS: Final = ("schedule", "budget", "groups", "self_play")
"""The settings that choose who plays whom, which a comparison decides for itself."""


def fresh_seed() -> int:
    """A new seed that is too large to guess, and small enough for JSON to hold exactly."""
    return secrets.randbits(48)


def settings_for(game: Game, given: Mapping[str, Any]) -> Settings:
    """Checks the settings that were given, and takes those that are None from the game."""
    defaults = {
        "repetitions": game.default_repetitions,
        "rounds": game.default_rounds,
        "seed": fresh_seed(),
        "move_time": game.default_move_time,
    }
    known = options.parameters(Settings)
    stated = {key: value for key, value in given.items() if value is not None or key not in known}
    if "clock" in stated:  # In one form, so that 60 and 60.0+0 share a leaderboard.
        stated["clock"] = str(Clock.parse(str(stated["clock"])))
    if isinstance(stated.get("schedule"), str):
        stated["schedule"] = stated["schedule"].lower()
    settings = Settings(**options.convert("tournament", known, defaults | stated))
    if settings.end_chance and "rounds" not in stated:
        settings = replace(settings, rounds=longest_match(settings.end_chance))
    if (actions := settings.rounds * game.fewest_actions) > MAX_ACTIONS:
        amount = f"up to {actions:,}" if settings.end_chance else f"{actions:,}"
        raise UsageError(
            f"that makes {amount} actions in a match, and the limit is {MAX_ACTIONS:,}"
        )
    return settings


def extended(settings: Settings, **lengths: int | None) -> Settings:
    """The settings with more repetitions or a larger budget, for a tournament that is resumed."""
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
