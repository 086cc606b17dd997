"""Lists of matches: as cards on a page, and as the data that the search page filters."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from typing import Any, Final, NamedTuple

import numpy as np

from arena.display.escaping import printable
from arena.standings.evidence import outcomes
from arena.standings.leaderboards.leaderboard import Leaderboard
from arena.standings.ratings.arrays import Ints, Mask
from arena.store.results import FORFEIT_REASONS, Results
from arena.web.charts import figure
from arena.web.local_paths import PathRewriter
from arena.web.site_data import search_page_of

ROWS_ON_A_PAGE: Final = range(10, 201)
ROWS_ON_ALL_PAGES: Final = 20_000
MAX_SEARCHABLE: Final = 500_000


class SeatResult(NamedTuple):
    """One seat of a listed match."""

    label: str
    score: str
    forfeit: str | None
    won: bool


class MatchRow(NamedTuple):
    """A match in a list."""

    match: int
    has_replay: bool
    search_page: str
    """The page that shows its result if it has no replay."""
    game: str
    seats: Sequence[SeatResult]


def rows_for_each(pages: int) -> int:
    """The most rows that one page may list, when this many pages share the site's total."""
    return min(max(ROWS_ON_ALL_PAGES // max(pages, 1), ROWS_ON_A_PAGE[0]), ROWS_ON_A_PAGE[-1])


def replay_mask(results: Results, replayed: Collection[int] | None) -> Mask:
    """Which matches have a replay. With None, all of them do."""
    if replayed is None:
        return np.ones(len(results), bool)
    return np.isin(results.match, np.fromiter(replayed, np.int64))


def places_of_seats(leaderboard: Leaderboard) -> Ints:
    """The place in the standings, from 0, of each seat's entrant. Shape (matches, seats)."""
    return np.argsort(leaderboard.table.order)[leaderboard.results.seats]


def leaders_first(leaderboard: Leaderboard, has_replay: Mask, limit: int) -> list[MatchRow]:
    """Up to `limit` matches: those with a replay first, and among those, the leaders' first."""
    places = places_of_seats(leaderboard)
    rows = np.lexsort((places.sum(axis=1) + places.max(axis=1), ~has_replay))
    return match_rows(leaderboard, rows[:limit], has_replay)


def latest(leaderboard: Leaderboard, limit: int, rows: Ints | None = None) -> list[MatchRow]:
    """The last `limit` matches to be stored, of all or of some rows, each with a replay."""
    numbers = leaderboard.results.match
    rows = np.arange(len(numbers)) if rows is None else rows
    newest_first = rows[np.argsort(-numbers[rows], kind="stable")]
    return match_rows(leaderboard, newest_first[:limit], replay_mask(leaderboard.results, None))


def match_rows(leaderboard: Leaderboard, rows: Ints, has_replay: Mask) -> list[MatchRow]:
    """The matches in the given rows of a leaderboard's results."""
    part, page = leaderboard.results.where(rows), search_page_of(leaderboard)
    columns = (part.match, has_replay[rows], part.seats, part.scores, part.forfeits, _winners(part))
    return [
        MatchRow(
            match,
            replayed,
            page,
            leaderboard.game,
            [
                SeatResult(part.entrants[entrant].label, figure(score), FORFEIT_REASONS[code], won)
                for entrant, score, code, won in zip(*by_seat, strict=True)
            ],
        )
        for match, replayed, *by_seat in zip(*(each.tolist() for each in columns), strict=True)
    ]


def search_data(
    leaderboard: Leaderboard, has_replay: Mask, shorten: PathRewriter
) -> dict[str, Any]:
    """A leaderboard's matches as columns of small integers, which static/search.js reads.

    `seats`, `scores` and `marks` have an entry for each seat of each match. A mark is twice the
    index of the seat's forfeit in `reasons`, plus one if the seat won.
    """
    rows = np.argsort(leaderboard.results.match)[-MAX_SEARCHABLE:]
    part = leaderboard.results.where(rows)
    names = {row.entrant: printable(shorten(row.agent)) for row in leaderboard.standings}
    distinct, scores = np.unique(part.scores, return_inverse=True)
    texts, text_of_score = np.unique(list(map(figure, distinct.tolist())), return_inverse=True)
    return {
        "players": part.conditions.players,
        "entrants": [names[entrant] for entrant in range(len(part.entrants))],
        "reasons": FORFEIT_REASONS,
        "scoreTexts": texts.tolist(),
        "matchGaps": np.diff(part.match, prepend=0).tolist(),
        "replays": has_replay[rows].astype(int).tolist(),
        "seats": part.seats.ravel().tolist(),
        "scores": text_of_score[scores.ravel()].tolist(),
        "marks": (2 * part.forfeits + _winners(part)).ravel().tolist(),
    }


def _winners(results: Results) -> Mask:
    """For each match and seat, whether it did best, and better than some other seat."""
    values = outcomes(results)
    best, worst = values.max(axis=1, keepdims=True), values.min(axis=1, keepdims=True)
    return np.asarray((values == best) & (values > worst))
