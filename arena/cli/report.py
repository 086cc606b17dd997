"""`arena report`."""

from __future__ import annotations

from typing import Any

import click

import arena
from arena.cli import flags
from arena.display.tables import printable


@click.command()
@click.option(
    "--out",
    metavar="DIR",
    default="leaderboards",
    show_default=True,
    help="Write the site into this folder.",
)
@click.option("--title", default="Leaderboards", show_default=True, help="Give the site this name.")
@click.option(
    "--replays",
    type=int,
    metavar="MATCHES",
    help="Give this many matches a replay.  [default: up to 300, as size and time allow]",
)
@click.option(
    "--agent-output", is_flag=True, help="Also publish what agents printed, and their errors."
)
@flags.rating
@flags.db
def report(**arguments: Any) -> None:
    """Write the leaderboards as a static site.

    It opens from disk or any web host, and loads nothing from the network. Prints the path of
    its index.html.
    """
    click.echo(printable(str(arena.report(**arguments))))
