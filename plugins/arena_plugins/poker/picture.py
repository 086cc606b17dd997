"""Draws a hand of Kuhn poker, with both cards face up."""

from collections.abc import Sequence
from functools import cache
from typing import Final

from arena_plugins import svg

_WIDTH: Final = 400
_SEAT_X: Final = (90, 310)
_FELT: Final = "#17593b"
_WHITE: Final = "#fff"


@cache
def draw_hand(cards: tuple[int, ...], moves: tuple[str, ...], winner: int | None) -> str:
    """The table after some moves, named check, bet, call or fold. Seat 0 made the first."""
    stakes = [1 + sum(move in ("bet", "call") for move in moves[seat::2]) for seat in (0, 1)]
    elements = []
    for seat, x in enumerate(_SEAT_X):
        own = moves[seat::2]
        elements += [
            svg.text(x, 32, f"Seat {seat}", _WHITE, size=16, bold=True),
            *_card(x, "JQK"[cards[seat]], folded="fold" in own, won=seat == winner),
            svg.text(x, 182, ", then ".join(own), _WHITE, size=16),
            *_chips(_WIDTH / 2 + (x - _WIDTH / 2) / 6, stakes[seat]),
        ]
    elements.append(svg.text(_WIDTH / 2, 140, f"Pot: {sum(stakes)}", _WHITE))
    if winner is not None:
        why = "by a fold" if moves[-1] == "fold" else "with the higher card"
        result = f"Seat {winner} wins {stakes[1 - winner]} {why}"
        elements.append(svg.text(_WIDTH / 2, 220, result, svg.HIGHLIGHT, size=16, bold=True))
    return svg.document(_WIDTH, 240, elements, _FELT)


def _card(x: int, rank: str, *, folded: bool, won: bool) -> Sequence[str]:
    return [
        *([svg.rect(x - 42, 44, 84, 114, svg.HIGHLIGHT, radius=12)] if won else []),
        svg.rect(x - 37, 49, 74, 104, "#8fa89b" if folded else _WHITE, radius=8),
        svg.text(x, 116, rank, size=44, bold=True),
    ]


def _chips(x: float, count: int) -> Sequence[str]:
    return [
        f'<circle cx="{x:.0f}" cy="{104 - 16 * chip}" r="11" fill="#d7352b" stroke="{_WHITE}" '
        'stroke-width="3" stroke-dasharray="5 3.6"/>'
        for chip in range(count)
    ]
