"""Looks one move and one reply ahead by the rules, to find endings that a search may miss."""

from math import inf

import numpy as np

from arena_plugins.alphazero.layout import NetworkState, play


def terminal_rewards(position: NetworkState, rng: np.random.Generator) -> dict[int, float]:
    """Maps each move that ends the game without a chance event to the mover's reward for it."""
    seat, found = position.to_move[0], {}
    for action in position.legal_actions(seat):
        after, rng_state = position.copy(), rng.bit_generator.state
        reward = play(after, action, rng)[seat]
        if not after.to_move and rng.bit_generator.state == rng_state:
            found[action] = reward
    return found


def worst_terminal_reward(position: NetworkState, action: int, rng: np.random.Generator) -> float:
    """The mover's reward if this move ends the game, or if the opponent's best ending reply does.

    It is infinite if neither the move nor any reply ends the game.
    """
    seat, after = position.to_move[0], position.copy()
    reward = play(after, action, rng)[seat]
    if not after.to_move:
        return reward
    if after.to_move[0] == seat:
        return inf
    return reward - max(terminal_rewards(after, rng).values(), default=-inf)
