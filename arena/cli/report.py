"""`arena report`."""

from __future__ import annotations

from typing import Any

import click

import arena
from arena.cli import flags
from arena.display.escaping import printable


@click.command()
@click.option(
    "--out",
    metavar="DIR",
    default="site",
    show_default=True,
    help="Write the site into this folder.",
)
@click.option("--title", default="Leaderboards", show_default=True, help="Give the site this name.")
@click.option(
    "--replays",
    type=int,
    metavar="MATCHES",
    help="Give this many matches a replay.  [default: all, as far as they fit in 35 MB]",
)
@click.option(
    "--agent-output", is_flag=True, help="Also publish what agents printed, and their errors."
)
@click.option(
    "--show-seeds",
    is_flag=True,
    help="Also publish the tournaments' seeds, with which anyone can play the same matches again.",
)
@flags.rating
@flags.db
def report(**arguments: Any) -> None:
    """Write the leaderboards as a static site.

    The site opens from disk or any web host, and its folder is safe to publish: it holds no seed,
    and nothing that an agent printed. The command prints the path of its index.html.
    """
    click.echo(printable(str(arena.report(**arguments))))
