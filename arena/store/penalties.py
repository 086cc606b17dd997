"""Applies the forfeit rule to one tournament's results, once its worst score is known.

A stored match has what each seat earned, with the game's lowest score for a forfeiter if the game
has one. The rest of the rule depends on the other matches, so it is applied on reading.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from arena.matches.forfeits import forfeit_score


def penalised_scores(
    earned: NDArray[np.float64], forfeits: NDArray[np.uint8]
) -> NDArray[np.float64]:
    """The scores, with each forfeiter's lowered to the worst of them. Shape (matches, seats).

    The worst is taken over every seat, stand-ins included. So turning a move into a forfeit never
    changes it, and cannot soften another forfeit. The view `results` has the same figure as
    `tournaments.worst_score`.
    """
    if not forfeits.any():
        return earned
    worst = np.fmin.reduce(earned, axis=None)
    return np.where(forfeits > 0, forfeit_score(earned, None, worst), earned)


def penalised_measures(
    measures: NDArray[np.float64], forfeits: NDArray[np.uint8], names: Sequence[str]
) -> NDArray[np.float64]:
    """The measures, of shape (matches, seats, names), with the worst ones for each forfeiter.

    A measure whose name does not say which way is better stays as the stand-in left it.
    """
    if not forfeits.any():
        return measures
    penalised = measures.copy()
    for column, name in enumerate(names):
        if sign := _better_direction(name):
            penalised[..., column] = sign * penalised_scores(sign * measures[..., column], forfeits)
    return penalised


def _better_direction(measure: str) -> int:
    """1 if more of a measure is better, -1 if less is, and 0 if its name does not say."""
    if "regret" in measure:
        return -1
    return 1 if measure.endswith(("_normalized", "_score")) else 0
