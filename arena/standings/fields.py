"""Finds out which scores were earned against the same field, that is, the same opponents.

In a game ranked by score, only such scores can be averaged or compared.
"""

from dataclasses import dataclass
from itertools import permutations

import numpy as np

from arena.standings.ratings.arrays import (
    Hashes,
    Ints,
    Mask,
    first_occurrences,
    hash_rows,
    reduce_rows,
    run_starts,
)
from arena.store.results import Results


@dataclass(frozen=True)
class Fields:
    """The matches of complete repetitions, and the field that each of their seats faced."""

    rows: Ints
    """The rows of `Results` that belong to complete repetitions. Shape (matches,)."""
    field: Hashes
    """A hash of the opponents that the seat's entrant met in the repetition: (matches, seats)."""
    counted: Mask
    """Whether the seat's score counts, given the forfeits."""
    unfinished: int
    """How many matches were left out because their repetition is not whole."""


def common_fields(results: Results) -> Fields:
    """Sorts the matches, of which there must be some, into fields."""
    starts = np.flatnonzero(run_starts(results.tournament))
    tournaments = zip(starts, [*starts[1:], len(results)], strict=True)
    parts = [_tournament_fields(results, slice(*span)) for span in tournaments]
    # The largest field goes first, so that it keeps any matches that a smaller one repeats.
    parts.sort(key=lambda part: -np.count_nonzero(np.bincount(results.seats[part.rows].ravel())))
    rows = np.concatenate([part.rows for part in parts])
    field = np.concatenate([part.field for part in parts])
    counted = np.concatenate([part.counted for part in parts])
    if len(parts) > 1:
        game_seed = results.game_seed[rows]
        new = first_occurrences(hash_rows(game_seed, *results.seats[rows].T))
        repetitions = np.cumsum(run_starts(game_seed) | run_starts(results.tournament[rows]))
        kept = np.flatnonzero(np.bincount(repetitions, new)[repetitions] > 0)
        kept = kept[np.argsort(rows[kept], kind="stable")]
        rows, field, counted = rows[kept], field[kept], counted[kept]
    return Fields(rows, field, counted, sum(part.unfinished for part in parts))


def _tournament_fields(results: Results, span: slice) -> Fields:
    size, seats, forfeited = len(results.entrants), results.seats[span], results.forfeits[span] > 0
    forfeiter = np.bincount(seats[forfeited], minlength=size) > 0
    whole, model = _whole_repetitions(results.repetition[span], seats)
    model_seats = seats[model]
    if not whole.all():
        seats, forfeited = seats[whole], forfeited[whole]

    # When every match has a forfeiter in it, leaving them out would leave nothing.
    left_out = forfeiter & (not reduce_rows(np.logical_or, forfeiter[model_seats]).all())
    counted = np.ones(seats.shape, bool)
    if forfeiter.any():
        absent = left_out[seats].astype(np.int8)
        rival_absent = reduce_rows(np.add, absent)[:, None] > absent
        counted = forfeited | ~(rival_absent | reduce_rows(np.logical_or, forfeited)[:, None])
    rows = span.start + np.flatnonzero(whole)
    return Fields(rows, _field_of_each(model_seats, left_out)[seats], counted, int((~whole).sum()))


def _whole_repetitions(repetition: Ints, seats: Ints) -> tuple[Mask, slice]:
    """The rows of repetitions with the set of seatings that most matches are in, and one such."""
    starts = np.flatnonzero(run_starts(repetition))
    lengths = np.diff(starts, append=len(seats))
    _, design = np.unique(np.add.reduceat(hash_rows(*seats.T), starts), return_inverse=True)
    best = np.lexsort((-starts, lengths, np.bincount(design, lengths)[design]))[-1]
    model = slice(starts[best], starts[best] + lengths[best])
    return np.repeat(design == design[best], lengths), model


def _field_of_each(seats: Ints, left_out: Mask) -> Hashes:
    """A hash of whom each entrant meets in a repetition. In a round robin all share one."""
    size = len(left_out)
    meetings = np.zeros((size, size), np.uint64)
    for one, other in permutations(seats.T, 2):
        np.add.at(meetings, (one, other), np.uint64(1))
    present = meetings.any(axis=1)
    names = np.where(present & ~left_out, hash_rows(np.arange(size)), np.uint64(0))
    pairs = meetings[np.outer(present, present) & ~np.eye(size, dtype=bool)]
    if (pairs == pairs[0]).all():
        return np.full(size, names.sum())
    return meetings @ names
