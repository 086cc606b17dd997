"""Chooses moves in a match, with one search tree whose leaves are evaluated in batches."""

from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from itertools import islice
from typing import Any, Final

import numpy as np
import torch

import arena
from arena_plugins.alphazero.evaluator import LeafEvaluator, Predictor
from arena_plugins.alphazero.layout import NetworkState
from arena_plugins.alphazero.lookahead import terminal_rewards, worst_terminal_reward
from arena_plugins.alphazero.network import PolicyValueNetwork
from arena_plugins.alphazero.root_search import simulate
from arena_plugins.search.analysis import Margin
from arena_plugins.search.budget import Budget
from arena_plugins.search.tree import Nodes

BATCH: Final = 32
"""The most leaves that are evaluated at once."""
_BATCH_CELLS: Final = BATCH * 81
"""On a large board a batch has at most this many cells, so that it does not overrun a deadline."""
_MIN_BATCH: Final = 4
_VISITS_PER_BATCHED_LEAF: Final = 16
"""A batch has one leaf for this many visits in the tree.

The leaves of a batch are chosen without each other's results, which weakens a small search more
than a large one.
"""
_VALUE_TOLERANCE: Final = 0.2
"""A move is rejected if it allows an ending that is this much worse than the search's value."""
_RESIGN_VALUE: Final = -0.9
_RESIGN_MOVES: Final = 3
"""The player resigns after this many moves in a row with a value below `_RESIGN_VALUE`."""
_MIN_RELIABLE_VISITS: Final = 50
"""A search needs this many visits before its finding that a game is lost is believed."""
_CLEANUP_CANDIDATES, _CLEANUP_BATCHES = 3, 6
"""How many cleanup moves are tried, and how many batches of simulations each one gets."""
_CLEANUP_SECONDS: Final = 0.5
"""Cleanup moves are considered only if the move's clock has this many seconds left."""
_CLEANUP_TOLERANCE: Final = 0.15
"""How far a cleanup move's value may be below that of the move that it replaces."""


@contextmanager
def _one_thread() -> Iterator[None]:
    """Limits torch to one thread. On small batches, more threads mostly wait for each other."""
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


class MatchPlayer:
    """Searches with a network for one seat, and decides when to resign."""

    def __init__(
        self,
        network: PolicyValueNetwork,
        rng: np.random.Generator,
        resign: bool,
        **constants: float,
    ) -> None:
        """`constants` override those of `GuidedSettings`."""
        self.network = network
        self.search = network.layout.search(rng, batch=BATCH, **constants)
        self.evaluate = LeafEvaluator(network.layout, Predictor(network), self.search, rng)
        self._batch = min(BATCH, _BATCH_CELLS // network.layout.cells)
        self._layout, self._rng, self._resign = network.layout, rng, resign
        self._hopeless_moves = 0
        kernels = network.layout.game.kernels
        endgame = import_module(kernels) if kernels else None
        self._cleanup_moves = getattr(endgame, "cleanup_moves", None)
        self._may_resign = getattr(endgame, "may_resign", lambda _: True)
        # The first batch sets up torch's kernels, so it runs before any clock does.
        self.evaluate(self.search.planes[:1])

    @_one_thread()
    def choose(self, state: arena.State, budget: Budget) -> int:
        """The most visited move, unless looking ahead by the rules shows a better or safer one."""
        position = NetworkState(self._layout, state)
        moves = self._run_search(position, budget)
        moves = moves[np.lexsort((moves["prior"], moves["total"], moves["visits"]))[::-1]]
        value, is_reliable = _mean(moves[0]), moves["visits"].sum() >= _MIN_RELIABLE_VISITS
        is_hopeless = is_reliable and value < _RESIGN_VALUE
        self._hopeless_moves = self._hopeless_moves + 1 if is_hopeless else 0
        if self._resign and self._hopeless_moves >= _RESIGN_MOVES and self._may_resign(state):
            return arena.RESIGN
        terminal = terminal_rewards(position, self._rng)
        action = max(terminal, key=terminal.__getitem__, default=None)
        if action is None or terminal[action] <= max(0, value):
            # A small search can miss a reply that ends the game, so each move is checked for one.
            # If the search is too small to be reliable, no losing ending is accepted.
            threshold = min(0, value - _VALUE_TOLERANCE) if is_reliable else 0
            tried = moves["action"][: max(3, int(np.count_nonzero(moves["visits"])))].tolist()
            safe = (
                each
                for each in tried
                if worst_terminal_reward(position, each, self._rng) >= threshold
            )
            action = next(safe, tried[0])
        if budget.clock_left > _CLEANUP_SECONDS:
            return self._clean_up_first(position, action, terminal.get(action, value))
        return action

    @_one_thread()
    def analyse(self, state: arena.State, budget: Budget) -> None:
        """Spends the whole budget on growing the tree from this position."""
        self._run_search(NetworkState(self._layout, state), budget)

    @_one_thread()
    @torch.inference_mode()
    def margin(self, state: arena.State) -> Margin:
        """The margin's weight in a value, and the margin that the predicted owners would give."""
        layout, seat = self._layout, state.to_move[0]
        sign = 1 - 2 * seat
        planes = torch.tensor(NetworkState(layout, state).observe(seat))
        head_starts = torch.tensor([sign * layout.head_start(state)])
        cells = torch.tanh(self.network(planes[None], head_starts).owners / 2).sum().item()
        return Margin(layout.margin_weight, layout.margin(cells - sign * layout.komi(state)))

    def _clean_up_first(self, position: NetworkState, chosen: int, value: float) -> int:
        """A cleanup move whose value is close to the `chosen` action's, or else that action.

        Far ahead, the network cares too little about the margin to collect what it is owed. The
        game's kernels module may offer `cleanup_moves`, which lists the moves that would.
        """
        if self._cleanup_moves is None:
            return chosen
        search = self.search
        likeliest = np.sort(search.children(0), order="prior")["action"][::-1].tolist()
        cleanups: Iterator[int] = self._cleanup_moves(position.state, chosen, likeliest)
        for action in islice(cleanups, _CLEANUP_CANDIDATES):
            for _ in range(_CLEANUP_BATCHES):
                trees = np.zeros(_MIN_BATCH, np.int64)
                simulate(search, self.evaluate, trees, np.full(_MIN_BATCH, action))
            (tried,) = search.children(0)[search.children(0)["action"] == action]
            threshold = value - _CLEANUP_TOLERANCE
            if min(_mean(tried), worst_terminal_reward(position, action, self._rng)) >= threshold:
                return action
        return chosen

    def _run_search(self, position: NetworkState, budget: Budget) -> Nodes:
        """Spends the budget on a search from the position, and returns the root's children."""
        search = self.search
        search.set_root(0, position.root, reuse=True)
        self.evaluate.head_starts[0] = self._layout.head_start(position.state)
        if not search.is_open(0):
            simulate(search, self.evaluate, np.zeros(1, np.int64))
        known, waiting = int(search.children(0)["visits"].sum()), 0
        for count in budget.chunks(_MIN_BATCH):
            waiting += count
            if waiting >= min(self._batch, (known + budget.spent) // _VISITS_PER_BATCHED_LEAF):
                simulate(search, self.evaluate, np.zeros(waiting, np.int64))
                waiting = 0
        simulate(search, self.evaluate, np.zeros(waiting, np.int64))
        return search.children(0)
