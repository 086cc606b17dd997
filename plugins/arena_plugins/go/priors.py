"""Gives new nodes prior values from Go knowledge (Gelly and Silver 2007).

Each feature that favours a move counts as some virtual wins, and each against it as virtual losses.
"""

import numpy as np
from numpy.typing import NDArray

from arena_plugins.go.board import (
    BLACK,
    EMPTY,
    LEGAL,
    PASS,
    POINTS,
    STRIDE,
    BoardRecord,
    action_of,
    broken_rule,
)
from arena_plugins.go.counting import list_liberties, score
from arena_plugins.go.shapes import is_good_shape, is_own_eye
from arena_plugins.go.tactics import dies_in_ladder, gains_liberties, is_blunder, self_atari
from arena_plugins.jit import as_int, inner
from arena_plugins.search.tree import Nodes, add_child

# Each weight is a number of virtual results, and they follow Petr Baudis's michi. Every move starts
# with `EVEN` results that are half wins and half losses.
EVEN = 10
SHAPE = 10
ONE_STONE, MORE_STONES = 15, 30
TWO_LIBERTIES = 8
SELF_ATARI, BLUNDER = 10, 40
LINE = 10
NEARNESS = np.array([0, 20, 18, 7, 0])
"""The virtual wins for a move, indexed by its Manhattan distance from the last move."""


@inner
def _weigh_chains(board: BoardRecord, trial: BoardRecord, urgency: NDArray[np.int16]) -> None:
    """Sets `urgency[point]` for the liberties of chains that have only one or two.

    Positive numbers are virtual wins, and negative ones are losses. Ladders are read on `trial`.
    """
    for point in range(POINTS):
        urgency[point] = 0
    for head in range(STRIDE, STRIDE * (board.size + 1)):
        count = list_liberties(board, head, 3) if board.chain[head] == head else 3
        is_own = board.colour[head] == board.turn
        bonus = ONE_STONE if board.chain_size[head] == 1 else MORE_STONES
        for which in range(count if count < 3 else 0):
            liberty = as_int(board.scratch[which])
            if count == 1 and not is_own:
                urgency[liberty] += bonus
            elif count == 1:
                urgency[liberty] += -bonus if dies_in_ladder(board, trial, liberty, head) else bonus
            elif gains_liberties(board, head, liberty, as_int(board.scratch[1 - which])):
                is_ladder = not is_own and dies_in_ladder(board, trial, liberty, head)
                urgency[liberty] += bonus if is_ladder else TWO_LIBERTIES


@inner
def _is_in_empty_area(board: BoardRecord, row: int, column: int) -> bool:
    """Whether no stone is within three steps of a point, or two if it is on the first line."""
    reach = 2 if min(row, column) == 1 or max(row, column) == board.size else 3
    for near_row in range(max(row - reach, 1), min(row + reach, board.size) + 1):
        width = reach - abs(near_row - row)
        for near_column in range(max(column - width, 1), min(column + width, board.size) + 1):
            if board.colour[near_row * STRIDE + near_column] != EMPTY:
                return False
    return True


@inner
def _weigh_move(board: BoardRecord, point: int, urgency: int) -> tuple[int, int]:
    """A move's virtual wins and losses, from urgency, self-atari, shape, nearness and its line."""
    wins, losses = max(urgency, 0), max(-urgency, 0)
    if self_atari(board, point, board.turn)[0]:
        return wins // 2, losses + (BLUNDER if is_blunder(board, point) else SELF_ATARI)
    wins += SHAPE * is_good_shape(as_int(board.pattern[point]))
    row, column = point // STRIDE, point % STRIDE
    line = min(min(row, column), board.size + 1 - max(row, column))
    if board.last != PASS:
        distance = abs(row - board.last // STRIDE) + abs(column - board.last % STRIDE)
        wins += NEARNESS[min(distance, 4)] // (2 if line == 1 else 1)
    if line <= 4 and _is_in_empty_area(board, row, column):
        wins += LINE * (line > 2)
        losses += LINE * max(3 - line, 0)
    return wins, losses


@inner
def _add_move(
    nodes: Nodes, parent: int, board: BoardRecord, point: int, wins: int, losses: int
) -> None:
    node = nodes[add_child(nodes, parent, action_of(board, point), board.empty_count + 1)]
    node.prior = (wins - losses) / (EVEN + wins + losses)
    node.prior_visits = min(EVEN + wins + losses, 255)


@inner
def expand_with_priors(
    nodes: Nodes, parent: int, board: BoardRecord, trial: BoardRecord, urgency: NDArray[np.int16]
) -> None:
    """Adds a child with a prior for the pass, and for each legal move that fills no own eye."""
    _weigh_chains(board, trial, urgency)
    for slot in range(board.empty_count):
        point = as_int(board.empties[slot])
        if not is_own_eye(board, point) and broken_rule(board, point) == LEGAL:
            wins, losses = _weigh_move(board, point, as_int(urgency[point]))
            _add_move(nodes, parent, board, point, wins, losses)
    pass_wins = board.passes > 0 and (score(board) > 0) == (board.turn == BLACK)
    _add_move(nodes, parent, board, as_int(PASS), 200 * pass_wins, BLUNDER * (not pass_wins))
    nodes[parent].expanded = True
