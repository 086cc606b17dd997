"""Deep Q-learning (Mnih et al. 2013 and 2015; Jarosz, Algorithm 4), apart from any game loop."""

import copy
from collections.abc import Mapping
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

import arena
from arena_plugins.dqn.network import QNetwork
from arena_plugins.dqn.preprocessing import Transition
from arena_plugins.dqn.recipes import Hyperparameters, frame_shape
from arena_plugins.dqn.replay_buffer import ReplayBuffer
from arena_plugins.dqn.updater import UpdateBatch, Updater
from arena_plugins.dqn.updater_process import UpdaterProcess
from arena_plugins.precision import has_quick_bfloat16


class DQNLearner:
    """A Q-network with its target network, its optimiser and its replay buffer."""

    def __init__(
        self,
        game: arena.GameSpec,
        settings: Hyperparameters,
        streams: int,
        rng: np.random.Generator,
        device: str = "cpu",
        start: arena.Weights | None = None,
    ) -> None:
        self.settings, self.rng, self.device = settings, rng, torch.device(device)
        frame = frame_shape(game, settings.network)
        self.replay = ReplayBuffer(settings.replay, streams, frame, game.actions)
        with torch.random.fork_rng(devices=[]):
            torch.manual_seed(rng.integers(2**63))
            self.network = QNetwork(game, settings)
        if start:
            self.network.load_arrays(start.arrays)
        self.network.to(self.device)
        self.target = copy.deepcopy(self.network).requires_grad_(False)
        self.player = self.target if settings.averaging else self.network
        """The network that acts and is saved. A running average plays more steadily."""
        self._pairs = [
            (target, online.detach())
            for target, online in zip(
                self.target.parameters(), self.network.parameters(), strict=True
            )
        ]
        use_bfloat16 = settings.network != "dense" and has_quick_bfloat16(self.device)
        self.precision = torch.bfloat16 if use_bfloat16 else torch.float32
        self._updater = Updater(self.network, settings, self.precision)
        self._process: UpdaterProcess | None = None
        self._slots_in_process = np.empty(0, np.int64)
        self.steps = 0
        self.updates = 0
        self.loss = 0.0
        """A running mean of the loss."""
        self._from_scratch = start is None
        self._steps_since_update = 0

    def update_in_child_process(self, threads: int) -> None:
        """Leaves gradient steps to another process. Each then takes effect one batch late."""
        self._process = UpdaterProcess(self._updater, threads)

    def close(self) -> None:
        """Ends the child process, if there is one."""
        if self._process:
            self._process.close()

    def epsilon(self, done: float) -> float:
        """Returns the chance of a random action, when a share `done` of the run has passed.

        A run from random weights starts at 1, and reaches the final chance by its middle.
        """
        if not self._from_scratch:
            return self.settings.epsilon
        explored = max(self.steps / max(1, self.settings.exploration_steps), 2 * done)
        return self.settings.epsilon + (1 - self.settings.epsilon) * max(0.0, 1 - explored)

    def remember(self, stream: int, transition: Transition) -> int:
        """Stores a transition, and returns its slot for `choose`."""
        if self.settings.clip_rewards:
            transition = transition._replace(reward=max(-1.0, min(1.0, transition.reward)))
        return self.replay.add(stream, transition)

    def choose(self, slots: NDArray[np.int64], epsilon: float) -> list[int]:
        """Returns an epsilon-greedy legal action for each slot."""
        legal = self.replay.legal(slots)
        values = self.rng.random(legal.shape)
        greedy = self.rng.random(len(slots)) >= epsilon
        if greedy.any():
            with torch.no_grad():
                inputs = self._tensor(self.replay.inputs(slots))
                values[greedy] = self.player(inputs, self.precision).cpu().numpy()[greedy]
        actions: list[int] = np.where(legal, values, -np.inf).argmax(1).tolist()
        return actions

    def learn(self, steps: int, done: float) -> None:
        """Makes the updates that are due after `steps` more steps, at share `done` of the run."""
        settings = self.settings
        self.steps += steps
        if self.replay.transitions < settings.warmup:
            return
        if self._from_scratch and not self.updates:
            sample = self.replay.inputs(self.replay.draw_uniform(512, self.rng))
            self.network.calibrate(self._tensor(sample))
            self._copy_to_target()
        learning_rate = settings.learning_rate * (max(1 - done, 0.02) if settings.anneal else 1)
        due, self._steps_since_update = divmod(
            self._steps_since_update + steps, settings.update_every
        )
        for _ in range(due):
            self._update(learning_rate)
            self.updates += 1
            if settings.averaging:
                self._average(min(1.0, settings.update_every / settings.target_every))
            elif self.updates % max(1, settings.target_every // settings.update_every) == 0:
                self._copy_to_target()

    def targets(self, rewards: Tensor, discounts: Tensor, after: Tensor, legal: Tensor) -> Tensor:
        """Returns the bootstrapped return of each transition of a batch."""
        with torch.no_grad():
            values: Tensor = self.target(after, self.precision)
            choosing = self.network(after, self.precision) if self.settings.double else values
            best = choosing.masked_fill(~legal, -torch.inf).argmax(1, keepdim=True)
            return rewards + discounts * values.gather(1, best).squeeze(1)

    def snapshot(self) -> dict[str, Tensor]:
        """Returns all that learning needs in order to go on, except the replay buffer."""
        tensors = {"counts": torch.tensor([self.steps, self.updates])}
        for part, network in (("network", self.network), ("target", self.target)):
            tensors |= {f"{part}/{name}": value for name, value in network.state_dict().items()}
        optimizer = (self._process or self._updater).optimizer_state()
        tensors |= {f"optimizer/{name}": value for name, value in optimizer.items()}
        return {name: value.contiguous() for name, value in tensors.items()}

    def restore(self, tensors: Mapping[str, Tensor]) -> None:
        """Goes on from what `snapshot` returned. It must be called before any learning."""

        def part(prefix: str) -> dict[str, Tensor]:
            keys = [key for key in tensors if key.startswith(prefix)]
            return {key.removeprefix(prefix): tensors[key] for key in keys}

        self.steps, self.updates = tensors["counts"].tolist()
        self.network.load_state_dict(part("network/"))
        self.target.load_state_dict(part("target/"))
        self._updater.load_optimizer_state(part("optimizer/"))

    def _update(self, learning_rate: float) -> None:
        settings = self.settings
        if settings.prioritized:
            slots, importance = self.replay.draw_prioritized(settings.batch, self.rng)
        else:
            slots = self.replay.draw_uniform(settings.batch, self.rng)
            importance = np.ones(settings.batch, np.float32)
        before, legal, actions, *outcome = self.replay.batch(
            slots, settings.n_step, settings.discount
        )
        targets = self.targets(*map(self._tensor, outcome)).cpu().numpy()
        batch = UpdateBatch(before, legal, actions, targets, importance)
        result = (self._process or self._updater).update(batch, learning_rate)
        if self._process:  # Its result is that of the previous batch.
            slots, self._slots_in_process = self._slots_in_process, slots
        if result:
            self.loss += (0.01 if self.loss else 1) * (result.loss - self.loss)
            if settings.prioritized:
                self.replay.set_priorities(slots, result.errors)

    def _tensor(self, array: NDArray[Any]) -> Tensor:
        return torch.from_numpy(array).to(self.device)

    def _average(self, rate: float) -> None:
        for target, online in self._pairs:
            target.lerp_(online, rate)

    def _copy_to_target(self) -> None:
        self.target.load_state_dict(self.network.state_dict())
