"""All that the site is made from, and the names of its pages."""

from __future__ import annotations

import sqlite3
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Final

from arena.entrants.entry import Entry
from arena.standings.leaderboards.leaderboard import Leaderboard
from arena.standings.leaderboards.reading import by_conditions, read_leaderboard
from arena.standings.leaderboards.suites import Suite
from arena.standings.ratings import Rating
from arena.store import Matches, StoredMatch, StoredTournament, Tournaments

INDEX: Final = "index.html"
PAGES: Final = "pages"
"""The folder that holds every page but the index."""


@dataclass(frozen=True)
class SiteData:
    """The store's standings. Everything is listed with the latest first."""

    connection: sqlite3.Connection
    tournaments: Mapping[int, Leaderboard]
    leaderboards: Sequence[Leaderboard]
    """For each set of conditions, the standings of all its tournaments together."""
    suites: Mapping[int, Suite]
    entrants: Mapping[int, Sequence[Entry]]
    """Each tournament's entrants, dropped ones included, but not those who never had a bot."""
    entrant_pages: Mapping[str, str]
    """The page of each label. All versions of an entrant share one page."""

    @classmethod
    def read(
        cls,
        connection: sqlite3.Connection,
        rating: Rating,
        only: Sequence[StoredTournament] | None = None,
        *,
        pooled: bool = True,
    ) -> SiteData:
        """Reads every tournament, or only those given. Unless `pooled`, each stands by itself."""
        store = Tournaments(connection)
        stored = store.all() if only is None else only
        tournaments = {
            each.id: read_leaderboard(connection, [each], rating) for each in reversed(stored)
        }
        leaderboards = [
            read_leaderboard(connection, group, rating)
            if len(group) > 1
            else tournaments[group[0].id]
            for group in (by_conditions(stored) if pooled else [[each] for each in stored])
        ]
        suites = {
            first.id: Suite([tournaments[each.id] for each in store.with_suite(first)])
            for first in reversed(stored)
            if first.suite == first.id
        }
        entrants = {
            number: [e for e in store.entrants(number, dropped_too=True) if e.identity.version]
            for number in tournaments
        }
        # The oldest version names the page, so that its address lasts.
        pages = {
            entrant.identity.label: f"entrant-{entrant.id}.html"
            for field in entrants.values()
            for entrant in reversed(field)
        }
        return cls(connection, tournaments, leaderboards, suites, entrants, pages)

    @property
    def matches(self) -> int:
        return sum(len(each.results) for each in self.tournaments.values())

    def tournament_of(self, match: StoredMatch) -> StoredTournament:
        return self.tournaments[match.tournament].tournaments[0]

    def with_pages(self) -> list[Leaderboard]:
        """Each tournament, and each leaderboard that pools several."""
        pooled = [each for each in self.leaderboards if each.tournament is None]
        return [*self.tournaments.values(), *pooled]

    def each_match_once(self) -> list[Leaderboard]:
        """The pooled leaderboards, and any tournament that is left out of pooling."""
        pooled = {stored.id for each in self.leaderboards for stored in each.tournaments}
        apart = [each for number, each in self.tournaments.items() if number not in pooled]
        return [*self.leaderboards, *apart]

    def matches_by_entrant(self) -> dict[tuple[int, int], int]:
        """For each tournament and entrant's id, its stored matches, whether or not they count."""
        return Matches(self.connection).counts_by_entrant()

    def pages_of_rows(self, leaderboard: Leaderboard) -> list[str]:
        """The entrant's page for each row of some standings."""
        entrants = leaderboard.results.entrants
        return [self.entrant_pages[entrants[row.entrant].label] for row in leaderboard.standings]


def page_of(leaderboard: Leaderboard) -> str:
    """The page of a tournament, or of several that are pooled."""
    if leaderboard.tournament is None:
        return f"leaderboard-{leaderboard.tournaments[0].conditions_id}.html"
    return f"tournament-{leaderboard.tournament}.html"


def search_page_of(leaderboard: Leaderboard) -> str:
    """The page that lists and searches a leaderboard's matches."""
    return page_of(leaderboard).replace(".html", "-matches.html")
