"""Noise that replaces a player's action by another, in the games that have the option `noise`."""

import numpy as np


def another_action(action: int, actions: int, rng: np.random.Generator) -> int:
    """Draws uniformly from `range(actions)` without `action`. Compiled matches can call it."""
    return (action + 1 + int(rng.random() * (actions - 1))) % actions
