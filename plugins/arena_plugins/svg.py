"""The pieces from which the built-in games draw their pictures.

Pictures call the players `Seat 0` and `Seat 1`, which a replay replaces with the entrants' names.
"""

from collections.abc import Iterable
from html import escape
from typing import Final, Literal

SEAT_COLOURS: Final = ("#0072b2", "#c85200")
INK: Final = "#1b1f27"
SOFT: Final = "#626977"
PAPER: Final = "#f5f4f0"
HIGHLIGHT: Final = "#ffe08a"


def document(width: float, height: float, elements: Iterable[str], fill: str = PAPER) -> str:
    """An SVG document with one element to a line, so that a replay stores only what changes."""
    return "\n".join(
        [
            f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width:g} {height:g}" '
            f'font-family="sans-serif" font-size="14" text-anchor="middle" fill="{INK}">',
            rect(0, 0, width, height, fill, radius=10),
            *elements,
            "</svg>",
        ]
    )


def rect(x: float, y: float, width: float, height: float, fill: str, radius: int = 4) -> str:
    """A rounded rectangle, placed by its top left corner."""
    place = f'x="{x:.4g}" y="{y:.4g}" width="{width:.4g}" height="{height:.4g}"'
    return f'<rect {place} rx="{radius}" fill="{fill}"/>'


def text(
    x: float,
    y: float,
    words: str,
    fill: str = "",
    *,
    size: int = 0,
    bold: bool = False,
    anchor: Literal["", "start", "end"] = "",
) -> str:
    """One line of text with its baseline at `y`. Unless anchored, it is centred on `x`."""
    style = {"fill": fill, "font-size": size, "font-weight": bold and "bold", "text-anchor": anchor}
    attributes = "".join(f' {name}="{value}"' for name, value in style.items() if value)
    return f'<text x="{x:.4g}" y="{y:.4g}"{attributes}>{escape(words)}</text>'
