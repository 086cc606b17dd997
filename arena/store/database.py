"""Opens a database safely. A file from another program, or from a newer arena, is never written."""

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
_TABLES_FOR_STANDINGS: Final = ("boards", "entrants", "tournaments", "entries", "ledger")
_MIN_FREE_BYTES: Final = 2**16


class _Connection(sqlite3.Connection):
    file: Path
    """The database's file. For a copy in memory, it is the file that was copied."""


def database_path(path: DatabaseName) -> Path:
    """The path that was given, or else the variable `ARENA_DB`, or else the default path."""
    return Path(os.path.expanduser(path or os.environ.get("ARENA_DB") or DEFAULT_PATH))


@contextmanager
def open_database(
    name: DatabaseName, purpose: Literal["read", "resume", "create"] = "read"
) -> Iterator[sqlite3.Connection]:
    """Yields a connection to a database, migrated to the current format.

    Only the purpose `create` makes a missing file. For the others, it reads as an empty database.
    """
    path = database_path(name)
    try:
        if purpose == "create":
            _prepare_folder(path)
        elif purpose == "resume" and path.exists() and (obstacle := _why_unwritable(path)):
            raise ArenaError(obstacle)
        version = _format_version(path) if path.exists() else 0
        in_place = purpose == "create" or bool(version)
        with closing(_open(path, in_place, version)) as connection:
            # With a write-ahead log, a power cut can then lose the last few commits, but it
            # cannot corrupt the file.
            connection.execute("PRAGMA synchronous = NORMAL")
            if purpose == "resume":
                # A resume trusts this table's index to say which matches have been played. The
                # table is too large to check every time that the database is opened.
                _check_integrity(connection, ["matches"])
            yield connection
    except sqlite3.Error as error:
        cause = " ".join(str(error).split())  # It may quote many lines of a damaged schema.
        raise ArenaError(with_notes(f"cannot use the database {path}: {cause}", error)) from error


@contextmanager
def decoding() -> Iterator[None]:
    """Reports a stored value that cannot be decoded as damage to the database.

    SQLite checks the structure of its file, but not the values in it.
    """
    try:
        yield
    except ArenaError:
        raise
    except (ValueError, TypeError, LookupError, zlib.error) as error:
        raise sqlite3.DatabaseError(f"it is damaged ({error})") from error


@contextmanager
def transaction(connection: sqlite3.Connection) -> Iterator[None]:
    """Commits all of a block's writes or none. It first waits for any other writer to finish."""
    connection.execute("BEGIN IMMEDIATE")
    with connection:
        yield


@contextmanager
def snapshot(connection: sqlite3.Connection) -> Iterator[None]:
    """Lets a block read the database as it stands now, even while a tournament adds to it."""
    connection.execute("BEGIN")
    with connection:
        yield


def file_of(connection: sqlite3.Connection) -> Path:
    """The path of the database that a connection from `open_database` reads."""
    assert isinstance(connection, _Connection)
    return connection.file


def is_writable(connection: sqlite3.Connection) -> bool:
    """Whether the file of a connection from `open_database` can be written."""
    return not _why_unwritable(file_of(connection))


def resume_command(connection: sqlite3.Connection, tournament: int) -> str:
    """The command line that resumes a tournament of this database."""
    file = file_of(connection)
    words = ["arena", "resume", str(tournament)]
    if file != database_path(None).resolve():
        words += ["--db", str(file)]
    return shlex.join(words)


def _prepare_folder(path: Path) -> None:
    """Makes the database's folder, and raises a clear error if the file cannot be written there.

    SQLite's own error would say only that it is unable to open the file.
    """
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise ArenaError(
            f"cannot make the folder of the database {path}: {error.strerror}"
        ) from None
    if obstacle := _why_unwritable(path):
        raise ArenaError(f"{obstacle}: name another with --db")


def _why_unwritable(path: Path) -> str | None:
    """The reason that the database cannot be written, or None if it can be."""
    folder = path.resolve().parent
    if not os.access(folder, os.W_OK):
        return f"the folder of the database {path} is read-only"
    if path.exists() and not os.access(path, os.W_OK):
        return f"the database {path} is read-only"
    if shutil.disk_usage(folder).free < _MIN_FREE_BYTES:
        return f"the disk of the database {path} is full"
    return None


def _open(path: Path, in_place: bool, version: int) -> _Connection:
    """Connects and migrates. An old file that cannot be written is copied to memory first."""
    is_old = version < current_format()
    is_copy = in_place and is_old and bool(_why_unwritable(path))
    connection = _connect(path if in_place and not is_copy else None)
    connection.file = path.resolve()
    try:
        if is_copy:
            with closing(_connect(path, "ro")) as original:
                original.backup(connection)
        if is_old:
            _use_write_ahead_log(connection)
            with decoding(), transaction(connection):
                migrate(connection)
    except BaseException:
        connection.close()
        raise
    return connection


def _connect(path: Path | None, mode: str = "rwc") -> _Connection:
    address = ":memory:"
    if path is not None:
        address, log = f"{path.resolve().as_uri()}?mode={mode}", Path(f"{path.resolve()}-wal")
        # Even a reader writes an index of the write-ahead log, unless the file is opened as
        # immutable. That is safe only while the log is empty.
        if _why_unwritable(path) and not (log.exists() and log.stat().st_size):
            address += "&immutable=1"
    return sqlite3.connect(
        address,
        timeout=_SECONDS_TO_WAIT,
        isolation_level=None,
        check_same_thread=False,  # The server's threads take turns with a connection.
        factory=_Connection,
        uri=True,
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
        _check_integrity(connection, _TABLES_FOR_STANDINGS)
    return int(version)


def _check_integrity(connection: sqlite3.Connection, tables: Iterable[str]) -> None:
    """Raises if a table is damaged. Otherwise lost rows would silently change the standings."""
    for table in tables:
        if connection.execute(f"PRAGMA integrity_check({table})").fetchall() != [("ok",)]:
            raise sqlite3.DatabaseError(f"it is damaged (in the table {table})")


def _use_write_ahead_log(connection: sqlite3.Connection) -> None:
    """Switches to write-ahead logging, and retries while another process holds the lock.

    SQLite's busy timeout does not cover this lock, which two first runs can want at once.
    """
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
