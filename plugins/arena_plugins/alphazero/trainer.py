"""`arena train alphazero`: processes play while this one learns from what they played before."""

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
from arena_plugins.alphazero.crew import Crew, ServedCrew
from arena_plugins.alphazero.growth import transplant
from arena_plugins.alphazero.layout import survey
from arena_plugins.alphazero.learner import Learner
from arena_plugins.alphazero.network import Network, from_weights
from arena_plugins.alphazero.recipes import Recipe
from arena_plugins.alphazero.replay import Replay

log = logging.getLogger("arena")


@dataclass
class _Tally:
    steps: int = 0
    games: int = 0
    learnt: int = 0
    """The positions in all updates so far."""


class AlphaZeroTrainer(arena.Trainer):
    snapshot_options: Mapping[str, object] = {"simulations": 32, "seconds": None}

    def __init__(
        self, training: arena.Training, recipe: Recipe, start: arena.Weights | None
    ) -> None:
        self._training = training
        with torch.random.fork_rng([]):
            torch.manual_seed(training.seed)
            former = start and from_weights(training.game.spec, start)
            layout = former.layout if former else survey(training.game, recipe.margin)
            layout = replace(layout, margin=recipe.margin * layout.territory)
            network = Network(layout, recipe.blocks, recipe.channels)
        if former:
            transplant(former, network)
        self._recipe = replace(recipe, margin=layout.margin)
        self.learner = Learner(network, recipe, training.torch_device())
        self.replay = Replay(network.layout, recipe.replay)
        self.tally = _Tally()
        self._crew: Crew | None = None
        # On processors, learning takes nearly half of the work.
        self._threads = max(1, training.workers // 2) if network.device.type == "cpu" else 1
        self._former_threads = torch.get_num_threads()
        torch.set_num_threads(self._threads)

    def advance(self, done: float) -> arena.Progress:
        tally, length, end = self.tally, self._training.steps, monotonic() + 1
        crew = self._crew or self._start_crew()
        crew.refresh()
        while tally.steps != length:
            harvest = crew.collect()
            tally.steps += harvest.steps
            tally.games += harvest.games
            self.replay.add(harvest.packet)
            self._learn(max(done, tally.steps / (length or inf)))
            if monotonic() > end:
                break
        losses = {f"{name} loss": loss for name, loss in self.learner.recent_losses().items()}
        if not all(map(isfinite, losses.values())):
            raise arena.ArenaError("learning diverged: try a lower learning_rate")
        return arena.Progress(tally.steps, losses | {"games": tally.games})

    def _start_crew(self) -> Crew:
        network = self.learner.average
        kind = Crew if network.device.type == "cpu" else ServedCrew
        self._crew = kind(self._training, self._recipe, network, self.tally.steps)
        self._crew.start(self._training.workers - self._threads)
        return self._crew

    def _learn(self, done: float) -> None:
        recipe, learner, tally = self._recipe, self.learner, self.tally
        while tally.learnt + recipe.batch <= recipe.reuse * self.replay.total:
            rng = np.random.default_rng([learner.updates, self._training.seed])
            learner.update(self.replay.sample(recipe.batch, rng), done)
            tally.learnt += recipe.batch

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
        if self._crew:
            self._crew.close()
            if not self.learner.updates:
                log.warning("Nothing has been learnt yet: too few games have ended for one batch.")
        torch.set_num_threads(self._former_threads)
