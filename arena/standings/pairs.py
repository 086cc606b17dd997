"""Head-to-head records, and cycles in them.

The square arrays have shape (entrants, entrants), in the order of the rows of the standings.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import permutations

import numpy as np

from arena.standings.evidence import outcomes
from arena.standings.ratings.arrays import Floats, Ints, Mask, sum_by_index
from arena.standings.ratings.contests import Contests, Tally
from arena.standings.ratings.normal import tail
from arena.standings.samples import ratio, round_off
from arena.standings.table import Standings
from arena.store.results import Results


@dataclass(frozen=True)
class HeadToHead:
    """Each row's record against each column. In a one-player game, no two entrants have met."""

    wins: Ints
    draws: Ints
    losses: Ints
    share: Floats
    """The row's share of the points, with a draw as half a point. NaN if the two never met."""
    payoff: Floats
    """The row's mean score against the column, or NaN. The diagonal holds self-play."""


def head_to_head(table: Standings) -> HeadToHead:
    """Counts each entrant's wins, draws, losses and mean score against each other entrant."""
    played, size = table.evidence.played, len(table.rows)
    tally = Tally.of([Contests(played.seats, outcomes(played), played.match)], size)
    for record in (tally.wins, tally.draws):  # An entrant's copies are not its opponents.
        np.fill_diagonal(record, 0)
    total, count = np.zeros((2, size * size))
    for pair, mine, _, weights in _seat_pairs(played):
        total += sum_by_index(pair, mine * weights, size * size)
        count += sum_by_index(pair, weights, size * size)

    cells = np.ix_(table.order, table.order)
    payoff = round_off(ratio(total, count)).reshape(size, size)[cells]
    np.fill_diagonal(payoff, np.array([table.self_play.get(r.agent) for r in table.rows], float))
    wins, draws = tally.wins[cells].astype(np.int64), tally.draws[cells].astype(np.int64)
    return HeadToHead(wins, draws, wins.T, ratio(wins + draws / 2, tally.meetings[cells]), payoff)


def cycles(table: Standings, limit: int = 5) -> list[tuple[int, ...]]:
    """Finds up to `limit` cycles, shortest first, such as rock, paper and scissors.

    A cycle is a tuple of row numbers in which each entrant beats the next, and the last beats the
    first, by a statistically significant margin.
    """
    beats = _clearly_beats(table)
    found_cycles = {
        cycle for start in range(len(beats)) if (cycle := _shortest_cycle(beats, start))
    }
    return sorted(found_cycles, key=lambda cycle: (len(cycle), cycle))[:limit]


def _seat_pairs(results: Results) -> Iterator[tuple[Ints, Floats, Floats, Floats]]:
    """Yields four arrays of shape (matches,) for each ordered pair of seats.

    They are the flat index of the two entrants' cell in a square table, the two seats' scores and
    the match's weight. Matches in which the first seat has no score are left out.
    """
    scores, lengths = results.scores, results.lengths()
    weights = np.ones(len(results)) if lengths is None else lengths
    for one, other in permutations(range(results.conditions.players), 2):
        known = ~np.isnan(scores[:, one])
        pair = results.seats[known, one] * len(results.entrants) + results.seats[known, other]
        yield pair, scores[known, one], scores[known, other], weights[known]


def _clearly_beats(table: Standings) -> Mask:
    """Whether each row beats each column significantly, by a one-sided test.

    By outcome it is a sign test. By score it is a sign-flip test on the margins. Both use the
    normal approximation.
    """
    evidence, size = table.evidence, len(table.rows)
    if table.conditions.by_outcome:
        wins = evidence.tally.wins
        lead, variance = wins - wins.T, wins + wins.T
    else:
        lead, variance = np.zeros((2, size, size))
        for pair, mine, theirs, weights in _seat_pairs(evidence.played):
            margin = np.nan_to_num(mine - theirs) * weights
            lead += sum_by_index(pair, margin, size * size).reshape(size, size)
            variance += sum_by_index(pair, margin**2, size * size).reshape(size, size)
    # A larger field has more pairs to test, so it needs a stricter significance level.
    # Otherwise many equal entrants would often show a cycle by chance.
    clear = tail(np.nan_to_num(ratio(lead, np.sqrt(variance)))) < min(0.025, 0.4 / max(size, 1))
    return np.asarray(clear[np.ix_(table.order, table.order)])


def _shortest_cycle(beats: Mask, start: int) -> tuple[int, ...]:
    """The shortest cycle through row `start` and later rows only, by breadth-first search.

    It is empty if there is none. Leaving out the earlier rows finds each cycle only once.
    """
    layers, unseen = [np.array([start])], np.arange(len(beats)) > start
    while not beats[layers[-1], start].any():
        layers.append(np.flatnonzero(beats[layers[-1]].any(axis=0) & unseen))
        unseen[layers[-1]] = False
        if not len(layers[-1]):
            return ()
    cycle = [start]
    for layer in reversed(layers):
        cycle.insert(0, int(layer[beats[layer, cycle[0]].argmax()]))
    return tuple(cycle[:-1])
