"""Moves and results as Go players write them."""

from collections.abc import Iterable
from itertools import product

COLUMNS = "ABCDEFGHJKLMNOPQRSTUVWXYZ"
COLOURS = ("Black", "White")


def vertex(action: int, size: int) -> str:
    """Writes an action as a vertex such as `D4`, or as `pass`."""
    row, column = divmod(action, size)
    return "pass" if action == size * size else f"{COLUMNS[column]}{row + 1}"


def parse_vertex(text: str, size: int) -> int:
    """The action for `D4` or `pass`, in either case. Raises ValueError if it is off the board."""
    word = text.upper()
    if word == "PASS":
        return size * size
    column, row = COLUMNS.find(word[:1]), word[1:]
    if not (row.isdecimal() and 0 <= column < size and 1 <= int(row) <= size):
        raise ValueError(f"{text!r:.20} is not a point of a {size}x{size} board")
    return (int(row) - 1) * size + column


def rectangle(corners: Iterable[int], size: int) -> list[int]:
    """The actions in the smallest rectangle that holds these points."""
    rows, columns = zip(*(divmod(corner, size) for corner in corners), strict=True)
    spans = (range(min(ends), max(ends) + 1) for ends in (rows, columns))
    return [row * size + column for row, column in product(*spans)]


def result(score: float) -> str:
    """Writes Black's lead as a result such as `B+5.5`, `W+2` or `0`."""
    return f"{'B' if score > 0 else 'W'}+{abs(score):g}" if score else "0"
