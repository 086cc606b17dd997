"""What an entrant's page shows: its versions, its standings, its rivals and its matches."""

from __future__ import annotations

import json
from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from arena import specs
from arena.entrants.entry import Entry
from arena.standings import Standing
from arena.standings.leaderboards.crosstable import Crosstable
from arena.standings.leaderboards.leaderboard import Leaderboard
from arena.standings.ratings.arrays import Ints
from arena.web.listings import MatchRow, match_rows, replay_mask, rows_for_each
from arena.web.site_data import SiteData

_RIVALS_CAPTIONS = {
    "share": "Its wins and losses against each rival, with any draws between them.",
    "payoff": "Its mean score against each rival.",
    "lead": "Its mean score minus each rival's.",
}


class VersionEntry(NamedTuple):
    """One version of an entrant in one tournament."""

    tournament: int
    entry: Entry
    matches: int
    replaced: str | None
    """When the next version took its place, if that is known."""

    @property
    def options(self) -> str:
        """The agent's options as they are typed, with spaces at which a line can wrap."""
        options = json.loads(self.entry.identity.options).items()
        return ", ".join(f"{key}={specs.format_value(value)}" for key, value in options)


class GameStanding(NamedTuple):
    """An entrant's row on a leaderboard, and its result against each rival."""

    leaderboard: Leaderboard
    standing: Standing
    caption: str
    rivals: Sequence[tuple[str, str]]


class EntrantHistory(NamedTuple):
    """Everything that was played under one label."""

    label: str
    versions: Sequence[VersionEntry]
    """The latest first."""
    standings: Sequence[GameStanding]
    matches: Sequence[MatchRow]
    """Every match that has a replay, and as many others as the page has room for."""
    counted: int
    """How many of its matches are on a leaderboard. Those of dropped entrants are not."""

    @property
    def played(self) -> int:
        return sum(version.matches for version in self.versions)


class EntrantHistories:
    """Looks up each entrant's history, sharing the work that they have in common."""

    def __init__(self, data: SiteData, replayed: Collection[int] | None) -> None:
        self._data = data
        self._max_matches = rows_for_each(len(data.entrant_pages))
        self._versions = _versions_by_label(data)
        self._places: dict[str, list[tuple[_LeaderboardIndex, int]]] = defaultdict(list)
        for leaderboard in data.each_match_once():
            index = _LeaderboardIndex(leaderboard, replayed)
            for place, standing in enumerate(leaderboard.standings):
                label = leaderboard.results.entrants[standing.entrant].label
                self._places[label].append((index, place))
        self._max_rivals = rows_for_each(sum(map(len, self._places.values())))
        self._lists_every_replay = replayed is not None

    def of(self, label: str) -> EntrantHistory:
        standings: list[GameStanding] = []
        matches: dict[int, MatchRow] = {}  # By number, since two versions may have met each other.
        counted = 0
        for index, place in self._places[label]:
            leaderboard, has_replay = index.leaderboard, index.has_replay
            standings.append(_game_standing(index.crosstable, place, self._max_rivals))
            rows = index.rows_by_entrant[leaderboard.standings[place].entrant]
            counted += len(rows)
            room = max(self._max_matches - len(matches), 0)
            if self._lists_every_replay:
                room = max(room, int(has_replay[rows].sum()))
            rows = rows[np.lexsort((-leaderboard.results.match[rows], ~has_replay[rows]))][:room]
            matches |= {row.match: row for row in match_rows(leaderboard, rows[::-1], has_replay)}
        listed = sorted(matches.values(), key=lambda row: not row.has_replay)
        return EntrantHistory(label, self._versions.get(label, []), standings, listed, counted)


class _LeaderboardIndex:
    def __init__(self, leaderboard: Leaderboard, replayed: Collection[int] | None) -> None:
        self.leaderboard = leaderboard
        self.has_replay = replay_mask(leaderboard.results, replayed)

    @cached_property
    def crosstable(self) -> Crosstable:
        return Crosstable.of(self.leaderboard)

    @cached_property
    def rows_by_entrant(self) -> list[Ints]:
        """For each entrant, the rows of the results in which it has a seat."""
        results = self.leaderboard.results
        size, rows = len(results), np.arange(len(results))[:, None]
        keys = np.unique(results.seats.astype(np.int64) * size + rows)
        starts = np.searchsorted(keys, np.arange(1, len(results.entrants)) * size)
        return np.split(keys % max(size, 1), starts)


def _versions_by_label(data: SiteData) -> dict[str, list[VersionEntry]]:
    played = Counter(data.matches_by_entrant())
    versions: dict[str, list[VersionEntry]] = defaultdict(list)
    for tournament, entries in data.entrants.items():
        successors: dict[str, Entry] = {}
        oldest_first = sorted(entries, key=lambda each: (not each.dropped, each.entered or ""))
        for entry in reversed(oldest_first):
            successor = successors.get(entry.label) if entry.dropped == "replaced" else None
            replaced = successor.entered if successor else None
            versions[entry.label].append(
                VersionEntry(tournament, entry, played[tournament, entry.id], replaced)
            )
            successors[entry.label] = entry
    return versions


def _game_standing(crosstable: Crosstable, place: int, limit: int) -> GameStanding:
    rows = crosstable.leaderboard.standings
    met = np.flatnonzero(~np.isnan(crosstable.values[place]))
    nearest = np.sort(met[np.argsort(abs(met - place), kind="stable")[:limit]]).tolist()
    rivals = [(rows[column].agent, crosstable.cell(place, column)) for column in nearest]
    caption = _RIVALS_CAPTIONS[crosstable.kind]
    if len(met) > limit:
        caption += f" Only the {limit} rivals nearest in rank are listed."
    return GameStanding(crosstable.leaderboard, rows[place], caption, rivals)
