"""Builds a seat's observation, a stack of planes. The docstring of `Go` lists the planes."""

import numpy as np
from numpy.typing import NDArray

from arena_plugins.go.board import (
    BLACK,
    EMPTY,
    KO,
    LEGAL,
    PASS,
    BoardRecord,
    action_of,
    broken_rule,
    point_of,
)
from arena_plugins.go.counting import list_liberties
from arena_plugins.jit import as_int, inner

OWN, OTHER, LIBERTIES, ALLOWED, BANNED, LAST, BEFORE_LAST = 0, 1, 2, 5, 6, 7, 8
PASSED, IS_BLACK, ONES = 9, 10, 11


@inner
def _write_chain(board: BoardRecord, head: int, colour: int, planes: NDArray[np.float32]) -> None:
    side = OWN if board.colour[head] == colour else OTHER
    liberties, stone = list_liberties(board, head, 4), head
    for _ in range(board.chain_size[head]):
        action = action_of(board, stone)
        planes[side, action] = 1
        if liberties < 4:
            planes[LIBERTIES + liberties - 1, action] = 1
        stone = as_int(board.next[stone])


@inner
def write_planes(board: BoardRecord, colour: int, planes: NDArray[np.float32]) -> None:
    """Writes the position in a zeroed `planes[plane, action]`, from one colour's point of view."""
    for plane in range(ONES + 1):
        is_all_ones = plane == ONES or (plane == IS_BLACK and colour == BLACK)
        is_all_ones |= plane == PASSED and board.passes > 0
        for action in range(planes.shape[1] if is_all_ones else 0):
            planes[plane, action] = 1
    for action in range(planes.shape[1]):
        point = point_of(board, action)
        if board.colour[point] == EMPTY and board.turn == colour:
            rule = broken_rule(board, point)
            planes[ALLOWED, action] = rule == LEGAL
            planes[BANNED, action] = rule >= KO
        elif board.chain[point] == point:
            _write_chain(board, point, colour, planes)
    for plane, point in ((LAST, board.last), (BEFORE_LAST, board.before_last)):
        if point != PASS:
            planes[plane, action_of(board, point)] = 1
