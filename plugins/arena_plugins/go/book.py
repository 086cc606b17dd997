"""Opening books: the lines of play in an SGF file, or in a folder of them."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import islice, zip_longest
from pathlib import Path
from typing import TYPE_CHECKING, Final, NamedTuple

import numpy as np

import arena
from arena_plugins.go import sgf_syntax
from arena_plugins.go.sgf_position import Position, read_games
from arena_plugins.go.sgf_reader import SgfReader
from arena_plugins.go.sgf_record import Record

if TYPE_CHECKING:
    from arena_plugins.go.state import GoState

MAX_LINES: Final = 10_000


class Book(NamedTuple):
    """Distinct openings, each as actions that the colours take in turn."""

    openings: list[tuple[int, ...]]
    left_out: int
    """The number of lines of play that are for another board or handicap."""

    def describe(self) -> str:
        count = len(self.openings)
        text = f"The book has {count:,} distinct opening{'s' * (count != 1)}."
        if self.left_out:
            text += f" Left out, for another board or handicap: {self.left_out:,}."
        return text


def read_book(path: Path, start: GoState, moves: int | None) -> Book:
    """The openings that can follow `start`, each cut to at most `moves` moves."""
    openings, left_out = set(), 0
    lines = list(islice(_lines(path), MAX_LINES + 1))
    if len(lines) > MAX_LINES:
        raise arena.UsageError(f"the book {path} has more than {MAX_LINES:,} lines of play")
    for place, record in lines:
        try:
            opening = _opening(record, start, moves)
        except ValueError as error:
            raise arena.UsageError(f"the book's {place}: {error}") from None
        if opening is None:
            left_out += 1
        elif opening or moves == 0:
            openings.add(opening)
    if not openings:
        board = f"{start.size}x{start.size} with handicap={np.count_nonzero(start.stones())}"
        hint = ": its lines are for other boards (SZ, 19 if left out) or handicaps" * bool(left_out)
        raise arena.UsageError(f"the book {path} has no opening in SGF for {board}{hint}")
    return Book(sorted(openings), left_out)


def _lines(path: Path) -> Iterator[tuple[str, Record]]:
    """Each line of play, with its place. A played game's variations are only comments on it."""
    for file in _files(path):
        try:
            for line, record in read_games(file):
                place = f"{file}, line {line}"
                if record.scores:
                    yield place, record
                else:
                    for properties in sgf_syntax.variations(record.text):
                        yield place, Record.of_line(record.text, properties)
        except ValueError as error:
            raise arena.UsageError(f"the book's {file}: {error}") from None


def _files(path: Path) -> list[Path]:
    if not path.is_dir():
        return [path]
    return sorted(
        file
        for file in path.rglob("*")
        if file.suffix.lower() in SgfReader.suffixes
        and file.is_file()
        and not any(part.startswith(".") for part in file.relative_to(path).parts)
    )


def _opening(record: Record, start: GoState, moves: int | None) -> tuple[int, ...] | None:
    """A line's actions from `start`, or None if it is for another board or handicap."""
    record.check_is_go()
    if record.size != start.size:
        return None
    position, pass_action = Position.of(record, moves), start.size**2
    handicap = {(0, point) for point in np.flatnonzero(start.stones()).tolist()}
    is_for_handicap = record.handicap >= 2 or bool(handicap)
    if is_for_handicap and not (handicap and handicap == set(position.stones)):
        return None
    is_long_game = record.scores and len(position.moves) > pass_action // 4
    if moves is None and (is_long_game or record.moves()[-2:] == [pass_action] * 2):
        raise ValueError("it is a whole game, so say how many moves to take, as in opening=8")
    position = position._replace(stones=[] if handicap else position.stones)
    position.check(start.copy())
    return _in_turns(position, start.to_move[0])


def _in_turns(position: Position, seat: int) -> tuple[int, ...]:
    """A position as alternate moves from `seat`, with a pass wherever one colour plays twice.

    It never ends with a pass, since the first agent to move could then end the game.
    """
    pass_action = position.size**2
    moves = [move for move in position.moves if move[1] != pass_action]
    following = moves[0][0] if moves else position.turn
    colours = ([s for s in position.stones if s[0] == each] for each in (1 - following, following))
    # Dealt from the end, so that the last stone leaves the right colour to move.
    stones = [stone for pair in zip_longest(*colours) for stone in pair if stone][::-1]
    actions = []
    for mover, action in stones + moves:
        actions += [action] if mover == seat else [pass_action, action]
        seat = 1 - mover
    return tuple(actions)
