"""`arena reproduce`: the published experiments, run again."""

from __future__ import annotations

from typing import TYPE_CHECKING

import arena

if TYPE_CHECKING:
    import click


@arena.hookimpl
def arena_commands() -> list[click.Command]:
    import click

    from arena_plugins.papers import atari, han, jarosz

    experiments = [jarosz.bandits, han.traveler, han.centipede, han.gridworld, atari.atari]
    summary = "Runs one of the papers' experiments: a table beside their figures, and a plot."
    return [click.Group("reproduce", experiments, help=summary)]
