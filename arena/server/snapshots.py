"""Reads the standings in the background, so that readers are given pages that are already made."""

from __future__ import annotations

import json
import logging
import math
import sqlite3
import threading
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from typing import Any, Final

from arena.entrants.entry import Entry
from arena.errors import describe
from arena.server.contest import Contest
from arena.server.documents import Document
from arena.server.server_options import format_time
from arena.standings.leaderboards.leaderboard import Leaderboard
from arena.standings.ratings import Rating
from arena.store import Tournaments, database
from arena.store.ladder import LadderStore
from arena.web.pages import Audience, Pages
from arena.web.replays import ReplayBuilder
from arena.web.site_data import SiteData, page_of

_LEAST_PAUSE: Final = 0.5
_PAUSE_PER_CPU_SECOND: Final = 5
"""Large standings are read less often, which leaves the cores to the matches."""

log = logging.getLogger("arena")


@dataclass(frozen=True)
class LadderSnapshot:
    """The standings at one moment."""

    ladder: Leaderboard
    finals: Leaderboard | None
    as_json: Document
    pages: dict[str, Document] = field(default_factory=dict)
    """The pages that have been rendered from it so far, by name."""

    @property
    def playing(self) -> list[Entry]:
        """The ladder's entries, in the order in which its results number them."""
        return [entry for entry in self.ladder.entries if not entry.dropped]


class Snapshots:
    """Keeps `latest` up to date. `run` is its thread, and the other methods are for any thread."""

    def __init__(
        self, contest: Contest, connection: sqlite3.Connection, title: str, rating: Rating
    ) -> None:
        self._contest, self._connection, self._rating = contest, connection, rating
        self.on_change: Callable[[], None] = lambda: None
        self._lock = threading.RLock()
        """Guards the connection, and `pages` while it shows the latest snapshot's data."""
        self._is_stale, self._is_closed = threading.Event(), threading.Event()
        self._reader = ThreadPoolExecutor(1)
        """Does all the reading, since malloc keeps the freed arrays of each thread apart."""
        self._read_at, self._cpu_seconds = -math.inf, 0.0
        self._recorded: dict[str, float] = {}
        self.replays = ReplayBuilder()
        data = self._read()
        site = {"contest": contest, "format_time": format_time}
        self.pages = Pages(data, title, Audience(), self.replays, server=site)
        self.latest = self._snapshot(data)

    def run(self) -> None:
        while not self._is_closed.is_set() and self._is_stale.wait():
            try:
                self.refresh()
            except Exception as error:  # A full disk, say. The last standings are still served.
                log.warning("The standings could not be read: %s", describe(error))
                self._is_stale.set()
            self._is_closed.wait(max(_LEAST_PAUSE, _PAUSE_PER_CPU_SECOND * self._cpu_seconds))
        self._reader.shutdown()

    def close(self) -> None:
        self._is_closed.set()
        self._is_stale.set()

    def mark_stale(self) -> None:
        """Has the standings read again soon."""
        self._is_stale.set()

    def refresh(self) -> None:
        """Returns once `latest` holds all that was stored before the call."""
        self._reader.submit(self._refresh, time.monotonic()).result()

    def page(self, name: str) -> Document | None:
        """One of the pages that a static site also has, or None if there is none of that name."""
        with self._lock:
            rendered = self.latest.pages
            if name not in rendered and (render := self.pages.routes().get(name)):
                rendered[name] = Document.of(render(), name)
            return rendered.get(name)

    def _refresh(self, asked_at: float) -> None:
        if self._read_at > asked_at:  # They were read for another thread while this one waited.
            return
        started_at, cpu_before = time.monotonic(), time.thread_time()
        self._is_stale.clear()
        with self._lock:
            self.latest = self._snapshot(self._read())
        self._read_at, self._cpu_seconds = started_at, time.thread_time() - cpu_before
        self.on_change()
        self._record_ratings(self.latest.ladder)

    def _read(self) -> SiteData:
        connection = self._connection
        with database.snapshot(connection):
            numbers = filter(None, (self._contest.tournament.id, self._contest.state.finals))
            stored = list(map(Tournaments(connection).get, numbers))
            return SiteData.read(connection, self._rating, stored, pooled=False)

    def _snapshot(self, data: SiteData) -> LadderSnapshot:
        *finals, ladder = data.tournaments.values()
        self.pages.show(data)
        as_json = json.dumps(_public_json(ladder), allow_nan=False).encode()
        name = page_of(ladder)
        return LadderSnapshot(
            ladder,
            finals[0] if finals else None,
            Document.of(as_json, "standings.json"),
            {name: Document.of(self.pages.standings(ladder), name)},
        )

    def _record_ratings(self, ladder: Leaderboard) -> None:
        """Notes each figure that has moved by a quarter of its error since it was last noted."""
        moved = {}
        for row in ladder.standings:
            value, error = row.rating if row.group else None, row.sigma
            if not ladder.conditions.by_outcome:
                low, high = row.score_interval or (0, 0)
                value, error = row.mean_score, (high - low) / 4
            if (
                value is not None
                and abs(value - self._recorded.get(row.agent, math.inf)) > error / 4
            ):
                moved[row.agent] = value
        if moved:
            with self._contest.writing() as connection:
                LadderStore(connection).record_ratings(time.time(), moved)
            self._recorded |= moved


def _public_json(ladder: Leaderboard) -> dict[str, Any]:
    """The JSON of `arena leaderboard`, without the seed or the reason why a bot did not load."""
    document = ladder.to_json()
    document["seed"] = None
    for row in document["standings"]:
        row.pop("detail", None)
    return document
