"""One entrant's matches and faults, for the pages that only it may see."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from arena.matches.record import Forfeit
from arena.standings.leaderboards.leaderboard import Leaderboard
from arena.standings.ratings.arrays import Ints
from arena.store import StoredMatch


class OwnFault(NamedTuple):
    """One way in which an entrant forfeited, and the matches in which it did."""

    forfeit: Forfeit
    matches: list[StoredMatch]


def rows_of(label: str, leaderboard: Leaderboard) -> Ints:
    """The rows of a leaderboard's results in which the entrant has a seat, by match number."""
    results = leaderboard.results
    own = [index for index, entrant in enumerate(results.entrants) if entrant.label == label]
    rows = np.flatnonzero(np.isin(results.seats, own).any(axis=1))
    return rows[np.argsort(results.match[rows])]


def own_faults(label: str, matches: Sequence[StoredMatch]) -> list[OwnFault]:
    """The entrant's forfeits, with those that have the same message together."""
    faults: dict[tuple[str, str], OwnFault] = {}
    for match in matches:
        for forfeit in match.record.forfeits:
            if match.labels[forfeit.seat] == label:
                key = forfeit.reason, forfeit.detail
                faults.setdefault(key, OwnFault(forfeit, [])).matches.append(match)
    return list(faults.values())
