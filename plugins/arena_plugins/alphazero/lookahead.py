"""What the rules alone say about the end of a game, whatever the network believes."""

from math import inf

import numpy as np

from arena_plugins.alphazero.layout import NetworkState, play


def terminal_rewards(position: NetworkState, rng: np.random.Generator) -> dict[int, float]:
    """The moves that end the game with no luck involved, and what each earns its maker."""
    seat, found = position.to_move[0], {}
    for action in position.legal_actions(seat):
        after, rng_state = position.copy(), rng.bit_generator.state
        reward = play(after, action, rng)[seat]
        if not after.to_move and rng.bit_generator.state == rng_state:
            found[action] = reward
    return found


def worst_terminal_reward(position: NetworkState, action: int, rng: np.random.Generator) -> float:
    """What a move earns if it or the reply ends the game; infinite if neither can."""
    seat, after = position.to_move[0], position.copy()
    reward = play(after, action, rng)[seat]
    if not after.to_move:
        return reward
    if after.to_move[0] == seat:
        return inf
    return reward - max(terminal_rewards(after, rng).values(), default=-inf)
