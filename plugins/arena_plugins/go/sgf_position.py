"""Reads positions from SGF files in order to play on from them, under our own rules."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Final, NamedTuple

import numpy as np

from arena_plugins.go import notation, sgf_syntax
from arena_plugins.go.handicap import fixed_points, most_fixed_stones
from arena_plugins.go.recorded import RecordedState
from arena_plugins.go.sgf_record import Record

if TYPE_CHECKING:
    from arena_plugins.go.state import GoState

MAX_FILE_BYTES: Final = 50_000_000
_MOVES_QUOTED: Final = 6
"""An error gives this many of the moves before an illegal one, to tell the variations apart."""


def read_games(path: Path) -> Iterator[tuple[int, Record]]:
    """The line number and main line of each game in a file. Raises ValueError at a bad one."""
    try:
        if not path.is_file():
            raise ValueError("there is no such file")
        if path.stat().st_size > MAX_FILE_BYTES:
            raise ValueError(f"the file is over {MAX_FILE_BYTES:,} bytes")
        data = path.read_bytes()
    except OSError as error:
        raise ValueError(error.strerror) from None
    for line, text, problem in sgf_syntax.split_games(data, None):
        if problem:
            raise ValueError(f"line {line}: {problem}")
        yield line, Record.parse(text)


class Position(NamedTuple):
    """Stones that are set up, and the moves that follow. Each is a seat and an action."""

    size: int
    stones: list[tuple[int, int]]
    moves: list[tuple[int, int]]
    turn: int

    @classmethod
    def of(cls, record: Record, length: int | None = None) -> Position:
        """The position after a record's first `length` moves, or after all of them."""
        record.check_is_go()
        if not record.size:
            raise ValueError(f"no board has the size {record.information['SZ']:.20}")
        seats, actions = record.seats, record.moves()
        length = len(seats) if length is None else min(length, len(seats))
        if len(actions) < length:
            raise ValueError(f"move {len(actions) + 1} is off the board")
        start = max((at for at in record.setup if at <= length), default=0)
        stones = _stones_after(record, start) if record.setup else _implied_handicap(record)
        if length < len(seats):
            turn = seats[length]
        elif length == start and (player := record.information.get("PL", "").upper()):
            turn = int(player in ("W", "2"))
        elif seats:
            turn = 1 - seats[-1]
        else:
            turn = int({seat for seat, _ in stones} == {0})
        moves = list(zip(seats[start:length], actions[start:length], strict=True))
        return cls(record.size, stones, moves, turn)

    def check(self, state: GoState) -> None:
        """Plays it on `state`, and raises ValueError if that breaks a rule."""
        before = np.count_nonzero(state.stones())
        for played, (seat, action) in enumerate(self.stones + self.moves, 1):
            state.give_turn(seat)
            if reason := state.why_illegal(seat, action):
                earlier = self.moves[: max(played - 1 - len(self.stones), 0)][-_MOVES_QUOTED:]
                line = " ".join(notation.vertex(point, self.size) for _, point in earlier)
                where = f"after {line}" if line else "there"
                raise ValueError(f"{notation.COLOURS[seat]} cannot play {where}: {reason}")
            state.play(seat, action)
            if played == len(self.stones) and np.count_nonzero(state.stones()) < before + played:
                raise ValueError("it sets up stones that have no liberty")


def _stones_after(record: Record, length: int) -> list[tuple[int, int]]:
    state = RecordedState(record)
    for action in record.moves()[:length]:
        state.step((action, action))
    signs = np.ravel(state.observe(0)).tolist()
    return [(int(sign < 0), action) for action, sign in enumerate(signs) if sign]


def _implied_handicap(record: Record) -> list[tuple[int, int]]:
    """Some servers give only the number of stones, and let White move first."""
    count = record.handicap
    is_implied = 2 <= count <= most_fixed_stones(record.size) and record.seats[:1] != [0]
    return [(0, point) for point in fixed_points(count, record.size)] if is_implied else []
