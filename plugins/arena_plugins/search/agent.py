"""What the agents that search a tree share: how each move's budget is set and counted."""

from abc import abstractmethod

import arena
from arena_plugins.search.budget import Budget


class SearchAgent(arena.Agent):
    """Spends `simulations` or `seconds` on each move, or with neither, `usual` simulations."""

    def __init__(
        self, seat: arena.Seat, simulations: int | None, seconds: float | None, usual: int
    ) -> None:
        super().__init__(seat)
        self.simulations = simulations or (None if seconds else usual)
        self.seconds = seconds
        self._given_simulations = simulations
        self.simulations_run = 0
        """The number of simulations in all of this agent's moves so far."""

    def act(self, view: arena.View) -> int:
        if len(view.legal_actions) == 1:
            return view.legal_actions[0]
        # Under a game clock, the default is to use the time, however many simulations that is.
        simulations = self._given_simulations if view.clock else self.simulations
        budget = Budget(view, simulations, self.seconds)
        action = self._choose(view.state, budget)
        self.simulations_run += budget.spent
        return action

    @abstractmethod
    def _choose(self, state: arena.State, budget: Budget) -> int:
        """Returns an action or `RESIGN`."""
