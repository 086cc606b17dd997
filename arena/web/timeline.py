"""A whole match at a glance: for each seat, which actions it chose as time went by."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import Final, NamedTuple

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
    """By CSS class, an SVG path of upright strokes."""

    @classmethod
    def of(cls, steps: Sequence[Actions], name: Callable[[int], str]) -> Timeline:
        count = len(steps) if len(steps) <= EACH_STEP_UP_TO else COLUMNS
        spans = list(pairwise(len(steps) * column // count for column in range(count + 1)))
        seats = [
            [Counter(a for a in own[start:end] if a is not None) for start, end in spans]
            for own in ([joint[seat] for joint in steps] for seat in range(len(steps[0])))
        ]
        overall: Counter[int] = Counter()
        for column in (column for columns in seats for column in columns):
            overall.update(column)
        commonest = sorted(action for action, _ in overall.most_common(MAX_COLOURS))
        colours = {action: f"c{place}" for place, action in enumerate(commonest)}
        key = [(colour, name(action)) for action, colour in colours.items()]
        if len(overall) > len(colours):
            key.append(("other", "other"))
        return cls(count, key, [_paths(columns, colours) for columns in seats])


def _paths(columns: Sequence[Counter[int]], colours: dict[int, str]) -> dict[str, str]:
    paths = dict.fromkeys([*colours.values(), "other"], "")
    for x, column in enumerate(columns):
        total, counted, top = column.total(), 0, 0
        counts = [column[action] for action in colours]
        for colour, count in zip(paths, [*counts, total - sum(counts)], strict=True):
            counted += count
            if count and (bottom := round(_HEIGHT * counted / total)) > top:
                paths[colour] += f"M{x} {top}V{bottom}"
                top = bottom
    return {colour: path for colour, path in paths.items() if path}
