"""Tracks which tournaments are being played now, so that two runs never play the same one.

A run locks a hidden file beside the database. The operating system releases the lock however the
run ends, so a run that was killed can be told from one that is still going.
"""

from __future__ import annotations

import fcntl
import logging
import os
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from arena.errors import ArenaError
from arena.store.database import file_of
from arena.store.tournaments import StoredTournament

log = logging.getLogger("arena")


@contextmanager
def lock_tournament(connection: sqlite3.Connection, tournament: StoredTournament) -> Iterator[None]:
    """Holds the lock on a tournament and its suite. It first waits for any other run of them."""
    path = _lock_file(connection, tournament)
    while True:
        try:
            file = path.open("ab")
        except OSError as error:
            raise ArenaError(f"cannot write in {path.parent}: {error.strerror}") from None
        with file:
            if not _lock(file, fcntl.LOCK_EX):
                log.warning("Another run is playing tournament %d; waiting for it", tournament.id)
                fcntl.flock(file, fcntl.LOCK_EX)
            # The run that we waited for deletes its file. In that case, lock a new one.
            if os.fstat(file.fileno()).st_nlink:
                try:
                    yield
                finally:
                    path.unlink(missing_ok=True)
                return


def is_locked(connection: sqlite3.Connection, tournament: StoredTournament) -> bool:
    """Whether a run is playing a tournament or its suite."""
    try:
        with _lock_file(connection, tournament).open("rb") as file:
            return not _lock(file, fcntl.LOCK_SH)
    except FileNotFoundError:
        return False


def _lock_file(connection: sqlite3.Connection, tournament: StoredTournament) -> Path:
    database = file_of(connection)
    return database.with_name(f".{database.name}-{tournament.suite or tournament.id}.lock")


def _lock(file: IO[bytes], kind: int) -> bool:
    """Takes a lock if that needs no waiting, and returns whether it did."""
    try:
        fcntl.flock(file, kind | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True
