"""Strategies that read a game's public payoff table."""

import random
from abc import abstractmethod
from collections.abc import Mapping
from typing import Annotated, Any

import numpy as np
from numpy.typing import NDArray

import arena
from arena_plugins.normal_form import legal_actions


class TableStrategy(arena.Agent):
    """The base of the agents that read a two-player game's public payoff table."""

    def __init__(self, seat: arena.Seat) -> None:
        super().__init__(seat)
        assert seat.game.payoffs is not None
        self.payoffs = seat.game.payoffs
        self.opponent = 1 - seat.index

    def rewards_of(self, seat: int) -> NDArray[np.float64]:
        """One seat's rewards, with shape [this agent's action, its opponent's action]."""
        table: NDArray[np.float64] = self.payoffs[seat]
        return table.T if self.seat.index else table

    @classmethod
    def refusal(cls, game: arena.GameSpec, options: Mapping[str, Any]) -> str | None:
        return "it needs a game with a public payoff table" if game.payoffs is None else None


class Reciprocator(TableStrategy):
    """The base of the strategies that begin by cooperating.

    The cooperative action is the one with the highest total reward when both players choose it.
    """

    def __init__(self, seat: arena.Seat) -> None:
        super().__init__(seat)
        together = self.payoffs[0].diagonal() + self.payoffs[1].diagonal()
        # An illegal action has NaN. `nanargmax` would take a tenth of a short match's time.
        self.cooperation = int(np.fmax(together, -np.inf).argmax())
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
    """Cooperates in the first round, and then copies the opponent's previous action.

    To cooperate is to play the action with the highest total reward when both players choose it.
    The strategy is Rapoport's, from Axelrod (1980).
    """

    name = "tit-for-tat"
    version = "fc07e2a1e82c"  # As stored by 0.1.0. Change it when the moves change.
    compiles = True

    def observe(self, step: arena.Step) -> None:
        self.action = step.actions[self.opponent]


class Grim(Reciprocator):
    """Cooperates until the opponent fails to, and then punishes it for the rest of the match.

    This is the grim trigger strategy (Friedman 1971). It punishes with its minimax action, which is
    the one that leaves the opponent's best reply with the lowest reward.
    """

    name = "grim"
    version = "fc07e2a1e82c"  # As stored by 0.1.0. Change it when the moves change.
    compiles = True

    def __init__(self, seat: arena.Seat) -> None:
        super().__init__(seat)
        best_replies = np.fmax.reduce(self.rewards_of(self.opponent), axis=1)
        self.punishment = int(np.fmin(best_replies, np.inf).argmin())

    def observe(self, step: arena.Step) -> None:
        if step.actions[self.opponent] != self.cooperation:
            self.action = self.punishment


class GenerousTitForTat(Reciprocator):
    """Plays tit-for-tat, but sometimes cooperates whatever the opponent did.

    That ends the feuds which noise starts. See Nowak and Sigmund (1992).
    """

    name = "generous-tit-for-tat"
    version = "1"
    compiles = True

    def __init__(
        self,
        seat: arena.Seat,
        forgiveness: Annotated[
            float,
            arena.Option(
                "The probability of cooperating after the opponent did not. A third is the most"
                " that the usual prisoner's dilemma lets it afford.",
                0,
                1,
            ),
        ] = 1 / 3,
    ) -> None:
        super().__init__(seat)
        self.forgiveness = float(forgiveness)
        self._uniform = random.Random(seat.seed).random

    def observe(self, step: arena.Step) -> None:
        self.action = step.actions[self.opponent]
        if self.action != self.cooperation and self._uniform() < self.forgiveness:
            self.action = self.cooperation


