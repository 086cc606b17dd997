"""UCT with uniformly random playouts for any searchable game, through its public `State`."""

from functools import partial
from operator import add
from typing import TypeAlias

import numpy as np

import arena
from arena_plugins.jit import new_random
from arena_plugins.search import sequential, simultaneous
from arena_plugins.search.budget import Budget
from arena_plugins.search.playouts import Playouts
from arena_plugins.search.selection import initial_bounds, select, update_bounds
from arena_plugins.search.state_tree import Descent, StateTree, warm_up_tree
from arena_plugins.search.tree import MAX_NODES, most_visited

CHUNK_SIZE = 64
"""The number of simulations between checks that a `SequentialTree` still suits the game."""

_JointMove: TypeAlias = tuple[int, list[simultaneous.RegretMatcher], tuple[int, ...]]
"""A step by several seats: its place in the descent's nodes, and each seat's matcher and move."""


class StateSearch:
    """A playout search in which each seat maximises its own total reward.

    It uses the much faster `SequentialTree` until it meets chance or simultaneous moves, and the
    general `StateTree` from then on.
    """

    def __init__(self, seat: arena.Seat, plain: bool) -> None:
        self._seat, self._plain = seat, plain
        self._bounds = initial_bounds(seat.game, plain)
        self._random = new_random(seat.rng)
        self._is_sequential = True
        self._matchers: dict[int, simultaneous.RegretMatcher] = {}
        self._tree, root, _ = warm_up_tree()
        self._select(root)
        update_bounds(self._bounds, np.zeros(0))
        sequential.compile_kernels()
        simultaneous.compile_kernels()

    def choose(self, state: arena.State, budget: Budget) -> int:
        if self._is_sequential and len(state.to_move) == 1:
            tree = sequential.SequentialTree(self._seat, state, budget, self._bounds, self._plain)
            tree.grow(budget.chunks(CHUNK_SIZE, share=0.5))
            self._is_sequential = tree.is_applicable
            if tree.is_applicable:
                # With half of the budget spent, this tree is kept even if it meets chance later.
                tree.grow(budget.chunks(CHUNK_SIZE))
                self._is_sequential = tree.is_applicable
                return tree.best_action()
        return self._choose_in_any_game(state, budget)

    def _choose_in_any_game(self, state: arena.State, budget: Budget) -> int:
        state_tree = StateTree(self._seat.game, state, self._seat.rng)
        playouts = Playouts(self._seat, budget)
        self._tree, self._matchers = state_tree.tree, {}
        for _ in budget.chunks(1):
            self._simulate(state_tree, playouts)
            if self._tree.nodes.size > MAX_NODES:
                break
        place = list(state.to_move).index(self._seat.index)
        children = self._tree.children(self._tree.roots[place])
        if len(state.to_move) == 1:
            return int(most_visited(children)["action"])
        return int(children["action"][self._matchers[place].final_pick()])

    def _simulate(self, state_tree: StateTree, playouts: Playouts) -> None:
        state_tree.make_room(1)
        joint_moves: list[_JointMove] = []
        descent = state_tree.descend(partial(self._select_children, joint_moves))
        descent.rewards = playouts.finish(descent.state, descent.rewards)
        values = state_tree.back_up(descent)
        update_bounds(self._bounds, values)
        for depth, matchers, moves in joint_moves:
            for n, matcher in enumerate(matchers):
                matcher.learn(moves[n], moves[:n] + moves[n + 1 :], values.item(depth + 2 * n))

    def _matcher(self, root: int) -> simultaneous.RegretMatcher:
        if root not in self._matchers:
            moves = self._tree.children(self._tree.roots[root]).size
            self._matchers[root] = simultaneous.RegretMatcher(moves, self._random)
        return self._matchers[root]

    def _select_children(self, joint_moves: list[_JointMove], descent: Descent) -> list[int]:
        """A child for each seat to move. A move by several is also added to `joint_moves`."""
        roots, movers = self._tree.roots, len(descent.state.to_move)
        if movers == 1:
            return [self._select(roots[descent.position])]
        places = range(descent.position, descent.position + movers)
        matchers = [self._matcher(place) for place in places]
        moves = tuple(matcher.pick() for matcher in matchers)
        joint_moves.append((len(descent.nodes), matchers, moves))
        firsts = (int(self._tree.nodes[roots[place]]["first"]) for place in places)
        return [*map(add, firsts, moves)]

    def _select(self, parent: int) -> int:
        return select(self._tree.nodes, parent, self._bounds, self._plain, self._random)
