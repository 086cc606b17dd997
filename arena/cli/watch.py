"""Follows standings while their tournaments are being played."""

from __future__ import annotations

import json
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from typing import Any, Final, NamedTuple

from arena.display.tables import Table, print_tables

_SECONDS_BETWEEN_LOOKS: Final = 1.0
_IDLE_TO_BUSY: Final = 9


class Snapshot(NamedTuple):
    """The standings at one moment."""

    tables: Sequence[Table]
    document: Any
    finished: bool


def follow(read: Callable[[], Snapshot], table_format: str) -> None:
    """Shows each change until play has finished: in place on a terminal, and as JSON Lines."""
    if table_format == "table" and sys.stdout.isatty():
        from rich.live import Live

        from arena.display.terminal import drawn

        with Live(auto_refresh=False) as live:
            for snapshot in changes(read):
                live.update(drawn(snapshot.tables), refresh=True)
        return
    for snapshot in changes(read):
        if table_format == "json":
            print(json.dumps(snapshot.document, allow_nan=False), flush=True)
        else:
            print_tables(snapshot.tables, table_format, snapshot.document)
            print(end="" if snapshot.finished else "\n", flush=True)


def changes(read: Callable[[], Snapshot]) -> Iterator[Snapshot]:
    """Each snapshot that differs from the one before, up to the first that is finished."""
    shown = None
    while True:
        start = time.process_time()
        snapshot = read()
        if snapshot.finished or snapshot.document != shown:
            shown = snapshot.document
            yield snapshot
        if snapshot.finished:
            return
        # A large board is read less often, so that watching does not slow the play.
        time.sleep(max(_SECONDS_BETWEEN_LOOKS, _IDLE_TO_BUSY * (time.process_time() - start)))


def wait_for(is_ready: Callable[[], bool]) -> None:
    """Returns once there is something to follow."""
    while not is_ready():
        time.sleep(_SECONDS_BETWEEN_LOOKS)
