"""A whole match at a glance: for each seat, which actions it chose as time went by."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Final, NamedTuple

import numpy as np
from numpy.typing import NDArray

from arena.game import Actions

MAX_COLOURS: Final = 7
EACH_STEP_UP_TO: Final = 250
COLUMNS: Final = 100
_HEIGHT: Final = 40


class Timeline(NamedTuple):
    """Columns of one step, or of many, in which each action has its share of the height."""

    columns: int
    key: list[tuple[str, str]]
    """The CSS class and the name of each of the commonest actions."""
    seats: list[dict[str, str]]
    """For each seat and each CSS class, an SVG path of rectangles."""

    @classmethod
    def of(cls, steps: Sequence[Actions], name: Callable[[int], str]) -> Timeline:
        count = len(steps) if len(steps) <= EACH_STEP_UP_TO else COLUMNS
        table = np.array(steps, float)  # [step, seat], with NaN where a seat did not move.
        step, seat = np.nonzero(~np.isnan(table))
        actions, which, uses = np.unique(table[step, seat], return_inverse=True, return_counts=True)
        commonest = np.sort(np.argsort(-uses, kind="stable")[:MAX_COLOURS])
        key = [(f"c{place}", name(int(action))) for place, action in enumerate(actions[commonest])]
        if len(actions) > len(commonest):
            key.append(("other", "other"))
        colours = np.full(len(actions), len(commonest))
        colours[commonest] = range(len(commonest))

        counts = np.zeros((table.shape[1], len(key) + 1, count))  # [seat, 1 + colour, column]
        np.add.at(counts, (seat, 1 + colours[which], step * count // len(steps)), 1)
        stacked = counts.cumsum(axis=1)
        edges = np.round(_HEIGHT * stacked / np.maximum(stacked[:, -1:], 1)).astype(np.int64)
        seats = [
            {
                colour: path
                for (colour, _), tops, bottoms in zip(key, own, own[1:], strict=False)
                if (path := _rectangles(tops, bottoms))
            }
            for own in edges
        ]
        return cls(count, key, seats)


def _rectangles(tops: NDArray[np.int64], bottoms: NDArray[np.int64]) -> str:
    """An SVG path that fills each column from its top to its bottom. Equal neighbours merge."""
    changes = np.flatnonzero((tops[1:] != tops[:-1]) | (bottoms[1:] != bottoms[:-1])) + 1
    starts, ends = [0, *changes.tolist()], [*changes.tolist(), len(tops)]
    spans = zip(starts, ends, tops[starts].tolist(), bottoms[starts].tolist(), strict=True)
    return "".join(
        f"M{start} {top}V{bottom}H{end}V{top}" for start, end, top, bottom in spans if bottom > top
    )
