"""The one-player ROMs that ale-py bundles, known without starting an emulator.

In roms.csv, `actions` is the minimal action set, blank where that is all 18. `random` and `human`
are the published scores for 57 games as tabulated in DeepMind's dqn_zoo, which were measured with
no-op starts, no sticky actions and a cap of 108,000 frames.
"""

import csv
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Final

import arena

WIDTH: Final = 160
_DIRECTIONS: Final = ("up", "right", "left", "down", "upright", "upleft", "downright", "downleft")
JOYSTICK: Final = ("noop", "fire", *_DIRECTIONS, *(f"{way}fire" for way in _DIRECTIONS))
"""The names of the emulator's action codes."""
DQN_2013: Final = (
    "beam_rider",
    "breakout",
    "enduro",
    "pong",
    "qbert",
    "seaquest",
    "space_invaders",
)


@dataclass(frozen=True)
class Rom:
    """What is known of one Atari game without running it."""

    name: str
    height: int
    """The height of its screen, in pixels."""
    codes: tuple[int, ...]
    """The emulator's code for each action."""
    reference: tuple[float, float] | None
    """The scores of random and of human play, if published."""


@cache
def catalogue() -> dict[str, Rom]:
    """Returns every one-player ROM, keyed by its name."""
    rows = csv.DictReader(Path(__file__).with_suffix(".csv").read_text().splitlines())
    return {
        row["rom"]: Rom(
            row["rom"],
            int(row["height"]),
            tuple(map(int, row["actions"].split() or range(len(JOYSTICK)))),
            (float(row["random"]), float(row["human"])) if row["human"] else None,
        )
        for row in rows
    }


def find(name: str) -> list[Rom]:
    """Returns the ROM with this name, or the ROMs of the suite with this name.

    No other spelling is accepted, so that each game has only one leaderboard.
    """
    roms = catalogue()
    named = {key: [rom] for key, rom in roms.items()}
    named["dqn2013"] = [roms[key] for key in DQN_2013]
    named["atari57"] = [rom for rom in roms.values() if rom.reference]
    if name not in named:
        hint = arena.did_you_mean(name, named)
        raise arena.UsageError(f"there is no one-player ROM '{name}'. {hint}")
    return named[name]
