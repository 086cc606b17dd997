"""Moves as GTP has them, where either colour may play at any time, and the board they leave."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING, Final, NamedTuple

if TYPE_CHECKING:
    from sgfmill.boards import Board

COLOURS: Final = "bw"
"""Each seat's colour, as GTP and sgfmill write it."""


class GtpMove(NamedTuple):
    """A stone or a pass, and the seat that plays it."""

    seat: int
    action: int


def board_after(size: int, moves: Iterable[GtpMove]) -> Board:
    """The sgfmill board that a sequence of legal moves leaves."""
    from sgfmill.boards import Board

    board = Board(size)
    for seat, action in moves:
        if action < size * size:
            board.play(*divmod(action, size), COLOURS[seat])
    return board


def setup_moves(board: Board) -> list[GtpMove]:
    """A move for each stone on the board. None captures, so they are legal under any rules."""
    return [
        GtpMove(COLOURS.index(colour), row * board.side + column)
        for colour, (row, column) in board.list_occupied_points()
    ]
