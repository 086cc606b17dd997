"""Draws a bandit: each arm's hidden mean, beside how often the player has pulled it."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Final

import numpy as np

from arena_plugins import svg

MAX_ARMS_DRAWN: Final = 20
_WIDTH: Final = 400
_ROW: Final = 24
_TOP: Final = 36
_BAR: Final = 100
_MEANS_X: Final = 84
_PULLS_X: Final = 236


def draw_bandit(means: Sequence[float], pulls: Sequence[int], regret: float) -> str:
    """A row for each arm. Of many arms, it draws the best one and those pulled most."""
    best = int(np.argmax(means))
    arms: Sequence[int] = range(len(means))
    note = "The best arm is highlighted."
    if len(means) > MAX_ARMS_DRAWN:
        most_pulled = np.argsort(np.negative(pulls), kind="stable")[:MAX_ARMS_DRAWN].tolist()
        arms = sorted([best, *[arm for arm in most_pulled if arm != best][: MAX_ARMS_DRAWN - 1]])
        note = f"{len(arms)} of the {len(means):,} arms are drawn."
    # The scale moves in doublings, so that most pulls change only one row of the picture.
    most = 1 << max(3, int(max(pulls)).bit_length())
    lowest, highest = min(0.0, min(means)), max(1.0, means[best])
    elements = [
        svg.text(_MEANS_X, 24, "Hidden mean", svg.SOFT, anchor="start"),
        svg.text(_PULLS_X, 24, "Pulls so far", svg.SOFT, anchor="start"),
    ]
    for row, arm in enumerate(arms):
        share = (means[arm] - lowest) / (highest - lowest)
        elements += (
            _mean_bar(row, arm, means[arm], share, arm == best),
            _pulls_bar(row, pulls[arm], most),
        )
    bottom = _TOP + _ROW * len(arms)
    elements.append(svg.text(_WIDTH / 2, bottom + 22, f"Regret so far: {regret:z,.1f}. {note}"))
    return svg.document(_WIDTH, bottom + 38, elements)


@lru_cache(maxsize=2 * MAX_ARMS_DRAWN)
def _mean_bar(row: int, arm: int, mean: float, share: float, is_best: bool) -> str:
    y = _TOP + _ROW * row
    return "".join(
        [
            svg.rect(6, y, _WIDTH - 12, _ROW, svg.HIGHLIGHT) if is_best else "",
            svg.text(_MEANS_X - 8, y + 17, f"arm {arm}", anchor="end"),
            svg.rect(_MEANS_X, y + 5, _BAR * share, 14, "#8b93a1", radius=2),
            svg.text(_MEANS_X + _BAR * share + 6, y + 17, f"{mean:.2f}", anchor="start"),
        ]
    )


@lru_cache(maxsize=2 * MAX_ARMS_DRAWN)
def _pulls_bar(row: int, pulls: int, most: int) -> str:
    y, width = _TOP + _ROW * row, round(_BAR * pulls / most)
    bar = svg.rect(_PULLS_X, y + 5, width, 14, svg.SEAT_COLOURS[0], radius=2)
    return f"{bar}\n" + svg.text(_PULLS_X + width + 6, y + 17, f"{pulls:,}", anchor="start")
