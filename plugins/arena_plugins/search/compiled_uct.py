"""UCT for compiled games, in which whole simulations run as machine code."""

from collections.abc import Callable
from functools import cache
from math import ceil
from time import perf_counter
from typing import Any, Final, TypeAlias

import numpy as np
from numpy.typing import NDArray

import arena
from arena_plugins.compiled.compiler import RuleKernels, compile_rules
from arena_plugins.compiled.loading import load_rules
from arena_plugins.compiled.rules import Position
from arena_plugins.compiled.state import CompiledState
from arena_plugins.jit import Random, as_int, copy_bytes, inlined, kernel, new_random, random_below
from arena_plugins.search.budget import Budget
from arena_plugins.search.descent import MAX_DEPTH, compile_descent
from arena_plugins.search.selection import select
from arena_plugins.search.tree import (
    NO_NODE,
    Nodes,
    Tree,
    add_child,
    back_up_zero_sum,
    has_room,
    most_visited,
)

NO_ACTION: Final = -1
MAX_PLAYOUT_MOVES: Final = 10_000
"""A uniformly random playout that is this long counts as a draw."""
_FIRST_CHUNK, _CHUNK_SECONDS = 8, 0.004
"""This many simulations are timed, to find how many run in the time between looks at the clock."""
_FEW_ACTIONS: Final = 8
"""With up to this many actions, a node gets room for all its children at once."""

Order: TypeAlias = NDArray[np.int32]
"""Every action once, in no fixed order."""
Marks: TypeAlias = NDArray[np.uint8]
"""`[action]`: whether a node already has a child for the action."""
UntriedMove: TypeAlias = Callable[[Position, Order, Marks, Random], int]
"""Draws a legal action that is not marked, or returns `NO_ACTION` if there is none."""


class CompiledSearch:
    """UCT (Kocsis and Szepesvari 2006), which starts a new tree for each move.

    Each simulation adds one node, and values it by the rules' playout or a uniformly random one.
    """

    margin_weight = 0.0
    """The share of a playout's value that comes from the margin of victory."""

    def __init__(
        self, seat: arena.Seat, plain: bool, untried_move: UntriedMove | None = None
    ) -> None:
        self._rules = rules = compile_rules(load_rules(seat.game.compiled_rules).rules)
        self.tree = Tree()
        self._plain, self._kernel = plain, _compile_simulations(rules, untried_move)
        self._positions = np.zeros(4, rules.record)
        """The root's position, followed by working space."""
        self._path, self._seats = np.zeros(MAX_DEPTH, np.int64), np.zeros(MAX_DEPTH, np.int8)
        self._order = np.arange(seat.game.actions, dtype=np.int32)
        self._tried = np.zeros(seat.game.actions, np.uint8)
        self._random = new_random(seat.rng)
        self._room = max(2**14, 2 * seat.game.actions)
        # Compiles the kernel before any clock runs.
        self.tree.make_room(self._room)
        self._start_at(NO_NODE)
        self._simulate(0)

    def choose(self, state: Any, budget: Budget) -> int:
        self.analyse(state, budget)
        return int(most_visited(self.tree.children(self.tree.roots[0]))["action"])

    def analyse(self, state: Any, budget: Budget) -> None:
        """Spends the whole budget on growing the tree from this position."""
        self._set_root(state)
        try:
            self._run_share(budget, 1.0)
        except Exception as error:
            state.explain_search_error(error)

    def _set_root(self, state: CompiledState) -> None:
        state.copy_into(self._positions, 0)
        self._start_at(NO_NODE)

    def _start_at(self, node: int) -> None:
        self.tree.roots = [node] if node != NO_NODE else []
        if node == NO_NODE:
            self.tree.make_room(1)
            self.tree.roots = [self.tree.new_node()]

    def _run_share(self, budget: Budget, share: float) -> None:
        """Runs simulations until `share` of the budget is spent."""
        start = perf_counter()
        self._run(next(budget.chunks(_FIRST_CHUNK, share), 0))
        size = ceil(_FIRST_CHUNK * _CHUNK_SECONDS / max(perf_counter() - start, 1e-6))
        for count in budget.chunks(size, share):
            self._run(count)

    def _run(self, count: int) -> None:
        while count := count - self._simulate(count):
            self.tree.make_room(self._room)

    def _simulate(self, count: int) -> int:
        """Runs up to `count` simulations and returns how many: fewer if the tree is out of room."""
        arrays = self._positions, self._path, self._seats, self._order, self._tried, self._random
        return self._kernel(self.tree.nodes, self.tree.roots[0], *arrays, self._plain, count)


