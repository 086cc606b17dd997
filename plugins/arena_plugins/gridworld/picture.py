"""Draws the grid-world as an SVG picture."""

from collections.abc import Sequence
from typing import Final

from arena_plugins import svg

CELL_SIZE: Final = 60
MARGIN: Final = 4
STAR_PATH: Final = "M0-17 4.4-6.1 16.2-5.3 7.1 2.3 10 13.8 0 7.5-10 13.8-7.1 2.3-16.2-5.3-4.4-6.1Z"


def draw_svg(
    size: int, goals: Sequence[tuple[int, int]], players: Sequence[tuple[int, int]], collided: bool
) -> str:
    """Draws the grid. Positions are (row, column), and red rings show that players collided."""
    side = size * CELL_SIZE + 2 * MARGIN
    font = side // 16
    elements = []
    for position in (divmod(cell, size) for cell in range(size * size)):
        x, y = _centre(position)
        fill = "#fdf0c4" if position in goals else "#fafbfc"
        elements.append(svg.rect(x - 28, y - 28, 56, 56, fill, radius=7))
    for x, y in map(_centre, goals):
        elements.append(f'<path transform="translate({x} {y})" d="{STAR_PATH}" fill="#e6a700"/>')
    ring = "#d7191c" if collided else "#fff"
    for seat, (x, y) in enumerate(map(_centre, players)):
        colour, legend_y = svg.SEAT_COLOURS[seat], side + (1.2 * seat + 1) * font
        elements += [
            f'<circle cx="{x}" cy="{y}" r="20" fill="{colour}" stroke="{ring}" stroke-width="4"/>',
            svg.text(x, y + 7, str(seat), "#fff", size=20, bold=True),
            svg.text(font, legend_y, f"{seat}: Seat {seat}", colour, size=font, anchor="start"),
        ]
    return svg.document(side, side + 3 * font, elements, "#d5dbe3")


def _centre(position: tuple[int, int]) -> tuple[int, int]:
    row, column = position
    return MARGIN + column * CELL_SIZE + CELL_SIZE // 2, MARGIN + row * CELL_SIZE + CELL_SIZE // 2
