"""A fast search for games in which one seat moves at a time and there is no chance.

In such a game each node stands for exactly one position, so descents need no `State` and run
compiled. The game is stepped only at a leaf, from a state that is cached at the leaf's parent.
"""

from collections.abc import Iterable, Sequence
from operator import add
from typing import Any, Final

import numpy as np
from numpy.typing import NDArray

import arena
from arena_plugins.jit import Random, inlined, kernel, new_random, random_below
from arena_plugins.search.budget import Budget
from arena_plugins.search.descent import compile_descent
from arena_plugins.search.playouts import Playouts
from arena_plugins.search.selection import Bounds, select, update_bounds
from arena_plugins.search.tree import MAX_NODES, NO_NODE, Nodes, Tree, back_up, expand, most_visited

ROOT: Final = 1
TERMINAL: Final = -1
"""Stored in place of the seat to move, for a node at which the round is over."""
MAX_CACHED_STATES: Final = 100_000
"""Once this many states are cached, others are replayed from their nearest cached ancestor."""


class SequentialTree:
    """A tree whose nodes never move, so that a node's index also indexes the arrays beside it."""

    def __init__(
        self, seat: arena.Seat, state: arena.State, budget: Budget, bounds: Bounds, plain: bool
    ) -> None:
        self.is_applicable = True
        """Whether every step so far had one mover and drew no random number, as is required."""
        self._budget, self._bounds, self._plain = budget, bounds, plain
        self._players = seat.game.players
        self._playouts = Playouts(seat, budget)
        self._random = new_random(seat.rng)
        self._step_rng = np.random.default_rng(seat.rng.integers(2**63))
        self._initial_rng_state = self._step_rng.bit_generator.state
        self._tree = Tree()
        self._movers = np.zeros(0, np.int8)
        """`[node]`: the seat to move after the node's action, or `TERMINAL`."""
        self._returns = np.zeros((0, self._players))
        """`[node, seat]`: the total reward from the root, in the simulation that ended there."""
        self._path = np.array([ROOT])
        self._cached_states: dict[int, tuple[arena.State, Sequence[float]]] = {}
        self._used = ROOT + 1
        self._make_room(0)
        self._tree.new_node()
        self._expand(ROOT, state, [0.0] * self._players)

    def grow(self, chunks: Iterable[int]) -> None:
        """Runs simulations until the chunks end, the tree is full, or the game is unsuitable."""
        for count in chunks:
            self._simulate(count)
            if self._step_rng.bit_generator.state != self._initial_rng_state:
                self.is_applicable = False
            if not self.is_applicable or self._used > MAX_NODES:
                return

    def best_action(self) -> int:
        return int(most_visited(self._tree.children(ROOT))["action"])

    def _simulate(self, count: int) -> None:
        while count and not self._budget.is_late:
            arrays = self._tree.nodes, self._movers, self._returns, self._path, self._bounds
            count, depth, leaf, is_new = _find_leaf(*arrays, self._plain, self._random, count)
            if not count:
                return
            state, earned = self._state_at(depth)
            if not state.to_move:
                self._movers[leaf], self._returns[leaf] = TERMINAL, earned
            elif is_new:
                self._returns[leaf] = self._playouts.finish(state, earned)
                _back_up_returns(*arrays, depth)
                count -= 1
            elif len(state.to_move) == 1:
                self._expand(leaf, state, earned)
            else:
                self.is_applicable = False
                return

    def _state_at(self, depth: int) -> tuple[arena.State, Sequence[float]]:
        """A new state for the node at this depth of the path, and each seat's rewards up to it."""
        path, start = self._path, depth - 1
        while (cached := self._cached_states.get(path.item(start))) is None:
            start -= 1
        state, earned = cached[0].copy(), cached[1]
        for place in range(start + 1, depth + 1):
            actions: list[int | None] = [None] * self._players
            actions[state.to_move[0]] = self._actions.item(path.item(place))
            earned = [*map(add, earned, state.step(actions, self._step_rng))]
        return state, earned

    def _expand(self, node: int, state: arena.State, earned: Sequence[float]) -> None:
        """Gives a leaf a child for each legal action, and caches its state."""
        self._movers[node] = seat = state.to_move[0]
        actions = np.array(state.legal_actions(seat), np.int64)
        self._used += actions.size
        if self._used > self._movers.size:
            self._make_room(self._used)
        _expand_shuffled(self._tree.nodes, node, actions, self._random)
        if len(self._cached_states) < MAX_CACHED_STATES:
            self._cached_states[node] = state, earned

    def _make_room(self, count: int) -> None:
        size = max(2 * count, 4096)
        self._tree.nodes = _extended(self._tree.nodes, size)
        self._actions = self._tree.nodes["action"]
        self._movers = _extended(self._movers, size)
        self._returns = _extended(self._returns, size)
        self._path = _extended(self._path, size)


