"""Monte Carlo tree search as an agent."""

from collections.abc import Mapping
from importlib import import_module
from typing import Annotated, Any, Protocol

import arena
from arena_plugins.search.budget import Budget

DEFAULT_SIMULATIONS = 2000


class PlayoutSearch(Protocol):
    """A search that evaluates its leaves by playing on to the end.

    A game offers a compiled one by naming a module in `spec.kernels`, whose
    `playout_search(seat, plain, resign)` returns it.
    """

    def choose(self, state: Any, budget: Budget) -> int:
        """Searches from a position, which it may keep, and returns an action or `RESIGN`."""


class MCTS(arena.Agent):
    """Monte Carlo tree search: select, expand, play out, back up (Kocsis and Szepesvari 2006).

    It plays any searchable game. In Go it runs compiled, with RAVE, priors, tree reuse and
    tactical playouts unless `plain` is set.
    """

    name = "mcts"

    def __init__(
        self,
        seat: arena.Seat,
        simulations: Annotated[
            int | None, arena.Option("A move; 2,000 unless seconds is given", 1, 10**9)
        ] = None,
        seconds: Annotated[float | None, arena.Option("A move", 0.001, 86400)] = None,
        plain: Annotated[bool, arena.Option("Textbook UCT with uniform playouts")] = False,
        resign: Annotated[bool, arena.Option("Whether to give up a hopeless game of Go")] = True,
    ) -> None:
        super().__init__(seat)
        self.simulations = simulations or (None if seconds else DEFAULT_SIMULATIONS)
        self.seconds = seconds
        self.simulations_run = 0
        """In all its moves so far."""
        self.search: PlayoutSearch
        if kernels := seat.game.kernels:
            self.search = import_module(kernels).playout_search(seat, plain, resign)
        else:
            from arena_plugins.search.uct import StateSearch

            self.search = StateSearch(seat, plain)

    def act(self, view: arena.View) -> int:
        if len(view.legal_actions) == 1:
            return view.legal_actions[0]
        budget = Budget(view, self.simulations, self.seconds)
        action = self.search.choose(view.state, budget)
        self.simulations_run += budget.spent
        return action

    @classmethod
    def refusal(cls, game: arena.GameSpec, options: Mapping[str, Any]) -> str | None:
        return None if game.searchable else "the game hides part of its state from a search"
