"""What a participant's private page shows of their bot."""

from __future__ import annotations

import time
from collections.abc import Sequence
from typing import Final, NamedTuple

import numpy as np

from arena.entrants.entry import Entry
from arena.matches.output import output_of
from arena.server.contest import Contest
from arena.standings import Standing
from arena.standings.evidence import outcomes
from arena.standings.leaderboards.leaderboard import Leaderboard
from arena.store import Matches, StoredMatch
from arena.store.ladder import LadderStore
from arena.store.participants import Participant
from arena.store.uploads import StoredUpload, Uploads
from arena.web import listings
from arena.web.charts import LineChart, Series
from arena.web.entrant_history import GameStanding
from arena.web.own_matches import OwnFault, own_faults, rows_of

_LOSSES: Final = 12
_MATCHES_READ: Final = 10
_OUTPUTS: Final = 3
_POINTS: Final = 200
_TIME_UNITS: Final = {"Days": 86_400, "Hours": 3600, "Minutes": 60, "Seconds": 1}


class OwnBot(NamedTuple):
    """A participant's uploads, and how the one that is playing has done."""

    uploads: Sequence[StoredUpload]
    playing: StoredUpload | None
    entry: Entry | None
    standing: GameStanding | None
    history: LineChart | None
    losses: Sequence[listings.MatchRow]
    faults: Sequence[OwnFault]
    outputs: Sequence[tuple[StoredMatch, str]]


def own_bot(contest: Contest, ladder: Leaderboard, person: Participant) -> OwnBot:
    label, results = person.name, ladder.results
    rows = rows_of(label, ladder)
    row = next((row for row in ladder.standings if row.agent == label), None)
    own = results.where(rows)
    is_own, values = own.seats == (row.entrant if row else -1), outcomes(own)
    lost = (is_own & (values < values.max(axis=1, keepdims=True))).any(axis=1)
    forfeited = (is_own & (own.forfeits > 0)).any(axis=1)
    if results.conditions.players == 1:  # Nobody beats a lone player, so its worse half is shown.
        lost = values[:, 0] <= (np.median(values) if len(own) else 0)
    to_read = {
        *own.match[-_MATCHES_READ:].tolist(),
        *own.match[forfeited][-_MATCHES_READ:].tolist(),
    }
    with contest.reading() as connection:
        uploads = Uploads(connection).of(person.id)
        recorded = LadderStore(connection).ratings_of(label)
        matches = [Matches(connection).get(number) for number in sorted(to_read, reverse=True)]
    entry = next((entry for entry in ladder.entries if entry.label == label), None)
    passed = (upload for upload in uploads if upload.bot)
    outputs = [
        (match, text) for match in matches if (text := output_of(label, match.record.output))
    ]
    return OwnBot(
        uploads,
        next(passed, None) if entry and not entry.dropped else None,
        entry,
        GameStanding(ladder, row, "", ()) if row else None,
        _history(ladder, row, recorded) if row and recorded else None,
        listings.latest(ladder, _LOSSES, rows[lost]),
        own_faults(label, matches),
        outputs[:_OUTPUTS],
    )


def _history(ladder: Leaderboard, row: Standing, recorded: list[tuple[float, float]]) -> LineChart:
    """The figure that orders the standings, from the bot's first match until now."""
    times, values = np.array(recorded).T
    seconds = max(time.time() - times[0], 1)
    moments = times[0] + seconds * np.arange(_POINTS) / (_POINTS - 1)
    line = values[np.searchsorted(times, moments, side="right") - 1]
    unit = next((unit for unit, size in _TIME_UNITS.items() if seconds >= 2 * size), "Seconds")
    return LineChart.of(
        f"{'Rating' if ladder.conditions.by_outcome else 'Score'} over time",
        "Each new version starts afresh.",
        f"{unit} since your first match",
        seconds / _TIME_UNITS[unit],
        [Series(row.agent, line)],
    )
