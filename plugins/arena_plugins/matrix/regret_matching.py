"""The compiled update of regret matching (Hart and Mas-Colell 2000)."""

import numpy as np
from numpy.typing import NDArray

from arena_plugins.draws import weighted_choice
from arena_plugins.jit import kernel


@kernel
def update_and_choose(
    regrets: NDArray[np.float64],
    rewards: NDArray[np.float64],
    own_action: int,
    opponent_action: int,
    uniform: float,
) -> int:
    """Adds one round to the cumulative regrets, and draws the next action from them.

    `regrets` has shape [own actions], and is changed in place. `rewards` has shape [opponent's
    actions, own actions]. `uniform` is a random number in [0, 1).
    """
    for action in range(len(regrets)):
        regrets[action] += rewards[opponent_action, action] - rewards[opponent_action, own_action]
    return weighted_choice(regrets, uniform)
