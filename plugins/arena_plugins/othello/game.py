"""The rules of Othello, written plainly on an array.

A cell holds `EMPTY`, or one more than the seat whose disc is there.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from arena_plugins.compiled import CompiledGame, Position, Rules
from arena_plugins.compiled.drawing import (
    Area,
    Cell,
    Cells,
    Colours,
    cell_area,
    cell_name,
    cells_of,
    grid_picture,
    grid_text,
    status,
)

if TYPE_CHECKING:
    import numpy as np

SIZE = 8
PASS = SIZE * SIZE
EMPTY = 0
DIRECTIONS = ((-1, -1), (-1, 0), (-1, 1), (0, -1), (0, 1), (1, -1), (1, 0), (1, 1))
SEAT_NAMES = ("Black", "White")

POSITION = [
    ("turn", "int64"),
    ("last", "int64"),
    ("must_pass", "bool"),
    ("is_over", "bool"),
    ("cells", "int8", (SIZE, SIZE)),
]


def is_legal(position: Position, action: int) -> bool:
    if action == PASS:
        return bool(position.must_pass)
    return can_place(position, position.turn, action // SIZE, action % SIZE)


def play(position: Position, action: int) -> None:
    seat = position.turn
    if action != PASS:
        row, column = divmod(action, SIZE)
        position.cells[row, column] = seat + 1
        for down, right in DIRECTIONS:
            for step in range(1, outflanked(position, seat, row, column, down, right) + 1):
                position.cells[row + step * down, column + step * right] = seat + 1
    position.turn, position.last = 1 - seat, action
    position.must_pass = not can_move(position, 1 - seat)
    position.is_over = position.must_pass and not can_move(position, seat)


def result(position: Position) -> int | None:
    if not position.is_over:
        return None
    lead = count(position, 0) - count(position, 1)
    return (lead > 0) - (lead < 0)


def outflanked(position: Position, seat: int, row: int, column: int, down: int, right: int) -> int:
    """The number of the opponent's discs that a disc on this cell flips in one direction."""
    discs = 0
    while True:
        row, column = row + down, column + right
        if not (0 <= row < SIZE and 0 <= column < SIZE):
            return 0
        if position.cells[row, column] != 2 - seat:
            return discs if position.cells[row, column] == seat + 1 else 0
        discs += 1


def can_place(position: Position, seat: int, row: int, column: int) -> bool:
    if position.cells[row, column] == EMPTY:
        for down, right in DIRECTIONS:
            if outflanked(position, seat, row, column, down, right):
                return True
    return False


def can_move(position: Position, seat: int) -> bool:
    for row in range(SIZE):
        for column in range(SIZE):
            if can_place(position, seat, row, column):
                return True
    return False


def count(position: Position, seat: int) -> int:
    discs = 0
    for row in range(SIZE):
        for column in range(SIZE):
            discs += position.cells[row, column] == seat + 1
    return discs


def planes(position: Position, seat: int, out: Any) -> None:
    for row in range(SIZE):
        for column in range(SIZE):
            out[0, row, column] = position.cells[row, column] == seat + 1
            out[1, row, column] = position.cells[row, column] == 2 - seat
            out[2, row, column] = can_place(position, seat, row, column)
            out[3, row, column] = can_place(position, 1 - seat, row, column)
            out[4, row, column] = 1


def seats_by_cell(position: Position) -> Cells:
    return cells_of(position.cells.tolist())


def last_cell(position: Position) -> Cell | None:
    return None if position.last == PASS else divmod(position.last, SIZE)


def text(position: Position) -> str:
    board = grid_text(seats_by_cell(position), last_cell(position))
    discs = f"Black {count(position, 0)}, White {count(position, 1)}"
    return f"{board}\n{discs}. {status(SEAT_NAMES, position.turn, result(position))}"


def picture(position: Position) -> str:
    colours = Colours(board="#1d6b3f", empty="#27804e")
    return grid_picture(seats_by_cell(position), last_cell(position), colours)


class Othello(CompiledGame):
    """Two players place discs that flip the opponent's, and whoever ends with more discs wins.

    Seat 0 is Black, and moves first. A disc must enclose a line of the opponent's discs. A seat
    with no such move passes, and the game ends when neither has one. The winner gets 1 and the
    loser -1. Equal numbers of discs are a draw.

    Actions: row * 8 + column, counted from a1 at the top left; 64 passes.

    Observation: float32 planes [plane, row, column] of 0 and 1, from the seat's point of view.
      0, 1  own discs, the opponent's discs
      2, 3  cells on which the seat could place a disc, and those on which the opponent could
      4     all ones, so that a zero-padded convolution can find the board's edge
    """

    name = "othello"
    version = "1"
    rules = Rules(POSITION, is_legal, play, result, planes, text=text, picture=picture)

    def __init__(self) -> None:
        facts = {"rules": "othello", "openspiel": "othello", "seat_names": list(SEAT_NAMES)}
        super().__init__(PASS + 1, observation_shape=(5, SIZE, SIZE), facts=facts)

    def start(self, position: Position, rng: np.random.Generator) -> None:
        position.cells[3:5, 3:5] = [[2, 1], [1, 2]]
        position.last = PASS

    def action_name(self, action: int) -> str:
        if action in range(PASS):
            return cell_name(*divmod(action, SIZE))
        return "pass" if action == PASS else super().action_name(action)

    def action_area(self, action: int) -> Area | None:
        return None if action == PASS else cell_area(*divmod(action, SIZE))
