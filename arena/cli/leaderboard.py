"""`arena leaderboard`."""

from __future__ import annotations

from functools import partial
from typing import Any

import click

import arena
from arena.cli import flags
from arena.cli.watch import Snapshot, changes, follow, wait_for
from arena.display.notices import say
from arena.display.output import print_tables
from arena.errors import UsageError


@click.command()
@click.option("--game", metavar="GAME", help="Pool every tournament of this game.")
@click.option("--tournament", type=int, metavar="ID", help="Show one tournament.")
@click.option("--rounds", type=int, help="With --game: the board with this match length.")
@click.option("--move-time", type=float, metavar="SECONDS", help="With --game: the board with it.")
@click.option("--crosstable", is_flag=True, help="Add each entrant's results against each other.")
@click.option(
    "--watch", is_flag=True, help="Follow a tournament, by default the latest, to its end."
)
@flags.rating
@flags.db
@flags.table_format
def leaderboard(table_format: str, crosstable: bool, watch: bool, **which: Any) -> None:
    """Show standings from the store; by default, of every game played."""
    if which["game"] is None and (which["rounds"], which["move_time"]) != (None, None):
        raise UsageError("--rounds and --move-time pick one of a game's boards: add --game")
    read = partial(_read, which, crosstable, table_format)
    if not watch:
        snapshot = read()
        print_tables(snapshot.tables, table_format, snapshot.document)
        return
    if _latest(which["db"]) is None:
        say("Waiting for a tournament to start.")
        wait_for(lambda: _latest(which["db"]) is not None)
    if which["game"] is None and which["tournament"] is None:
        which["tournament"] = _latest(which["db"])
    follow(changes(read, which["db"]), table_format)


def _read(which: dict[str, Any], crosstable: bool, table_format: str) -> Snapshot:
    from arena.standings.leaderboards.crosstable import Crosstable

    if which["game"] is None and which["tournament"] is None:
        boards = arena.all_leaderboards(rating=which["rating"], db=which["db"])
        if not boards:
            say("Nothing has been played yet. Try: arena tournament --game go9")
        tables = [table for board in boards for table in board.tables()]
        document: dict[str, Any] = {"games": [board.to_json() for board in boards]}
    else:
        found = arena.leaderboard(**which)
        boards = [found] if isinstance(found, arena.Leaderboard) else list(found.games)
        tables, document = found.tables(), found.to_json()

    if crosstable:
        crosstables = [Crosstable.of(board) for board in boards]
        for part, each in zip(document.get("games", [document]), crosstables, strict=True):
            part["crosstable"] = each.to_json()
        # A CSV file holds one table.
        tables = tables * (table_format != "csv") + [each.table() for each in crosstables]
    # An old tournament that was abandoned must not keep a pooled board's watcher waiting.
    latest = (board.tournaments[-1] for board in boards)
    return Snapshot(tables, document, next((each for each in latest if not each.finished), None))


def _latest(db: str | None) -> int | None:
    from arena.store import Tournaments, open_database

    with open_database(db) as connection:
        return max((each.id for each in Tournaments(connection).all()), default=None)
