"""The compiled step of regret matching."""

import numpy as np
from numpy.typing import NDArray

from arena_plugins.draws import weighted_choice
from arena_plugins.jit import kernel


@kernel
def respond(
    regrets: NDArray[np.float64], rewards: NDArray[np.float64], mine: int, theirs: int, luck: float
) -> int:
    """Adds one round's regrets from `rewards[theirs, mine]`, and draws the next action."""
    for action in range(len(regrets)):
        regrets[action] += rewards[theirs, action] - rewards[theirs, mine]
    return weighted_choice(regrets, luck)
