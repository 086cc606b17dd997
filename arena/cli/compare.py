"""`arena compare`."""

from typing import Any

import click

import arena
from arena.cli import flags
from arena.display.output import print_result
from arena.matches.settings import SCHEDULE_SETTINGS


@click.command()
@click.argument("a")
@click.argument("b")
@click.option("--game", metavar="GAME", required=True, help="The game to compare them at.")
@click.option(
    "--against",
    multiple=True,
    metavar="AGENT",
    help="A member of the field that both play instead of each other. Repeat for each.",
)
@click.option(
    "--repetitions",
    type=int,
    help="The most seeds to play.  [default: 500, or 200 in a game ranked by score]",
)
@flags.settings(without=("repetitions", *SCHEDULE_SETTINGS))
@flags.execution
@flags.db
@flags.table_format
def compare(table_format: str, **arguments: Any) -> None:
    """Play until A or B is clearly better.

    Each seed is played with seats swapped, and a sequential test decides when to stop; it calls
    equal agents different at most 5% of the time. In a general-sum game both play a common
    field, by default the game's own.
    """
    print_result(arena.compare(progress=True, **arguments), table_format)
