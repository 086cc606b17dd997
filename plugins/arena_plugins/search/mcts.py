"""The `mcts` agent, which plays by Monte Carlo tree search with playouts."""

from __future__ import annotations

from collections.abc import Mapping
from importlib import import_module
from typing import TYPE_CHECKING, Annotated, Any, Protocol, cast

import arena
from arena_plugins.search.agent import SearchAgent
from arena_plugins.search.budget import Budget

if TYPE_CHECKING:
    from arena_plugins.search.analysis import Margin
    from arena_plugins.search.compiled_uct import CompiledSearch
    from arena_plugins.search.tree import Tree

DEFAULT_SIMULATIONS = 2000


class PlayoutSearch(Protocol):
    """A search that evaluates its leaves by playing on to the end.

    A game offers a compiled one by naming a module in `spec.kernels`, whose
    `playout_search(seat, plain, resign)` returns it.
    """

    def choose(self, state: Any, budget: Budget) -> int:
        """Returns an action or `RESIGN`. The search may keep the state that it is given."""


class MCTS(SearchAgent):
    """Chooses moves by Monte Carlo tree search, valuing positions by playing them to the end.

    The method is UCT (Kocsis and Szepesvari 2006), and it plays any searchable game. A game may
    supply a compiled search with knowledge of its own, which docs/reference/search.md describes.
    """

    name = "mcts"

    def __init__(
        self,
        seat: arena.Seat,
        simulations: Annotated[
            int | None,
            arena.Option(
                "Simulations for each move; by default 2,000, or no limit if seconds is given",
                1,
                10**9,
            ),
        ] = None,
        seconds: Annotated[
            float | None, arena.Option("Thinking time for each move, in seconds", 0.001, 86400)
        ] = None,
        plain: Annotated[
            bool, arena.Option("Whether to use textbook UCT with uniformly random playouts")
        ] = False,
        resign: Annotated[
            bool, arena.Option("Whether to resign a hopeless game, if the game's own search can")
        ] = True,
    ) -> None:
        super().__init__(seat, simulations, seconds, DEFAULT_SIMULATIONS)
        self.search: PlayoutSearch
        if kernels := seat.game.kernels:
            self.search = import_module(kernels).playout_search(seat, plain, resign)
        else:
            from arena_plugins.search.uct import StateSearch

            self.search = StateSearch(seat, plain)

    def _choose(self, state: arena.State, budget: Budget) -> int:
        return self.search.choose(state, budget)

    @property
    def tree(self) -> Tree:
        """In a compiled game, the tree of the latest search."""
        return cast("CompiledSearch", self.search).tree

    def analyse(self, view: arena.View) -> None:
        """In a compiled game, searches for as long as the view allows, and chooses no move."""
        cast("CompiledSearch", self.search).analyse(view.state, Budget(view, None, None))

    def margin(self, state: arena.State) -> Margin:
        """In a compiled game, the margin's part in the search's values, which is small."""
        from arena_plugins.search.analysis import Margin

        return Margin(cast("CompiledSearch", self.search).margin_weight)

    @classmethod
    def refusal(cls, game: arena.GameSpec, options: Mapping[str, Any]) -> str | None:
        return None if game.searchable else "the game hides part of its state from a search"
