"""Stores games that were played elsewhere, a million at a time, and where each came from."""

from __future__ import annotations

import json
import sqlite3
import zlib
from collections.abc import Sequence
from typing import Any, Final, NamedTuple

import numpy as np
from numpy.typing import NDArray

from arena.matches.record import MatchRecord, Original, pack_actions
from arena.matches.seeds import hashed
from arena.store.database import decoding
from arena.store.ledger import Ledger
from arena.store.matches import pack_details
from arena.store.packed_results import row_dtype
from arena.store.results import NO_MOVES
from arena.store.tournaments import StoredTournament

SOURCE_GAME: Final = np.dtype(
    [("tournament", "<i4"), ("repetition", "<i4"), ("result", "<u8"), ("occasion", "<u8")]
)
"""Where one game of a source is stored, and the hashes by which it is known again."""

_NO_ACTIONS: Final = pack_actions((), 1)
_ROWS_IN_A_STATEMENT: Final = 500
_ROWS_IN_A_BATCH: Final = 100_000


class StoredSource(NamedTuple):
    """A file, folder or archive as it was when it was last imported."""

    id: int
    tournament: int
    path: str
    reader: str
    """The name of the reader of its files. It is empty for a table."""
    games: NDArray[np.void]
    """Of the type `SOURCE_GAME`, in the source's order."""


class Moves(NamedTuple):
    """What replays one game."""

    actions: bytes
    details: bytes | None

    @classmethod
    def pack(cls, actions: Sequence[int], original: Original) -> Moves:
        packed = pack_actions(actions, max(actions, default=0) + 1)
        record = MatchRecord((), {}, {}, packed, original=original if actions else None)
        return cls(packed, pack_details(record))


class Imports:
    """Reads and writes imported games. The caller holds a transaction around writes."""

    def __init__(self, connection: sqlite3.Connection) -> None:
        self._connection = connection
        self._sql = connection.execute

    @decoding()
    def sources(self, tournaments: Sequence[int]) -> list[StoredSource]:
        """The sources of some tournaments, oldest first."""
        rows = self._sql(
            """SELECT id, tournament, path, reader, games, checksum FROM sources
            WHERE tournament IN (SELECT value FROM json_each(?)) ORDER BY id""",
            (json.dumps(tournaments),),
        )
        sources = []
        for *row, data, checksum in rows:
            if checksum != zlib.crc32(data):  # Known games would be taken for new, and doubled.
                raise ValueError("a list of imported games fails its checksum")
            sources.append(StoredSource._make([*row, np.frombuffer(data, SOURCE_GAME)]))
        return sources

    def save_source(self, source: StoredSource) -> None:
        """Adds a source, or replaces the one that has its ID."""
        data = source.games.tobytes()
        self._sql(
            "INSERT OR REPLACE INTO sources VALUES (nullif(?, 0), ?, ?, ?, ?, ?)",
            (*source[:4], data, zlib.crc32(data)),
        )

    def next_repetition(self, tournament: int) -> int:
        query = "SELECT coalesce(max(repetition) + 1, 0) FROM matches WHERE tournament = ?"
        return int(self._sql(query, (tournament,)).fetchone()[0])

    def add(
        self,
        tournament: StoredTournament,
        repetitions: NDArray[np.integer],
        seats: NDArray[np.integer],
        scores: NDArray[np.floating],
        summaries: Sequence[str],
        moves: Sequence[Moves | None],
    ) -> None:
        """Stores matches. `seats` holds entrants' IDs, and has the shape (matches, players)."""
        [(last,)] = self._sql("SELECT coalesce(max(id), 0) FROM matches")
        numbers, players = last + 1 + np.arange(len(seats)), seats.shape[1]
        # No schedule looks these matches up by their seating, which only has to be unique.
        self._insert(
            f"""INSERT INTO matches
                (id, tournament, repetition, seating, actions, summary, checksum)
            SELECT column1, {tournament.id}, column2, column1, x'{_NO_ACTIONS.hex()}', column3,
                {zlib.crc32(_NO_ACTIONS)} FROM ({{}})""",
            [numbers.tolist(), repetitions.tolist(), summaries],
        )
        seat = np.tile(np.arange(players), len(seats))
        self._insert(
            "INSERT INTO seats (match, seat, entrant, score) {}",
            [each.ravel().tolist() for each in (numbers.repeat(players), seat, seats, scores)],
        )
        replays = [(row, each) for row, each in enumerate(moves) if each and each.details]
        self._connection.executemany(
            "UPDATE matches SET actions = ?, details = ?, checksum = ? WHERE id = ?",
            ((*each, zlib.crc32(each.actions), last + 1 + row) for row, each in replays),
        )

        packed = np.zeros(len(seats), row_dtype(tournament.conditions))
        packed["match"], packed["repetition"], packed["seats"] = numbers, repetitions, seats
        # Nothing says that two games shared their luck, so each stands for a seed of its own.
        packed["game_seed"] = (tournament.id << 32) + repetitions
        packed["scores"], packed["seconds"], packed["moves"] = scores, np.nan, NO_MOVES
        packed["moves"][[row for row, _ in replays]] = [hashed(each.actions) for _, each in replays]
        ledger = Ledger(self._connection, tournament.id)
        for start in range(0, len(packed), _ROWS_IN_A_BATCH):
            ledger.add(packed[start : start + _ROWS_IN_A_BATCH].tobytes())

    @decoding()
    def remove(self, tournament: StoredTournament, repetitions: NDArray[Any]) -> None:
        """Deletes some games, and the entrants who then have none."""
        values = {"id": tournament.id, "repetitions": json.dumps(repetitions.tolist())}
        chosen = """matches WHERE tournament = :id
            AND repetition IN (SELECT value FROM json_each(:repetitions))"""
        self._sql(f"DELETE FROM seats WHERE match IN (SELECT id FROM {chosen})", values)
        self._sql(f"DELETE FROM {chosen}", values)
        self._sql(
            """DELETE FROM entries WHERE tournament = :id AND entrant NOT IN (
                SELECT entrant FROM seats JOIN matches ON matches.id = match WHERE tournament = :id
            )""",
            values,
        )
        ledger = Ledger(self._connection, tournament.id)
        for batch, data in list(ledger.batches()):
            packed = np.frombuffer(data, row_dtype(tournament.conditions))
            ledger.replace(batch, packed[~np.isin(packed["repetition"], repetitions)].tobytes())

    def _insert(self, statement: str, columns: Sequence[Sequence[Any]]) -> None:
        """Runs a statement with `{}` as the rows. Many rows in each run make it much faster."""
        width, size = len(columns), len(columns[0])
        values: list[Any] = [None] * (width * size)
        for place, column in enumerate(columns):
            values[place::width] = column
        row, step = f"({','.join('?' * width)})", _ROWS_IN_A_STATEMENT * width
        whole = len(values) - len(values) % step
        self._connection.executemany(
            statement.format(f"VALUES {','.join([row] * _ROWS_IN_A_STATEMENT)}"),
            (values[start : start + step] for start in range(0, whole, step)),
        )
        if rest := values[whole:]:
            self._sql(statement.format(f"VALUES {','.join([row] * (len(rest) // width))}"), rest)
