"""`arena history`."""

from __future__ import annotations

from typing import TYPE_CHECKING, Final

import click

from arena.cli import flags
from arena.display.output import print_table
from arena.display.tables import Column, Row, Table

if TYPE_CHECKING:
    import sqlite3

_MAX_MATCHES_IN_TABLE: Final = 500


@click.command()
@click.argument("tournament", metavar="[ID]", required=False, type=int)
@flags.db
@flags.table_format
def history(tournament: int | None, db: str | None, table_format: str) -> None:
    """List the stored tournaments, or the matches of the tournament with this ID."""
    from arena.store import open_database

    with open_database(db) as connection:
        if tournament is None:
            table = _tournaments(connection)
        else:
            last = _MAX_MATCHES_IN_TABLE if table_format == "table" else None
            table = _matches(connection, tournament, last)
    print_table(table, table_format)


def _tournaments(connection: sqlite3.Connection) -> Table:
    from arena.store import Matches, Tournaments
    from arena.store.locks import is_locked

    tournaments, matches = Tournaments(connection), Matches(connection)
    rows = [
        {
            "tournament": each.id,
            "game": each.conditions.title,
            "started": each.started,
            "seed": each.settings.seed,
            "rounds": each.settings.rounds,
            "entrants": len(tournaments.entrants(each.id)),
            "matches": matches.count(each.id),
            "finished": each.finished,
            "playing": not each.finished and is_locked(connection, each),
        }
        for each in tournaments.all()
    ]
    columns = [
        Column("ID", "tournament", "d"),
        Column("Game", "game"),
        Column("Started (UTC)", lambda row: row["started"][:16].replace("T", " ")),
        Column("Seed", "seed", "d"),
        Column("Entrants", "entrants", ",d"),
        Column("Matches", "matches", ",d"),
        Column("State", _state),
    ]
    return Table(columns, rows)


def _state(row: Row) -> str:
    return "finished" if row["finished"] else "playing" if row["playing"] else "stopped"


def _matches(connection: sqlite3.Connection, number: int, last: int | None) -> Table:
    from arena.store import Matches, Tournaments

    tournament, matches = Tournaments(connection).get(number).id, Matches(connection)
    rows, total = matches.listing(tournament, last), matches.count(tournament)
    columns = [
        Column("Match", "match", "d"),
        Column("Repetition", "repetition", "d"),
        Column("Agents", lambda row: " v ".join(row["agents"])),
        Column("Scores", _scores),
        Column("Ending", _ending),
    ]
    notes = []
    if len(rows) < total:
        notes.append(f"These are the last {last} of {total:,} matches. --format csv lists all.")
    return Table(columns, rows, notes=notes)


def _scores(row: Row) -> str:
    return ", ".join("none" if score is None else f"{score:.5g}" for score in row["scores"])


def _ending(row: Row) -> str:
    seats = zip(row["agents"], row["forfeits"], strict=True)
    forfeits = [f"{agent} forfeited: {why}" for agent, why in seats if why]
    return "; ".join(forfeits) or row["summary"]
