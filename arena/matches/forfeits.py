"""What follows a forfeit: a stand-in plays the seat on, and the forfeiter gets the lowest score.

So a forfeit does to the other seats only what a legal move could have done, and leaves the
forfeiter no better off than that move would have.
"""

from __future__ import annotations

import math
import random
from collections.abc import Collection, Sequence
from typing import Any

import numpy as np

from arena.agent import Agent, View
from arena.game import GameSpec


def forfeit_score(earned: Any, lowest: float | None, worst: Any = math.inf) -> Any:
    """The score of a seat that forfeited. `earned` and `worst` may be numbers or arrays.

    It is `lowest`, the lowest score that the game allows. If the game has none, it is the lower of
    what the seat and its stand-in `earned`, and the `worst` score in the tournament. A NaN among
    those two is ignored.
    """
    return np.fmin(earned, worst) if lowest is None else lowest


def scores_after_forfeits(
    spec: GameSpec, earned: Sequence[float], forfeiters: Collection[int]
) -> Sequence[float]:
    """Each seat's score in a match, from the reward per round that it or its stand-in `earned`."""
    if spec.forfeit_ends_match and forfeiters:
        return defeat(spec, min(forfeiters))
    lowest = spec.score_range[0] if spec.score_range else None
    return [
        float(forfeit_score(score, lowest)) if seat in forfeiters else score
        for seat, score in enumerate(earned)
    ]


def defeat(spec: GameSpec, loser: int) -> tuple[float, ...]:
    """The rewards when a seat gives up a game ranked by outcome."""
    lowest, highest = spec.score_range or (-1.0, 1.0)
    return tuple(lowest if seat == loser else highest for seat in range(spec.players))


def resignation(spec: GameSpec, loser: int, earned: Sequence[float]) -> tuple[float, ...]:
    """The last rewards of a round that a seat resigns, when the seats have `earned` so much in it.

    They make the round a defeat, so that resigning while ahead does not win. In a game with no
    score range, a seat that is further behind than a defeat keeps its deficit.
    """
    totals: Sequence[float] = defeat(spec, loser)
    if not spec.score_range:
        totals = [
            min(total, earned[seat]) if seat == loser else max(total, earned[seat])
            for seat, total in enumerate(totals)
        ]
    return tuple(total - own for total, own in zip(totals, earned, strict=True))


class StandIn(Agent):
    """Plays uniformly random legal moves in the seat of an agent that has forfeited."""

    def __init__(self, seed: int) -> None:
        self._draw = random.Random(seed).random

    def act(self, view: View) -> int:
        legal = view.legal_actions
        return legal[int(self._draw() * len(legal))]
