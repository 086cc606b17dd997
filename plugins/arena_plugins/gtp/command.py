"""`arena gtp`."""

import os
import sys
from contextlib import closing
from pathlib import Path
from typing import BinaryIO

import click

import arena


@click.command()
@click.argument("agent")
@click.option("--game", help="The first board, and whether suicide is legal.  [default: go19]")
@click.option("--seed", type=click.IntRange(0), help="Repeats a session.  [default: a fresh one]")
@click.option(
    "--move-time",
    type=click.FloatRange(0, min_open=True),
    default=float("inf"),
    metavar="SECONDS",
    help="The most that a move may take, whatever the clock allows.",
)
def gtp(agent: str, game: str | None, seed: int | None, move_time: float) -> None:
    """Serve a Go agent as a GTP engine, on standard input and output."""
    from arena_plugins.gtp.server import GtpServer
    from arena_plugins.gtp.session import GtpSession

    entrant = arena.Entrant(agent)
    entrant.folder = Path.cwd()
    if file := entrant.file:  # A bot runs in its own folder, as in a tournament.
        os.chdir(file.parent)
    commands, replies = _take_streams()
    with closing(GtpSession(entrant, game, seed)) as session:
        GtpServer(session, move_time).serve(commands, replies)


def _take_streams() -> tuple[BinaryIO, BinaryIO]:
    """Keeps the protocol's streams from the agent, its compiled code and its children."""
    commands, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    with open(os.devnull) as nothing:
        os.dup2(nothing.fileno(), 0)
    os.dup2(2, 1)
    sys.stdout = sys.stderr
    return commands, replies
