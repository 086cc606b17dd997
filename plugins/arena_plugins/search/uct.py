"""UCT with uniform playouts for any searchable game, through its public State."""

from collections.abc import Iterator
from functools import partial

import numpy as np

import arena
from arena_plugins.jit import new_random
from arena_plugins.search import mixing, turns
from arena_plugins.search.budget import Budget
from arena_plugins.search.playouts import Playouts
from arena_plugins.search.positions import Positions, trial_tree
from arena_plugins.search.selection import first_bounds, select, widen
from arena_plugins.search.tree import MAX_NODES, most_visited

PORTION = 64
"""The simulations between two checks that a game still fits a `TurnTree`."""


class StateSearch:
    """Each seat seeks its own total reward.

    It takes a game for one of plain turns, which is much quicker to search, until it meets chance
    or seats that move at once.
    """

    def __init__(self, seat: arena.Seat, plain: bool) -> None:
        self._seat, self._plain = seat, plain
        self._bounds = first_bounds(seat.game, plain)
        self._random = new_random(seat.rng)
        self._in_turns = True
        self._mixers: dict[int, mixing.Mixer] = {}
        self._tree, root, _ = trial_tree()
        self._select(root)
        widen(self._bounds, np.zeros(0))
        turns.compile_kernels()
        mixing.compile_kernels()

    def choose(self, state: arena.State, budget: Budget) -> int:
        if self._in_turns and len(state.to_move) == 1:
            tree = turns.TurnTree(self._seat, state, budget, self._bounds, self._plain)
            tree.grow(budget.portions(PORTION, share=0.5))
            self._in_turns = tree.fits
            if tree.fits:  # Past half-way, this tree knows more than a new one could.
                tree.grow(budget.portions(PORTION))
                self._in_turns = tree.fits
                return tree.best_action()
        return self._choose_in_any_game(state, budget)

    def _choose_in_any_game(self, state: arena.State, budget: Budget) -> int:
        positions = Positions(self._seat.game, state, self._seat.rng)
        playouts = Playouts(self._seat, budget)
        self._tree, self._mixers = positions.tree, {}
        for _ in budget.portions(1):
            self._simulate(positions, playouts)
            if self._tree.nodes.size > MAX_NODES:
                break
        place = list(state.to_move).index(self._seat.index)
        children = self._tree.children(self._tree.roots[place])
        if len(state.to_move) == 1:
            return int(most_visited(children)["action"])
        return int(children["action"][self._mixers[place].final_pick()])

    def _simulate(self, positions: Positions, playouts: Playouts) -> None:
        positions.make_room(1)
        descent, is_known = positions.start(), True
        meetings = []
        while is_known:
            if len(descent.state.to_move) == 1:
                is_known = positions.advance(descent, self._select)
                continue
            mixers = [self._mixer(descent.position + n) for n in range(len(descent.state.to_move))]
            moves = tuple(mixer.pick() for mixer in mixers)
            meetings.append((len(descent.nodes), mixers, moves))
            is_known = positions.advance(descent, partial(self._next_child, iter(moves)))
        descent.rewards = playouts.finish(descent.state, descent.rewards)
        values = positions.back_up(descent)
        widen(self._bounds, values)
        for depth, mixers, moves in meetings:
            for n, mixer in enumerate(mixers):
                mixer.learn(moves[n], moves[:n] + moves[n + 1 :], values.item(depth + 2 * n))

    def _mixer(self, root: int) -> mixing.Mixer:
        if root not in self._mixers:
            moves = self._tree.children(self._tree.roots[root]).size
            self._mixers[root] = mixing.Mixer(moves, self._random)
        return self._mixers[root]

    def _next_child(self, moves: Iterator[int], parent: int) -> int:
        return int(self._tree.nodes[parent]["first"]) + next(moves)

    def _select(self, parent: int) -> int:
        return select(self._tree.nodes, parent, self._bounds, self._plain, self._random)
