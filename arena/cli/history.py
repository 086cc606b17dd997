"""`arena history`."""

from __future__ import annotations

from typing import TYPE_CHECKING, Final

import click

from arena.cli import flags
from arena.display.tables import Column, Row, Table, print_table

if TYPE_CHECKING:
    from arena.store import Matches, Tournaments

_MOST_MATCHES_DRAWN: Final = 500


@click.command()
@click.argument("tournament", metavar="[ID]", required=False, type=int)
@flags.db
@flags.table_format
def history(tournament: int | None, db: str | None, table_format: str) -> None:
    """List the tournaments, or with an ID that one's matches."""
    from arena.store import Matches, Tournaments, open_database

    with open_database(db) as connection:
        tournaments, matches = Tournaments(connection), Matches(connection)
        if tournament is None:
            table = _tournaments(tournaments, matches)
        else:
            last = _MOST_MATCHES_DRAWN if table_format == "table" else None
            table = _matches(matches, tournaments.get(tournament).id, last)
    print_table(table, table_format)


def _tournaments(tournaments: Tournaments, matches: Matches) -> Table:
    rows = [
        {
            "tournament": each.id,
            "game": each.board.title,
            "started": each.started,
            "seed": each.settings.seed,
            "rounds": each.settings.rounds,
            "entrants": len(tournaments.entrants(each.id)),
            "matches": matches.count(each.id),
            "finished": each.finished,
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
        Column("State", lambda row: "finished" if row["finished"] else "unfinished"),
    ]
    return Table(columns, rows)


def _matches(matches: Matches, tournament: int, last: int | None) -> Table:
    rows, total = matches.listing(tournament, last), matches.count(tournament)
    columns = [
        Column("Match", "match", "d"),
        Column("Repetition", "repetition", "d"),
        Column("Agents", lambda row: " v ".join(row["agents"])),
        Column("Scores", lambda row: ", ".join(f"{score:.5g}" for score in row["scores"])),
        Column("Ending", _ending),
    ]
    notes = [f"The last {last} of {total:,}; --format csv gives all."] if len(rows) < total else []
    return Table(columns, rows, notes=notes)


def _ending(row: Row) -> str:
    seats = zip(row["agents"], row["forfeits"], strict=True)
    return next((f"{agent} forfeited: {why}" for agent, why in seats if why), row["summary"])
