"""Finds out which scores were earned against the same field, that is, the same opponents.

In a game ranked by score, only such scores can be averaged or compared.
"""

import math
from dataclasses import dataclass
from functools import cache

import numpy as np

from arena.standings.meetings import are_even, count_meetings, entrants_in
from arena.standings.ratings.arrays import (
    Hashes,
    Ints,
    Mask,
    first_occurrences,
    hash_rows,
    run_starts,
)
from arena.standings.repeats import lineup_hashes, match_hashes
from arena.store.results import Results


@dataclass(frozen=True)
class Fields:
    """The matches whose scores count, and the field that each of their seats faced."""

    rows: Ints
    """The rows of `Results` that count. Shape (matches,)."""
    field: Hashes
    """A hash of the opponents that the seat's entrant met. Shape (matches, seats)."""
    incomplete: int
    """How many matches of unfinished tournaments wait for the rest of their repetition."""


def common_fields(results: Results) -> Fields:
    """Sorts the matches, of which there must be some, into fields."""
    if results.tournament[0] == results.tournament[-1]:
        return _tournament_fields(results, slice(0, len(results)))
    starts = np.flatnonzero(run_starts(results.tournament))
    tournaments = zip(starts, [*starts[1:], len(results)], strict=True)
    parts = [_tournament_fields(results, slice(*span)) for span in tournaments]
    # The largest field goes first, so that it keeps any matches that a smaller one repeats.
    parts.sort(key=lambda part: -len(entrants_in(results.seats[part.rows])))
    rows = np.concatenate([part.rows for part in parts])
    field = np.concatenate([part.field for part in parts])
    game_seed, new = results.game_seed[rows], first_occurrences(match_hashes(results)[rows])
    repetitions = np.cumsum(run_starts(game_seed) | run_starts(results.tournament[rows]))
    kept = np.flatnonzero(np.bincount(repetitions, new)[repetitions] > 0)
    kept = kept[np.argsort(rows[kept], kind="stable")]
    return Fields(rows[kept], field[kept], sum(part.incomplete for part in parts))


def _tournament_fields(results: Results, span: slice) -> Fields:
    seats, rows = results.seats[span], np.arange(span.start, span.stop)
    if results.tournament[span.start] in results.sampled | results.ladders:
        # Its scores are adjusted to those of a round robin, so it has a round robin's field.
        return Fields(rows, np.full(seats.shape, _round_robin_field(entrants_in(seats))), 0)
    entrants = len(results.entrants)
    if results.finished[int(results.tournament[span.start])]:
        return Fields(rows, _field_of_each(seats, entrants)[seats], 0)
    complete, example = _complete_repetitions(results.repetition[span], seats)
    field = _field_of_each(seats[example], entrants)
    return Fields(rows[complete], field[seats[complete]], int((~complete).sum()))


def _complete_repetitions(repetition: Ints, seats: Ints) -> tuple[Mask, slice]:
    """A mask of the matches in complete repetitions, and the rows of one such repetition.

    A repetition is complete if it has the usual lineups: those of the repetitions that hold the
    most matches. Seat orders are ignored, since with three or more players they vary.
    """
    starts = np.flatnonzero(run_starts(repetition))
    lengths = np.diff(starts, append=len(seats))
    _, design = np.unique(np.add.reduceat(lineup_hashes(seats), starts), return_inverse=True)
    best = np.lexsort((-starts, lengths, np.bincount(design, lengths)[design]))[-1]
    example = slice(starts[best], starts[best] + lengths[best])
    return np.repeat(design == design[best], lengths), example


def _field_of_each(seats: Ints, entrants: int) -> Hashes:
    """A hash of whom each entrant meets in these matches. In a round robin, all have the same."""
    if seats.shape[1] > 1 and not np.diff(np.sort(seats), axis=1).all():
        return _field_with_copies(seats, entrants)
    if entrants == seats.shape[1]:  # Everyone is in every match.
        return np.full(entrants, _whole_field(entrants))
    if are_even(meetings := count_meetings(seats, entrants)):
        return np.full(entrants, _round_robin_field(entrants_in(seats)))
    # Only the proportions matter, and not how many repetitions there were.
    counts = meetings.astype(np.uint64)
    return np.asarray((counts // np.gcd.reduce(counts, axis=None)) @ hash_rows(np.arange(entrants)))


def _field_with_copies(seats: Ints, entrants: int) -> Hashes:
    """The entrants share a field only if every mix of them has played."""
    present, players = entrants_in(seats), seats.shape[1]
    if len(np.unique(lineup_hashes(seats))) == math.comb(len(present) + players - 1, players):
        return np.full(entrants, _round_robin_field(present))
    return hash_rows(np.arange(entrants), np.full(entrants, lineup_hashes(seats).sum()))


def _round_robin_field(entrants: Ints) -> np.uint64:
    """The hash of a round robin among these entrants."""
    return np.uint64(hash_rows(entrants).sum())


@cache
def _whole_field(entrants: int) -> np.uint64:
    """The hash of a round robin among all the entrants. A sweep asks for it thousands of times."""
    return _round_robin_field(np.arange(entrants))
