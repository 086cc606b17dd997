"""Matches as packed lines, written with them, so that a million load in one read.

The tables serve SQL and replays; reading their rows one by one would take seconds.
"""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from arena.entrants.entry import Identity
from arena.matches.conditions import Conditions
from arena.matches.record import MatchRecord
from arena.matches.seeds import game_seed, hashed
from arena.store.results import FORFEIT_REASONS, Results


class Played(NamedTuple):
    """A finished match, with its place in a tournament."""

    match: int
    repetition: int
    seating: tuple[int, ...]
    record: MatchRecord


def line_type(conditions: Conditions) -> np.dtype[np.void]:
    """The layout of one match."""
    seats = (conditions.players,)
    return np.dtype(
        [
            ("match", "<i8"),
            ("repetition", "<i4"),
            ("game_seed", "<u8"),
            ("moves", "<u8"),
            ("seats", "<i4", seats),
            ("scores", "<f8", seats),
            ("forfeits", "u1", seats),
            ("measures", "<f8", (len(conditions.measures), *seats)),
        ]
    )


def pack(conditions: Conditions, seed: int, matches: Sequence[Played]) -> bytes:
    """The lines of some matches."""
    numbers, repetitions, seatings, records = zip(*matches, strict=True)
    game_seeds = {repetition: game_seed(seed, repetition) for repetition in set(repetitions)}
    lines = np.zeros(len(matches), line_type(conditions))
    lines["match"], lines["repetition"], lines["seats"] = numbers, repetitions, seatings
    lines["game_seed"] = [game_seeds[repetition] for repetition in repetitions]
    lines["moves"] = [hashed(record.packed_actions) for record in records]
    lines["scores"] = [record.scores for record in records]
    unknown = [math.nan] * conditions.players
    for column, name in enumerate(conditions.measures):
        lines["measures"][:, column] = [record.measures.get(name, unknown) for record in records]
    for row, record in enumerate(records):
        if forfeit := record.forfeit:
            lines["forfeits"][row, forfeit.seat] = FORFEIT_REASONS.index(forfeit.reason)
    return lines.tobytes()


def results(
    conditions: Conditions,
    ledgers: Mapping[int, bytes],
    fields: Mapping[int, Mapping[int, Identity]],
) -> Results:
    """Tournaments' lines as one set of columns. `fields` has each one's entrants by number."""
    entrants = {number: who for field in fields.values() for number, who in field.items()}
    places = {number: place for place, number in enumerate(entrants)}
    parts: list[dict[str, NDArray[Any]]] = []
    for tournament, ledger in ledgers.items():
        lines = np.frombuffer(ledger, line_type(conditions))
        place_of = np.full(max([lines["seats"].max(initial=0), *places]) + 1, -1, np.int32)
        place_of[list(fields[tournament])] = [places[number] for number in fields[tournament]]
        seats = place_of[lines["seats"]]
        rows = _scheduled_order(lines["repetition"], seats, len(places))
        if seats.min(initial=0) < 0:
            rows = rows[seats[rows].min(axis=1) >= 0]
        lines = lines.take(rows)
        parts.append(
            {name: lines[name] for name in lines.dtype.fields or ()}
            | {
                "seats": seats.take(rows, axis=0),
                "tournament": np.full(len(rows), tournament, np.int32),
            }
        )
    columns = {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
    columns["measures"] = columns["measures"].transpose(0, 2, 1)
    return Results(conditions, list(entrants.values()), **columns)


def _scheduled_order(repetition: NDArray[Any], seats: NDArray[Any], entrants: int) -> NDArray[Any]:
    """Undoes the order in which workers happened to finish."""
    if seats.shape[1] > 2:
        return np.lexsort((*seats.T[::-1], repetition))
    key = repetition.astype(np.int64)  # One key sorts several times faster than three.
    for column in seats.T:
        key = key * (entrants + 1) + column
    return np.argsort(key)
