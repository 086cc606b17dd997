"""`arena leaderboard`."""

from __future__ import annotations

from typing import Any

import click

import arena
from arena.cli import flags
from arena.tables import print_tables


@click.command()
@click.option("--game", metavar="GAME", help="Pool every tournament of this game.")
@click.option("--tournament", type=int, metavar="ID", help="Show one tournament.")
@click.option("--rounds", type=int, help="With --game: the board with this match length.")
@click.option("--move-time", type=float, metavar="SECONDS", help="With --game: the board with it.")
@flags.rating
@flags.db
@flags.table_format
def leaderboard(table_format: str, **which: Any) -> None:
    """Show standings from the store; by default, of every game played."""
    if which["game"] is None and which["tournament"] is None:
        boards = arena.all_leaderboards(rating=which["rating"], db=which["db"])
        if not boards:
            click.echo("Nothing has been played yet. Try: arena tournament --game go9", err=True)
        tables = [table for board in boards for table in board.tables()]
        print_tables(tables, table_format, {"games": [board.to_json() for board in boards]})
    else:
        board = arena.leaderboard(**which)
        print_tables(board.tables(), table_format, board.to_json())
