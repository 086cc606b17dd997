"""The trainer behind `arena train alphazero`: actors play, while this process learns from them."""

import json
import logging
from collections.abc import Mapping
from dataclasses import asdict, dataclass, replace
from math import inf, isfinite
from pathlib import Path
from time import monotonic

import numpy as np
import safetensors.torch
import torch

import arena
from arena_plugins.alphazero.actor_pool import ActorPool, GpuActorPool
from arena_plugins.alphazero.growth import copy_into_larger
from arena_plugins.alphazero.layout import infer_layout
from arena_plugins.alphazero.learner import AlphaZeroLearner
from arena_plugins.alphazero.network import PolicyValueNetwork, from_weights
from arena_plugins.alphazero.recipes import AlphaZeroRecipe
from arena_plugins.alphazero.replay_buffer import ExampleBuffer

log = logging.getLogger("arena")


@dataclass
class _Counters:
    """The run's totals of moves played, games finished and positions trained on."""

    steps: int = 0
    games: int = 0
    learnt: int = 0
    """The number of positions in all gradient updates so far."""


class AlphaZeroTrainer(arena.Trainer):
    """Alternates between collecting self-play games and training on the replay buffer."""

    snapshot_options: Mapping[str, object] = {"simulations": 32, "seconds": None}

    def __init__(
        self, training: arena.Training, recipe: AlphaZeroRecipe, start: arena.Weights | None
    ) -> None:
        self._training = training
        with torch.random.fork_rng([]):
            torch.manual_seed(training.seed)
            former = start and from_weights(training.game.spec, start)
            layout = former.layout if former else infer_layout(training.game, recipe.margin_weight)
            margin_weight = recipe.margin_weight if layout.territory else 0.0
            layout = replace(layout, margin_weight=margin_weight)
            network = PolicyValueNetwork(layout, recipe.blocks, recipe.channels)
        if former:
            copy_into_larger(former, network)
        self._recipe = replace(recipe, margin_weight=layout.margin_weight)
        self.learner = AlphaZeroLearner(network, recipe, training.torch_device())
        self.replay = ExampleBuffer(network.layout, recipe.replay)
        self.counters = _Counters()
        self._actors: ActorPool | None = None
        # Without a GPU, learning is nearly half of the work, so it gets half of the cores.
        self._threads = max(1, training.workers // 2) if network.device.type == "cpu" else 1
        self._former_threads = torch.get_num_threads()
        torch.set_num_threads(self._threads)

    def advance(self, done: float) -> arena.Progress:
        counters, length, end = self.counters, self._training.steps, monotonic() + 1
        actors = self._actors or self._start_actors()
        actors.refresh()
        while counters.steps != length:
            played = actors.collect()
            counters.steps += played.steps
            counters.games += played.games
            self.replay.add(played.compressed)
            self._learn(max(done, counters.steps / (length or inf)))
            if monotonic() > end:
                break
        losses = {f"{name} loss": loss for name, loss in self.learner.recent_losses().items()}
        if not all(map(isfinite, losses.values())):
            raise arena.ArenaError("learning diverged: try a lower learning_rate")
        return arena.Progress(counters.steps, losses | {"games": counters.games})

    def _start_actors(self) -> ActorPool:
        network = self.learner.average
        kind = ActorPool if network.device.type == "cpu" else GpuActorPool
        self._actors = kind(self._training, self._recipe, network, self.counters.steps)
        self._actors.start(self._training.workers - self._threads)
        return self._actors

    def _learn(self, done: float) -> None:
        """Trains until each position has been used `recipe.reuse` times on average."""
        recipe, learner, counters = self._recipe, self.learner, self.counters
        while counters.learnt + recipe.batch <= recipe.reuse * self.replay.total:
            rng = np.random.default_rng([learner.updates, self._training.seed])
            learner.update(self.replay.sample(recipe.batch, rng), done)
            counters.learnt += recipe.batch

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
                "games": str(self.counters.games),
                "settings": self._recipe.to_json(),
            },
        )

    def checkpoint(self, folder: Path) -> None:
        (folder / "learner.safetensors").write_bytes(
            safetensors.torch.save(self.learner.snapshot())
        )
        (folder / "tally.json").write_text(json.dumps(asdict(self.counters)))
        self.replay.save(folder / "replay.safetensors")

    def restore(self, folder: Path) -> None:
        self.learner.restore(safetensors.torch.load_file(folder / "learner.safetensors"))
        self.counters = _Counters(**json.loads((folder / "tally.json").read_text()))
        self.replay.restore(folder / "replay.safetensors")

    def close(self) -> None:
        if self._actors:
            self._actors.close()
            if not self.learner.updates:
                log.warning("Nothing has been learnt yet: too few games have ended for one batch.")
        torch.set_num_threads(self._former_threads)
