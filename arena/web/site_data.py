"""All that the site is made from, and the names of its pages."""

from __future__ import annotations

import sqlite3
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from arena.entrants.entry import Entry
from arena.standings.leaderboards.leaderboard import Leaderboard
from arena.standings.leaderboards.reading import by_conditions, read_leaderboard
from arena.standings.leaderboards.suites import Suite
from arena.standings.ratings import Rating
from arena.store import Tournaments


@dataclass(frozen=True)
class SiteData:
    """The store's standings. Everything is listed with the latest first."""

    connection: sqlite3.Connection
    tournaments: Mapping[int, Leaderboard]
    leaderboards: Sequence[Leaderboard]
    """For each set of conditions, the standings of all its tournaments together."""
    suites: Mapping[int, Suite]
    entrants: Mapping[int, Sequence[Entry]]
    """Each tournament's entrants, including those that were dropped."""
    entrant_pages: Mapping[str, str]
    """The page of each label. All versions of an entrant share one page."""

    @classmethod
    def read(cls, connection: sqlite3.Connection, rating: Rating) -> SiteData:
        store = Tournaments(connection)
        stored = store.all()
        tournaments = {
            each.id: read_leaderboard(connection, [each], rating) for each in reversed(stored)
        }
        leaderboards = [
            read_leaderboard(connection, pooled, rating)
            if len(pooled) > 1
            else tournaments[pooled[0].id]
            for pooled in by_conditions(stored)
        ]
        suites = {
            first.id: Suite([tournaments[each.id] for each in store.with_suite(first)])
            for first in reversed(stored)
            if first.suite == first.id
        }
        entrants = {number: store.entrants(number, dropped_too=True) for number in tournaments}
        # The oldest version names the page, so that its address lasts.
        pages = {
            entrant.identity.label: f"entrant-{entrant.id}.html"
            for field in entrants.values()
            for entrant in reversed(field)
        }
        return cls(connection, tournaments, leaderboards, suites, entrants, pages)

    def pages_of_rows(self, leaderboard: Leaderboard) -> list[str]:
        """The entrant's page for each row of some standings."""
        entrants = leaderboard.results.entrants
        return [self.entrant_pages[entrants[row.entrant].label] for row in leaderboard.standings]


def page_of(leaderboard: Leaderboard) -> str:
    """The page of a tournament, or of several that are pooled."""
    if leaderboard.tournament is None:
        return f"leaderboard-{leaderboard.tournaments[0].conditions_id}.html"
    return f"tournament-{leaderboard.tournament}.html"
