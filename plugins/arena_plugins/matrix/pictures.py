"""Draws payoff tables and the centipede, with what was played marked."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import Final, TypeAlias

import numpy as np
from numpy.typing import NDArray

from arena_plugins import svg
from arena_plugins.svg import SEAT_COLOURS

Played: TypeAlias = tuple[int, ...] | None
"""Both seats' actions, or None before they have chosen."""

MAX_ACTIONS_IN_FIGURES: Final = 5
"""A table with more rows or columns than this is drawn as a heat map."""
MAX_TURNS_DRAWN: Final = 7
_HEAT_MAP: Final = (90, 60, 260)
"""The x and y of a heat map's top left corner, and the length of its sides."""
_HEAT_BLOCKS: Final = 20
_SHADES: Final = 10


class TablePictures:
    """Draws one payoff table. A long match repeats few pictures, so `draw` caches them."""

    def __init__(
        self, payoffs: NDArray[np.float64], legal: Sequence[range], name: Callable[[int], str]
    ) -> None:
        self._payoffs, self._name = payoffs, name
        self._rows, self._columns = legal
        if max(map(len, legal)) <= MAX_ACTIONS_IN_FIGURES:
            self.draw = lru_cache(self._with_figures)
        else:
            self._shading = self._shade()
            self.draw = lru_cache(self._as_heat_map)

    def _with_figures(self, played: Played) -> str:
        left, top, width, height = 120, 62, 104, 58
        right, bottom = left + width * len(self._columns), top + height * len(self._rows)
        elements = _seat_titles((left + right) / 2, (top + bottom) / 2)
        for place, column in enumerate(self._columns):
            x, chosen = left + width * (place + 0.5), bool(played and played[1] == column)
            elements.append(svg.text(x, 52, self._name(column), SEAT_COLOURS[1], bold=chosen))
        for place, row in enumerate(self._rows):
            y, chosen = top + height * place, bool(played and played[0] == row)
            name = self._name(row)
            elements.append(
                svg.text(left - 6, y + 34, name, SEAT_COLOURS[0], bold=chosen, anchor="end")
            )
            for column_place, column in enumerate(self._columns):
                x = left + width * column_place
                first, second = self._payoffs[:, row, column]
                fill = svg.HIGHLIGHT if played == (row, column) else "#fff"
                elements += [
                    svg.rect(x + 2, y + 2, width - 4, height - 4, fill, radius=6),
                    _reward(x + 12, y + 45, first, seat=0),
                    _reward(x + width - 12, y + 25, second, seat=1),
                ]
        return svg.document(right + 14, bottom + 14, elements)

    def _shade(self) -> str:
        """A path for each shade of seat 0's reward, sampled on a grid of unit squares."""
        rows, columns = (
            np.linspace(legal[0], legal[-1], min(len(legal), _HEAT_BLOCKS)).round().astype(int)
            for legal in (self._rows, self._columns)
        )
        rewards = self._payoffs[0][np.ix_(rows, columns)]
        levels = np.round(_SHADES * (rewards - rewards.min()) / (np.ptp(rewards) or 1))
        paths = [
            f'<path stroke-opacity="{0.05 + 0.7 * level / _SHADES:.2f}" d="'
            + "".join(f"M{x} {y}.5h1" for y, x in np.argwhere(levels == level).tolist())
            + '"/>'
            for level in np.unique(levels)
        ]
        left, top, side = _HEAT_MAP
        scale = f"{side / len(columns):g} {side / len(rows):g}"
        return (
            f'<g transform="translate({left} {top}) scale({scale})" '
            f'stroke="{SEAT_COLOURS[0]}" shape-rendering="crispEdges">{"".join(paths)}</g>'
        )

    def _as_heat_map(self, played: Played) -> str:
        left, top, side = _HEAT_MAP
        rows, columns, name = self._rows, self._columns, self._name
        elements = [
            *_seat_titles(left + side / 2, top + side / 2),
            self._shading,
            svg.text(left, 52, name(columns[0]), SEAT_COLOURS[1], anchor="start"),
            svg.text(left + side, 52, name(columns[-1]), SEAT_COLOURS[1], anchor="end"),
            svg.text(left - 6, top + 12, name(rows[0]), SEAT_COLOURS[0], anchor="end"),
            svg.text(left - 6, top + side, name(rows[-1]), SEAT_COLOURS[0], anchor="end"),
            svg.text(200, 340, "A darker cell pays Seat 0 more.", svg.SOFT, size=13),
        ]
        if played:
            y = top + side * (rows.index(played[0]) + 0.5) / len(rows)
            x = left + side * (columns.index(played[1]) + 0.5) / len(columns)
            elements += [
                svg.rect(left, y - 1, side, 2, svg.INK, radius=0),
                svg.rect(x - 1, top, 2, side, SEAT_COLOURS[1], radius=0),
                svg.rect(x - 6, y - 6, 12, 12, svg.HIGHLIGHT, radius=6),
            ]
            for seat, reward in enumerate(self._payoffs[:, played[0], played[1]]):
                words = describe_play(seat, name(played[seat]), reward)
                elements.append(svg.text(200, 364 + 20 * seat, words, SEAT_COLOURS[seat]))
        return svg.document(400, 400, elements)


