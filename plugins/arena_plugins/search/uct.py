"""UCT with uniform playouts for any searchable game, through its public State."""

import random
from math import inf, sqrt

import numpy as np

import arena
from arena_plugins.search.budget import Budget
from arena_plugins.search.positions import Descent, Positions, trial_tree
from arena_plugins.search.tree import most_visited, select_uct

PLAYOUT_STEPS = 1000
"""A playout of a longer game stops here, with what it has earned."""
TREMBLE = 0.1
"""How often a seat that moves along with others picks at random, so that they cannot lock step."""


class StateSearch:
    """Each seat seeks its own total reward. Exploration is scaled to the returns seen so far."""

    def __init__(self, seat: arena.Seat, plain: bool) -> None:
        self._seat = seat
        self._draw = random.Random(seat.seed).random
        # UCB1's constant suits the worst case; half of it finds good moves sooner.
        self._exploration = sqrt(2) if plain else sqrt(0.5)
        self._lowest, self._highest = inf, -inf
        self.tree, root, _ = trial_tree()
        self._select(root)

    def choose(self, state: arena.State, budget: Budget) -> int:
        positions = Positions(self._seat.game, state, self._seat.rng)
        self.tree = positions.tree
        for _ in budget.portions(1):
            positions.make_room(1)
            descent, is_known = positions.start(), True
            while is_known:
                is_alone = len(descent.state.to_move) == 1
                is_known = positions.advance(descent, self._select if is_alone else self._tremble)
            self._play_out(descent)
            values = positions.back_up(descent)
            self._lowest, self._highest = min(self._lowest, *values), max(self._highest, *values)
        place = list(state.to_move).index(self._seat.index)
        children = self.tree.children(self.tree.roots[place])
        if len(state.to_move) == 1:
            return int(most_visited(children)["action"])
        # Against a simultaneous move, only a mixed strategy is safe. Exploring is no part of it.
        visits = children["visits"]
        weights = np.maximum(visits - visits.max() / 5, 0)
        return int(self._seat.rng.choice(children["action"], p=weights / weights.sum()))

    def _select(self, parent: int) -> int:
        spread = self._highest - self._lowest if self._highest > self._lowest else 1.0
        return select_uct(self.tree.nodes, parent, self._exploration * spread)

    def _tremble(self, parent: int) -> int:
        if self._draw() >= TREMBLE:
            return self._select(parent)
        node = self.tree.nodes[parent]
        return int(node["first"]) + int(self._draw() * node["count"])

    def _play_out(self, descent: Descent) -> None:
        state, rewards, draw, rng = descent.state, descent.rewards, self._draw, self._seat.rng
        for _ in range(PLAYOUT_STEPS):
            if not (movers := state.to_move):
                return
            actions: list[int | None] = [None] * len(rewards)
            for seat in movers:
                legal = state.legal_actions(seat)
                actions[seat] = legal[int(draw() * len(legal))]
            for seat, reward in enumerate(state.step(actions, rng)):
                rewards[seat] += reward
