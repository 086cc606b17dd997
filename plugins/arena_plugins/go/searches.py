"""The searches that `mcts` uses in Go. They run the simulations, and decide to pass or resign."""

import numpy as np
from numpy.typing import NDArray

import arena
from arena_plugins.compiled.state import CompiledState
from arena_plugins.go.board import points_of
from arena_plugins.go.endgame import is_settled, may_resign, mover_lead, settling_points
from arena_plugins.go.simulations import MARGIN_WEIGHT, WORKSPACE, simulate_rave, untried_move
from arena_plugins.go.state import GoState
from arena_plugins.search.budget import Budget
from arena_plugins.search.compiled_uct import CompiledSearch
from arena_plugins.search.reuse import compile_find_position
from arena_plugins.search.tree import find_child, most_visited

DECIDED_VALUE = 0.9
"""A game counts as decided when its mean value is beyond this, or about 19 playouts in 20."""
MIN_RELIABLE_SIMULATIONS = 100
"""A search needs this many simulations before its finding that a game is lost is believed."""
SELF_ATARI_PRIOR = -0.4
"""A move whose prior is at or below this is taken to be a self-atari."""


class UctSearch(CompiledSearch):
    """Textbook UCT, which knows when to pass and when to resign."""

    def __init__(self, seat: arena.Seat, resign: bool) -> None:
        self._resign, self._pass = resign, seat.game.actions - 1
        self._was_hopeless = False
        super().__init__(seat, True, untried_move)

    def choose(self, state: GoState, budget: Budget) -> int:
        if state.board["passes"] and mover_lead(state) > 0:
            return self._pass
        self._set_root(state)
        action, value = self._search(state, budget)
        was_hopeless = self._was_hopeless
        self._was_hopeless = value < -DECIDED_VALUE and budget.spent >= MIN_RELIABLE_SIMULATIONS
        if self._was_hopeless and state.board["passes"]:
            return self._pass
        resigns = self._resign and was_hopeless and self._was_hopeless and may_resign(state)
        return arena.RESIGN if resigns else action

    def _search(self, state: GoState, budget: Budget) -> tuple[int, float]:
        self._run_share(budget, 1.0)
        return self._best(state)

    def _best(self, state: GoState) -> tuple[int, float]:
        """The most visited move and its mean value."""
        children = self.tree.children(self.tree.roots[0])
        best = most_visited(children)
        if best["action"] == self._pass and mover_lead(state) < 0:
            # The opponent would pass too and win, whatever the playouts say.
            moves = children[(children["action"] != self._pass) & (children["visits"] > 0)]
            best = most_visited(moves) if moves.size else best
        return int(best["action"]), float(best["total"] / best["visits"])


class RaveSearch(UctSearch):
    """RAVE with Go knowledge. It reuses its tree, and finishes a won game promptly."""

    margin_weight = MARGIN_WEIGHT

    def __init__(self, seat: arena.Seat, resign: bool) -> None:
        self._forced_action = -1
        self._rave = np.zeros(1, WORKSPACE)[0]
        super().__init__(seat, resign)
        self._find_position = compile_find_position(self._rules)
        self._find_root()  # Compiles the kernel before any clock runs.

    def _set_root(self, state: CompiledState) -> None:
        state.copy_into(self._positions, 1)
        self._start_at(self._find_root())
        state.copy_into(self._positions, 0)
        self._rave["ownership"] = 0

    def _find_root(self) -> int:
        """The node for the position that is next to the root's in `_positions`, if it has one."""
        tree, positions = self.tree, self._positions
        return self._find_position(tree.nodes, tree.roots[0], positions[0], positions[1:])

    def _simulate(self, count: int) -> int:
        nodes, root = self.tree.nodes, self.tree.roots[0]
        forced = find_child(nodes, root, self._forced_action)
        return simulate_rave(nodes, root, self._positions, self._rave, self._random, count, forced)

    def _search(self, state: GoState, budget: Budget) -> tuple[int, float]:
        self._run_share(budget, 0.5)
        action, value = self._best(state)
        ending = self._ending_move(state, budget.spent) if value > DECIDED_VALUE else None
        if ending is None:
            return super()._search(state, budget)
        # When every move wins, the search has no preference. So spend the rest of the budget on
        # checking that the move which brings the end closer is safe.
        self._forced_action = ending
        self._run_share(budget, 1.0)
        self._forced_action = -1
        child = self.tree.nodes[find_child(self.tree.nodes, self.tree.roots[0], ending)]
        is_safe = child["total"] > max(DECIDED_VALUE, value - 0.03) * child["visits"]
        return ending if is_safe else action, value

    def _ownership(self, state: GoState, playouts: int) -> NDArray[np.float64]:
        """Each point's mean final owner, as `[row, column]`: 1 for Black and -1 for White."""
        totals: NDArray[np.float64] = self._rave["ownership"][points_of(state.size)]
        return totals.reshape(state.size, state.size) / playouts

    def _ending_move(self, state: GoState, playouts: int) -> int | None:
        """A move that brings a won game closer to its end, or None.

        It is a pass if the board is settled. Otherwise, after the opponent's pass, it attacks dead
        stones or fills a neutral point.
        """
        ownership = self._ownership(state, playouts)
        if mover_lead(state) > 0 and is_settled(state, ownership):
            return self._pass
        if not state.board["passes"]:
            return None
        children = self.tree.children(self.tree.roots[0])
        moves = children[
            (children["action"] != self._pass) & (children["prior"] > SELF_ATARI_PRIOR)
        ]
        for points in settling_points(state, ownership):
            if (useful := moves[points.ravel()[moves["action"]]]).size:
                return int(most_visited(useful)["action"])
        return None
