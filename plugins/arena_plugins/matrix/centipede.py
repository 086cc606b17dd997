"""The centipede game, as a table or turn by turn."""

from __future__ import annotations

import copy
from collections.abc import Sequence
from dataclasses import replace
from typing import Annotated, Final, Literal, Self

import numpy as np

import arena
from arena_plugins.matrix.games import LARGEST_PAYOFF, MOST_ACTIONS, TableGame

STOP: Final = 0
# Han's text has (1, 3) second, but only (-1, 3) gives the paper's regret tables and equilibrium.
HAN_OUTCOMES: Final = ((0.0, 0.0), (-1.0, 3.0), (2.0, 2.0), (1.0, 5.0), (4.0, 4.0))


class Centipede(TableGame):
    """The centipede game (Rosenthal 1981), with the payoffs of Han 2022.

    The players take turns, seat 0 first, to stop or pass. `payoffs` has a pair of rewards for
    stopping at each turn, and a last pair for when nobody stops.

    In the `strategic` form both choose at once how many of their own turns to pass (0, 1 or 2),
    and the observation is always 0. In the `turns` form, 0 stops and 1 passes, and the observation
    is the number of passes so far.
    """

    name = "centipede"
    version = "1"

    def __init__(
        self,
        form: Literal["strategic", "turns"] = "strategic",
        payoffs: Annotated[
            Sequence[tuple[float, float]],
            arena.Option("The outcomes in order", -LARGEST_PAYOFF, LARGEST_PAYOFF),
        ] = HAN_OUTCOMES,
    ) -> None:
        if not 3 <= len(payoffs) <= MOST_ACTIONS:
            raise arena.UsageError(f"payoffs needs from 3 to {MOST_ACTIONS:,} outcomes")
        self.outcomes = tuple(payoffs)
        self.by_turns = form == "turns"
        super().__init__(self._strategic_form())
        field = ["marmq", "nash-q", "q-learning", "sarsa", "random"]
        if self.by_turns:
            facts = {"form": form}
            self.spec = replace(self.spec, actions=2, searchable=True, payoffs=None, facts=facts)
        else:
            field[3:4] = ["iterated-regret", "nash"]
        self.default_agents = field

    def _strategic_form(self) -> np.ndarray:
        last = len(self.outcomes) - 1
        first_stops, second_stops = np.arange(0, last + 2, 2), np.arange(1, last + 2, 2)
        reached = np.minimum.outer(first_stops, second_stops).clip(max=last)
        table = np.full((2, len(first_stops), len(first_stops)), np.nan)
        table[:, :, : len(second_stops)] = np.transpose(self.outcomes)[:, reached]
        return table

    def new_state(self, rng: np.random.Generator) -> arena.State:
        return Turns(self.outcomes) if self.by_turns else super().new_state(rng)

    def action_name(self, action: int) -> str:
        if self.by_turns:
            return "stop" if action == STOP else "pass"
        return f"pass {action}"


class Turns(arena.State):
    """A centipede played turn by turn."""

    __slots__ = ("outcomes", "passes", "to_move")
    to_move: Sequence[int]

    def __init__(self, outcomes: Sequence[tuple[float, float]]) -> None:
        self.outcomes = outcomes
        self.passes = 0
        self.to_move = (0,)

    def legal_actions(self, seat: int) -> Sequence[int]:
        return (0, 1)

    def observe(self, seat: int) -> int:
        return self.passes

    def step(self, actions: arena.Actions, rng: np.random.Generator) -> Sequence[float]:
        if actions[self.passes % 2] != STOP:
            self.passes += 1
            if self.passes < len(self.outcomes) - 1:
                self.to_move = (self.passes % 2,)
                return (0.0, 0.0)
        self.to_move = ()
        return self.outcomes[self.passes]

    def copy(self) -> Self:
        return copy.copy(self)

    def text(self) -> str:
        """The outcomes in order, with the one at stake in brackets."""
        outcomes = [f"{first:g},{second:g}" for first, second in self.outcomes]
        outcomes[self.passes] = f"[{outcomes[self.passes]}]"
        return " -> ".join(outcomes)
