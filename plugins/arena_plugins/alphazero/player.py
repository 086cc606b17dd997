"""Plays a match: one tree, kept from move to move, with its leaves evaluated in batches."""

from collections.abc import Iterator
from contextlib import contextmanager
from math import inf
from typing import Final

import numpy as np
import torch

import arena
from arena_plugins.alphazero.evaluator import Evaluator, Predictor
from arena_plugins.alphazero.layout import Position, play
from arena_plugins.alphazero.network import Network
from arena_plugins.alphazero.roots import simulate
from arena_plugins.search.budget import Budget
from arena_plugins.search.tree import Nodes

BATCH: Final = 32
_LEAST_BATCH: Final = 4
_VISITS_A_LEAF: Final = 16
"""Leaves in one batch are chosen blind to each other, which only a large tree can afford."""
_SURPRISE: Final = 0.2
"""How much worse than the search expects a certain end must be to overrule it."""
_HOPELESS: Final = -0.9
_HOPELESS_MOVES: Final = 3
_LEAST_EVIDENCE: Final = 50
"""The visits that it takes to believe that a game is lost."""


@contextmanager
def _one_thread() -> Iterator[None]:
    """Batches are small, and on a busy machine threads spend far longer waiting for each other."""
    threads = torch.get_num_threads()
    if threads > 1:
        torch.set_num_threads(1)
    try:
        yield
    finally:
        if threads > 1:
            torch.set_num_threads(threads)


class Player:
    def __init__(self, network: Network, rng: np.random.Generator, resign: bool) -> None:
        self.network = network
        self.evaluate = Evaluator(network.layout, Predictor(network), rng)
        self.search = network.layout.search(rng, batch=BATCH)
        self._layout, self._rng, self._resign = network.layout, rng, resign
        self._hopeless_moves = 0
        # The first batch sets up torch's kernels, so it runs before any clock does.
        self.evaluate(self.search.planes[:1])

    def choose(self, state: arena.State, budget: Budget) -> int:
        """The most visited move, unless a certain end of the game says otherwise."""
        position = Position(self._layout, state)
        moves = self._think(position, budget)
        moves = moves[np.lexsort((moves["prior"], moves["total"], moves["visits"]))[::-1]]
        value = moves[0]["total"] / max(1, moves[0]["visits"])
        is_hopeless = value < _HOPELESS and moves[0]["visits"] >= _LEAST_EVIDENCE
        self._hopeless_moves = (self._hopeless_moves + 1) * is_hopeless
        if self._resign and self._hopeless_moves >= _HOPELESS_MOVES:
            return arena.RESIGN
        actions: list[int] = moves["action"].tolist()
        endings = self._endings(position)
        best = max(endings, key=endings.__getitem__, default=None)
        if best is not None and endings[best] > max(0, value):
            return best
        # A small search can miss the reply that ends the game, such as a pass after its own.
        tried = actions[: max(3, int(np.count_nonzero(moves["visits"])))]
        # And a very small one is no reason to accept a loss.
        least = min(0, value - _SURPRISE) if moves["visits"].sum() >= _LEAST_EVIDENCE else 0
        safe = (action for action in tried if self._worst_ending(position, action) >= least)
        return next(safe, actions[0])

    @_one_thread()
    def _think(self, position: Position, budget: Budget) -> Nodes:
        search = self.search
        search.set_root(0, position.root, reuse=True)
        if not search.is_open(0):
            simulate(search, self.evaluate, np.zeros(1, np.int64))
        known, waiting = int(search.children(0)["visits"].sum()), 0
        for count in budget.portions(_LEAST_BATCH):
            waiting += count
            if waiting >= min(BATCH, (known + budget.spent) // _VISITS_A_LEAF):
                simulate(search, self.evaluate, np.zeros(waiting, np.int64))
                waiting = 0
        simulate(search, self.evaluate, np.zeros(waiting, np.int64))
        return search.children(0)

    def _endings(self, position: Position) -> dict[int, float]:
        """The moves that end the game with no luck involved, and what each earns its maker."""
        seat, endings = position.to_move[0], {}
        for action in position.legal_actions(seat):
            after, dice = position.copy(), self._rng.bit_generator.state
            reward = play(after, action, self._rng)[seat]
            if not after.to_move and self._rng.bit_generator.state == dice:
                endings[action] = reward
        return endings

    def _worst_ending(self, position: Position, action: int) -> float:
        """What a move earns if it or the reply ends the game; infinite if neither can."""
        seat, after = position.to_move[0], position.copy()
        reward = play(after, action, self._rng)[seat]
        if not after.to_move:
            return reward
        if after.to_move[0] == seat:
            return inf
        return reward - max(self._endings(after).values(), default=-inf)
