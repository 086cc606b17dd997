"""Playouts for any game: uniformly random moves until the game ends."""

import random
from collections.abc import Sequence
from operator import add

import arena
from arena_plugins.search.budget import Budget

MAX_PLAYOUT_STEPS = 1000
"""A playout that is made step by step stops after this many steps, with its rewards so far."""


class Playouts:
    """Runs a search's playouts, by the state's own `play_out` if it has one, or step by step."""

    def __init__(self, seat: arena.Seat, budget: Budget) -> None:
        self._rng, self._budget = seat.rng, budget
        self._draw = random.Random(int(seat.rng.integers(2**63))).random

    def finish(self, state: arena.State, earned: Sequence[float]) -> list[float]:
        """Plays a state out in place, and returns each seat's rewards plus its `earned` entry."""
        if state.to_move and (rewards := state.play_out(self._rng)) is not None:
            return [*map(add, earned, rewards)]
        totals, draw = [*earned], self._draw
        for _ in range(MAX_PLAYOUT_STEPS):
            if not (movers := state.to_move) or self._budget.is_late:
                break
            actions: list[int | None] = [None] * len(totals)
            for seat in movers:
                legal = state.legal_actions(seat)
                actions[seat] = legal[int(draw() * len(legal))]
            totals = [*map(add, totals, state.step(actions, self._rng))]
        return totals
