"""Lists of matches, and what an entrant's page says of it."""

from __future__ import annotations

import json
import math
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Final, NamedTuple

import numpy as np

from arena import specs
from arena.entrants.entry import Identity
from arena.standings import Standing
from arena.standings.evidence import outcomes
from arena.standings.leaderboards.crosstable import Crosstable
from arena.standings.leaderboards.leaderboard import Leaderboard
from arena.standings.ratings.arrays import Ints, Mask
from arena.store.results import FORFEIT_REASONS, Results
from arena.web.charts import figure
from arena.web.site_data import SiteData

ROWS_ON_A_PAGE: Final = range(10, 201)
ROWS_ON_ALL_PAGES: Final = 20_000


class SeatResult(NamedTuple):
    """One seat of a listed match."""

    label: str
    score: str
    forfeit: str | None
    won: bool


class MatchRow(NamedTuple):
    """A match in a list."""

    has_replay: bool
    match: int
    tournament: int
    game: str
    sides: Sequence[SeatResult]


class GameStanding(NamedTuple):
    """An entrant's row on a leaderboard, and its result against each rival."""

    leaderboard: Leaderboard
    standing: Standing
    caption: str
    rivals: Sequence[tuple[str, str]]


@dataclass
class EntrantHistory:
    """The versions, standings and matches of everything that was entered under one label."""

    versions: dict[Identity, list[tuple[int, bool]]] = field(default_factory=dict)
    """The tournaments that each entered, and whether it was dropped there."""
    standings: list[GameStanding] = field(default_factory=list)
    matches: list[MatchRow] = field(default_factory=list)
    played: int = 0


def rows_for_each(pages: int) -> int:
    """The most rows that one page may list, when this many pages share the site's total."""
    return min(max(ROWS_ON_ALL_PAGES // max(pages, 1), ROWS_ON_A_PAGE[0]), ROWS_ON_A_PAGE[-1])


def match_rows(leaderboard: Leaderboard, replayed: Collection[int], limit: int) -> list[MatchRow]:
    """Every match that has a replay, then others up to the limit; the leaders' come first."""
    results = leaderboard.results
    places = np.argsort(leaderboard.table.order)[results.seats]
    rows = np.argsort(places.sum(axis=1) + places.max(axis=1), kind="stable")
    has_replay = np.isin(results.match, list(replayed))
    return list(_rows(results, _best(rows, has_replay, limit), has_replay))


def entrant_histories(data: SiteData, replayed: Collection[int]) -> dict[str, EntrantHistory]:
    """The history of every entrant, by its label."""
    found: dict[str, EntrantHistory] = defaultdict(EntrantHistory)
    for number, entrants in data.entrants.items():
        for entrant in entrants:
            entered = found[entrant.identity.label].versions.setdefault(entrant.identity, [])
            entered.append((number, bool(entrant.dropped)))
    limit = rows_for_each(len(found))
    most_rivals = rows_for_each(
        sum(len(leaderboard.standings) for leaderboard in data.leaderboards)
    )
    for leaderboard in data.leaderboards:
        results, crosstable = leaderboard.results, Crosstable.of(leaderboard)
        has_replay = np.isin(results.match, list(replayed))
        own_rows = _rows_by_entrant(results)
        for place, standing in enumerate(leaderboard.standings):
            history, rows = (
                found[results.entrants[standing.entrant].label],
                own_rows[standing.entrant],
            )
            history.standings.append(_game_standing(crosstable, place, most_rivals))
            history.played += len(rows)
            room = limit - len(history.matches)
            history.matches += _rows(results, _best(rows[::-1], has_replay, room), has_replay)
    for history in found.values():  # Two versions may have met each other.
        once = {each.match: each for each in history.matches}.values()
        history.matches = sorted(once, key=lambda each: not each.has_replay)
    return found


def format_options(identity: Identity) -> str:
    """An entrant's options as they are typed, with room to wrap."""
    options = json.loads(identity.options).items()
    return ", ".join(f"{key}={specs.format_value(value)}" for key, value in options)


def _game_standing(crosstable: Crosstable, place: int, limit: int) -> GameStanding:
    rows = crosstable.leaderboard.standings
    met = np.flatnonzero(~np.isnan(crosstable.values[place]))
    nearest = np.sort(met[np.argsort(abs(met - place), kind="stable")[:limit]]).tolist()
    rivals = [(rows[column].agent, crosstable.cell(place, column)) for column in nearest]
    caption = crosstable.caption.replace("The row's", "Its").replace("the column", "each rival")
    if len(met) > limit:
        caption += f" Only the {limit} rivals nearest in rank are listed."
    return GameStanding(crosstable.leaderboard, rows[place], caption, rivals)


def _rows_by_entrant(results: Results) -> list[Ints]:
    size, rows = len(results), np.arange(len(results))[:, None]
    keys = np.unique(results.seats.astype(np.int64) * size + rows)
    starts = np.searchsorted(keys, np.arange(1, len(results.entrants)) * size)
    return np.split(keys % max(size, 1), starts)


def _best(rows: Ints, has_replay: Mask, limit: int) -> Ints:
    first, others = rows[has_replay[rows]], rows[~has_replay[rows]]
    return np.concatenate([first, others[: max(limit - len(first), 0)]])


def _rows(results: Results, rows: Ints, has_replay: Mask) -> Iterator[MatchRow]:
    part = results.where(rows)
    values = outcomes(part)
    won = (values == values.max(axis=1, keepdims=True)) & (values > values.min(axis=1)[:, None])
    heads = (column.tolist() for column in (has_replay[rows], part.match, part.tournament))
    seats = (column.tolist() for column in (part.seats, part.scores, part.forfeits, won))
    for shown, match, tournament, *columns in zip(*heads, *seats, strict=True):
        sides = [
            SeatResult(
                results.entrants[entrant].label,
                "" if math.isnan(score) else figure(score),
                FORFEIT_REASONS[code],
                first,
            )
            for entrant, score, code, first in zip(*columns, strict=True)
        ]
        yield MatchRow(shown, match, tournament, results.conditions.title, sides)
