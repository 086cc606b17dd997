"""Draws the grid-world as an SVG picture."""

from collections.abc import Sequence
from typing import Final

from arena_plugins.svg import SEAT_COLOURS

CELL_SIZE: Final = 60
MARGIN: Final = 4
STAR_PATH: Final = "M0-17 4.4-6.1 16.2-5.3 7.1 2.3 10 13.8 0 7.5-10 13.8-7.1 2.3-16.2-5.3-4.4-6.1Z"


def draw_svg(
    size: int, goals: Sequence[tuple[int, int]], players: Sequence[tuple[int, int]], collided: bool
) -> str:
    """Draws the grid. Positions are (row, column), and red rings show that players collided."""
    side = size * CELL_SIZE + 2 * MARGIN
    font = side // 16
    height = side + 3 * font
    lines = [
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {side} {height}" role="img">',
        f'<rect width="{side}" height="{height}" rx="10" fill="#d5dbe3"/>',
    ]
    for position in (divmod(cell, size) for cell in range(size * size)):
        x, y = _centre(position)
        fill = "#fdf0c4" if position in goals else "#fafbfc"
        lines.append(
            f'<rect x="{x - 28}" y="{y - 28}" width="56" height="56" rx="7" fill="{fill}"/>'
        )
    for x, y in map(_centre, goals):
        lines.append(f'<path transform="translate({x} {y})" d="{STAR_PATH}" fill="#e6a700"/>')
    ring = "#d7191c" if collided else "#fff"
    for seat, (x, y) in enumerate(map(_centre, players)):
        lines += [
            f'<circle cx="{x}" cy="{y}" r="20" fill="{SEAT_COLOURS[seat]}" stroke="{ring}"'
            ' stroke-width="4"/>',
            f'<text x="{x}" y="{y + 7}" text-anchor="middle" font-family="sans-serif"'
            f' font-size="20" font-weight="bold" fill="#fff">{seat}</text>',
            f'<text x="{font}" y="{side + (1.2 * seat + 1) * font:g}" font-family="sans-serif"'
            f' font-size="{font}" fill="{SEAT_COLOURS[seat]}">{seat}: Seat {seat}</text>',
        ]
    return "\n".join([*lines, "</svg>"])


def _centre(position: tuple[int, int]) -> tuple[int, int]:
    row, column = position
    return MARGIN + column * CELL_SIZE + CELL_SIZE // 2, MARGIN + row * CELL_SIZE + CELL_SIZE // 2
