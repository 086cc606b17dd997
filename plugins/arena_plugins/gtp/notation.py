"""Moves as GTP spells them."""

import re
from typing import Final, NamedTuple

COLOURS: Final = "bw"
"""By seat."""
_COLUMNS: Final = "ABCDEFGHJKLMNOPQRSTUVWXYZ"
_VERTEX: Final = re.compile(f"([{_COLUMNS}])([0-9]{{1,2}})")


class Move(NamedTuple):
    """A stone or a pass, by either colour."""

    seat: int
    action: int


def vertex(action: int, size: int) -> str:
    """An action as `D4` or `pass`."""
    row, column = divmod(action, size)
    return "pass" if row == size else f"{_COLUMNS[column]}{row + 1}"


def parse_vertex(text: str, size: int) -> int | None:
    """The action that `text` names on this board, if any."""
    if text.lower() == "pass":
        return size * size
    if match := _VERTEX.fullmatch(text.upper()):
        row, column = int(match[2]) - 1, _COLUMNS.index(match[1])
        if 0 <= row < size and column < size:
            return row * size + column
    return None
