"""Follows standings while their tournaments are being played."""

from __future__ import annotations

import json
import sys
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, Any, Final, NamedTuple

from arena.display.output import print_tables
from arena.display.tables import Table
from arena.errors import ArenaError

if TYPE_CHECKING:
    from arena.store import StoredTournament
    from arena.store.database import DatabaseName

_POLL_SECONDS: Final = 1.0
_SLEEP_PER_CPU_SECOND: Final = 9


class Snapshot(NamedTuple):
    """The standings at one moment."""

    tables: Sequence[Table]
    document: Any
    unfinished: StoredTournament | None
    """The tournament that is not over yet, or None once the standings are final."""


def follow(snapshots: Iterable[Snapshot], table_format: str) -> None:
    """Prints each snapshot. A terminal is redrawn in place, and JSON is one object a line."""
    if table_format == "table" and sys.stdout.isatty():
        from rich.live import Live

        from arena.display.terminal import to_rich

        with Live(auto_refresh=False) as live:
            for snapshot in snapshots:
                live.update(to_rich(snapshot.tables), refresh=True)
        return
    for snapshot in snapshots:
        if table_format == "json":
            print(json.dumps(snapshot.document, allow_nan=False), flush=True)
        else:
            print_tables(snapshot.tables, table_format, snapshot.document)
            print(end="\n" if snapshot.unfinished else "", flush=True)


def changes(read: Callable[[], Snapshot], db: DatabaseName) -> Iterator[Snapshot]:
    """Each snapshot that differs from the one before, until play has finished or stopped."""
    shown, stopped = None, None
    while True:
        start = time.process_time()
        snapshot = read()
        if not snapshot.unfinished or snapshot.document != shown:
            shown = snapshot.document
            yield snapshot
        if not (tournament := snapshot.unfinished):
            return
        command = _command_if_stopped(tournament, db)
        # It must look stopped twice in a row, since it may have finished just after it was read.
        if command and command == stopped:
            raise ArenaError(
                f"tournament {tournament.id} has stopped: run `{command}` to continue it"
            )
        stopped = command
        # A large leaderboard is read less often, so that watching does not slow the play.
        time.sleep(max(_POLL_SECONDS, _SLEEP_PER_CPU_SECOND * (time.process_time() - start)))


def wait_for(is_ready: Callable[[], bool]) -> None:
    """Polls until `is_ready()` is true."""
    while not is_ready():
        time.sleep(_POLL_SECONDS)


def _command_if_stopped(tournament: StoredTournament, db: DatabaseName) -> str | None:
    from arena.store.database import open_database, resume_command
    from arena.store.locks import is_locked

    with open_database(db) as connection:
        if is_locked(connection, tournament):
            return None
        return resume_command(connection, tournament.id)