def compile_kernels() -> None:
    """Compiles this module's kernels now, so that no move's clock pays for it."""
    tree, random = Tree(), np.zeros(1, np.uint64)
    tree.make_room(2)
    _expand_shuffled(tree.nodes, tree.new_node(), np.zeros(1, np.int64), random)
    arrays = tree.nodes, np.zeros(3, np.int8), np.zeros((3, 1)), np.full(2, ROOT), np.zeros(2)
    _back_up_returns(*arrays, _find_leaf(*arrays, True, random, 1)[1])


def _extended(array: NDArray[Any], size: int) -> NDArray[Any]:
    longer = np.zeros((size, *array.shape[1:]), array.dtype)
    # Copy as bytes, because NumPy copies records slowly, one field at a time.
    longer[: len(array)].view(np.uint8)[...] = array.view(np.uint8)
    return longer


@inlined
def _select_child(nodes: Nodes, node: int, position: None, is_root: bool, context: Any) -> int:
    bounds, plain, random = context
    return select(nodes, node, bounds, plain, random) if nodes[node].count else NO_NODE


_descend = compile_descent(None, _select_child)


@kernel
def _find_leaf(
    nodes: Nodes,
    movers: NDArray[np.int8],
    returns: NDArray[np.float64],
    path: NDArray[np.int64],
    bounds: Bounds,
    plain: bool,
    random: Random,
    count: int,
) -> tuple[int, int, int, bool]:
    """Runs up to `count` simulations, for as long as they end at nodes known to be terminal.

    It stops at the first leaf that needs the game, and leaves the way there in `path[depth]`.
    Returns the number of simulations left, that leaf's depth and index, and whether it is
    unvisited.
    """
    while True:
        depth = _descend(nodes, ROOT, NO_NODE, None, path, None, (bounds, plain, random)) - 1
        leaf = path[depth]
        if not count or movers[leaf] != TERMINAL:
            return count, depth, leaf, nodes[leaf].visits == 0
        _back_up_returns(nodes, movers, returns, path, bounds, depth)
        count -= 1


@kernel
def _back_up_returns(
    nodes: Nodes,
    movers: NDArray[np.int8],
    returns: NDArray[np.float64],
    path: NDArray[np.int64],
    bounds: Bounds,
    depth: int,
) -> None:
    """Backs up the leaf's returns. Each move on the path gets that of the seat that made it."""
    values = np.empty(depth + 1)
    for place in range(depth + 1):
        values[place] = returns[path[depth], movers[path[max(place - 1, 0)]]]
    back_up(nodes, path[: depth + 1], values)
    update_bounds(bounds, values)


@kernel
def _expand_shuffled(nodes: Nodes, parent: int, actions: NDArray[np.int64], random: Random) -> None:
    """Adds children in random order (Fisher-Yates), because selection breaks ties by order."""
    for last in range(actions.size - 1, 0, -1):
        other = random_below(random, last + 1)
        actions[last], actions[other] = actions[other], actions[last]
    expand(nodes, parent, actions)
