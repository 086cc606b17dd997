"""Draws a board of two seats' pieces, as text and as SVG, for a game's `text` and `picture`.

`cells[row][column]` is the seat whose piece is in a cell, or None, and the top row comes first.
Columns are lettered from the left and rows numbered from the top, as in `c4`.
"""

from collections.abc import Sequence
from functools import partial
from string import ascii_lowercase
from typing import Final, NamedTuple, TypeAlias

from arena_plugins import svg

Cells: TypeAlias = Sequence[Sequence[int | None]]
Cell: TypeAlias = tuple[int, int]
Area: TypeAlias = tuple[float, float, float, float]

_CELL: Final = 40
_MARGIN: Final = 50
_SLANTED_ROW: Final = 0.875
"""How far apart the rows of hexagons are, in cells."""


class Colours(NamedTuple):
    """The CSS colours of a board, of its empty cells, and of each seat's pieces."""

    board: str = "#8a6a3b"
    empty: str = "#a5834f"
    seats: tuple[str, str] = ("#16161a", "#fafafa")


def cells_of(numbers: Sequence[Sequence[int]]) -> Cells:
    """Converts a board on which 0 is an empty cell, and a piece is one more than its seat."""
    return [[number - 1 if number else None for number in row] for row in numbers]


def cell_name(row: int, column: int) -> str:
    return f"{ascii_lowercase[column]}{row + 1}"


def status(seat_names: Sequence[str], turn: int, result: float | None) -> str:
    """Says whose turn it is, or how the game ended."""
    if result is None:
        return f"{seat_names[turn]} ({'XO'[turn]}) to play"
    return f"{seat_names[0 if result > 0 else 1]} wins" if result else "Drawn"


def grid_text(
    cells: Cells, last: Cell | None = None, *, numbered_columns: bool = False, slanted: bool = False
) -> str:
    """X is seat 0, O is seat 1, and the last move is in brackets.

    With `numbered_columns` the rows have no labels. With `slanted`, each row is half a cell to the
    right of the one above, as on a board of hexagons.
    """
    lines = ["   " + " ".join(_column_labels(cells, numbered_columns))]
    for row, seats in enumerate(cells):
        marks = [*"".join(" ." if seat is None else f" {'XO'[seat]}" for seat in seats), " "]
        if last and last[0] == row:
            marks[2 * last[1]], marks[2 * last[1] + 2] = "()"
        label = "" if numbered_columns else row + 1
        lines.append(f"{' ' * row if slanted else ''}{label:2}{''.join(marks)}".rstrip())
    return "\n".join(lines)


def grid_picture(
    cells: Cells,
    last: Cell | None = None,
    colours: Colours | None = None,
    *,
    numbered_columns: bool = False,
    slanted: bool = False,
) -> str:
    """The same board as `grid_text` draws, as SVG with one element to a line.

    A slanted board has hexagonal cells. Seat 0's colour lines its top and bottom, and seat 1's its
    sides.
    """
    colours = colours or Colours()
    rows, columns = len(cells), len(cells[0])

    centre = partial(_centre, slanted=slanted)

    def disc(cell: Cell, radius: int, style: str) -> str:
        return '<circle cx="{}" cy="{}" r="{}" {}/>'.format(*centre(*cell), radius, style)

    def label(row: float, column: float, words: object) -> str:
        x, y = centre(row, column)
        return svg.text(x, y + 5, str(words), "#fff")

    lines = []
    if slanted:
        corners = [centre(r, c) for r in (-0.55, rows - 0.45) for c in (-0.55, columns - 0.45)]
        for seat, ends in enumerate([(0, 1, 2, 3), (0, 2, 1, 3)]):
            edges = "M{} {}L{} {}M{} {}L{} {}".format(*(n for end in ends for n in corners[end]))
            lines.append(f'<path d="{edges}" stroke="{colours.seats[seat]}" stroke-width="14"/>')
    names = _column_labels(cells, numbered_columns)
    lines += [label(-1.1 if slanted else -0.9, column, name) for column, name in enumerate(names)]
    if not numbered_columns:
        lines += [label(row, -1.1, row + 1) for row in range(rows)]
    every = [(row, column) for row in range(rows) for column in range(columns)]
    if slanted:
        hexagon = "m0-23 20 11v24l-20 11-20-11v-24z"
        outline = "".join("M{} {}{}".format(*centre(*cell), hexagon) for cell in every)
        lines.append(f'<path d="{outline}" fill="{colours.empty}" stroke="{colours.board}"/>')
    else:
        lines += [disc(cell, 17, f'fill="{colours.empty}"') for cell in every]
    for row, column in every:
        if (owner := cells[row][column]) is not None:
            lines.append(disc((row, column), 17, f'fill="{colours.seats[owner]}"'))
    if last:
        lines.append(disc(last, 7, 'fill="none" stroke="#27b0d9" stroke-width="3"'))
    right, bottom = centre(rows - 1, columns - 1)
    return svg.document(right + _MARGIN + 10, bottom + _MARGIN, lines, colours.board)


def cell_area(row: int, column: int, *, rows: int = 1, slanted: bool = False) -> Area:
    """The part of `grid_picture` that a cell covers, for `Game.action_area`.

    With `rows`, it is that many cells of a column, from this one down.
    """
    x, y = _centre(row, column, slanted=slanted)
    height = _CELL * _SLANTED_ROW if slanted else _CELL
    return x - _CELL / 2, y - height / 2, _CELL, rows * height


def _centre(row: float, column: float, *, slanted: bool) -> tuple[int, int]:
    across, down = (column + row / 2, row * _SLANTED_ROW) if slanted else (column, row)
    return round(_MARGIN + 10 + _CELL * across), round(_MARGIN + _CELL * down)


def _column_labels(cells: Cells, numbered: bool) -> list[str]:
    columns = range(len(cells[0]))
    return [str(column + 1) if numbered else ascii_lowercase[column] for column in columns]
