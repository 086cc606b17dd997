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
from arena_plugins.dqn.environment import TrainingEnvironment
from arena_plugins.dqn.learner import DQNLearner
from arena_plugins.dqn.recipes import Hyperparameters, pools_frames, steps_trained


class DQNTrainer(arena.Trainer):
    """Steps every environment once, makes the updates that are due, and repeats.

    With several workers, a child process makes the gradient steps while this one plays.
    """

    def __init__(
        self, training: arena.Training, settings: Hyperparameters, start: arena.Weights | None
    ) -> None:
        self._training = training
        self._earlier = {"earlier_steps": str(steps_trained(start))} if start else {}
        game, count = training.game, settings.environments
        streams = count * game.spec.players
        rng = np.random.default_rng(training.seed)
        self.learner = DQNLearner(game.spec, settings, streams, rng, training.torch_device(), start)
        self._environments: list[TrainingEnvironment] = []
        self._slots = np.zeros(streams, np.int64)
        self._scores: deque[float] = deque(maxlen=32)
        self._former_threads = torch.get_num_threads()
        # The dense network is too small to share among cores.
        threads = 1 if settings.network == "dense" else training.workers
        # An averaged network changes so slowly that an update which comes late does no harm.
        if threads > 1 and settings.averaging and self.learner.device.type == "cpu":
            self.learner.update_in_child_process(threads - 1)
            threads = 1
        torch.set_num_threads(threads)

    def advance(self, done: float) -> arena.Progress:
        learner, length, settings = self.learner, self._training.steps, self.learner.settings
        if not self._environments:
            # A resumed run must not repeat the random numbers of its first part.
            learner.rng = np.random.default_rng([self._training.seed, learner.steps])
            self._environments = [
                TrainingEnvironment(self._training.game, settings.network, rng)
                for rng in learner.rng.spawn(settings.environments)
            ]
        end = monotonic() + 1
        while monotonic() < end and learner.steps != length:
            if length:
                done = max(done, learner.steps / length)
                del self._environments[length - learner.steps :]
            self._step(done)
        if not all(weight.isfinite().all() for weight in learner.network.parameters()):
            raise arena.ArenaError("learning diverged: try a lower learning_rate")
        figures = {"score": fmean(self._scores)} if self._scores else {}
        if figures and learner.loss:
            figures["loss"] = learner.loss
        return arena.Progress(learner.steps, figures)

    def _step(self, done: float) -> None:
        learner, players = self.learner, self._training.game.spec.players
        movers, streams = [], []
        for index, environment in enumerate(self._environments):
            for seat, transition in environment.transitions:
                stream = index * players + seat
                self._slots[stream] = learner.remember(stream, transition)
            self._scores += environment.scores
            environment.transitions, environment.scores = [], []
            for seat in environment.stepper.to_move:
                movers.append(environment.preprocessors[seat])
                streams.append(index * players + seat)
        actions = learner.choose(self._slots[streams], learner.epsilon(done))
        for preprocessor, action in zip(movers, actions, strict=True):
            preprocessor.action = action
        for environment in self._environments:
            environment.step()
        learner.learn(len(self._environments), done)

    def save(self, path: Path, recipe: Mapping[str, str]) -> None:
        game = self._training.game.spec
        arena.save_weights(
            path,
            self.learner.player.arrays(),
            agent="dqn",
            game=game,
            settings=asdict(self.learner.settings) | {"max_pool": pools_frames(game)},
            recipe={**recipe, **self._earlier},
        )

    def checkpoint(self, folder: Path) -> None:
        tensors = self.learner.snapshot() | {"scores": torch.tensor(list(self._scores))}
        safetensors.torch.save_file(tensors, folder / "learner.safetensors")
        self.learner.replay.save(folder / "replay.zst")

    def restore(self, folder: Path) -> None:
        tensors = safetensors.torch.load_file(folder / "learner.safetensors")
        # The first rounds to end after a resume are the shortest, and alone would skew the mean.
        self._scores.extend(map(float, tensors.pop("scores", ())))
        self.learner.restore(tensors)
        self.learner.replay.load(folder / "replay.zst")

    def close(self) -> None:
        self.learner.close()
        torch.set_num_threads(self._former_threads)
