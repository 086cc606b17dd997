"""Go as compiled `Rules`. The board's kernels take points and colours, and these take actions."""

import numpy as np
from numpy.typing import NDArray

from arena_plugins.compiled import Rules
from arena_plugins.go.board import (
    BLACK,
    BOARD,
    EMPTY,
    LEGAL,
    BoardRecord,
    broken_rule,
    is_over,
    play,
    point_of,
    used_bytes,
)
from arena_plugins.go.counting import score
from arena_plugins.go.planes import write_planes
from arena_plugins.go.playouts import limit_playout, uniform_move
from arena_plugins.go.shapes import is_own_eye
from arena_plugins.jit import Random, as_int, inlined, inner


@inlined
def _is_legal(board: BoardRecord, action: int) -> bool:
    return broken_rule(board, point_of(board, action)) == LEGAL


@inlined
def _play(board: BoardRecord, action: int) -> None:
    play(board, point_of(board, action))


@inlined
def _result(board: BoardRecord) -> float | None:
    return float(np.sign(score(board))) if is_over(board) else None


@inner
def _planes(board: BoardRecord, seat: int, out: NDArray[np.float32]) -> None:
    write_planes(board, BLACK + seat, out.reshape((out.shape[0], board.size**2)))


@inlined
def _playout(board: BoardRecord, random: Random) -> float:
    """Plays uniformly random moves that fill no own eye, without which the game would not end."""
    limit_playout(board)
    while not is_over(board):
        play(board, uniform_move(board, random))
    return float(np.sign(score(board)))


@inlined
def _to_move(board: BoardRecord) -> int:
    return as_int(board.turn - BLACK)


@inner
def _margin(board: BoardRecord) -> float:
    return float(np.tanh(score(board) / (2 * board.size)))


@inlined
def _fills_no_own_eye(board: BoardRecord, action: int) -> bool:
    point = point_of(board, action)
    return not (board.colour[point] == EMPTY and is_own_eye(board, point))


RULES = Rules(
    BOARD,
    _is_legal,
    _play,
    _result,
    _planes,
    _playout,
    to_move=_to_move,
    used_bytes=used_bytes,
    margin=_margin,
    worth_searching=_fills_no_own_eye,
)
