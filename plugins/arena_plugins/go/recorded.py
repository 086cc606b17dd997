"""Replays a game of Go that was played elsewhere, under rules that need not be ours.

Stones are captured as usual, but no move is refused: a record may hold a suicide, a repeated
position, several moves by one colour, or play that went on after two passes.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from sgfmill.boards import Board

import arena
from arena_plugins.go import drawing, notation, sgf_syntax
from arena_plugins.go.sgf_record import Record, point_actions

if TYPE_CHECKING:
    import numpy as np

_SIGNS = {"b": 1, "w": -1, None: 0}
_COLOURS = {sign: colour for colour, sign in _SIGNS.items()}


class RecordedGo(arena.Game):
    """One recorded game of Go."""

    name = "go"
    formats = ("sgf",)

    def __init__(self, record: Record) -> None:
        self._record, self._size = record, record.size
        facts = {"size": self._size, "seat_names": list(notation.COLOURS)}
        self.spec = arena.GameSpec(
            players=2, actions=self._size**2 + 1, ranking="outcome", facts=facts
        )

    def new_state(self, rng: np.random.Generator) -> RecordedState:
        return RecordedState(self._record)

    def action_name(self, action: int) -> str:
        return notation.vertex(action, self._size)

    def export(self, replay: arena.Replay, file_format: str) -> bytes:
        """The record as it was imported, with its comments and variations."""
        kept = (char for char in self._record.text if char.isprintable() or char.isspace())
        return sgf_syntax.as_utf_8("".join(kept))


class RecordedState(arena.State):
    """A position of a recorded game. The last move earns the recorded result."""

    def __init__(self, record: Record) -> None:
        self._record, self._board = record, Board(record.size)
        self._length, self._played = len(record.moves()), 0
        self._last: tuple[int, int] | None = None
        self._set_up()

    @property
    def to_move(self) -> Sequence[int]:
        return (self._record.seats[self._played],) if self._played < self._length else ()

    def legal_actions(self, seat: int) -> Sequence[int]:
        return range(self._board.side**2 + 1)

    def observe(self, seat: int) -> list[list[int]]:
        return [[_SIGNS[colour] for colour in row] for row in self._board.board]

    def step(
        self, actions: arena.Actions, rng: np.random.Generator | None = None
    ) -> Sequence[float]:
        [seat], size = self.to_move, self._board.side
        self._last = None if actions[seat] == size**2 else divmod(int(actions[seat]), size)
        if self._last:
            row, column = self._last
            self._board.board[row][column] = None  # An old record may play on a dead stone.
            self._board.play(row, column, "bw"[seat])
        self._played += 1
        self._set_up()
        return (None if self.to_move else self._record.scores) or (0.0, 0.0)

    def text(self) -> str:
        return drawing.board_text(self.observe(0), self._last)

    def picture(self) -> str:
        return drawing.board_picture(self.observe(0), self._last)

    def _set_up(self) -> None:
        """Adds and removes the stones that the record sets up here, such as a handicap."""
        size = self._board.side
        for sign, points in self._record.setup.get(self._played, ()):
            corners = [point_actions(size).get(each, size**2) for each in points.split(":")]
            if max(corners) < size**2:
                for point in notation.rectangle(corners, size):
                    self._board.board[point // size][point % size] = _COLOURS[sign]
