"""All the self-play of a run: how many workers it has, their orders, and their weights."""

from collections import deque
from concurrent.futures import Future
from contextlib import ExitStack
from copy import deepcopy
from math import ceil, inf
from typing import Any, Final

import arena
from arena_plugins.alphazero.actors import ActorProcess, LocalActor
from arena_plugins.alphazero.inference import InferenceServer
from arena_plugins.alphazero.network import PolicyValueNetwork
from arena_plugins.alphazero.recipes import AlphaZeroRecipe
from arena_plugins.alphazero.selfplay import SelfPlayBatch, max_leaves

_SIMULATIONS_PER_REQUEST: Final = 240
"""For each of a worker's games."""
_ACTORS_PER_CORE: Final = 1.5
"""Each spends part of its time waiting for the GPU."""
_SERVERS: Final = 2
"""One copies batches while the GPU works for the other."""
_MAX_GPU_ACTORS: Final = 24
"""These keep the servers busy."""


class ActorPool:
    """Orders go to the workers in turn, and are collected in the order that they were given.

    Each carries the network's weights, so a seed repeats a run whatever the workers' timing.
    """

    def __init__(
        self,
        training: arena.Training,
        recipe: AlphaZeroRecipe,
        network: PolicyValueNetwork,
        steps: int,
    ) -> None:
        """`network` is the one that learning changes, and `steps` how many the run has had."""
        self._training, self._recipe, self._network = training, recipe, network
        # With the steps in it, a resumed run does not meet the luck of its first part again.
        self._seed = [training.seed, steps]
        self._unrequested_steps = (training.steps or inf) - steps
        self._actors: deque[ActorProcess | LocalActor] = deque()
        self._requests: deque[Future[SelfPlayBatch]] = deque()

    def start(self, cores: int) -> None:
        """Hires workers for the cores that the learner leaves."""
        kind = ActorProcess if self._training.workers > 1 else LocalActor
        # One more, to use the learner's core while it waits.
        for _ in range(cores + 1):
            self._actors.append(kind(*self._next_arguments()))

    def refresh(self) -> None:
        """Called about once a second."""

    def collect(self) -> SelfPlayBatch:
        """Gives new orders, and waits for the oldest."""
        recipe, weights = self._recipe, self._weights_for_requests()
        usual = recipe.games * max(1, _SIMULATIONS_PER_REQUEST // recipe.simulations)
        while self._unrequested_steps and len(self._requests) < self._queue_depth() * len(
            self._actors
        ):
            steps = int(min(usual, self._unrequested_steps))
            self._requests.append(self._actors[0].play(weights, steps))
            self._actors.rotate()
            self._unrequested_steps -= steps
        return self._requests.popleft().result()

    def close(self) -> None:
        for actor in self._actors:
            actor.close()

    def _next_arguments(self) -> tuple[Any, ...]:
        seed = [*self._seed, len(self._actors)]
        return self._training.game, self._network.layout, self._recipe, seed

    def _weights_for_requests(self) -> dict[str, Any]:
        return self._network.arrays()

    def _queue_depth(self) -> int:
        """The orders that a worker holds. One that waits keeps it busy, but grows stale."""
        return min(2, self._training.workers)


class GpuActorPool(ActorPool):
    """Workers that hold no network, and ask this process's GPU. No seed repeats their play."""

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self._servers: list[InferenceServer] = []

    def start(self, cores: int) -> None:
        count = min(ceil(_ACTORS_PER_CORE * (cores + 1)), _MAX_GPU_ACTORS)
        for number in range(_SERVERS):
            share = (count + number) // _SERVERS
            server = InferenceServer(deepcopy(self._network), share, max_leaves(self._recipe))
            self._servers.append(server)
            with ExitStack() as inherited:
                for client in server.clients:
                    inherited.callback(client.release)
                for client in server.clients:
                    self._actors.append(ActorProcess(*self._next_arguments(), client=client))

    def refresh(self) -> None:
        weights = self._network.arrays()
        for server in self._servers:
            server.weights = weights

    def close(self) -> None:
        super().close()
        for server in self._servers:
            server.join()

    def _weights_for_requests(self) -> dict[str, Any]:
        return {}

    def _queue_depth(self) -> int:
        """Enough to play on while the learner catches up with many games that ended together."""
        return 6
