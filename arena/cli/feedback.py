"""`arena feedback`."""

from __future__ import annotations

from typing import Any

import click

import arena
from arena.cli import flags
from arena.display.output import print_table
from arena.display.tables import Column, Table


@click.command()
@click.option(
    "--out",
    metavar="DIR",
    default="feedback",
    show_default=True,
    help="Write the entrants' folders into this folder.",
)
@flags.tournament_or_latest
@click.option("--title", default="Feedback", show_default=True, help="Give the pages this name.")
@click.option(
    "--replays",
    type=int,
    metavar="MATCHES",
    help="Give each entrant replays of this many matches.  [default: up to 100, within 20 MB]",
)
@flags.rating
@flags.db
@flags.table_format
def feedback(table_format: str, **arguments: Any) -> None:
    """Write a private folder for each entrant, with its results, faults, output and replays.

    A folder holds no seed, and nothing that another entrant printed, so it can be sent to its
    entrant as it is. Its first page is index.html.
    """
    folders = arena.feedback(**arguments)
    rows = [{"agent": label, "folder": str(folder)} for label, folder in folders.items()]
    print_table(Table([Column("Agent", "agent"), Column("Folder", "folder")], rows), table_format)
