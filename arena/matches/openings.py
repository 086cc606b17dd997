"""The moves that are played for the seats at the start of a round, before any agent is asked.

They depend on the game's seed alone, so both seat orders of a repetition start from one position,
and two agents that never vary still play a different game in each repetition.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import Final

import numpy as np

from arena.game import Game, GameSpec, State

_TRIAL_ROUNDS: Final = 20
_STEPS_LEFT_TO_AGENTS: Final = 3


def takes_random_opening(spec: GameSpec) -> bool:
    """Whether a game has the option `opening`, which the engine supplies."""
    return spec.ranking == "outcome" and spec.players == 2 and spec.payoffs is None


def has_opening(game: Game) -> bool:
    """False if `opening_actions` is sure to give none, which spares calling it in each round."""
    if game.random_opening is None:
        return type(game).opening is not Game.opening
    return game.random_opening > 0 and _suits_random_opening(game, game.random_opening)


def opening_actions(game: Game, state: State, rng: np.random.Generator) -> Iterator[int]:
    """A round's opening. Play each action on `state` before taking the next.

    All draws from `rng` are made at once, so they are the same whether or not it is played.
    """
    if game.random_opening is None:
        return iter(game.opening(rng))
    return _random_actions(state, rng.random(game.random_opening if has_opening(game) else 0))


def _random_actions(state: State, fractions: np.typing.NDArray[np.float64]) -> Iterator[int]:
    """Uniformly random legal actions, for as long as one seat at a time is to move."""
    for fraction in fractions:
        if len(state.to_move) != 1:
            return
        legal = state.legal_actions(state.to_move[0])
        if not len(legal):
            return
        yield int(legal[int(fraction * len(legal))])


def _suits_random_opening(game: Game, moves: int) -> bool:
    """False for a game that is not turn-based, or so short that the opening would be all of it."""
    answers: dict[int, bool] = vars(game).setdefault("_suits_random_opening", {})
    if moves not in answers:
        rng, steps = np.random.default_rng(0), moves + _STEPS_LEFT_TO_AGENTS
        answers[moves] = any(_lasts(game, steps, rng) for _ in range(_TRIAL_ROUNDS))
    return answers[moves]


def _lasts(game: Game, steps: int, rng: np.random.Generator) -> bool:
    """Whether a round of random play has at least this many turns."""
    state, played = game.new_state(rng), 0
    for action in _random_actions(state, rng.random(steps)):
        state.step([action if seat in state.to_move else None for seat in range(2)], rng)
        played += 1
    return played == steps
