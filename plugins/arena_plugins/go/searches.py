"""`mcts` in Go: runs the compiled simulations, and decides when to pass and when to resign."""

import numpy as np

import arena
from arena_plugins.go.board import AROUND, points_of
from arena_plugins.go.reuse import follow
from arena_plugins.go.simulations import MEMORY, simulate_informed, simulate_plain
from arena_plugins.go.state import GoState, boards_for
from arena_plugins.jit import new_random
from arena_plugins.search.budget import Budget
from arena_plugins.search.tree import NO_NODE, Tree, find_child, most_visited

SURE = 0.9
"""A mean value from which a game counts as decided: about 19 playouts in 20 or more."""
LEAST_EVIDENCE = 100
"""The simulations that it takes to believe that a game is lost."""
SETTLED = 0.8
"""How far a point's mean owner in playouts (1 Black, -1 White) may be from its present one."""
RECKLESS = -0.4
"""The prior of a self-atari is below this."""


class PlainSearch:
    """Textbook UCT, with a new tree for each move."""

    def __init__(self, seat: arena.Seat, resign: bool) -> None:
        self.tree = Tree()
        self._resign = resign
        self._boards = boards_for(seat.game, 3)
        self._memory = np.zeros(1, MEMORY)[0]
        self._random = new_random(seat.rng)
        self._pass = seat.game.actions - 1
        self._portion = 8192 // seat.game.actions
        self._was_hopeless = False
        # Compiles the kernels before any clock runs.
        self.tree.make_room(2**14)
        self._set_root(GoState(self._boards[0].tobytes(), (0,)))
        self._simulate(0)

    def choose(self, state: GoState, budget: Budget) -> int:
        if state.board["passes"] and _lead(state) > 0:
            return self._pass
        self._set_root(state)
        action, value = self._think(state, budget)
        was_hopeless = self._was_hopeless
        self._was_hopeless = value < -SURE and budget.spent >= LEAST_EVIDENCE
        if self._was_hopeless and state.board["passes"]:
            return self._pass
        return arena.RESIGN if self._resign and was_hopeless and self._was_hopeless else action

    def _set_root(self, state: GoState) -> None:
        self._boards[0] = state.board
        self._start_at(NO_NODE)

    def _start_at(self, node: int) -> None:
        self.tree.roots = [node] if node != NO_NODE else []
        if node == NO_NODE:
            self.tree.make_room(1)
            self.tree.roots = [self.tree.new_node()]

    def _think(self, state: GoState, budget: Budget) -> tuple[int, float]:
        self._spend(budget, 1.0)
        return self._best(state)

    def _spend(self, budget: Budget, share: float) -> None:
        for count in budget.portions(self._portion, share):
            while count := count - self._simulate(count):
                self.tree.make_room(2**14)

    def _simulate(self, count: int) -> int:
        tree = self.tree
        return simulate_plain(
            tree.nodes, tree.roots[0], self._boards, self._memory, self._random, count
        )

    def _best(self, state: GoState) -> tuple[int, float]:
        """The most visited move and its mean value."""
        children = self.tree.children(self.tree.roots[0])
        best = most_visited(children)
        if best["action"] == self._pass and _lead(state) < 0:
            # The opponent would pass too and win, whatever the playouts say.
            moves = children[(children["action"] != self._pass) & (children["visits"] > 0)]
            best = most_visited(moves) if moves.size else best
        return int(best["action"]), float(best["total"] / best["visits"])


class InformedSearch(PlainSearch):
    """RAVE with Go knowledge, which keeps its tree from move to move and tidies up a won game."""

    _forced_action = -1

    def _set_root(self, state: GoState) -> None:
        root = self.tree.roots[0] if self.tree.roots else NO_NODE
        self._start_at(follow(self.tree.nodes, root, self._boards[0], state.board))
        self._memory["ownership"] = 0

    def _simulate(self, count: int) -> int:
        nodes, root = self.tree.nodes, self.tree.roots[0]
        forced = find_child(nodes, root, self._forced_action)
        return simulate_informed(
            nodes, root, self._boards, self._memory, self._random, count, forced
        )

    def _think(self, state: GoState, budget: Budget) -> tuple[int, float]:
        self._spend(budget, 0.5)
        action, value = self._best(state)
        ending = self._ending_move(state, budget.spent) if value > SURE else None
        if ending is None:
            return super()._think(state, budget)
        # When every move wins, the search prefers none. Prove the one that ends the game soonest.
        self._forced_action = ending
        self._spend(budget, 1.0)
        self._forced_action = -1
        child = self.tree.nodes[find_child(self.tree.nodes, self.tree.roots[0], ending)]
        is_safe = child["total"] > max(SURE, value - 0.03) * child["visits"]
        return ending if is_safe else action, value

    def _ending_move(self, state: GoState, playouts: int) -> int | None:
        """A pass if the board is settled; after the opponent's pass, a move that settles more."""
        points = points_of(state.size)
        expected = self._memory["ownership"][points] / playouts
        owners = state.owners().ravel()
        if _lead(state) > 0 and np.abs(expected - owners).max() < SETTLED:
            return self._pass
        if not state.board["passes"]:
            return None
        sign = 1 - 2 * state.to_move[0]
        dead = points[(state.stones().ravel() == -sign) & (sign * expected > 0.5)]
        takes_liberty = np.isin(points, dead[:, None] + AROUND[:4])
        children = self.tree.children(self.tree.roots[0])
        moves = children[(children["action"] != self._pass) & (children["prior"] > RECKLESS)]
        for is_useful in (takes_liberty, owners == 0):
            if (useful := moves[is_useful[moves["action"]]]).size:
                return int(most_visited(useful)["action"])
        return None


def _lead(state: GoState) -> float:
    """By how much the seat to move would win if the game ended now."""
    return (1 - 2 * state.to_move[0]) * state.score()
