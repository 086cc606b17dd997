"""The compiled step of regret matching."""

import numpy as np
from numpy.typing import NDArray

from arena_plugins.jit import kernel


@kernel
def weighted_choice(weights: NDArray[np.float64], luck: float) -> int:
    """The index that a uniform `luck` picks, by positive weight; with none, all are alike."""
    total = 0.0
    for weight in weights:
        total += max(weight, 0.0)
    chosen, left = int(luck * len(weights)), luck * total
    for index, weight in enumerate(weights):
        if weight > 0:
            chosen, left = index, left - weight
            if left < 0:
                break
    return chosen


@kernel
def respond(
    regrets: NDArray[np.float64], rewards: NDArray[np.float64], mine: int, theirs: int, luck: float
) -> int:
    """Adds one round's regrets from `rewards[theirs, mine]`, and draws the next action."""
    for action in range(len(regrets)):
        regrets[action] += rewards[theirs, action] - rewards[theirs, mine]
    return weighted_choice(regrets, luck)
