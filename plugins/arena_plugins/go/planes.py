"""What a seat sees: a stack of planes for a small network. `Go` documents them."""

import numpy as np
from numpy.typing import NDArray

from arena_plugins.go.board import (
    BLACK,
    EMPTY,
    KO,
    LEGAL,
    Board,
    fault,
    point_of,
)
from arena_plugins.go.counting import list_liberties
from arena_plugins.jit import kernel

OWN, OTHER, LIBERTIES, ALLOWED, BANNED, LAST, BEFORE_LAST = 0, 1, 2, 5, 6, 7, 8
PASSED, IS_BLACK, ONES = 9, 10, 11


@kernel
def write_planes(board: Board, colour: int, planes: NDArray[np.float32]) -> None:
    """Fills `planes[plane, action]` from one colour's side."""
    for action in range(board.size * board.size):
        for plane in range(PASSED):
            planes[plane, action] = 0
        point = point_of(board, action)
        if board.colour[point] != EMPTY:
            planes[OWN if board.colour[point] == colour else OTHER, action] = 1
            liberties = list_liberties(board, point, 4)
            if liberties < 4:
                planes[LIBERTIES + liberties - 1, action] = 1
        elif board.turn == colour:
            rule = fault(board, point)
            planes[ALLOWED, action] = rule == LEGAL
            planes[BANNED, action] = rule >= KO
        planes[LAST, action] = point == board.last
        planes[BEFORE_LAST, action] = point == board.before_last
        planes[PASSED, action] = board.passes > 0
        planes[IS_BLACK, action] = colour == BLACK
        planes[ONES, action] = 1
