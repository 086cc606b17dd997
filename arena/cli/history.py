"""`arena history`."""

from __future__ import annotations

from typing import TYPE_CHECKING, Final

import click

from arena.cli import flags
from arena.display.output import print_table
from arena.display.tables import Column, Row, Table
from arena.errors import UsageError, did_you_mean

if TYPE_CHECKING:
    import sqlite3

_MAX_MATCHES_IN_TABLE: Final = 500


@click.command()
@click.argument("tournament", metavar="[ID]", required=False, type=int)
@click.option("--agent", metavar="LABEL", help="List only what the entrant with this label played.")
@flags.db
@flags.table_format
def history(tournament: int | None, agent: str | None, db: str | None, table_format: str) -> None:
    """List the stored tournaments, or the matches of the tournament with this ID.

    A tournament is `finished` once all its matches are played, and `playing` while a command or a
    server is running it. It is `stopped` if it is neither: `arena resume ID` continues it, or
    `arena serve` if it is a ladder. One that `arena import` stored is `imported`.
    """
    from arena.store import open_database

    with open_database(db) as connection:
        if tournament is None:
            table = _tournaments(connection, agent)
        else:
            last = _MAX_MATCHES_IN_TABLE if table_format == "table" else None
            table = _matches(connection, tournament, agent, last)
    print_table(table, table_format)


def _tournaments(connection: sqlite3.Connection, agent: str | None) -> Table:
    from arena.store import Matches, Tournaments
    from arena.store.locks import is_locked

    tournaments, matches = Tournaments(connection), Matches(connection)
    listed = tournaments.all()
    if agent is not None:
        labels = {each.id: _labels(connection, each.id) for each in listed}
        _check_label(agent, set().union(*labels.values()), "the database")
        listed = [each for each in listed if agent in labels[each.id]]
    rows = [
        {
            "tournament": each.id,
            "game": each.conditions.title,
            "started": each.started,
            "seed": each.seed,
            "rounds": each.settings.rounds,
            "end_chance": each.settings.end_chance,
            "entrants": len(tournaments.entrants(each.id)),
            "matches": matches.count(each.id, agent),
            "finished": each.finished,
            "playing": not each.finished and is_locked(connection, each),
            "imported": each.conditions.imported,
        }
        for each in listed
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
    if row["imported"]:
        return "imported"
    return "finished" if row["finished"] else "playing" if row["playing"] else "stopped"


def _matches(
    connection: sqlite3.Connection, number: int, agent: str | None, last: int | None
) -> Table:
    from arena.store import Matches, Tournaments

    tournament, matches = Tournaments(connection).get(number).id, Matches(connection)
    if agent is not None:
        _check_label(agent, _labels(connection, tournament), f"tournament {tournament}")
    rows, total = matches.listing(tournament, last, agent), matches.count(tournament, agent)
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
    return "; ".join(forfeits) or str(row["summary"])


def _labels(connection: sqlite3.Connection, tournament: int) -> set[str]:
    from arena.store import Tournaments

    return {each.label for each in Tournaments(connection).entrants(tournament, dropped_too=True)}


def _check_label(label: str, known: set[str], where: str) -> None:
    if label not in known:
        raise UsageError(f"{where} has no entrant '{label}'. {did_you_mean(label, known)}")
