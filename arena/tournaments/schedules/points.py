"""What each seat of a match earns, in a knockout or a comparison."""

from typing import Final

import numpy as np

from arena.standings.evidence import outcomes
from arena.standings.ratings.arrays import Floats
from arena.store.results import Results

POINT_DECIMALS: Final = 9
"""Sums of points are rounded to this many decimals, so that rounding errors decide nothing."""


def points(results: Results) -> Floats:
    """Each seat's points: 1 for a win and a half for a draw, or its score if scores rank the game.

    A forfeiter's score is the stored one. The tournament's worst, which the mean scores use, can
    fall after a tie has been decided.
    """
    return rivals_beaten(results) if results.conditions.by_outcome else results.earned


def rivals_beaten(results: Results) -> Floats:
    """The share of its rivals that each seat beat, with a tie as half."""
    values, rivals = outcomes(results), results.conditions.players - 1
    mine, theirs = values[:, :, None], values[:, None, :]
    return np.asarray(0.5 + ((mine > theirs).sum(2) - (mine < theirs).sum(2)) / (2 * rivals))
