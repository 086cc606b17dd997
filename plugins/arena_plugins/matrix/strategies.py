"""Strategies that read a game's public payoff table."""

import random
from abc import abstractmethod
from bisect import bisect
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

import arena
from arena_plugins.matrix.games import legal_actions


class TableStrategy(arena.Agent):
    """A player of payoff-table games."""

    def __init__(self, seat: arena.Seat) -> None:
        super().__init__(seat)
        assert seat.game.payoffs is not None
        self.payoffs = seat.game.payoffs
        self.rival = 1 - seat.index

    def table_of(self, seat: int) -> NDArray[np.float64]:
        """A seat's rewards, indexed by this agent's action and then its rival's."""
        table: NDArray[np.float64] = self.payoffs[seat]
        return table.T if self.seat.index else table

    @classmethod
    def refusal(cls, game: arena.GameSpec, options: Mapping[str, Any]) -> str | None:
        return "it needs a game with a public payoff table" if game.payoffs is None else None


class Reciprocator(TableStrategy):
    """Starts by cooperating: with the action that pays the pair most when both play it."""

    def __init__(self, seat: arena.Seat) -> None:
        super().__init__(seat)
        self.cooperation = int(np.nanargmax(self.payoffs.sum(axis=0).diagonal()))
        self.action = self.cooperation

    def act(self, view: arena.View) -> int:
        return self.action

    @classmethod
    def refusal(cls, game: arena.GameSpec, options: Mapping[str, Any]) -> str | None:
        table = game.payoffs
        if table is not None and legal_actions(table, 0) != legal_actions(table, 1):
            return "it needs both players to have the same actions"
        return super().refusal(game, options)


class TitForTat(Reciprocator):
    """Cooperates, and then copies the other player's last action (Rapoport, in Axelrod 1980)."""

    name = "tit-for-tat"

    def observe(self, step: arena.Step) -> None:
        self.action = step.actions[self.rival]


class Grim(Reciprocator):
    """Cooperates until the other does not, then holds their best reply down (Friedman 1971)."""

    name = "grim"

    def __init__(self, seat: arena.Seat) -> None:
        super().__init__(seat)
        best_replies = np.fmax.reduce(self.table_of(self.rival), axis=1)
        self.punishment = int(np.nanargmin(best_replies))

    def observe(self, step: arena.Step) -> None:
        if step.actions[self.rival] != self.cooperation:
            self.action = self.punishment


class Mixed(TableStrategy):
    """Draws every action from one distribution."""

    def __init__(self, seat: arena.Seat) -> None:
        super().__init__(seat)
        weights = self.solve()[seat.index]
        self._bounds: list[float] = np.cumsum(weights).tolist()
        self._draw = random.Random(seat.seed).random

    @abstractmethod
    def solve(self) -> NDArray[Any]:
        """Each seat's weight on each action."""

    def act(self, view: arena.View) -> int:
        return bisect(self._bounds, self._draw() * self._bounds[-1])


class Nash(Mixed):
    """Plays its side of the Nash equilibrium that Lemke-Howson finds in the public table."""

    name = "nash"

    def solve(self) -> NDArray[Any]:
        from arena_plugins.tabular.lemke_howson import equilibrium

        return equilibrium(self.payoffs)


class IteratedRegret(Mixed):
    """Plays any action that iterated regret minimisation keeps (Halpern and Pass 2012)."""

    name = "iterated-regret"

    def solve(self) -> NDArray[Any]:
        from arena_plugins.tabular.iterated_regret import deletions

        return deletions(self.payoffs)[-1]


class RegretMatching(TableStrategy):
    """Plays each action in proportion to its positive regret (Hart and Mas-Colell 2000)."""

    name = "regret-matching"

    def __init__(self, seat: arena.Seat) -> None:
        from arena_plugins.matrix.regret_matching import respond

        super().__init__(seat)
        self._legal = legal_actions(self.payoffs, seat.index)
        self._rewards = self.table_of(seat.index)[self._legal].T.copy()
        self._regrets = np.zeros(len(self._legal))
        self._draw = random.Random(seat.seed).random
        self._respond = respond
        self._choice: int = respond(
            self._regrets, np.zeros((1, len(self._legal))), 0, 0, self._draw()
        )

    def act(self, view: arena.View) -> int:
        return self._legal[self._choice]

    def observe(self, step: arena.Step) -> None:
        mine, theirs = step.actions[self.seat.index] - self._legal.start, step.actions[self.rival]
        self._choice = self._respond(self._regrets, self._rewards, mine, theirs, self._draw())
