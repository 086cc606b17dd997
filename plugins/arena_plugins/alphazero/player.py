"""Plays a match: one tree, kept from move to move, with its leaves evaluated in batches."""

from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice
from typing import Any, Final

import numpy as np
import torch

import arena
from arena_plugins.alphazero.endings import endings, tidying_moves, worst_ending
from arena_plugins.alphazero.evaluator import Evaluator, Predictor
from arena_plugins.alphazero.layout import Position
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
_TIDYING_MOVES, _TIDYING_BATCHES = 3, 6
_TIDYING_SECONDS: Final = 0.5
_TIDYING_COST: Final = 0.15
"""How much worse than a pass a tidying move may seem."""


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


def _mean(move: Any) -> float:
    return float(move["total"] / max(1, move["visits"]))


class Player:
    def __init__(self, network: Network, rng: np.random.Generator, resign: bool) -> None:
        self.network = network
        self.evaluate = Evaluator(network.layout, Predictor(network), rng)
        self.search = network.layout.search(rng, batch=BATCH)
        self._layout, self._rng, self._resign = network.layout, rng, resign
        self._hopeless_moves = 0
        # The first batch sets up torch's kernels, so it runs before any clock does.
        self.evaluate(self.search.planes[:1])

    @_one_thread()
    def choose(self, state: arena.State, budget: Budget) -> int:
        """The most visited move, unless the end of the game says otherwise."""
        layout, position = self._layout, Position(self._layout, state)
        moves = self._think(position, budget)
        moves = moves[np.lexsort((moves["prior"], moves["total"], moves["visits"]))[::-1]]
        value, is_sure = _mean(moves[0]), moves["visits"].sum() >= _LEAST_EVIDENCE
        self._hopeless_moves = (self._hopeless_moves + 1) * (is_sure and value < _HOPELESS)
        if self._resign and self._hopeless_moves >= _HOPELESS_MOVES:
            return arena.RESIGN
        certain = endings(position, self._rng)
        action = max(certain, key=certain.__getitem__, default=None)
        if action is None or certain[action] <= max(0, value):
            # A small search can miss the reply that ends the game, such as a pass after its own.
            # A very small one is no reason to accept a loss.
            least = min(0, value - _SURPRISE) if is_sure else 0
            tried = moves["action"][: max(3, int(np.count_nonzero(moves["visits"])))].tolist()
            safe = (each for each in tried if worst_ending(position, each, self._rng) >= least)
            action = next(safe, tried[0])
        is_pass = layout.territory and layout.spatial and action == layout.cells
        if is_pass and budget.clock_left > _TIDYING_SECONDS:
            return self._tidying_move(position, certain.get(action, value))
        return action

    def _tidying_move(self, position: Position, value: float) -> int:
        """A tidying move that is nearly as good as the value of a pass; or else the pass.

        Far ahead, the network cares too little about the margin to take dead stones.
        """
        search = self.search
        likeliest = np.sort(search.children(0), order="prior")["action"][::-1].tolist()
        cells = [action for action in likeliest if action < self._layout.cells]
        for action in islice(tidying_moves(position, cells, self._rng), _TIDYING_MOVES):
            for _ in range(_TIDYING_BATCHES):
                trees = np.zeros(_LEAST_BATCH, np.int64)
                simulate(search, self.evaluate, trees, np.full(_LEAST_BATCH, action))
            (tried,) = search.children(0)[search.children(0)["action"] == action]
            least = value - _TIDYING_COST
            if min(_mean(tried), worst_ending(position, action, self._rng)) >= least:
                return action
        return self._layout.cells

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
