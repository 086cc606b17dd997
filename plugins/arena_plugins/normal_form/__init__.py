"""Games in normal form (payoff tables): helpers and solvers that several plugins share.

This package is not a plugin. Its solvers are compiled, so import them only when they are needed.
"""

import numpy as np
from numpy.typing import NDArray


def legal_actions(payoffs: NDArray[np.float64], seat: int) -> range:
    """A seat's legal actions in `payoffs[seat, action_0, action_1]`, where illegal ones are NaN."""
    legal = np.flatnonzero(~np.isnan(payoffs[0]).all(axis=1 - seat))
    return range(legal[0], legal[-1] + 1)
