"""Questions about the stones on a board, which needs no referee to answer."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Final, Self

from arena_plugins.gtp.moves import COLOURS, Move

_LARGEST_KILLING_SHAPE: Final = 6
"""No larger sacrifice inside an eye kills it."""


class Position:
    """The stones that a list of legal moves leaves."""

    def __init__(self, size: int, moves: Iterable[Move] = ()) -> None:
        from sgfmill.boards import Board

        self._size = size
        self._board = Board(size)
        for move in moves:
            if move.action < size * size:
                self._place(move)

    def stones(self) -> list[Move]:
        """Moves that set the position up under any rules, since none of them captures."""
        return [
            Move(COLOURS.index(colour), row * self._size + column)
            for colour, (row, column) in self._board.list_occupied_points()
        ]

    def capturing_move(self, seat: int, dead: Iterable[int], legal: Sequence[int]) -> int | None:
        """The safest move that takes a liberty from the opponent's stones among `dead`."""
        targets = [point for point in dead if self._colour(point) == COLOURS[1 - seat]]
        liberties = {near for point in targets for near in self._neighbours(point)}
        choices = []
        for point in sorted(liberties.intersection(legal)):
            after = self._after(Move(seat, point))
            if after._colour(point) is None:  # Suicide.
                continue
            chain, room = after._chain(point)
            if len(room) > 1 or len(chain) <= _LARGEST_KILLING_SHAPE:
                captured = sum(after._colour(target) is None for target in targets)
                choices.append((captured, len(room), point))
        return max(choices)[-1] if choices else None

    def _place(self, move: Move) -> None:
        self._board.play(*divmod(move.action, self._size), COLOURS[move.seat])

    def _after(self, move: Move) -> Self:
        return type(self)(self._size, [*self.stones(), move])

    def _colour(self, point: int) -> str | None:
        colour: str | None = self._board.get(*divmod(point, self._size))
        return colour

    def _neighbours(self, point: int) -> Iterator[int]:
        row, column = divmod(point, self._size)
        for r, c in ((row - 1, column), (row + 1, column), (row, column - 1), (row, column + 1)):
            if 0 <= r < self._size and 0 <= c < self._size:
                yield r * self._size + c

    def _chain(self, start: int) -> tuple[list[int], set[int]]:
        """The stones joined to one, and their liberties."""
        chain, liberties = [start], set()
        for point in chain:
            for near in self._neighbours(point):
                if self._colour(near) is None:
                    liberties.add(near)
                elif self._colour(near) == self._colour(start) and near not in chain:
                    chain.append(near)
        return chain, liberties