def _compile_random_move(rules: RuleKernels) -> UntriedMove:
    is_legal = rules.is_legal

    @inlined
    def random_move(position: Position, order: Order, tried: Marks, random: Random) -> int:
        """Draws actions without replacement until one is legal, which spares listing them all."""
        for left in range(order.size, 0, -1):
            slot = random_below(random, left)
            action = as_int(order[slot])
            order[slot], order[left - 1] = order[left - 1], action
            if not tried[action] and is_legal(position, action):
                return action
        return NO_ACTION

    return random_move


def _compile_playout(rules: RuleKernels, random_move: UntriedMove) -> Callable[..., float]:
    """Makes the kernel that plays a position out, and returns the result."""
    is_over, play, value, playout = rules.is_over, rules.play, rules.value, rules.playout

    def own_playout(position: Position, order: Order, tried: Marks, random: Random) -> float:
        return value(position) if is_over(position) else float(playout(position, random))

    def uniform_playout(position: Position, order: Order, tried: Marks, random: Random) -> float:
        for _ in range(MAX_PLAYOUT_MOVES):
            if is_over(position):
                return value(position)
            action = random_move(position, order, tried, random)
            if action == NO_ACTION:
                raise ValueError("no action is legal, but `result` returns None")
            play(position, action)
        return 0.0

    return inlined(own_playout if playout else uniform_playout)


@cache
def _compile_simulations(rules: RuleKernels, own_move: UntriedMove | None) -> Callable[..., int]:
    random_move, used_bytes = _compile_random_move(rules), rules.used_bytes
    untried_move, playout = own_move or random_move, _compile_playout(rules, random_move)

    @inlined
    def select_child(
        nodes: Nodes, parent: int, position: Position, is_root: bool, context: Any
    ) -> int:
        """Adds a child for an untried move if there is one, and otherwise selects by UCB1."""
        order, tried, plain, random = context
        node = nodes[parent]
        if node.visits == 0 and not is_root:
            return NO_NODE
        if not node.expanded:
            _mark_children(nodes, parent, tried, 1)
            action = untried_move(position, order, tried, random)
            _mark_children(nodes, parent, tried, 0)
            if action != NO_ACTION:
                actions = order.size
                return add_child(nodes, parent, action, actions if actions <= _FEW_ACTIONS else 1)
            node.expanded = True
        return select(nodes, parent, (-1.0, 1.0), plain, random)

    descend = compile_descent(rules, select_child)

    @kernel
    def simulate(
        nodes: Nodes,
        root: int,
        positions: NDArray[Any],
        path: NDArray[np.int64],
        seats: NDArray[np.int8],
        order: Order,
        tried: Marks,
        random: Random,
        plain: bool,
        count: int,
    ) -> int:
        position, context, no_node = positions[1], (order, tried, plain, random), as_int(NO_NODE)
        for done in range(count):
            if not has_room(nodes, 2 * order.size):
                return done
            copy_bytes(position, positions[0], used_bytes(positions[0]))
            length = descend(nodes, root, no_node, position, path, seats, context)
            back_up_zero_sum(nodes, path, seats, length, playout(position, order, tried, random))
        return count

    return simulate


@inlined
def _mark_children(nodes: Nodes, parent: int, marks: Marks, mark: int) -> None:
    for child in range(nodes[parent].first, nodes[parent].first + nodes[parent].count):
        marks[nodes[child].action] = mark
