"""`arena leaderboard`."""

from __future__ import annotations

import gc
from functools import partial
from pathlib import Path
from typing import Any

import click

import arena
from arena.cli import flags
from arena.cli.watch import Snapshot, changes, follow, wait_for
from arena.display.notices import say
from arena.display.output import print_tables
from arena.errors import UsageError


@click.command()
@flags.pooled_game
@click.option("--tournament", type=int, metavar="ID", help="Show only this tournament.")
@click.option(
    "--rounds", type=int, help="With --game, use only tournaments with this many rounds in a match."
)
@click.option(
    "--end-chance", type=float, help="With --game, use only tournaments with this end chance."
)
@click.option(
    "--move-time",
    type=float,
    metavar="SECONDS",
    help="With --game, use only tournaments with this time limit for a move.",
)
@click.option(
    "--clock", help="With --game, use only tournaments with this clock, such as 60+0.5 or none."
)
@flags.like
@click.option(
    "--crosstable", is_flag=True, help="Add a table of each entrant's results against every other."
)
@click.option(
    "--baseline",
    metavar="NAME",
    help="Add a table of each entrant's differences from this one, paired by seed.",
)
@click.option(
    "--anchor",
    metavar="NAME=VALUE",
    help="Shift the ratings so that this entrant has this one, as in gnugo=1800.",
)
@flags.plot
@click.option(
    "--watch",
    is_flag=True,
    help="Update the standings until the tournament ends. By default, follow the latest one.",
)
@flags.rating
@flags.db
@flags.table_format
def leaderboard(
    table_format: str,
    crosstable: bool,
    baseline: str | None,
    plot: Path | None,
    watch: bool,
    **query: Any,
) -> None:
    """Show the stored standings of one game or tournament, or of every game played."""
    for name in ("rounds", "end_chance", "move_time", "clock"):
        if query["game"] is None and query[name] is not None:
            flag = f"--{name.replace('_', '-')}"
            raise UsageError(f"{flag} chooses among one game's leaderboards: add --game")
    # Thousands of leaderboards are many objects and no garbage, so searching for it is wasted.
    gc.set_threshold(100_000)
    read = partial(_read, query, crosstable, baseline, plot, table_format)
    if not watch:
        snapshot = read()
        print_tables(snapshot.tables, table_format, snapshot.document)
        return
    if _latest(query["db"]) is None:
        say("Waiting for a tournament to start.")
        wait_for(lambda: _latest(query["db"]) is not None)
    if _names_nothing(query):
        query["tournament"] = _latest(query["db"])
    follow(changes(read, query["db"]), table_format)


def _read(
    query: dict[str, Any],
    crosstable: bool,
    baseline: str | None,
    plot: Path | None,
    table_format: str,
) -> Snapshot:
    from arena.standings.leaderboards.crosstable import Crosstable

    if _names_nothing(query):
        leaderboards = arena.all_leaderboards(
            rating=query["rating"], anchor=query["anchor"], db=query["db"]
        )
        if plot and not leaderboards:
            raise UsageError("nothing has been played yet, so there is nothing to plot")
        if not leaderboards:
            say("Nothing has been played yet. Try: arena tournament --game go9")
        if plot and len(leaderboards) > 1:
            raise UsageError("--plot draws one leaderboard: choose it with --game or --tournament")
        if plot:
            leaderboards[0].plot(plot)
        # There can be thousands, so only the form that will be printed is made.
        is_json = table_format == "json"
        tables = [] if is_json else [table for each in leaderboards for table in each.tables()]
        document: dict[str, Any] = {
            "games": [each.to_json() if is_json else {} for each in leaderboards]
        }
    else:
        found = arena.leaderboard(**query)
        leaderboards = [found] if isinstance(found, arena.Leaderboard) else list(found.games)
        tables, document = found.tables(), found.to_json()
        if plot:
            found.plot(plot)

    if (crosstable or baseline) and table_format == "csv":
        if crosstable and baseline:
            raise UsageError("a CSV file holds one table: give --crosstable or --baseline")
        tables = []
    parts = list(zip(document.get("games", [document]), leaderboards, strict=True))
    if crosstable:
        for part, each in parts:
            square = Crosstable.of(each)
            if table_format == "json":  # A large field has millions of cells.
                part["crosstable"] = square.to_json()
            else:
                tables.append(square.table())
    if baseline:
        having = [(p, each) for p, each in parts if baseline in (r.agent for r in each.standings)]
        for part, each in having or parts:  # With none, the first raises an error that says so.
            differences = each.differences(baseline)
            part["differences"] = differences.to_json()
            tables += differences.tables()
    # Only the latest counts: an old tournament that was abandoned would keep --watch waiting.
    latest = (each.tournaments[-1] for each in leaderboards)
    return Snapshot(tables, document, next((each for each in latest if not each.finished), None))


def _names_nothing(query: dict[str, Any]) -> bool:
    return all(query[name] is None for name in ("game", "tournament", "like"))


def _latest(db: str | None) -> int | None:
    from arena.store import Tournaments, open_database

    with open_database(db) as connection:
        return max((each.id for each in Tournaments(connection).all()), default=None)
