"""Opens a database safely: another program's file, or a newer arena's, is never written."""

from __future__ import annotations

import os
import shlex
import sqlite3
import time
import zlib
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Final, TypeAlias

from arena.errors import ArenaError, with_notes
from arena.store.schema import APPLICATION_ID, MIGRATIONS, migrate

DatabaseName: TypeAlias = str | os.PathLike[str] | None

DEFAULT_PATH: Final = "leaderboards/arena.db"
_SECONDS_TO_WAIT: Final = 120
_BEHIND_STANDINGS: Final = ("boards", "entrants", "tournaments", "entries", "ledger")


def database_path(path: DatabaseName) -> Path:
    """The path given, or else `ARENA_DB`, or else the default."""
    return Path(path or os.environ.get("ARENA_DB") or DEFAULT_PATH).expanduser()


@contextmanager
def open_database(name: DatabaseName, *, create: bool = False) -> Iterator[sqlite3.Connection]:
    """Yields an up-to-date database. Without `create`, a missing file reads as an empty one."""
    path = database_path(name)
    try:
        version = _format_version(path) if path.exists() else 0
        if create:
            _make_room(path)
        with closing(_connect(path if version or create else None)) as connection:
            if version < len(MIGRATIONS):
                _use_write_ahead_log(connection)
                with transaction(connection):
                    migrate(connection)
            # With a write-ahead log, this risks the last commits to a power cut but never the file.
            connection.execute("PRAGMA synchronous = NORMAL")
            yield connection
    except sqlite3.Error as error:
        raise ArenaError(with_notes(f"cannot use the database {path}: {error}", error)) from error


@contextmanager
def decoding() -> Iterator[None]:
    """Around the reading of stored values, since SQLite checks its structure but not its data."""
    try:
        yield
    except ArenaError:
        raise
    except (ValueError, TypeError, LookupError, zlib.error) as error:
        raise sqlite3.DatabaseError(f"it is damaged ({error})") from error


@contextmanager
def transaction(connection: sqlite3.Connection) -> Iterator[None]:
    """All or nothing. It takes the write lock first, so that it waits for another writer."""
    connection.execute("BEGIN IMMEDIATE")
    with connection:
        yield


def file_of(connection: sqlite3.Connection) -> Path:
    """Where a database is."""
    [(file,)] = connection.execute("SELECT file FROM pragma_database_list WHERE name = 'main'")
    return Path(file)


def resume_command(connection: sqlite3.Connection, tournament: int) -> str:
    """What to type to go on with a tournament of this database."""
    file = file_of(connection)
    elsewhere = file != database_path(None).resolve()
    return shlex.join(["arena", "resume", str(tournament), *["--db", str(file)] * elsewhere])


def _make_room(path: Path) -> None:
    """SQLite would say only that it is unable to open the file."""
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise ArenaError(
            f"cannot make the folder of the database {path}: {error.strerror}"
        ) from None
    if not os.access(path.parent, os.W_OK):
        raise ArenaError(f"the folder of the database {path} is read-only: name another with --db")


def _connect(path: Path | None, mode: str = "rwc") -> sqlite3.Connection:
    address = ":memory:"
    if path is not None:
        address = f"{path.resolve().as_uri()}?mode={mode}"
        # A read-only folder has no room for the log's index, and with no log none is needed.
        if not os.access(path.parent, os.W_OK) and not Path(f"{path}-wal").exists():
            address += "&immutable=1" * path.exists()
    return sqlite3.connect(address, _SECONDS_TO_WAIT, isolation_level=None, uri=True)


def _format_version(path: Path) -> int:
    """How many migrations an existing file has had; 0 if it is empty."""
    foreign = ArenaError(f"{path} is not an arena database, so it was left as it is")
    if not path.is_file():
        raise foreign
    with closing(_connect(path, "ro")) as connection:
        try:
            application, version, tables = connection.execute(
                """SELECT application_id, user_version, (SELECT count(*) FROM sqlite_master)
                FROM pragma_application_id, pragma_user_version"""
            ).fetchone()
        except sqlite3.DatabaseError as error:
            raise (foreign if error.sqlite_errorname == "SQLITE_NOTADB" else error) from None
        # SQLite takes a file of one byte for an empty database.
        if not (application or version or tables or path.stat().st_size == 1):
            return 0
        if application != APPLICATION_ID:
            raise foreign
        applied = {name for (name,) in connection.execute("SELECT name FROM _sqlite_migrations")}
        if version > len(MIGRATIONS) or applied - {None, *MIGRATIONS}:
            raise ArenaError(f"{path} is from a newer arena, and was left as it is: upgrade arena")
        _check_integrity(connection)
    return int(version)


def _check_integrity(connection: sqlite3.Connection) -> None:
    """A damaged row can read as a missing one, which would quietly change the standings."""
    for table in _BEHIND_STANDINGS:
        if connection.execute(f"PRAGMA integrity_check({table})").fetchall() != [("ok",)]:
            raise sqlite3.DatabaseError(f"it is damaged (in the table {table})")


def _use_write_ahead_log(connection: sqlite3.Connection) -> None:
    """SQLite does not wait for the lock that this needs, which two first runs both want."""
    give_up = time.monotonic() + _SECONDS_TO_WAIT
    while True:
        try:
            connection.execute("PRAGMA journal_mode = WAL")
        except sqlite3.OperationalError as error:
            if not error.sqlite_errorname.startswith("SQLITE_BUSY") or time.monotonic() > give_up:
                raise
            time.sleep(0.01)
        else:
            return
