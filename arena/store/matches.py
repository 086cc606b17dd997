"""Stores and reads finished matches. Each is stored once, and either whole or not at all."""

from __future__ import annotations

import json
import math
import sqlite3
import zlib
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, Final

import numpy as np

from arena.errors import UsageError
from arena.matches.record import Curves, Forfeit, MatchRecord, MoveTime, Original, packed_array
from arena.store import packed_results
from arena.store.database import decoding, transaction
from arena.store.ledger import Ledger
from arena.store.results import Results
from arena.store.tournaments import StoredTournament, Tournaments

_PLAYED_BY: Final = """matches WHERE tournament = :tournament AND (:label IS NULL OR EXISTS (
    SELECT 1 FROM seats JOIN entrants ON entrants.id = entrant
    WHERE match = matches.id AND label = :label
))"""
"""SQL for a tournament's matches; with a label, only those in which that entrant has a seat."""


@dataclass(frozen=True)
class StoredMatch:
    """A match from the database, with the label of the entrant in each seat."""

    id: int
    tournament: int
    repetition: int
    labels: Sequence[str]
    record: MatchRecord


class Matches:
    """Reads and writes matches."""

    def __init__(self, connection: sqlite3.Connection) -> None:
        self._connection = connection
        self._sql = connection.execute

    def add(
        self,
        tournament: StoredTournament,
        finished: Iterable[tuple[int, tuple[int, ...], MatchRecord]],
    ) -> None:
        """Stores matches, each given as its repetition, the entrant ID in each seat and its record.

        A match that is already stored is skipped.
        """
        with transaction(self._connection):
            added = []
            for repetition, seating, record in finished:
                key = (tournament.id, repetition, _seating_text(seating))
                actions = record.packed_actions
                cursor = self._sql(
                    "INSERT INTO matches VALUES (NULL, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT DO NOTHING",
                    (*key, actions, record.summary, pack_details(record), zlib.crc32(actions)),
                )
                if cursor.rowcount and cursor.lastrowid:
                    added.append(
                        packed_results.FinishedMatch(cursor.lastrowid, repetition, seating, record)
                    )
            if not added:
                return
            self._connection.executemany(
                "INSERT INTO seats VALUES (?, ?, ?, ?, ?, ?)", _seat_rows(added)
            )
            self._sql(
                """UPDATE tournaments SET worst_score = :worst
                WHERE id = :id AND (worst_score IS NULL OR worst_score > :worst)""",
                {"id": tournament.id, "worst": min(min(each.record.scores) for each in added)},
            )
            if tournament.settings.end_chance:
                repetitions = {each.repetition for each in added}
                self._connection.executemany(
                    "INSERT OR IGNORE INTO random_lengths VALUES (?, ?, ?)",
                    [(tournament.id, each, tournament.rounds_in(each)) for each in repetitions],
                )
            packed = packed_results.pack(tournament.conditions, tournament.settings.seed, added)
            Ledger(self._connection, tournament.id).add(packed)

    def has(self, tournament: int, repetition: int, seating: Sequence[int]) -> bool:
        """Whether a match has been stored."""
        found = self._sql(
            "SELECT 1 FROM matches WHERE tournament = ? AND repetition = ? AND seating = ?",
            (tournament, repetition, _seating_text(seating)),
        )
        return bool(found.fetchall())

    def count(self, tournament: int, label: str | None = None) -> int:
        """How many matches a tournament has stored."""
        [(count,)] = self._sql(
            f"SELECT count(*) FROM {_PLAYED_BY}", {"tournament": tournament, "label": label}
        )
        return int(count)

    @decoding()
    def results(self, tournaments: Sequence[StoredTournament]) -> Results:
        """The results of tournaments with equal conditions, without dropped entrants' matches."""
        identities = Tournaments(self._connection).identities
        return packed_results.results(
            tournaments,
            {t.id: Ledger(self._connection, t.id).joined() for t in tournaments},
            {t.id: identities(t.id) for t in tournaments},
        )

    def with_stand_in_scores(self, results: Results) -> Results:
        """The results with what each stand-in `earned`, even if the game's lowest score was stored.

        It is NaN if no stand-in finished the match, unless a forfeit is an ordinary loss.
        """
        if results.conditions.by_outcome and results.conditions.players == 2:
            return results
        earned, rows = results.earned.copy(), np.flatnonzero(results.forfeits.any(axis=1))
        for row, details in zip(rows, self._details(results.match[rows].tolist()), strict=True):
            earned[row] = details.get("earned", math.nan)
        return replace(results, earned=earned)

    @decoding()
    def get(self, match: int) -> StoredMatch:
        """One match, with its actions and output."""
        found = self._sql(
            """SELECT tournament, repetition, actions, summary, details, checksum
            FROM matches WHERE id = ?""",
            (str(match),),
        ).fetchall()
        if not found:
            raise UsageError(f"the database has no match {match}")
        [(tournament, repetition, actions, summary, packed, checksum)] = found
        if checksum != zlib.crc32(actions):
            raise ValueError(f"the moves of match {match} fail their checksum")
        seats = self._sql(
            "SELECT agent, score, seconds FROM results WHERE match = ? ORDER BY seat", (match,)
        )
        labels, scores, seconds = zip(*seats, strict=True)
        details = _unpack_details(packed)
        record = MatchRecord(
            scores=tuple(math.nan if score is None else score for score in scores),
            measures=details.get("measures", {}),
            curves=details.get("curves", {}),
            packed_actions=actions,
            forfeits=tuple(Forfeit(*each) for each in details.get("forfeits", ())),
            summary=summary,
            output=details.get("output", ""),
            seconds=() if None in seconds else seconds,
            earned=details.get("earned", ()),
            original=Original(*details["original"]) if "original" in details else None,
            move_times=tuple(MoveTime(*each) for each in details.get("move_times", ())),
        )
        return StoredMatch(match, tournament, repetition, labels, record)

    def curves(self, matches: Sequence[int]) -> Iterator[Curves]:
        """The curves of each of some matches, in the order given. Their actions are not read."""
        return (details.get("curves", {}) for details in self._details(matches))

    @decoding()
    def action_count(self, match: int) -> int:
        """How many actions a match has."""
        [(actions,)] = self._sql("SELECT actions FROM matches WHERE id = ?", (match,))
        return len(packed_array(actions))

    def ids(self, tournament: int) -> list[int]:
        """The IDs of a tournament's matches, in the order of storing."""
        rows = self._sql("SELECT id FROM matches WHERE tournament = ? ORDER BY id", (tournament,))
        return [match for (match,) in rows]

    def listing(
        self, tournament: int, last: int | None = None, label: str | None = None
    ) -> list[dict[str, Any]]:
        """A tournament's matches as plain data, in the order of storing; or the `last` of them."""
        rows = self._sql(
            f"""SELECT match, repetition, summary, agent, score, forfeit FROM results
            WHERE match IN (SELECT id FROM {_PLAYED_BY} ORDER BY id DESC LIMIT :last)
            ORDER BY match, seat""",
            {"tournament": tournament, "label": label, "last": last or -1},
        )
        listed: dict[int, dict[str, Any]] = {}
        for match, repetition, summary, agent, score, forfeit in rows:
            if match not in listed:
                listed[match] = {"match": match, "repetition": repetition, "summary": summary}
                listed[match] |= {"agents": [], "scores": [], "forfeits": []}
            for key, value in (("agents", agent), ("scores", score), ("forfeits", forfeit)):
                listed[match][key].append(value)
        return list(listed.values())

    def counts_by_entrant(self) -> dict[tuple[int, int], int]:
        """The number of stored matches for each tournament's id and entrant's id."""
        rows = self._sql(
            """SELECT tournament, entrant, count(DISTINCT match)
            FROM seats JOIN matches ON matches.id = match GROUP BY tournament, entrant"""
        )
        return {(tournament, entrant): count for tournament, entrant, count in rows}

    def _details(self, matches: Sequence[int]) -> Iterator[Any]:
        rows = self._sql(
            """SELECT details FROM json_each(?) AS asked JOIN matches ON matches.id = asked.value
            ORDER BY asked.key""",
            (json.dumps(matches),),
        )
        return (_unpack_details(packed) for (packed,) in rows)


