"""UCT with uniform playouts for any searchable game, through its public State."""

import random
from collections.abc import Iterator
from functools import partial
from math import inf, sqrt

import arena
from arena_plugins.search.budget import Budget
from arena_plugins.search.mixing import Mixer
from arena_plugins.search.positions import Descent, Positions, trial_tree
from arena_plugins.search.tree import most_visited, select_uct

PLAYOUT_STEPS = 1000
"""A playout of a longer game stops here, with what it has earned."""


class StateSearch:
    """Each seat seeks its own total reward. Exploration is scaled to the returns seen so far."""

    def __init__(self, seat: arena.Seat, plain: bool) -> None:
        self._seat, self._plain = seat, plain
        self._draw = random.Random(seat.seed).random
        self._lowest, self._highest = inf, -inf
        if plain and seat.game.score_range:
            self._lowest, self._highest = seat.game.score_range
        self._mixers: dict[int, Mixer] = {}
        self.tree, root, _ = trial_tree()
        select_uct(self.tree.nodes, root, 1.0)

    def choose(self, state: arena.State, budget: Budget) -> int:
        positions = Positions(self._seat.game, state, self._seat.rng)
        self.tree, self._mixers = positions.tree, {}
        for _ in budget.portions(1):
            self._simulate(positions, budget)
        place = list(state.to_move).index(self._seat.index)
        children = self.tree.children(self.tree.roots[place])
        if len(state.to_move) == 1:
            return int(most_visited(children)["action"])
        return int(children["action"][self._mixers[place].final_pick(self._seat.rng)])

    def _simulate(self, positions: Positions, budget: Budget) -> None:
        positions.make_room(1)
        descent, is_known = positions.start(), True
        meetings = []
        while is_known:
            if len(descent.state.to_move) == 1:
                is_known = positions.advance(descent, self._select)
                continue
            mixers = [self._mixer(descent.position + n) for n in range(len(descent.state.to_move))]
            moves = tuple(mixer.pick(self._seat.rng) for mixer in mixers)
            meetings.append((len(descent.nodes), mixers, moves))
            is_known = positions.advance(descent, partial(self._next_child, iter(moves)))
        self._play_out(descent, budget)
        values = positions.back_up(descent)
        self._lowest, self._highest = min(self._lowest, *values), max(self._highest, *values)
        for depth, mixers, moves in meetings:
            for n, mixer in enumerate(mixers):
                mixer.learn(moves[n], moves[:n] + moves[n + 1 :], values[depth + 2 * n])

    def _mixer(self, root: int) -> Mixer:
        if root not in self._mixers:
            self._mixers[root] = Mixer(self.tree.children(self.tree.roots[root]).size)
        return self._mixers[root]

    def _next_child(self, moves: Iterator[int], parent: int) -> int:
        return int(self.tree.nodes[parent]["first"]) + next(moves)

    def _select(self, parent: int) -> int:
        spread = self._highest - self._lowest if self._highest > self._lowest else 1.0
        if self._plain:
            return select_uct(self.tree.nodes, parent, sqrt(2) * spread)
        # Half of UCB1's constant finds good moves sooner. Ever rarer random picks make sure
        # that a move which was unlucky at first gets more chances.
        node = self.tree.nodes[parent]
        visits, count = int(node["visits"]), int(node["count"])
        if visits > count and self._draw() ** 2 * visits < 1:
            return int(node["first"]) + int(self._draw() * count)
        return select_uct(self.tree.nodes, parent, sqrt(0.5) * spread)

    def _play_out(self, descent: Descent, budget: Budget) -> None:
        state, rewards, draw, rng = descent.state, descent.rewards, self._draw, self._seat.rng
        for _ in range(PLAYOUT_STEPS):
            if not (movers := state.to_move) or budget.is_late:
                return
            actions: list[int | None] = [None] * len(rewards)
            for seat in movers:
                legal = state.legal_actions(seat)
                actions[seat] = legal[int(draw() * len(legal))]
            for seat, reward in enumerate(state.step(actions, rng)):
                rewards[seat] += reward