class WinStayLoseShift(Reciprocator):
    """Repeats its action if the opponent cooperated, and otherwise changes it.

    It begins by cooperating, and is also called Pavlov. See Nowak and Sigmund (1993).
    """

    name = "win-stay-lose-shift"
    version = "1"
    compiles = True

    def observe(self, step: arena.Step) -> None:
        played = step.actions[self.seat.index]
        self.action = played if step.actions[self.opponent] == self.cooperation else 1 - played

    @classmethod
    def refusal(cls, game: arena.GameSpec, options: Mapping[str, Any]) -> str | None:
        if game.payoffs is not None and game.actions != 2:
            return "it needs a game of two actions, such as prisoners-dilemma"
        return super().refusal(game, options)


class MixedStrategy(TableStrategy):
    """The base of the agents that draw every action from one fixed distribution."""

    def __init__(self, seat: arena.Seat) -> None:
        super().__init__(seat)
        weights = self.solve()[seat.index]
        self._support: list[int] = np.flatnonzero(weights).tolist()
        self._cumulative_weights: list[float] = np.cumsum(
            weights[self._support], dtype=float
        ).tolist()
        self._uniform = random.Random(seat.seed).random

    @abstractmethod
    def solve(self) -> NDArray[Any]:
        """Returns weights of shape [seat, action], to which the probabilities are proportional."""

    def act(self, view: arena.View) -> int:
        # A binary search, written out because `bisect` cannot be compiled.
        drawn = self._uniform() * self._cumulative_weights[-1]
        low, high = 0, len(self._support) - 1
        while low < high:
            middle = (low + high) // 2
            if drawn < self._cumulative_weights[middle]:
                high = middle
            else:
                low = middle + 1
        return self._support[low]


class Nash(MixedStrategy):
    """Plays its side of a Nash equilibrium of the game's public payoff table.

    It finds the equilibrium by the algorithm of Lemke and Howson (1964).
    """

    name = "nash"
    version = "fc07e2a1e82c"  # As stored by 0.1.0. Change it when the moves change.
    compiles = True

    def solve(self) -> NDArray[Any]:
        from arena_plugins.normal_form.lemke_howson import equilibrium

        return equilibrium(self.payoffs)


class IteratedRegret(MixedStrategy):
    """Plays at random among the actions that survive iterated regret minimisation.

    It applies the method of Halpern and Pass (2012) to the game's public payoff table.
    """

    name = "iterated-regret"
    version = "fc07e2a1e82c"  # As stored by 0.1.0. Change it when the moves change.
    compiles = True

    def solve(self) -> NDArray[Any]:
        from arena_plugins.normal_form.iterated_regret import elimination_rounds

        return elimination_rounds(self.payoffs)[-1]


class RegretMatching(TableStrategy):
    """Plays each action with a probability in proportion to its positive regret.

    An action's regret is how much more the agent would have earned by playing it in every round so
    far. See Hart and Mas-Colell (2000).
    """

    name = "regret-matching"
    version = "6bc42ce9ef68"  # As stored by 0.1.0. Change it when the moves change.
    compiles = True

    def __init__(self, seat: arena.Seat) -> None:
        from arena_plugins.matrix.regret_matching import update_and_choose

        super().__init__(seat)
        self._legal = legal_actions(self.payoffs, seat.index)
        self._rewards = self.rewards_of(seat.index)[self._legal].T.copy()
        self._regrets = np.zeros(len(self._legal))
        self._uniform = random.Random(seat.seed).random
        self._update_and_choose = update_and_choose
        # An update with rewards of zero compiles the kernel, and draws the first action uniformly.
        self._choice: int = update_and_choose(
            self._regrets, np.zeros((1, len(self._legal))), 0, 0, self._uniform()
        )

    def act(self, view: arena.View) -> int:
        return self._legal[self._choice]

    def observe(self, step: arena.Step) -> None:
        own_action = step.actions[self.seat.index] - self._legal[0]
        opponent_action = step.actions[self.opponent]
        self._choice = self._update_and_choose(
            self._regrets, self._rewards, own_action, opponent_action, self._uniform()
        )