def _seating_text(seating: Sequence[int]) -> str:
    return ",".join(map(str, seating))


def _seat_rows(matches: Iterable[packed_results.FinishedMatch]) -> Iterator[tuple[Any, ...]]:
    """The rows of the table `seats` for some matches."""
    for match, _, seating, record in matches:
        reasons = record.forfeit_reasons
        for seat, entrant in enumerate(seating):
            seconds = record.seconds[seat] if record.seconds else None
            yield match, seat, entrant, record.scores[seat], reasons.get(seat), seconds


def pack_details(record: MatchRecord) -> bytes | None:
    """The parts of a record that have no column of their own, as compressed JSON."""
    texts = record.output or record.original
    if not (record.measures or record.curves or record.forfeits or record.move_times or texts):
        return None
    curves = {
        name: [[float(f"{point:.5g}") for point in curve] for curve in by_seat]
        for name, by_seat in record.curves.items()
    }
    details = {
        "measures": record.measures,
        "curves": curves,
        "forfeits": record.forfeits,
        "output": record.output,
        "earned": record.earned,
        "original": record.original,
        "move_times": record.move_times,
    }
    present = {key: value for key, value in details.items() if value}
    return zlib.compress(json.dumps(present, separators=(",", ":")).encode())


@decoding()
def _unpack_details(packed: bytes | None) -> Any:
    return json.loads(zlib.decompress(packed)) if packed else {}
