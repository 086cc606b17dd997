"""The state of a game of Go, which is a thin wrapper around one board record."""

from __future__ import annotations

from functools import cache
from operator import index
from typing import Any

import numpy as np
from numpy.typing import NDArray

import arena
from arena_plugins.go import board as rules
from arena_plugins.go import counting, drawing, notation
from arena_plugins.go.board import (
    BLACK,
    BOARD,
    LEGAL,
    BoardRecord,
    broken_rule,
    is_over,
    play,
    point_of,
)
from arena_plugins.go.planes import ONES, write_planes
from arena_plugins.jit import kernel

_SIGNS = np.array([0, 1, -1, 0], np.int8)
_RULE_MESSAGES = {
    LEGAL: "",
    rules.OCCUPIED: "{} is occupied",
    rules.SUICIDE: "{} is suicide: it captures nothing and leaves its own chain without a liberty",
    rules.KO: "{} retakes a ko at once, which repeats the position (positional superko)",
    rules.SUPERKO: "{} repeats an earlier position (positional superko)",
}


@kernel
def _list_broken_rules(board: BoardRecord, broken: NDArray[np.uint8]) -> None:
    for action in range(broken.size):
        broken[action] = broken_rule(board, point_of(board, action))


@kernel
def _try_move(board: BoardRecord, action: int) -> int:
    """Plays an action and returns the colour to move, 0 if the game is over, or -1 if illegal."""
    point = point_of(board, action)
    if broken_rule(board, point) != LEGAL:
        return -1
    play(board, point)
    return 0 if is_over(board) else int(board.turn)


@cache
def _empty_board(size: int, komi: float, suicide: bool, limit: int) -> bytes:
    """An empty board's bytes. This also compiles the rules before any agent's clock runs."""
    empty = rules.new_boards(1, size, komi, suicide, limit).tobytes()
    trial = GoState(empty, (0,))
    trial.observe(0)
    trial.step(trial.legal_actions(0))
    trial.score()
    return empty


def boards_for(game: arena.GameSpec, count: int) -> NDArray[Any]:
    """Makes an array of empty boards for a search to copy positions into."""
    facts = game.facts
    empty = _empty_board(facts["size"], facts["komi"], facts["suicide"], rules.HISTORY - 1)
    return np.frombuffer(bytearray(empty * count), BOARD)


class GoState(arena.State):
    """A game of Go in progress. Seat 0 is Black, and `board` is the record that kernels work on."""

    __slots__ = ("_bytes", "board", "size", "to_move")

    to_move: tuple[int, ...]

    def __init__(self, record: bytes | bytearray, to_move: tuple[int, ...]) -> None:
        self._bytes = bytearray(record).ljust(BOARD.itemsize, b"\0")
        self.board: BoardRecord = np.frombuffer(self._bytes, BOARD)[0]
        self.size = int(self.board["size"])
        self.to_move = to_move

    @classmethod
    def empty(cls, size: int, komi: float, suicide: bool, max_moves: int) -> GoState:
        return cls(_empty_board(size, komi, suicide, max_moves), (0,))

    def __reduce__(self) -> tuple[Any, ...]:
        used = rules.HISTORY_OFFSET + 8 * int(self.board["moves"])
        return GoState, (self._bytes[:used], self.to_move)

    def copy(self) -> GoState:
        return GoState(self._bytes, self.to_move)

    @property
    def truncated(self) -> bool:
        return not self.to_move and bool(self.board["passes"] < 2)

    def legal_actions(self, seat: int) -> list[int]:
        actions: list[int] = (self._broken_rules() == LEGAL).nonzero()[0].tolist()
        return actions

    def why_illegal(self, seat: int, action: int) -> str:
        if not 0 <= action <= self.size**2:
            return f"{action} is off the board: actions run from 0 to {self.size**2}, the pass"
        return _RULE_MESSAGES[self._broken_rules()[action]].format(
            notation.vertex(action, self.size)
        )

    def _broken_rules(self) -> NDArray[np.uint8]:
        broken = np.empty(self.size**2 + 1, np.uint8)
        _list_broken_rules(self.board, broken)
        return broken

    def observe(self, seat: int) -> NDArray[np.float32]:
        planes = np.empty((ONES + 1, self.size**2), np.float32)
        write_planes(self.board, BLACK + seat, planes)
        return planes.reshape(-1, self.size, self.size)

    def step(
        self, actions: arena.Actions, rng: np.random.Generator | None = None
    ) -> tuple[float, float]:
        if not self.to_move:
            raise arena.ArenaError("the game of Go is over")
        seat = self.to_move[0]
        action = index(actions[seat])
        turn = _try_move(self.board, action) if 0 <= action <= self.size**2 else -1
        if turn < 0:
            raise arena.ArenaError(f"illegal move: {self.why_illegal(seat, action)}")
        self.to_move = (turn - BLACK,) if turn else ()
        if turn:
            return 0.0, 0.0
        outcome = float(np.sign(self.score()))
        return outcome, 0.0 - outcome

    def give_turn(self, seat: int) -> None:
        """Lets either colour move next, and reopens a game ended by passes or the move cap."""
        board = self.board
        if board["turn"] != BLACK + seat:
            board["turn"], board["ko"], board["passes"] = BLACK + seat, 0, 0
        board["passes"] = min(board["passes"], 1)
        board["limit"] = max(board["limit"], board["moves"] + 2 * self.size**2)
        self.to_move = (seat,)

    def stones(self) -> NDArray[np.int8]:
        """The board as `[row, column]` from A1: 1 for Black, -1 for White and 0 for empty."""
        return self._grid("colour")

    def owners(self) -> NDArray[np.int8]:
        """Like `stones`, but an empty point that reaches only one colour counts for that colour."""
        self.score()
        return self._grid("owner")

    def _grid(self, field: str) -> NDArray[np.int8]:
        signs: NDArray[np.int8] = _SIGNS[self.board[field][rules.points_of(self.size)]]
        return signs.reshape(self.size, self.size)

    def score(self) -> float:
        """Black's lead after komi, by area, with every stone counted as alive."""
        return counting.score(self.board)

    def result(self) -> str:
        """The score written as a result, such as `B+5.5`, `W+2` or `0`."""
        return notation.result(self.score())

    def summary(self) -> str:
        if self.to_move:
            return ""
        ending = f"the cap of {self.board['moves']} moves" if self.truncated else "two passes"
        return f"{self.result()} by area scoring of the board as it stood after {ending}"

    def text(self) -> str:
        status = self.summary() or f"{notation.COLOURS[self.to_move[0]]} to play"
        if self.to_move and self.board["passes"]:
            status += " after a pass"
        return f"{drawing.board_text(self.stones().tolist(), self._last_stone())}\n{status}"

    def picture(self) -> str:
        return drawing.board_picture(self.stones().tolist(), self._last_stone())

    def _last_stone(self) -> tuple[int, int] | None:
        row, column = divmod(int(self.board["last"]), rules.STRIDE)
        return (row - 1, column - 1) if row else None
