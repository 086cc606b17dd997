"""Games in normal form (payoff tables): helpers and solvers that several plugins share.

This package is not a plugin. Its solvers are compiled, so import them only when they are needed.
"""

import numpy as np
from numpy.typing import NDArray

import arena


def legal_actions(payoffs: NDArray[np.float64], seat: int) -> range:
    """A seat's legal actions in `payoffs[seat, action_0, action_1]`, where illegal ones are NaN."""
    legal = np.flatnonzero(~np.isnan(payoffs[0]).all(axis=1 - seat))
    return range(legal[0], legal[-1] + 1)


def actions_of_seat(game: arena.GameSpec, seat: int) -> range:
    """A seat's legal actions if the game has a payoff table, and otherwise all the game's."""
    return range(game.actions) if game.payoffs is None else legal_actions(game.payoffs, seat)


def writable(tables: NDArray[np.float64]) -> NDArray[np.float64]:
    """The array, or a copy if it is read-only, for which numba would compile a solver again."""
    return tables if tables.flags.writeable else tables.copy()
