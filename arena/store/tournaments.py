"""Stores and reads tournaments, with their conditions, settings and entrants."""

from __future__ import annotations

import json
import os
import sqlite3
from dataclasses import asdict, astuple, dataclass, field
from typing import Any, Final

from arena.entrants.entry import Entry, Identity, as_text
from arena.entrants.stored_options import options_json
from arena.errors import UsageError
from arena.matches.conditions import Conditions
from arena.matches.lengths import match_length
from arena.matches.seeds import game_seed
from arena.matches.settings import Settings
from arena.store.database import decoding

_COLUMNS: Final = ("title", "game", "options", "version", "rounds", "move_time")
"""The fields of `Conditions` that have columns of their own. The others are JSON in `facts`."""
_ENTRY_FACTS: Final = (
    "detail",
    "submitter",
    "roster_id",
    "owns_folder",
    "is_submission",
    "label_from",
    "run_of",
)
"""The fields of `Entry` that are JSON in the column `entries.facts`."""


@dataclass(frozen=True)
class StoredTournament:
    """A tournament, without its matches."""

    id: int
    conditions: Conditions
    conditions_id: int = field(repr=False)
    game: str
    """A spec from which the game can be loaded again. It is empty for a class from a script."""
    settings: Settings
    started: str
    finished: bool
    suite: int | None
    """If the tournament is part of a suite, the ID of that suite's first tournament."""

    @property
    def seed(self) -> int | None:
        """None if the tournament was imported."""
        return None if self.conditions.imported else self.settings.seed

    def rounds_in(self, repetition: int) -> int:
        """How many rounds the matches of a repetition have."""
        settings = self.settings
        seed = game_seed(settings.seed, repetition)
        return match_length(settings.rounds, settings.end_chance, seed)


