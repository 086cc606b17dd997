"""The migration from database format 2, which arena 0.1.0 wrote, to format 3.

It repeats the layouts that it reads and writes, so that later changes to the store cannot alter it.
"""

from __future__ import annotations

import json
import sqlite3
import zlib
from contextlib import suppress
from typing import Final

import numpy as np

from arena.matches.record import unpack_actions
from arena.store.ladder_tables import LADDER_TABLES

_STATEMENTS: Final = (
    "ALTER TABLE entries ADD COLUMN entered TEXT",
    "ALTER TABLE seats ADD COLUMN seconds REAL",
    "ALTER TABLE tournaments ADD COLUMN worst_score REAL",
    """UPDATE tournaments SET worst_score = (
        SELECT min(score) FROM matches JOIN seats ON seats.match = matches.id
        WHERE matches.tournament = tournaments.id
    )""",
    "ALTER TABLE entries ADD COLUMN facts TEXT NOT NULL DEFAULT '{}'",
    """CREATE TABLE random_lengths (
        tournament INTEGER NOT NULL REFERENCES tournaments,
        repetition INTEGER NOT NULL,
        rounds INTEGER NOT NULL,
        PRIMARY KEY (tournament, repetition)
    ) WITHOUT ROWID""",
    """CREATE TABLE sources (
        id INTEGER PRIMARY KEY,
        tournament INTEGER NOT NULL REFERENCES tournaments,
        path TEXT NOT NULL,
        reader TEXT NOT NULL,
        games BLOB NOT NULL,
        checksum INTEGER NOT NULL
    )""",
    "CREATE TABLE published_seeds (seed INTEGER PRIMARY KEY)",
    "DROP VIEW results",
    """CREATE VIEW results AS
    SELECT
        matches.tournament,
        matches.id AS match,
        matches.repetition,
        boards.title AS game,
        coalesce((
            SELECT rounds FROM random_lengths
            WHERE tournament = matches.tournament AND repetition = matches.repetition
        ), boards.rounds) AS rounds,
        seats.seat,
        entrants.label AS agent,
        entrants.version,
        CASE WHEN seats.forfeit IS NULL THEN seats.score ELSE tournaments.worst_score END AS score,
        seats.forfeit,
        matches.summary,
        seats.seconds
    FROM seats
    JOIN matches ON matches.id = seats.match
    JOIN entrants ON entrants.id = seats.entrant
    JOIN tournaments ON tournaments.id = matches.tournament
    JOIN boards ON boards.id = tournaments.board""",
)

_SUMMED_REGRET: Final = ("bandit", "adversarial-bandit")
"""The games whose only measure, regret, format 2 stored for a whole match and not per round."""


def migrate_to_format_3(connection: sqlite3.Connection) -> None:
    """Adds seats' times and entries' dates, and applies the new forfeit rule."""
    tournaments = connection.execute(
        """SELECT tournaments.id, boards.game, rounds, facts
        FROM tournaments JOIN boards ON boards.id = board"""
    )
    for tournament, game, rounds, stored in tournaments.fetchall():
        facts = json.loads(stored)
        divisor = rounds if game in _SUMMED_REGRET else 1
        unscored = _convert_forfeits(
            connection, tournament, rounds, facts["players"], facts["ranking"]
        )
        if divisor > 1:
            _divide_regret(connection, tournament, divisor)
        _repack(connection, tournament, facts["players"], len(facts["measures"]), unscored, divisor)
    for statement in (*_STATEMENTS, *LADDER_TABLES):
        connection.execute(statement)


def _convert_forfeits(
    connection: sqlite3.Connection, tournament: int, rounds: int, players: int, ranking: str
) -> set[int]:
    """Rewrites each forfeit as a list of one, and erases the scores that nobody earned.

    A format 2 match stopped at its forfeit. The other seats keep their reward per finished round
    if there was one. Returns the matches in which there was none.
    """
    forfeited = connection.execute(
        """SELECT id, actions, details, sum(forfeit IS NULL AND score != 0)
        FROM matches JOIN seats ON seats.match = matches.id
        WHERE tournament = ? GROUP BY id HAVING count(forfeit)""",
        (tournament,),
    )
    unscored = set()
    for match, actions, packed, rewarded in forfeited.fetchall():
        # A damaged match is left as it is, to be reported when somebody reads it.
        with suppress(zlib.error, ValueError, TypeError, LookupError):
            played, details = len(unpack_actions(actions)), json.loads(zlib.decompress(packed))
            details["forfeits"] = [[*details.pop("forfeit"), played]]
            _store_details(connection, match, details)
            if ranking == "outcome":
                # Every other seat was given a win, which is true only if there is one other seat.
                earned = players == 2
            else:
                # The number of finished rounds was not stored, and a migration loads no game.
                earned = rounds > 1 and (rewarded or played >= players)
            if not earned:
                unscored.add(match)
    connection.executemany(
        "UPDATE seats SET score = NULL WHERE match = ? AND forfeit IS NULL",
        [(match,) for match in unscored],
    )
    return unscored


def _divide_regret(connection: sqlite3.Connection, tournament: int, rounds: int) -> None:
    matches = connection.execute(
        "SELECT id, details FROM matches WHERE tournament = ?", (tournament,)
    )
    for match, packed in matches.fetchall():
        # A forfeited match has no regret.
        with suppress(zlib.error, ValueError, TypeError, LookupError):
            details = json.loads(zlib.decompress(packed))
            details["measures"]["mean_regret"][0] /= rounds
            _store_details(connection, match, details)


def _store_details(connection: sqlite3.Connection, match: int, details: object) -> None:
    packed = zlib.compress(json.dumps(details, separators=(",", ":")).encode())
    connection.execute("UPDATE matches SET details = ? WHERE id = ?", (packed, match))


def _repack(
    connection: sqlite3.Connection,
    tournament: int,
    players: int,
    measures: int,
    unscored: set[int],
    divisor: int,
) -> None:
    """Rewrites a tournament's packed rows, adding an unknown time for each seat."""
    layout = [
        ("match", "<i8", ()),
        ("repetition", "<i4", ()),
        ("game_seed", "<u8", ()),
        ("moves", "<u8", ()),
        ("seats", "<i4", (players,)),
        ("scores", "<f8", (players,)),
        ("forfeits", "u1", (players,)),
        ("measures", "<f8", (measures, players)),
    ]
    query = "SELECT lines, checksum FROM ledger WHERE tournament = ?"
    batches = connection.execute(query, (tournament,)).fetchall()
    if any(checksum != zlib.crc32(data) for data, checksum in batches):
        return  # A new checksum would hide the damage.
    old = np.frombuffer(b"".join(data for data, _ in batches), layout)
    new = np.zeros(len(old), [*layout, ("seconds", "<f8", (players,))])
    for name, _, _ in layout:
        new[name] = old[name]
    new["seconds"] = np.nan
    new["measures"][:, :1] /= divisor
    new["scores"][np.isin(old["match"], list(unscored))[:, None] & (old["forfeits"] == 0)] = np.nan

    connection.execute("DELETE FROM ledger WHERE tournament = ?", (tournament,))
    for start in range(0, len(new), 10_000):
        data = new[start : start + 10_000].tobytes()
        connection.execute(
            "INSERT INTO ledger VALUES (NULL, ?, ?, ?)", (tournament, data, zlib.crc32(data))
        )
