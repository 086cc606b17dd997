"""Tells whether two observations came one after the other in a game, from a model of its steps."""

from typing import Final

import numpy as np
from numpy.typing import NDArray

import arena

_EPISODES, _STEPS = 40, 50
_LARGEST_OBSERVATION: Final = 128
"""The random play has too few steps to fit a model of more numbers than this."""
_MARGIN: Final = 4
"""A trained policy goes further than random play, so the model may err this many times as much."""
_ROUNDING: Final = 1e-5


def are_consecutive(
    game: arena.Game, earlier: NDArray[np.float32], later: NDArray[np.float32]
) -> bool:
    """Whether each row of `later` follows that of `earlier`, or starts an episode.

    The next observation is predicted by least squares, fitted to random play. The answer is false
    if that model is so loose that it would also accept an observation's standardised form.
    """
    if earlier[0].size > _LARGEST_OBSERVATION:
        return False
    episodes = [_random_episode(game, seed) for seed in range(_EPISODES)]
    starts = np.array([episode[0] for episode in episodes])
    before = np.concatenate([episode[:-1] for episode in episodes])
    after = np.concatenate([episode[1:] for episode in episodes])
    mean = before.mean(axis=0)
    slopes = np.linalg.lstsq(before - mean, after - after.mean(axis=0))[0]

    def errors(now: NDArray[np.float64], then: NDArray[np.float64]) -> NDArray[np.float64]:
        return np.asarray(then - after.mean(axis=0) - (now - mean) @ slopes)

    def accepts(now: NDArray[np.float64], then: NDArray[np.float64]) -> NDArray[np.bool_]:
        is_step = abs(errors(now, then)) <= _MARGIN * abs(errors(before, after)).max(0) + _ROUNDING
        is_start = abs(then - starts.mean(axis=0)) <= np.ptp(starts, axis=0) * 0.75 + _ROUNDING
        return np.asarray(is_step.all(axis=1) | is_start.all(axis=1))

    standardised = (before - mean) / (before.std(axis=0) + _ROUNDING)
    if accepts(before, standardised).mean() > 0.002:
        return False
    now, then = (batch.reshape(len(batch), -1).astype(float) for batch in (earlier, later))
    return bool(accepts(now, then).all())


def _random_episode(game: arena.Game, seed: int) -> NDArray[np.float64]:
    """Returns the first observations of an episode, shaped [step, number]."""
    rng = np.random.default_rng(seed)
    state = game.new_state(rng)
    seen = [np.ravel(state.observe(0))]
    while state.to_move and len(seen) <= _STEPS:
        state.step([int(rng.choice(state.legal_actions(0)))], rng)
        seen.append(np.ravel(state.observe(0)))
    return np.array(seen, float)
