"""Chooses the matches that get a replay: all of them, or as many as the site has room for."""

from __future__ import annotations

import heapq
import time
from collections.abc import Callable, Iterator
from typing import Final

import numpy as np

from arena.errors import UsageError
from arena.standings.leaderboards.leaderboard import Leaderboard
from arena.standings.ratings.arrays import Ints, first_occurrences
from arena.store.results import NO_MOVES
from arena.web.listings import places_of_seats
from arena.web.site_data import SiteData

MAX_BYTES: Final = 35_000_000
MAX_SECONDS: Final = 300
SECONDS_FOR_A_SAMPLE: Final = 3
"""The CPU time that replays get when most matches could not have one anyway."""
_SAMPLE_BEYOND_BYTES: Final = 3 * MAX_BYTES


def check_replays(asked: int | None) -> None:
    """Raises `UsageError` unless this is a number of replays, or None for the default."""
    if asked is not None and asked < 0:
        raise UsageError(f"replays must be at least 0, not {asked}")


def in_order_of_interest(leaderboard: Leaderboard) -> Iterator[int]:
    """Every match that has moves, by its number, with the most interesting first.

    Each entrant's match with its nearest rival comes first, and then its first forfeit. The rest
    follow by repetition, with the leaders' first in each.
    """
    results, places = leaderboard.results, places_of_seats(leaderboard)
    forfeited = results.forfeits > 0
    gap = np.ptp(places, axis=1)
    closest = np.lexsort((gap, (gap == 0) | forfeited.any(axis=1), forfeited.any(axis=1)))
    rows = np.concatenate(
        [
            _first_of_each(places[closest].ravel(), closest.repeat(results.conditions.players)),
            _first_of_each(places[forfeited], np.nonzero(forfeited)[0]),
            np.lexsort((places.sum(axis=1), results.repetition)),
        ]
    )
    rows = rows[results.moves[rows] != NO_MOVES]
    yield from results.match[rows[first_occurrences(rows)]].tolist()


def select_replays(data: SiteData, asked: int | None, add_replay: Callable[[int], int]) -> None:
    """Calls `add_replay(match)`, which returns its size, `asked` times or within the budget.

    The tournament with the fewest bytes so far goes next, and each kind of game gets a replay.
    """
    # The latest tournament of each kind of game starts first, then that of each leaderboard.
    of_kinds = {each.conditions.game: each.tournaments[-1].id for each in data.leaderboards[::-1]}
    priorities = dict.fromkeys(data.tournaments, 2)
    priorities |= {each.tournaments[-1].id: 1 for each in data.leaderboards}
    priorities |= dict.fromkeys(of_kinds.values(), 0)
    waiting = {number: in_order_of_interest(each) for number, each in data.tournaments.items()}
    # A heap by bytes so far. Each starts with its priority as its bytes, to order the first turns.
    turns = sorted((priority, -number) for number, priority in priorities.items())
    budget = _Budget(data)
    while turns and budget.replays != asked:
        size_so_far, newest_first = heapq.heappop(turns)
        if size_so_far and asked is None and budget.is_spent:
            return
        if (match := next(waiting[-newest_first], None)) is not None:
            start = time.process_time()
            size = add_replay(match)
            # A game's first replay may have to load or compile it, which is not charged.
            budget.charge(-newest_first, size, time.process_time() - start if size_so_far else 0)
            heapq.heappush(turns, (size_so_far + size, newest_first))


class _Budget:
    """The size and time that replays have taken, and the size that all of them would."""

    def __init__(self, data: SiteData) -> None:
        self.replays = 0
        self._data = data
        self._bytes = 0
        self._seconds = 0.0
        self._projected_bytes = 0
        self._projected: set[int] = set()

    def charge(self, tournament: int, size: int, seconds: float) -> None:
        self.replays += 1
        self._bytes += size
        self._seconds += seconds
        if tournament not in self._projected:
            self._projected.add(tournament)
            self._projected_bytes += size * len(self._data.tournaments[tournament].results)

    @property
    def is_spent(self) -> bool:
        is_sample = self._projected_bytes > _SAMPLE_BEYOND_BYTES
        max_seconds = SECONDS_FOR_A_SAMPLE if is_sample else MAX_SECONDS
        return self._bytes > MAX_BYTES or self._seconds > max_seconds


def _first_of_each(keys: Ints, values: Ints) -> Ints:
    return values[np.unique(keys, return_index=True)[1]]
