"""`arena train alphazero`: processes play while this one learns from what they played before."""

import json
from collections import deque
from collections.abc import Mapping
from concurrent.futures import Future
from contextlib import ExitStack
from copy import deepcopy
from dataclasses import asdict, dataclass, replace
from math import ceil, isfinite
from pathlib import Path
from time import monotonic
from typing import Any, Final

import numpy as np
import safetensors.torch
import torch

import arena
from arena_plugins.alphazero.growth import transplant
from arena_plugins.alphazero.layout import survey
from arena_plugins.alphazero.learner import Learner
from arena_plugins.alphazero.network import Network, from_weights
from arena_plugins.alphazero.recipes import Recipe
from arena_plugins.alphazero.replay import Replay
from arena_plugins.alphazero.selfplay import Harvest, most_leaves
from arena_plugins.alphazero.server import Server
from arena_plugins.alphazero.workers import LocalWorker, Worker

_SIMULATIONS_AN_ORDER: Final = 240
"""For each of a worker's games, between one set of weights and the next."""
_WORKERS_A_CORE: Final = 1.5
_SERVERS: Final = 2
"""One copies batches while the GPU works for the other."""


@dataclass
class _Tally:
    steps: int = 0
    games: int = 0
    evaluations: int = 0


class AlphaZeroTrainer(arena.Trainer):
    """Orders go to the workers in turn, and are collected in the order that they were given.

    So a seed repeats a run of so many steps on so many workers, whatever their timing. That is
    not so on a GPU, where they play with whichever weights are the latest.
    """

    snapshot_options: Mapping[str, object] = {"simulations": 32, "seconds": None}

    def __init__(
        self, training: arena.Training, recipe: Recipe, start: arena.Weights | None
    ) -> None:
        self._training, self._device = training, training.torch_device()
        with torch.random.fork_rng([]):
            torch.manual_seed(training.seed)
            former = start and from_weights(training.game.spec, start)
            layout = former.layout if former else survey(training.game, recipe.margin)
            network = Network(layout, recipe.blocks, recipe.channels)
        if former:
            transplant(former, network)
        self._recipe = replace(recipe, margin=layout.margin)
        self.learner = Learner(network, recipe, self._device)
        self.replay = Replay(network.layout, recipe.replay)
        self.tally = _Tally()
        self._workers: deque[Worker | LocalWorker] = deque()
        self._servers: list[Server] = []
        self._orders: deque[tuple[int, Future[Harvest]]] = deque()
        # On processors, learning takes nearly half of the work.
        self._threads = max(1, training.workers // 2) if self._device == "cpu" else 1
        self._former_threads = torch.get_num_threads()
        torch.set_num_threads(self._threads)

    def advance(self, done: float) -> arena.Progress:
        tally, length, end = self.tally, self._training.steps, monotonic() + 1
        if not self._workers:
            self._start_workers()
        for server in self._servers:
            server.weights = self.learner.average.arrays()
        while tally.steps != length:
            self._give_orders()
            self._collect()
            self._learn(tally.steps / length if length else done)
            if monotonic() > end:
                break
        losses = {f"{name} loss": loss for name, loss in self.learner.recent_losses().items()}
        if not all(map(isfinite, losses.values())):
            raise arena.ArenaError("learning diverged: try a lower learning_rate")
        return arena.Progress(tally.steps, losses | {"games": tally.games})

    def _start_workers(self) -> None:
        training, recipe, network = self._training, self._recipe, self.learner.average

        def arguments() -> tuple[Any, ...]:
            # With the steps in it, a resumed run does not meet the luck of its first part again.
            seed = [training.seed, self.tally.steps, len(self._workers)]
            return training.game, network.layout, recipe, seed

        if network.device.type == "cpu":
            kind = Worker if training.workers > 1 else LocalWorker
            # One more than the cores that the learner leaves, to use its own while it waits.
            for _ in range(training.workers - self._threads + 1):
                self._workers.append(kind(*arguments()))
            return
        # More than the cores, since each spends part of its time waiting for the GPU.
        count = ceil(_WORKERS_A_CORE * training.workers)
        for number in range(_SERVERS):
            server = Server(deepcopy(network), (count + number) // _SERVERS, most_leaves(recipe))
            self._servers.append(server)
            with ExitStack() as inherited:
                for client in server.clients:
                    inherited.callback(client.release)
                for client in server.clients:
                    self._workers.append(Worker(*arguments(), client=client))

    def _give_orders(self) -> None:
        """Keeps orders waiting behind the one that each worker is busy with."""
        recipe, length = self._recipe, self._training.steps
        weights = {} if self._servers else self.learner.average.arrays()
        # An order's weights grow stale as it waits, unless they come from a server.
        depth = 6 if self._servers else min(2, self._training.workers)
        while len(self._orders) < depth * len(self._workers):
            steps = recipe.games * max(1, _SIMULATIONS_AN_ORDER // recipe.simulations)
            if length:
                steps = min(steps, length - self.tally.steps - sum(n for n, _ in self._orders))
            if steps == 0:
                return
            self._orders.append((steps, self._workers[0].play(weights, steps)))
            self._workers.rotate()

    def _collect(self) -> None:
        steps, order = self._orders.popleft()
        harvest = order.result()
        self.tally.steps += steps
        self.tally.games += harvest.games
        self.tally.evaluations += harvest.evaluations
        self.replay.add(harvest.packet)

    def _learn(self, done: float) -> None:
        recipe, learner = self._recipe, self.learner
        while (learner.updates + 1) * recipe.batch <= recipe.reuse * self.replay.total:
            rng = np.random.default_rng([learner.updates, self._training.seed])
            learner.update(self.replay.sample(recipe.batch, rng), done)

    def save(self, path: Path, recipe: Mapping[str, str]) -> None:
        network, game = self.learner.average, self._training.game.spec
        arena.save_weights(
            path,
            network.arrays(),
            agent="alphazero",
            game=game,
            settings=network.settings(),
            recipe={
                **recipe,
                "games": str(self.tally.games),
                "settings": json.dumps(asdict(self._recipe)),
            },
        )

    def checkpoint(self, folder: Path) -> None:
        (folder / "learner.safetensors").write_bytes(
            safetensors.torch.save(self.learner.snapshot())
        )
        (folder / "tally.json").write_text(json.dumps(asdict(self.tally)))
        self.replay.save(folder / "replay.safetensors")

    def restore(self, folder: Path) -> None:
        self.learner.restore(safetensors.torch.load_file(folder / "learner.safetensors"))
        self.tally = _Tally(**json.loads((folder / "tally.json").read_text()))
        self.replay.restore(folder / "replay.safetensors")

    def close(self) -> None:
        for worker in self._workers:
            worker.close()
        for server in self._servers:
            server.join()
        torch.set_num_threads(self._former_threads)
