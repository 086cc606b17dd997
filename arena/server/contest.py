"""A ladder's game, entrants and state, which all the server's threads share."""

from __future__ import annotations

import secrets
import sqlite3
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace

from arena.entrants.entry import Entry, Identity, current_entries
from arena.entrants.games import GameChoice
from arena.entrants.submissions.unpacking import unpacked_folder
from arena.errors import UsageError
from arena.matches.settings import MAX_SEED
from arena.runtime.bots.source import BotSource
from arena.store import StoredTournament, Tournaments
from arena.store.database import file_of, transaction
from arena.store.ladder import LadderState, LadderStore, StateField
from arena.store.uploads import UPLOADED, StoredUpload, UploadedBot, Uploads, Verdict


def private_seed() -> int:
    """A seed of the greatest length. Bots see hashes of it, and may have weeks to try them all."""
    return secrets.randbelow(MAX_SEED)


class Contest:
    """Reads and changes a ladder. Its methods may be called from any thread."""

    def __init__(
        self, connection: sqlite3.Connection, tournament: StoredTournament, game: GameChoice
    ) -> None:
        self.tournament, self.game = tournament, game
        self.rules = game.build()
        self.database = file_of(connection)
        self.unpacked = unpacked_folder(self.database)
        self._connection, self._lock = connection, threading.RLock()
        self.state = self._stored_state()
        self._loaded: dict[Identity, Entry] = {}
        for upload in Uploads(connection).all():
            if upload.bot:
                self.load(self._entry_of(upload.label, upload.bot))

    @contextmanager
    def reading(self) -> Iterator[sqlite3.Connection]:
        with self._lock:
            yield self._connection

    @contextmanager
    def writing(self) -> Iterator[sqlite3.Connection]:
        with self._lock:
            with transaction(self._connection):
                yield self._connection
            self.state = self._stored_state()

    @property
    def hides_nothing(self) -> bool:
        """Whether a spectator of a match learns no more than its players do."""
        return self.rules.spec.searchable or self.rules.spec.payoffs is not None

    def set(self, field: StateField, value: object) -> None:
        with self.writing() as connection:
            LadderStore(connection).set(field, value)

    def entries(self) -> dict[str, Entry]:
        """The latest entry under each label, whether or not it is playing."""
        with self.reading() as connection:
            stored = Tournaments(connection).entrants(self.tournament.id, dropped_too=True)
        return {entry.label: entry for entry in current_entries(stored)}

    def load(self, entry: Entry) -> None:
        """Keeps an entry whose code is known, for `playable`."""
        self._loaded[entry.identity] = entry

    def playable(self, stored: Iterable[Entry]) -> dict[int, Entry]:
        """Stored entries by their ids, with the code that a worker needs."""
        try:
            return {entry.id: self._loaded[entry.identity] for entry in stored}
        except KeyError as error:
            raise UsageError(f"{error.args[0].label} has changed, or does not load") from None

    def record_verdict(self, upload: StoredUpload, verdict: Verdict) -> None:
        """Stores what a check found. A bot that has passed takes its author's place at once."""
        with self.writing() as connection:
            Uploads(connection).set_verdict(upload.id, verdict)
            if verdict.bot:
                self.load(entry := self._entry_of(upload.label, verdict.bot))
                old = self.entries().get(upload.label)
                Tournaments(connection).enter(
                    self.tournament.id, entry, in_place_of=old.id if old else None
                )

    def set_removed(self, label: str, is_removed: bool) -> None:
        """Takes a bot and its matches out of the standings, or puts them back."""
        with self.writing() as connection:
            if (entry := self.entries().get(label)) is None:
                raise UsageError(f"there is no bot {label!r:.80}")
            if not is_removed:
                self.playable([entry])
            changed = replace(entry, dropped="withdrawn" if is_removed else None)
            Tournaments(connection).enter(self.tournament.id, changed)

    def _stored_state(self) -> LadderState:
        state = LadderStore(self._connection).state()
        assert state is not None
        return state

    def _entry_of(self, label: str, bot: UploadedBot) -> Entry:
        """An upload's entry. It is always confined, and shows nothing that its code has chosen."""
        files = {self.unpacked / name: digest for name, digest in bot.files.items()}
        source = BotSource(
            self.unpacked / bot.file,
            bot.class_name,
            confined=True,
            own_files=tuple(files),
            owns_folder=True,
        )
        return Entry(
            Identity(label, UPLOADED, "{}", bot.version),
            str(source),
            {},
            submitter=UPLOADED,
            owns_folder=True,
            label_from="folder",
            source=source,
            files=files,
            fixed_files=tuple(files),
            libraries=tuple(bot.libraries),
        )
