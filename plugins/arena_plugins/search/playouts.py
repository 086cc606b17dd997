"""Uniformly random play to the end of any game."""

import random
from collections.abc import Sequence
from operator import add

import arena
from arena_plugins.search.budget import Budget

MAX_PLAYOUT_STEPS = 1000
"""A playout that is made step by step stops here, with what it has earned."""


class Playouts:
    """One search's playouts: the game's own if it has them, or else made step by step."""

    def __init__(self, seat: arena.Seat, budget: Budget) -> None:
        self._rng, self._budget = seat.rng, budget
        self._draw = random.Random(int(seat.rng.integers(2**63))).random

    def finish(self, state: arena.State, earned: Sequence[float]) -> list[float]:
        """Uses up a state, and returns each seat's rewards added to what it had `earned`."""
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
