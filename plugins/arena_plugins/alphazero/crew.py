"""All the self-play of a run: how many workers it has, their orders, and their weights."""

from collections import deque
from concurrent.futures import Future
from contextlib import ExitStack
from copy import deepcopy
from math import ceil, inf
from typing import Any, Final

import arena
from arena_plugins.alphazero.network import Network
from arena_plugins.alphazero.recipes import Recipe
from arena_plugins.alphazero.selfplay import Harvest, most_leaves
from arena_plugins.alphazero.server import Server
from arena_plugins.alphazero.workers import LocalWorker, Worker

_SIMULATIONS_AN_ORDER: Final = 240
"""For each of a worker's games."""
_CLIENTS_A_CORE: Final = 1.5
"""Each spends part of its time waiting for the GPU."""
_SERVERS: Final = 2
"""One copies batches while the GPU works for the other."""
_MOST_CLIENTS: Final = 24
"""These keep the servers busy."""


class Crew:
    """Orders go to the workers in turn, and are collected in the order that they were given.

    Each carries the network's weights, so a seed repeats a run whatever the workers' timing.
    """

    def __init__(
        self, training: arena.Training, recipe: Recipe, network: Network, steps: int
    ) -> None:
        """`network` is the one that learning changes, and `steps` how many the run has had."""
        self._training, self._recipe, self._network = training, recipe, network
        # With the steps in it, a resumed run does not meet the luck of its first part again.
        self._seed = [training.seed, steps]
        self._unordered = (training.steps or inf) - steps
        self._workers: deque[Worker | LocalWorker] = deque()
        self._orders: deque[Future[Harvest]] = deque()

    def start(self, cores: int) -> None:
        """Hires workers for the cores that the learner leaves."""
        kind = Worker if self._training.workers > 1 else LocalWorker
        # One more, to use the learner's core while it waits.
        for _ in range(cores + 1):
            self._workers.append(kind(*self._next_arguments()))

    def refresh(self) -> None:
        """Called about once a second."""

    def collect(self) -> Harvest:
        """Gives new orders, and waits for the oldest."""
        recipe, weights = self._recipe, self._weights_for_orders()
        usual = recipe.games * max(1, _SIMULATIONS_AN_ORDER // recipe.simulations)
        while self._unordered and len(self._orders) < self._depth() * len(self._workers):
            steps = int(min(usual, self._unordered))
            self._orders.append(self._workers[0].play(weights, steps))
            self._workers.rotate()
            self._unordered -= steps
        return self._orders.popleft().result()

    def close(self) -> None:
        for worker in self._workers:
            worker.close()

    def _next_arguments(self) -> tuple[Any, ...]:
        seed = [*self._seed, len(self._workers)]
        return self._training.game, self._network.layout, self._recipe, seed

    def _weights_for_orders(self) -> dict[str, Any]:
        return self._network.arrays()

    def _depth(self) -> int:
        """The orders that a worker holds. One that waits keeps it busy, but grows stale."""
        return min(2, self._training.workers)


class ServedCrew(Crew):
    """Workers that hold no network, and ask this process's GPU. No seed repeats their play."""

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self._servers: list[Server] = []

    def start(self, cores: int) -> None:
        count = min(ceil(_CLIENTS_A_CORE * (cores + 1)), _MOST_CLIENTS)
        for number in range(_SERVERS):
            share = (count + number) // _SERVERS
            server = Server(deepcopy(self._network), share, most_leaves(self._recipe))
            self._servers.append(server)
            with ExitStack() as inherited:
                for client in server.clients:
                    inherited.callback(client.release)
                for client in server.clients:
                    self._workers.append(Worker(*self._next_arguments(), client=client))

    def refresh(self) -> None:
        weights = self._network.arrays()
        for server in self._servers:
            server.weights = weights

    def close(self) -> None:
        super().close()
        for server in self._servers:
            server.join()

    def _weights_for_orders(self) -> dict[str, Any]:
        return {}

    def _depth(self) -> int:
        """Enough to play on while the learner catches up with many games that ended together."""
        return 6
