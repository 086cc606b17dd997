"""The game of Go and its options."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from itertools import product
from math import dist
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, ClassVar, Final

import arena
from arena_plugins.compiled import CompiledGame
from arena_plugins.go import drawing, notation
from arena_plugins.go.handicap import fixed_points, most_fixed_stones

if TYPE_CHECKING:
    import numpy as np

    from arena_plugins.go.state import GoState

_RANDOM_OPENING: Final = 4


class Go(CompiledGame):
    """Two players surround territory in Go, under area scoring and positional superko.

    Seat 0 is Black. Two passes in a row, or the move cap, end the game. The board is then scored
    as it stands, so dead stones must be captured. The winner gets 1 and the loser -1. A tie
    gives both 0.

    Actions: row * size + column, counted from A1 at the bottom left; size * size passes.

    Observation: float32 planes [plane, row, column] of 0 and 1, from the seat's point of view.
      0, 1     own stones, the opponent's stones
      2, 3, 4  stones whose chain has one, two, three liberties
      5, 6     on the seat's turn: legal points, and points banned by ko or superko
      7, 8     the last move, and the one before it
      9        all ones if the last move was a pass
      10       all ones if the seat is Black
      11       all ones, so that a zero-padded convolution can find the board's edge
    """

    name = "go"
    version = "1"
    presets: ClassVar[Mapping[str, Mapping[str, Any]]] = {
        f"go{size}": {"size": size} for size in (9, 13, 19)
    }
    formats = ("sgf",)
    keeps_move_times = True
    rules = "arena_plugins.go.rules:RULES"
    kernels = "arena_plugins.go.kernels"
    default_agents: Sequence[str] = (
        "random",
        "mcts:plain=true,simulations=1000",
        "mcts:simulations=200",
        "mcts",
    )
    default_repetitions = 3

    def __init__(
        self,
        size: Annotated[
            int, arena.Option("Number of lines along each side of the board", 5, 19)
        ] = 19,
        komi: Annotated[
            float | None,
            arena.Option(
                "Points added to White's score; by default 7.5, or 0.5 with a handicap", -361, 361
            ),
        ] = None,
        suicide: Annotated[
            bool, arena.Option("Whether a move may leave its own chain with no liberties")
        ] = False,
        opening: Annotated[
            int | None,
            arena.Option(
                "Number of moves made before the agents play; by default 4 random ones, or all "
                "that the book gives",
                0,
                180,
            ),
        ] = None,
        max_moves: Annotated[
            int | None,
            arena.Option(
                "Number of moves after which the game ends; by default 4 for each point", 1, 2000
            ),
        ] = None,
        handicap: Annotated[
            int,
            arena.Option("Number of stones that Black starts with; 1 only lowers the komi", 0, 9),
        ] = 0,
        book: Annotated[
            Path | None,
            arena.Option("An SGF file or a folder of them, from which each opening is drawn"),
        ] = None,
    ) -> None:
        komi, opening = _komi(komi, handicap), _opening(opening, book)
        self.size, self.komi, self.suicide = size, komi, suicide
        if handicap > (most := max(1, most_fixed_stones(size))):
            raise arena.UsageError(f"handicap must be at most {most} on {size}x{size}")
        self.handicap_stones = tuple(fixed_points(handicap, size) if handicap > 1 else ())
        if size == 9:
            self.default_agents = (*self.default_agents, "alphazero")
        self.max_moves = max_moves or 4 * size**2
        facts = {
            "rules": "go",
            "size": size,
            "komi": self.komi,
            "suicide": suicide,
            "handicap_stones": list(self.handicap_stones),
            "seat_names": list(notation.COLOURS),
        }
        super().__init__(size**2 + 1, observation_shape=(12, size, size), facts=facts)
        self._random_moves = 0 if book else opening or 0
        self._book = self._read_book(book, opening) if book else []
        if self._random_moves > (most := min(size**2 // 2, len(self._opening_points()))):
            raise arena.UsageError(f"opening must be at most {most} on {size}x{size}")
        if (longest := max(map(len, self._book), default=self._random_moves)) >= self.max_moves:
            raise arena.UsageError(f"max_moves must be more than opening ({longest})")
        if handicap:
            note = "Entrants take both colours in turn, so each gives the handicap and receives it."
            self.standings_notes = (*self.standings_notes, note)

    @classmethod
    def complete_options(cls, options: Mapping[str, Any]) -> Mapping[str, Any]:
        handicap, book = options.get("handicap", 0), options.get("book")
        completed = {**options, "komi": _komi(options["komi"], handicap)}
        completed["opening"] = _opening(options["opening"], book)
        # Left out when unused, so that even games share a leaderboard with those of version 0.1.0.
        return {key: v for key, v in completed.items() if v or key not in ("handicap", "book")}

    def _read_book(self, path: Path, moves: int | None) -> Sequence[Sequence[int]]:
        from arena_plugins.go.book import read_book

        book = read_book(path, self.new_state(), moves)
        self.standings_notes = (book.describe(),)
        return book.openings

    def new_state(self, rng: np.random.Generator | None = None) -> GoState:
        from arena_plugins.go.state import first_state

        rules = self.spec.compiled_rules, self.size, self.komi, self.suicide
        return first_state(*rules, self.max_moves, self.handicap_stones).copy()

    def uncompiled(self) -> None:
        """Go's rules are kernels that rely on machine integers, so they do not run as Python."""

    def opening(self, rng: np.random.Generator) -> list[int]:
        """Draws a line from the book, or else random points, with those on the edges last."""
        if self._book:
            return list(self._book[int(rng.integers(len(self._book)))])
        margin = 2 if self.size >= 9 else 1
        inside, points = range(margin, self.size - margin), self._opening_points()
        rng.shuffle(points)
        points.sort(key=lambda point: not (point[0] in inside and point[1] in inside))
        return [row * self.size + column for row, column in points[: self._random_moves]]

    def _opening_points(self) -> list[tuple[int, int]]:
        """Points of one chequerboard colour, clear of the handicap, so that no stones touch."""
        stones = [divmod(stone, self.size) for stone in self.handicap_stones]
        return [
            (row, column)
            for row, column in product(range(self.size), repeat=2)
            if (row + column) % 2 == 0 and not any(dist((row, column), at) <= 1 for at in stones)
        ]

    def describe_rules(self) -> str:
        stones = len(self.handicap_stones)
        reason = f"against Black's {stones} handicap stones" if stones else "for moving second"
        return (
            "Black and White take turns to place a stone, and capture stones by surrounding them. "
            "After two passes, whoever has more stones and surrounded points wins. "
            f"White gets {self.komi:g} extra points {reason}."
        )

    def action_name(self, action: int) -> str:
        if action == arena.RESIGN:
            return "resign"
        return notation.vertex(action, self.size) if 0 <= action <= self.size**2 else str(action)

    def action_area(self, action: int) -> tuple[float, float, float, float] | None:
        if action == self.size**2:
            return None
        return drawing.point_area(*divmod(action, self.size), self.size)

    def export(self, replay: arena.Replay, file_format: str) -> bytes:
        from arena_plugins.go.sgf import write_sgf

        return write_sgf(self.spec, replay)


def _komi(given: float | None, handicap: int) -> float:
    return float(given) if given is not None else 0.5 if handicap else 7.5


def _opening(given: int | None, book: Path | None) -> int | None:
    return _RANDOM_OPENING if given is None and book is None else given
