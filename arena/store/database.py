"""Opens a database safely: another program's file, or a newer arena's, is never written."""

from __future__ import annotations

import os
import shlex
import shutil
import sqlite3
import time
import zlib
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Final, Literal, TypeAlias

from arena.errors import ArenaError, with_notes
from arena.store.schema import APPLICATION_ID, FIRST_FORMAT, current_format, migrate

DatabaseName: TypeAlias = str | os.PathLike[str] | None

DEFAULT_PATH: Final = "leaderboards/arena.db"
_SECONDS_TO_WAIT: Final = 120
_BEHIND_STANDINGS: Final = ("boards", "entrants", "tournaments", "entries", "ledger")
_ROOM_FOR_A_LOG: Final = 2**16


class _Connection(sqlite3.Connection):
    file: Path
    """Where the database is, even if this is a copy of it in memory."""


def database_path(path: DatabaseName) -> Path:
    """The path given, or else `ARENA_DB`, or else the default."""
    return Path(path or os.environ.get("ARENA_DB") or DEFAULT_PATH).expanduser()


@contextmanager
def open_database(
    name: DatabaseName, purpose: Literal["read", "resume", "create"] = "read"
) -> Iterator[sqlite3.Connection]:
    """Yields an up-to-date database. Except to `create`, a missing file is an empty one."""
    path = database_path(name)
    try:
        if purpose == "create":
            _make_room(path)
        elif purpose == "resume" and path.exists() and (obstacle := _obstacle_to_writing(path)):
            raise ArenaError(obstacle)
        version = _format_version(path) if path.exists() else 0
        in_place = purpose == "create" or bool(version)
        with closing(_open(path, in_place, version)) as connection:
            # With a write-ahead log, this risks the last commits to a power cut but never the file.
            connection.execute("PRAGMA synchronous = NORMAL")
            if purpose == "resume":
                # Its index says what has been played. It is too large to check at each reading.
                _check_integrity(connection, ["matches"])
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
    assert isinstance(connection, _Connection)
    return connection.file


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
    if obstacle := _obstacle_to_writing(path):
        raise ArenaError(f"{obstacle}: name another with --db")


def _obstacle_to_writing(path: Path) -> str | None:
    folder = path.resolve().parent
    if not os.access(folder, os.W_OK):
        return f"the folder of the database {path} is read-only"
    if path.exists() and not os.access(path, os.W_OK):
        return f"the database {path} is read-only"
    if shutil.disk_usage(folder).free < _ROOM_FOR_A_LOG:
        return f"the disk of the database {path} is full"
    return None


def _open(path: Path, in_place: bool, version: int) -> _Connection:
    """Migrates the file, or if that cannot be written, a copy in memory."""
    is_old = version < current_format()
    is_copy = in_place and is_old and bool(_obstacle_to_writing(path))
    connection = _connect(path if in_place and not is_copy else None)
    connection.file = path.resolve()
    try:
        if is_copy:
            with closing(_connect(path, "ro")) as original:
                original.backup(connection)
        if is_old:
            _use_write_ahead_log(connection)
            with transaction(connection):
                migrate(connection)
    except BaseException:
        connection.close()
        raise
    return connection


def _connect(path: Path | None, mode: str = "rwc") -> _Connection:
    address = ":memory:"
    if path is not None:
        address, log = f"{path.resolve().as_uri()}?mode={mode}", Path(f"{path.resolve()}-wal")
        # Even a reader writes the log's index, but with no log none is needed.
        if _obstacle_to_writing(path) and not (log.exists() and log.stat().st_size):
            address += "&immutable=1"
    return sqlite3.connect(
        address, _SECONDS_TO_WAIT, isolation_level=None, factory=_Connection, uri=True
    )


@decoding()
def _format_version(path: Path) -> int:
    """The format of an existing file, or 0 if it is empty."""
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
        if version < FIRST_FORMAT:
            raise ArenaError(
                f"{path} is in format {version}, which no release of arena has written"
            )
        if version > current_format():
            raise ArenaError(f"{path} is from a newer arena, and was left as it is: upgrade arena")
        _check_integrity(connection, _BEHIND_STANDINGS)
    return int(version)


def _check_integrity(connection: sqlite3.Connection, tables: Iterable[str]) -> None:
    """A damaged row can read as a missing one, which would quietly change the standings."""
    for table in tables:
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
