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
@click.option("--game", metavar="GAME", required=True, help="Compare them at this game.")
@click.option(
    "--against",
    multiple=True,
    metavar="AGENT",
    help="Have A and B play this opponent instead of each other. Repeat it for each opponent.",
)
@click.option(
    "--repetitions",
    type=int,
    help="Stop after this many seeds, even with no verdict.  "
    "[default: 500, or 200 in a game ranked by score]",
)
@flags.settings(without=("repetitions", *SCHEDULE_SETTINGS))
@flags.execution
@flags.db
@flags.table_format
def compare(table_format: str, **arguments: Any) -> None:
    """Play two agents, A and B, until one is clearly better.

    Each seed is played in both seat orders, and a sequential test decides when to stop. The test
    calls equal agents different at most 5% of the time. In a general-sum game, A and B both play
    the same opponents, which by default are the game's default entrants.
    """
    print_result(arena.compare(progress=True, **arguments), table_format)