class Tournaments:
    """Reads and writes tournaments. The caller holds a transaction around writes."""

    def __init__(self, connection: sqlite3.Connection) -> None:
        self._sql = connection.execute

    def add(self, conditions: Conditions, game: str, settings: Settings) -> int:
        """Stores a tournament and returns its number."""
        [(tournament,)] = self._sql(
            "INSERT INTO tournaments (board, game, settings) VALUES (?, ?, ?) RETURNING id",
            (self._conditions_id(conditions), game, options_json(asdict(settings))),
        )
        return int(tournament)

    def link_suite(self, tournaments: list[int]) -> None:
        """Marks tournaments as the games of one suite."""
        for tournament in tournaments:
            self._sql("UPDATE tournaments SET suite = ? WHERE id = ?", (tournaments[0], tournament))

    def enter(self, tournament: int, entry: Entry, *, in_place_of: int | None = None) -> None:
        """Stores an entry, which may be dropped, or updates the one with the same identity.

        It goes after the other entrants, unless it replaces the one whose ID is `in_place_of`.
        """
        [(entrant,)] = self._sql(
            """INSERT INTO entrants (label, name, options, version) VALUES (?, ?, ?, ?)
            ON CONFLICT DO UPDATE SET label = label RETURNING id""",
            astuple(entry.identity),
        )
        [(place,)] = self._sql(
            """SELECT coalesce(max(place) FILTER (WHERE entrant = ?), max(place) + 1, 0)
            FROM entries WHERE tournament = ?""",
            (in_place_of, tournament),
        )
        if in_place_of not in (None, entrant):
            self._sql(
                "UPDATE entries SET dropped = 'replaced' WHERE tournament = ? AND entrant = ?",
                (tournament, in_place_of),
            )
            # An entry with no version only held the place of somebody whose bot did not load.
            self._sql(
                """DELETE FROM entries WHERE tournament = ?
                AND entrant = (SELECT id FROM entrants WHERE id = ? AND version = '')""",
                (tournament, in_place_of),
            )
        facts = json.dumps({name: getattr(entry, name) for name in _ENTRY_FACTS})
        options = options_json(entry.options)
        self._sql(
            """INSERT INTO entries
                (tournament, entrant, target, options, place, dropped, facts, entered)
            VALUES (?, ?, ?, ?, ?, ?, ?, strftime('%Y-%m-%dT%H:%M:%SZ'))
            ON CONFLICT DO UPDATE SET target = excluded.target, place = excluded.place,
                dropped = excluded.dropped, facts = excluded.facts,
                entered = iif(dropped ISNULL OR excluded.dropped NOTNULL,
                    entered, excluded.entered)""",
            (tournament, entrant, _storable(entry.target), options, place, entry.dropped, facts),
        )

    def forget_absentees(self, tournament: int) -> None:
        """Removes the people who had handed nothing in, before that list is made again."""
        self._sql("DELETE FROM entries WHERE tournament = ? AND dropped = 'absent'", (tournament,))

    def set_settings(self, tournament: int, settings: Settings) -> None:
        values = (options_json(asdict(settings)), tournament)
        self._sql("UPDATE tournaments SET settings = ? WHERE id = ?", values)

    def set_conditions(self, tournament: int, conditions: Conditions) -> None:
        values = (self._conditions_id(conditions), tournament)
        self._sql("UPDATE tournaments SET board = ? WHERE id = ?", values)

    def set_finished(self, tournament: int, finished: bool) -> None:
        self._sql("UPDATE tournaments SET finished = ? WHERE id = ?", (finished, tournament))

    def set_matches_aside(self, tournament: int) -> None:
        """Empties a tournament, by moving its matches to a copy of it with a negative ID.

        There they keep their seed, and so still replay. No list or pooled leaderboard has the copy.
        """
        [(copy,)] = self._sql(
            """INSERT INTO tournaments (id, board, game, settings, started, finished, worst_score)
            SELECT (SELECT min(0, min(id)) - 1 FROM tournaments),
                board, game, settings, started, finished, worst_score
            FROM tournaments WHERE id = ? RETURNING id""",
            (tournament,),
        )
        columns = "entrant, target, options, place, dropped, entered, facts"
        self._sql(
            f"""INSERT INTO entries (tournament, {columns})
            SELECT ?, {columns} FROM entries WHERE tournament = ? ORDER BY id""",
            (copy, tournament),
        )
        for table in ("matches", "ledger", "random_lengths"):
            self._sql(f"UPDATE {table} SET tournament = ? WHERE tournament = ?", (copy, tournament))
        self._sql("UPDATE tournaments SET worst_score = NULL WHERE id = ?", (tournament,))

    def all(self) -> list[StoredTournament]:
        """Every tournament, oldest first."""
        return self._select("WHERE tournaments.id > 0 ORDER BY tournaments.id")

    def get(self, tournament: int | None) -> StoredTournament:
        """The tournament with this ID, or the latest one if the ID is None."""
        if tournament is None:
            found = self._select("ORDER BY tournaments.id DESC LIMIT 1")
        else:
            found = self._select("WHERE tournaments.id = ?", str(tournament))
        if not found:
            which = "no tournament yet" if tournament is None else f"no tournament {tournament}"
            raise UsageError(f"the database has {which}")
        return found[0]

    def with_suite(self, tournament: StoredTournament) -> list[StoredTournament]:
        """The tournament, with the others of its suite if it has one."""
        suite = self._select("WHERE suite = ? ORDER BY tournaments.id", tournament.suite)
        return suite or [tournament]

    @decoding()
    def entrants(self, tournament: int, *, dropped_too: bool = False) -> list[Entry]:
        """A tournament's entrants in the order of entry."""
        rows = self._sql(
            """SELECT entrant, label, name, entrants.options, version,
                target, entries.options, dropped, entered, facts
            FROM entries JOIN entrants ON entrants.id = entrant
            WHERE tournament = ? AND (dropped IS NULL OR ?) ORDER BY place, entries.id""",
            (tournament, dropped_too),
        )
        return [
            Entry(
                Identity(*identity),
                os.fsdecode(target),
                json.loads(given),
                entrant,
                dropped,
                entered,
                **json.loads(facts),
            )
            for entrant, *identity, target, given, dropped, entered, facts in rows
        ]

    def identities(self, tournament: int) -> dict[int, Identity]:
        """The identities of a tournament's current entrants by their IDs, in the order of entry."""
        rows = self._sql(
            """SELECT entrant, label, name, entrants.options, version
            FROM entries JOIN entrants ON entrants.id = entrant
            WHERE tournament = ? AND dropped IS NULL ORDER BY place, entries.id""",
            (tournament,),
        )
        return {entrant: Identity(*identity) for entrant, *identity in rows}

    @decoding()
    def _conditions_id(self, conditions: Conditions) -> int:
        """The ID of the row that holds these conditions. The row is added if there is none.

        Rows are compared after decoding, so one that was stored before a field of `Conditions`
        existed is still found.
        """
        columns = ", ".join(_COLUMNS)
        candidates = self._sql(
            f"SELECT id, facts, {columns} FROM boards WHERE game = ? AND options = ?",
            (conditions.game, conditions.options),
        )
        for number, *stored in candidates.fetchall():
            if _conditions(*stored) == conditions:
                return int(number)
        facts = asdict(conditions)
        values = [facts.pop(column) for column in _COLUMNS]
        [(number,)] = self._sql(
            f"INSERT INTO boards (facts, {columns}) VALUES (?, ?, ?, ?, ?, ?, ?) RETURNING id",
            (options_json(facts), *values),
        )
        return int(number)

    @decoding()
    def _select(self, clause: str, *values: object) -> list[StoredTournament]:
        rows = self._sql(
            f"""SELECT tournaments.id, board, tournaments.game, settings, started, finished, suite,
                facts, {", ".join(f"boards.{column}" for column in _COLUMNS)}
            FROM tournaments JOIN boards ON boards.id = board {clause}""",
            values,
        )
        return [
            StoredTournament(
                number,
                _conditions(*conditions),
                conditions_id,
                game,
                Settings(**json.loads(settings)),
                started,
                bool(finished),
                suite,
            )
            for number, conditions_id, game, settings, started, finished, suite, *conditions in rows
        ]


def _conditions(facts: str, *columns: Any) -> Conditions:
    return Conditions.from_stored(dict(zip(_COLUMNS, columns, strict=True)) | json.loads(facts))


def _storable(path: str) -> str | bytes:
    """A path as text, or as its bytes if they are not valid UTF-8, which SQLite's text must be."""
    return path if as_text(path) == path else os.fsencode(path)
