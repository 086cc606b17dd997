"""How each pair did against each other. Arrays are in the order of the table's rows."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import permutations

import numpy as np

from arena.standings.evidence import outcomes
from arena.standings.ratings.arrays import Floats, Ints, Mask, totals
from arena.standings.ratings.contests import Contests, Tally
from arena.standings.ratings.normal import tail
from arena.standings.samples import ratio, steady
from arena.standings.table import Standings
from arena.store.results import Results


@dataclass(frozen=True)
class HeadToHead:
    """The row's record in its matches with the column. In a one-player game none have met."""

    wins: Ints
    draws: Ints
    losses: Ints
    share: Floats
    """Of the points, with a draw as half; NaN if they never met."""
    payoff: Floats
    """The row's mean score; on the diagonal, in self-play. NaN if there is none."""


def head_to_head(table: Standings) -> HeadToHead:
    played, size = table.evidence.played, len(table.rows)
    tally = Tally.of([Contests(played.seats, outcomes(played), played.match)], size)
    total, count = np.zeros((2, size * size))
    for pair, mine, _ in _seat_pairs(played):
        total += totals(pair, mine, size * size)
        count += np.bincount(pair, minlength=size * size)

    cells = np.ix_(table.order, table.order)
    payoff = steady(ratio(total, count)).reshape(size, size)[cells]
    np.fill_diagonal(payoff, np.array([table.self_play.get(r.agent) for r in table.rows], float))
    wins, draws = tally.wins[cells].astype(np.int64), tally.draws[cells].astype(np.int64)
    return HeadToHead(wins, draws, wins.T, ratio(wins + draws / 2, tally.meetings[cells]), payoff)


def cycles(table: Standings, limit: int = 5) -> list[tuple[int, ...]]:
    """Rings of rows, shortest first, in which each beats the next by more than luck explains."""
    beats = _clearly_beats(table)
    rings = {ring for start in range(len(beats)) if (ring := _shortest_ring(beats, start))}
    return sorted(rings, key=lambda ring: (len(ring), ring))[:limit]


def _seat_pairs(results: Results) -> Iterator[tuple[Ints, Floats, Floats]]:
    """For each two seats, the cell of their entrants and both scores, where the first has one."""
    scores = results.scores
    if not results.conditions.by_outcome:
        scores = np.where(outcomes(results) == np.inf, np.nan, scores)
    for one, other in permutations(range(results.conditions.players), 2):
        known = ~np.isnan(scores[:, one])
        pair = results.seats[known, one] * len(results.entrants) + results.seats[known, other]
        yield pair, scores[known, one], scores[known, other]


def _clearly_beats(table: Standings) -> Mask:
    """A sign test on results, or its like on the margins in a game ranked by score."""
    evidence, size = table.evidence, len(table.rows)
    if evidence.played.conditions.by_outcome:
        wins = evidence.tally.wins
        lead, variance = wins - wins.T, wins + wins.T
    else:
        lead, variance = np.zeros((2, size, size))
        for pair, mine, theirs in _seat_pairs(evidence.played):
            margin = np.nan_to_num(mine - theirs)
            lead += totals(pair, margin, size * size).reshape(size, size)
            variance += totals(pair, margin**2, size * size).reshape(size, size)
    # The level falls with the field, so that even many equals rarely show a ring by chance.
    clear = tail(np.nan_to_num(ratio(lead, np.sqrt(variance)))) < min(0.025, 0.4 / max(size, 1))
    return np.asarray(clear[np.ix_(table.order, table.order)])


def _shortest_ring(beats: Mask, start: int) -> tuple[int, ...]:
    """The shortest ring through `start` and lower rows only; empty if there is none."""
    layers, unseen = [np.array([start])], np.arange(len(beats)) > start
    while not beats[layers[-1], start].any():
        layers.append(np.flatnonzero(beats[layers[-1]].any(axis=0) & unseen))
        unseen[layers[-1]] = False
        if not len(layers[-1]):
            return ()
    ring = [start]
    for layer in reversed(layers):
        ring.insert(0, int(layer[beats[layer, ring[0]].argmax()]))
    return tuple(ring[:-1])
