"""The ladder, whose entrants come and go, and which plays for as long as its order is in doubt."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Final, TypeAlias

import numpy as np

from arena.errors import UsageError
from arena.schedule import Fixture, LoadResults, Schedule
from arena.standings import Standings, rating_differences
from arena.standings.meetings import count_meetings
from arena.standings.ratings.arrays import Mask
from arena.standings.ratings.posterior import posterior
from arena.store.results import Results
from arena.tournaments.schedules.adaptive import most_informative
from arena.tournaments.schedules.fixed import rotations

Lineup: TypeAlias = tuple[int, ...]
"""Entrants that play on one seed: once in each seat, or in a game for one, each alone."""

PLACEMENT_MATCHES: Final = 20
"""An entrant with fewer matches than this is a newcomer, and plays before anybody else."""


class Ladder(Schedule):
    """Describes a ladder's results. `arena serve` chooses its matches, with `LadderPairing`."""

    name = "ladder"
    rivals = "uneven"

    def check(self) -> None:
        raise UsageError("a ladder is played by `arena serve`")

    @property
    def matches(self) -> int:
        return 0

    def stages(self, load: LoadResults) -> Iterator[list[Fixture]]:
        return iter(())

    def describe(self, results: Results) -> str:
        text = "A ladder: newcomers play first, and then those whose place is in doubt."
        if self.conditions.by_outcome or self.conditions.players == 1:
            return text
        return f"{text} Every rival counts equally in a score, however often the two have met."


def fixtures_of(lineup: Lineup, repetition: int, players: int) -> list[Fixture]:
    """A lineup's matches."""
    if players == 1:
        return [(repetition, (entrant,)) for entrant in lineup]
    return list(rotations(lineup, repetition))


class LadderPairing:
    """Chooses lineups from one reading of the standings, and from those that it is told to `count`.

    An entrant is due to play while it is a newcomer, and then while its place is in doubt, up to
    `max_matches`. In a two-player game ranked by score, it also meets every other entrant.
    """

    def __init__(self, table: Standings, max_matches: int, rng: np.random.Generator) -> None:
        played = table.evidence.played
        self._table, self._max_matches, self._rng = table, max_matches, rng
        self._conditions = played.conditions
        size = len(played.entrants)
        self._matches = np.bincount(played.seats.ravel(), minlength=size)
        self._meetings = count_meetings(played.seats, size)
        np.fill_diagonal(self._meetings, np.inf)
        self._in_doubt = np.zeros(size, bool)
        if size > 1:
            self._in_doubt[table.order] = _in_doubt(table)

    def count(self, lineup: Lineup) -> None:
        """Takes account of a lineup whose matches are not in the standings yet."""
        self._matches[list(lineup)] += self._conditions.players
        self._meetings[np.ix_(lineup, lineup)] += self._conditions.players

    def choose(self, most: int) -> list[Lineup]:
        """Up to `most` lineups, which it counts. There are none if there is nothing to learn."""
        chosen: list[Lineup] = []
        is_enough = len(self._matches) >= self._conditions.players
        while is_enough and len(chosen) < most and (due := self._due()).any():
            for lineup in self._lineups_for(due, most - len(chosen)):
                if self._due()[list(lineup)].any():
                    self.count(lineup)
                    chosen.append(lineup)
        return chosen

    def _due(self) -> Mask:
        newcomers = self._matches < min(PLACEMENT_MATCHES, self._max_matches)
        if newcomers.any():
            return newcomers
        due = self._in_doubt & (self._matches < self._max_matches)
        if self._conditions.players == 2 and not self._conditions.by_outcome:
            due |= (self._meetings == 0).any(axis=1)
        return due

    def _lineups_for(self, due: Mask, most: int) -> list[Lineup]:
        conditions, table = self._conditions, self._table
        if conditions.by_outcome and conditions.players == 2:
            is_fitted = table.rating == "trueskill"
            skills = table.skills if is_fitted else posterior(table.evidence.tally)
            # The pairs of one call all differ. A newcomer needs that variety, but others in a small
            # field would be given every pair there is, however little it tells.
            if self._matches[due].min() >= PLACEMENT_MATCHES:
                most = min(most, max(1, int(due.sum()) // 2, len(due) // 10))
            return list(most_informative(skills, most, 2, self._rng, due))
        # The entrant with the fewest matches meets the rivals that it has met least. A lone player
        # shares its seed with one of them, since ratings compare scores on the same seed.
        tie_breaks = self._rng.random(len(due)) / 2
        lineup = [int(np.where(due, self._matches + tie_breaks, np.inf).argmin())]
        while len(lineup) < min(max(conditions.players, 2), len(due)):
            lineup.append(int((self._meetings[lineup].sum(axis=0) + tie_breaks).argmin()))
        return [tuple(lineup)]


def _in_doubt(table: Standings) -> Mask:
    """For each row of the standings, whether its order with any other row is still open."""
    if table.evidence.played.conditions.by_outcome:
        lead = rating_differences(table)
        is_open = ~((lead.low > 0) | (lead.high < 0))
        # The cautious rating can put an entrant below one that it is known to be better than.
        is_open |= np.tril(lead.estimate > 0)
    else:
        low, high = np.array([row.score_interval or (-np.inf, np.inf) for row in table.rows]).T
        is_open = np.less.outer(low, high) & np.greater.outer(high, low)
    np.fill_diagonal(is_open, False)
    return np.asarray(is_open.any(axis=1))
