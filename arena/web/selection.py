"""Which matches get a replay, so that the site stays small whatever the store holds."""

from __future__ import annotations

import heapq
import time
from collections.abc import Callable
from itertools import chain
from typing import Final

import numpy as np

from arena.standings.leaderboards.leaderboard import Leaderboard
from arena.standings.ratings.arrays import Ints
from arena.web.site_data import SiteData

MAX_REPLAYS: Final = 300
MAX_WEIGHT: Final = 15_000_000
WEIGHT_OF_A_STEP: Final = 10
"""What replaying one step costs against the budget, in which a byte written costs 1."""
MAX_SECONDS: Final = 12


def in_order_of_interest(leaderboard: Leaderboard, limit: int) -> list[int]:
    """Each entrant's match with its nearest rival, its first forfeit, then the leaders' first."""
    results = leaderboard.results
    places = np.argsort(leaderboard.table.order)[results.seats]
    forfeited = results.forfeits > 0
    gap = np.ptp(places, axis=1)
    closest = np.lexsort((gap, (gap == 0) | forfeited.any(axis=1), forfeited.any(axis=1)))
    rows = chain(
        _first_of_each(places[closest].ravel(), closest.repeat(results.conditions.players)),
        _first_of_each(places[forfeited], np.nonzero(forfeited)[0]),
        np.lexsort((places.sum(axis=1), results.repetition))[:limit],
    )
    return list(dict.fromkeys(int(results.match[row]) for row in rows))[:limit]


def select(data: SiteData, asked: int | None, replay: Callable[[int, int], int]) -> None:
    """Calls `replay(tournament, match)`, which returns its weight, until the budget is spent.

    The tournament that has had least goes next, and each kind of game gets at least one replay.
    """
    limit = MAX_REPLAYS if asked is None else asked
    # The latest tournament of each kind of game starts first, then that of each leaderboard.
    of_kinds = {
        each.conditions.game: each.tournaments[-1].id for each in reversed(data.leaderboards)
    }
    priorities = dict.fromkeys(data.tournaments, 2)
    priorities |= {leaderboard.tournaments[-1].id: 1 for leaderboard in data.leaderboards}
    priorities |= dict.fromkeys(of_kinds.values(), 0)
    waiting = {
        number: iter(in_order_of_interest(leaderboard, limit))
        for number, leaderboard in data.tournaments.items()
    }
    turns = sorted((had, -number) for number, had in priorities.items())
    made, spent, seconds = 0, 0, 0.0
    while turns and made < limit:
        had, newest_first = heapq.heappop(turns)
        if had and asked is None and (spent > MAX_WEIGHT or seconds > MAX_SECONDS):
            return
        if (match := next(waiting[-newest_first], None)) is not None:
            start = time.process_time()
            weight = replay(-newest_first, match)
            # A game's first replay may have to load or compile it.
            seconds += time.process_time() - start if had else 0
            made, spent = made + 1, spent + weight
            heapq.heappush(turns, (had + weight, newest_first))


def _first_of_each(keys: Ints, values: Ints) -> Ints:
    return values[np.unique(keys, return_index=True)[1]]