def describe_play(seat: int, action_name: str, reward: float) -> str:
    """One seat's part in a round, for its picture and its text."""
    return f"Seat {seat} plays {action_name} and gets {reward:g}"


def _seat_titles(x: float, y: float) -> list[str]:
    """Seat 1's name over the columns, and seat 0's turned to run along the rows."""
    sideways = svg.text(-y, 24, "Seat 0", SEAT_COLOURS[0], bold=True)
    return [
        svg.text(x, 26, "Seat 1", SEAT_COLOURS[1], bold=True),
        f'<g transform="rotate(-90)">{sideways}</g>',
    ]


def _reward(x: float, y: float, reward: float, seat: int) -> str:
    words, colour = f"{reward:z.4g}", SEAT_COLOURS[seat]
    return svg.text(x, y, words, colour, size=18, bold=True, anchor="end" if seat else "start")


@lru_cache(maxsize=128)
def draw_centipede(outcomes: tuple[tuple[float, float], ...], passes: int, is_over: bool) -> str:
    """The game tree after some passes. Of a long one, only the turns near the current one."""
    first = max(0, min(passes - MAX_TURNS_DRAWN // 2, len(outcomes) - MAX_TURNS_DRAWN))
    turns, gap = range(first, min(first + MAX_TURNS_DRAWN, len(outcomes))), 76
    width = max(gap * len(turns) + 20, 400)
    elements = [
        svg.text(16, 26, "● Seat 0", SEAT_COLOURS[0], bold=True, anchor="start"),
        svg.text(width - 16, 26, "● Seat 1", SEAT_COLOURS[1], bold=True, anchor="end"),
    ]
    for turn in turns:
        x = width / 2 + gap * (turn - first - (len(turns) - 1) / 2)
        ended_here = is_over and turn == passes
        elements.append(_branch(f"M{x:g} 70v62", taken=ended_here))
        if turn < len(outcomes) - 1:
            elements += [
                _branch(f"M{x:g} 70h{gap}", taken=turn < passes),
                svg.text(x + gap / 2, 60, "pass", svg.SOFT, size=13),
                svg.text(x + 6, 112, "stop", svg.SOFT, size=13, anchor="start"),
            ]
            radius = 14 if turn == passes else 9
            colour = SEAT_COLOURS[turn % 2]
            elements.append(f'<circle cx="{x:g}" cy="70" r="{radius}" fill="{colour}"/>')
        elements.append(svg.rect(x - 32, 132, 64, 56, svg.HIGHLIGHT if ended_here else "#fff"))
        for seat, reward in enumerate(outcomes[turn]):
            words, colour = f"{reward:z.4g}", SEAT_COLOURS[seat]
            elements.append(svg.text(x, 155 + 22 * seat, words, colour, size=17, bold=True))
    return svg.document(width, 204, elements)


def _branch(path: str, *, taken: bool) -> str:
    colour, width = (svg.INK, 4) if taken else ("#b9bec7", 2)
    return f'<path d="{path}" stroke="{colour}" stroke-width="{width}"/>'
