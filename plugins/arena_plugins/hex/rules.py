"""The rules of Hex, with a playout of its own.

The board is a square array, in which each cell has six neighbours. A cell holds `EMPTY`, or one
more than the seat whose stone is there.
"""

from typing import Any

import numpy as np

from arena_plugins.compiled import Position, Rules
from arena_plugins.compiled.drawing import (
    Cell,
    Cells,
    Colours,
    cells_of,
    grid_picture,
    grid_text,
    status,
)
from arena_plugins.hex.game import MAX_SIZE, SEAT_NAMES
from arena_plugins.jit import Random, random_below

EMPTY = 0
NEIGHBOURS = ((-1, 0), (-1, 1), (0, -1), (0, 1), (1, -1), (1, 0))

POSITION = [
    ("turn", "int64"),
    ("size", "int64"),
    ("moves", "int64"),
    ("last", "int64"),
    ("is_won", "bool"),
    ("cells", "int8", (MAX_SIZE, MAX_SIZE)),
]


def is_legal(position: Position, action: int) -> bool:
    return bool(position.cells[divmod(action, position.size)] == EMPTY)


def play(position: Position, action: int) -> None:
    seat = position.turn
    position.cells[divmod(action, position.size)] = seat + 1
    position.moves += 1
    position.is_won = position.moves >= 2 * position.size - 1 and joins_edges(position, seat)
    position.turn, position.last = 1 - seat, action


def result(position: Position) -> int | None:
    if not position.is_won:
        return None
    return 1 if position.turn == 1 else -1


def joins_edges(position: Position, seat: int) -> bool:
    """Whether a chain of the seat's stones joins its two edges, by a depth-first search."""
    size = position.size
    unseen = position.cells.copy()
    # The search starts just outside the seat's first edge.
    stack = [(-1, line) if seat == 0 else (line, -1) for line in range(size)]
    while stack:
        from_row, from_column = stack.pop()
        for down, right in NEIGHBOURS:
            row, column = from_row + down, from_column + right
            if 0 <= row < size and 0 <= column < size and unseen[row, column] == seat + 1:
                if (row if seat == 0 else column) == size - 1:
                    return True
                unseen[row, column] = EMPTY
                stack.append((row, column))
    return False


def playout(position: Position, random: Random) -> int:
    """Shares the empty cells out at random, and then looks once for the winner.

    A full board has exactly one winning chain, and no later move can undo one. So this gives each
    result as often as random play does.
    """
    empty = position.size**2 - position.moves
    first_seats = (empty + 1 - position.turn) // 2
    for row in range(position.size):
        for column in range(position.size):
            if position.cells[row, column] == EMPTY:
                seat = 0 if random_below(random, empty) < first_seats else 1
                position.cells[row, column] = seat + 1
                first_seats -= 1 - seat
                empty -= 1
    return 1 if joins_edges(position, 0) else -1


def planes(position: Position, seat: int, out: Any) -> None:
    for row, column in np.ndindex(position.size, position.size):
        out[0, row, column] = position.cells[row, column] == seat + 1
        out[1, row, column] = position.cells[row, column] == 2 - seat
        out[2, row, column] = seat == 0
        out[3, row, column] = 1


def seats_by_cell(position: Position) -> Cells:
    return cells_of(position.cells[: position.size, : position.size].tolist())


def last_cell(position: Position) -> Cell | None:
    return divmod(position.last, position.size) if position.moves else None


def text(position: Position) -> str:
    board = grid_text(seats_by_cell(position), last_cell(position), slanted=True)
    return f"{board}\n{status(SEAT_NAMES, position.turn, result(position))}"


def picture(position: Position) -> str:
    colours = Colours(board="#7a5c30", empty="#d9b779")
    return grid_picture(seats_by_cell(position), last_cell(position), colours, slanted=True)


RULES = Rules(POSITION, is_legal, play, result, planes, playout, text, picture)
