"""The centipede game, played either as a payoff table or turn by turn."""

from __future__ import annotations

import copy
from collections.abc import Sequence
from dataclasses import replace
from typing import Annotated, Final, Literal, Self

import numpy as np

import arena
from arena_plugins.matrix.games import TableGame
from arena_plugins.matrix.payoffs import MAX_ACTIONS, MAX_PAYOFF
from arena_plugins.matrix.pictures import Played, draw_centipede

STOP: Final = 0
# Han (2022) gives the second outcome as (1, 3), but only (-1, 3) yields that paper's regret tables
# and equilibrium.
HAN_OUTCOMES: Final = ((0.0, 0.0), (-1.0, 3.0), (2.0, 2.0), (1.0, 5.0), (4.0, 4.0))


class Centipede(TableGame):
    """Two players take turns to stop or pass, in the centipede game (Rosenthal 1981).

    Seat 0 goes first. `payoffs` has a pair of rewards for stopping at each turn, and a last pair
    for when nobody stops. The default payoffs are those of Han (2022).

    In the `strategic` form, both players choose at the same time how many of their own turns to
    pass (0, 1 or 2 with the default payoffs), and the observation is always 0. In the `turns` form,
    action 0 stops and 1 passes, and the observation is the number of passes so far.
    """

    name = "centipede"
    version = "1"
    compiles = True

    def __init__(
        self,
        form: Annotated[
            Literal["strategic", "turns"],
            arena.Option(
                "Whether the players choose their whole plans at once (strategic), or move"
                " alternately (turns)"
            ),
        ] = "strategic",
        payoffs: Annotated[
            Sequence[tuple[float, float]],
            arena.Option(
                "The rewards [seat 0, seat 1] for stopping at each turn in order, followed by"
                " the rewards if nobody stops",
                -MAX_PAYOFF,
                MAX_PAYOFF,
            ),
        ] = HAN_OUTCOMES,
    ) -> None:
        if not 3 <= len(payoffs) <= MAX_ACTIONS:
            raise arena.UsageError(f"payoffs must have from 3 to {MAX_ACTIONS:,} outcomes")
        self.outcomes = tuple(payoffs)
        self.turn_based = form == "turns"
        self._passes = _passes_by_plans(len(self.outcomes) - 1)
        super().__init__(self._strategic_form())
        agents = ["marmq", "nash-q", "q-learning", "sarsa", "random"]
        if self.turn_based:
            facts = {"form": form}
            self.spec = replace(self.spec, actions=2, searchable=True, payoffs=None, facts=facts)
        else:
            agents[3:4] = ["iterated-regret", "nash"]
        self.default_agents = agents

    def _strategic_form(self) -> np.ndarray:
        """The payoff table, with shape [seat, turns that seat 0 passes, turns that 1 passes]."""
        rows, columns = self._passes.shape
        table = np.full((2, rows, rows), np.nan)
        table[:, :, :columns] = np.transpose(self.outcomes)[:, self._passes]
        return table

    def new_state(self, rng: np.random.Generator) -> arena.State:
        return CentipedeState(self.outcomes) if self.turn_based else super().new_state(rng)

    def picture(self, played: Played) -> str:
        if played is None:
            return draw_centipede(self.outcomes, 0, is_over=False)
        passes = int(self._passes[played])
        return draw_centipede(self.outcomes, passes, is_over=True)

    def describe_rules(self) -> str:
        rules = "The players take turns to stop or pass, and are paid by where the game stops."
        if not self.turn_based:
            rules += " Each says in advance how many of its turns it will pass."
        return rules

    def action_name(self, action: int) -> str:
        if self.turn_based:
            return "stop" if action == STOP else "pass"
        return f"pass {action}"


def _passes_by_plans(turns: int) -> np.ndarray:
    """The passes in a round, with shape [turns that seat 0 would pass, turns that seat 1 would]."""
    first_stops, second_stops = np.arange(0, turns + 2, 2), np.arange(1, turns + 2, 2)
    return np.minimum.outer(first_stops, second_stops).clip(max=turns)


class CentipedeState(arena.State):
    """One round of the centipede game, played turn by turn."""

    __slots__ = ("outcomes", "passes", "to_move")
    to_move: Sequence[int]

    def __init__(self, outcomes: tuple[tuple[float, float], ...]) -> None:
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

    def picture(self) -> str:
        return draw_centipede(self.outcomes, self.passes, is_over=not self.to_move)

    def text(self) -> str:
        """Lists the outcomes in order, with brackets around the one that play has reached."""
        outcomes = [f"{first:g},{second:g}" for first, second in self.outcomes]
        outcomes[self.passes] = f"[{outcomes[self.passes]}]"
        return " -> ".join(outcomes)
