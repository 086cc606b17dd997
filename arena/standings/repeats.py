"""Finds repeated games, which add no certainty in a game ranked by outcome.

The unit is one repetition of one lineup, that is, of one set of entrants in all its seat orders.
Comparing single games would bias the ratings: a bot that always resigned as Black would have all
of those losses counted as one.
"""

import numpy as np

from arena.standings.ratings.arrays import (
    Floats,
    Hashes,
    Ints,
    Mask,
    first_occurrences,
    hash_rows,
    mean_by_index,
    reduce_rows,
    run_starts,
    unique_with_inverse,
)
from arena.store.results import NO_MOVES, Results


def is_distinct(results: Results) -> Mask:
    """Whether each match's repetition differs from its lineup's earlier ones. Shape (matches,)."""
    games, incomplete = hash_rows(results.moves, *results.seats.T), _is_incomplete(results)
    # Nobody knows how such a game would have gone on, and calling it a repeat would help the
    # forfeiter. So it gets a hash that no other game has.
    games[incomplete] = hash_rows(np.flatnonzero(incomplete))
    if _count_distinct(games) == len(games) or _has_chance(results, games):
        return np.ones(len(results), bool)
    lineup = _lineups(results)
    units, unit = unique_with_inverse(repetition_numbers(results) * (lineup.max() + 1) + lineup)
    played = np.zeros(len(units), np.uint64)
    np.add.at(played, unit, games)
    return first_occurrences(played)[unit]


def match_weights(results: Results, distinct: Mask) -> Floats:
    """Each match's weight: the share of its lineup's repetitions that are distinct.

    A game whose moves are not all known always has the full weight of 1.
    """
    return np.where(_is_incomplete(results), 1.0, mean_by_index(_lineups(results), distinct))


def _is_incomplete(results: Results) -> Mask:
    """Whether each match stopped at a forfeit with no stand-in, or was imported without moves."""
    if results.conditions.imported:
        return np.asarray(results.moves == NO_MOVES)
    forfeited = reduce_rows(np.maximum, results.forfeits) > 0
    if results.conditions.players == 2:
        return forfeited
    return np.asarray(forfeited & reduce_rows(np.logical_or, np.isnan(results.scores)))


def _has_chance(results: Results, games: Hashes) -> bool:
    """Whether the same moves have led to different scores.

    Then chance plays a part that the moves do not show, so every seed is a different game.
    """
    clean = reduce_rows(np.maximum, results.forfeits) == 0
    with_scores = hash_rows(games, *(results.scores + 0.0).view(np.uint64).T)
    return _count_distinct(with_scores[clean]) > _count_distinct(games[clean])


def _count_distinct(keys: Hashes) -> int:
    return int(np.count_nonzero(run_starts(np.sort(keys))))


def _lineups(results: Results) -> Ints:
    """A number from 0 for each match's set of entrants, whatever their seats."""
    seats, entrants = results.seats, len(results.entrants)
    if results.conditions.players > 2:
        return np.unique(lineup_hashes(seats), return_inverse=True)[1]
    first, second = reduce_rows(np.minimum, seats), reduce_rows(np.maximum, seats)
    return unique_with_inverse(first.astype(np.int64) * entrants + second)[1]


def lineup_hashes(seats: Ints) -> Hashes:
    """A hash of each match's set of entrants, given seats of shape (matches, seats)."""
    of_entrant = hash_rows(np.arange(seats.max(initial=0) + 1))
    return hash_rows(reduce_rows(np.add, of_entrant[seats]))


def match_hashes(results: Results) -> Hashes:
    """A hash of each match's seed and seats, which it keeps if another tournament plays it too."""
    return hash_rows(results.game_seed, *results.seats.T)


def repetition_numbers(results: Results) -> Ints:
    """Each match's repetition, numbered from 0 through all the tournaments."""
    return np.cumsum(run_starts(results.tournament) | run_starts(results.repetition)) - 1
