"""`arena train dqn`: many environments feed one learner."""

from collections import deque
from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path
from statistics import fmean
from time import monotonic

import numpy as np
import safetensors.torch
import torch

import arena
from arena_plugins.dqn.environment import Environment
from arena_plugins.dqn.learner import Learner
from arena_plugins.dqn.recipes import Recipe


class DQNTrainer(arena.Trainer):
    """Steps every environment, then learns. Only torch gains from more cores.

    Running the emulators in threads beside the learner gains nothing.
    """

    def __init__(
        self, training: arena.Training, recipe: Recipe, start: arena.Weights | None
    ) -> None:
        self._training = training
        game, count = training.game, recipe.environments
        lanes = count * game.spec.players
        rng = np.random.default_rng(training.seed)
        self.learner = Learner(game.spec, recipe, lanes, rng, training.torch_device(), start)
        self._environments: list[Environment] = []
        self._slots = np.zeros(lanes, np.int64)
        self._scores: deque[float] = deque(maxlen=32)
        self._former_threads = torch.get_num_threads()
        torch.set_num_threads(1 if recipe.network == "dense" else training.workers)

    def advance(self, done: float) -> arena.Progress:
        learner, length, recipe = self.learner, self._training.steps, self.learner.recipe
        if not self._environments:
            # A resumed run must not meet the luck of its first part again.
            learner.rng = np.random.default_rng([self._training.seed, learner.steps])
            self._environments = [
                Environment(self._training.game, recipe.network, rng)
                for rng in learner.rng.spawn(recipe.environments)
            ]
        end = monotonic() + 1
        while monotonic() < end and learner.steps != length:
            if length:
                done = max(done, learner.steps / length)
                del self._environments[length - learner.steps :]
            self._step(done)
        figures = {"score": fmean(self._scores)} if self._scores else {}
        if figures and learner.loss:
            figures["loss"] = float(learner.loss)
        return arena.Progress(learner.steps, figures)

    def _step(self, done: float) -> None:
        learner, players = self.learner, self._training.game.spec.players
        movers, lanes = [], []
        for index, environment in enumerate(self._environments):
            for seat, moment in environment.moments:
                lane = index * players + seat
                self._slots[lane] = learner.remember(lane, moment)
            self._scores += environment.scores
            environment.moments, environment.scores = [], []
            for seat in environment.state.to_move:
                movers.append(environment.senses[seat])
                lanes.append(index * players + seat)
        actions = learner.choose(self._slots[lanes], learner.epsilon(done))
        for senses, action in zip(movers, actions, strict=True):
            senses.action = action
        for environment in self._environments:
            environment.step()
        learner.learn(len(self._environments), done)

    def save(self, path: Path, recipe: Mapping[str, str]) -> None:
        arena.save_weights(
            path,
            self.learner.player.arrays(),
            agent="dqn",
            game=self._training.game.spec,
            settings=asdict(self.learner.recipe),
            recipe=recipe,
        )

    def checkpoint(self, folder: Path) -> None:
        tensors = self.learner.snapshot() | {"scores": torch.tensor(list(self._scores))}
        safetensors.torch.save_file(tensors, folder / "learner.safetensors")

    def restore(self, folder: Path) -> None:
        tensors = safetensors.torch.load_file(folder / "learner.safetensors")
        # The first rounds to end after a resume are the shortest, and alone would skew the mean.
        self._scores.extend(map(float, tensors.pop("scores", ())))
        self.learner.restore(tensors)

    def close(self) -> None:
        torch.set_num_threads(self._former_threads)
