"""Deep Q-learning (Mnih et al. 2013 and 2015; Jarosz, Algorithm 4), apart from any game loop.

The default recipes add returns of several steps, a duelling head, Adam and a falling learning rate.
"""

import copy
from collections import defaultdict
from collections.abc import Mapping
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn.functional import huber_loss, mse_loss

import arena
from arena_plugins.dqn.network import QNetwork
from arena_plugins.dqn.recipes import Recipe, frame_shape
from arena_plugins.dqn.replay import Replay
from arena_plugins.dqn.senses import Moment
from arena_plugins.precision import has_quick_bfloat16


class Learner:
    """A Q-network, its target network and its replay memory."""

    def __init__(
        self,
        game: arena.GameSpec,
        recipe: Recipe,
        lanes: int,
        rng: np.random.Generator,
        device: str = "cpu",
        start: arena.Weights | None = None,
    ) -> None:
        self.recipe, self.rng, self.device = recipe, rng, torch.device(device)
        self.replay = Replay(recipe.replay, lanes, frame_shape(game, recipe.network), game.actions)
        with torch.random.fork_rng(devices=[]):
            torch.manual_seed(rng.integers(2**63))
            self.network = QNetwork(game, recipe)
        if start:
            self.network.load_arrays(start.arrays)
        self.network.to(self.device)
        self.target = copy.deepcopy(self.network).requires_grad_(False)
        self.player = self.target if recipe.averaging else self.network
        """The network that acts and is saved. An average is the steadier player."""
        self._pairs = [
            (slow, quick.detach())
            for slow, quick in zip(self.target.parameters(), self.network.parameters(), strict=True)
        ]
        self.optimizer = _optimizer(self.network, recipe)
        quick = recipe.network != "dense" and has_quick_bfloat16(self.device)
        self.precision = torch.bfloat16 if quick else torch.float32
        self.steps = 0
        self.updates = 0
        self.loss = torch.zeros((), device=self.device)
        self._from_scratch = start is None
        self._owed = 0

    def epsilon(self, done: float) -> float:
        """The chance of a random action. From scratch it falls from 1, within half of the run."""
        explored = max(self.steps / max(1, self.recipe.exploration_steps), 2 * done)
        left = max(0.0, 1 - explored) * self._from_scratch
        return self.recipe.epsilon + (1 - self.recipe.epsilon) * left

    def remember(self, lane: int, moment: Moment) -> int:
        """Stores a moment, and returns its slot for `choose`."""
        if self.recipe.clip_rewards:
            moment = moment._replace(reward=max(-1.0, min(1.0, moment.reward)))
        return self.replay.add(lane, moment)

    def choose(self, slots: NDArray[np.int64], epsilon: float) -> list[int]:
        """An epsilon-greedy legal action for each slot."""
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
        """Makes the updates that `steps` more steps are due, `done` of the way through the run."""
        recipe = self.recipe
        self.steps += steps
        if self.replay.transitions < recipe.warmup:
            return
        if self._from_scratch and not self.updates:
            self.network.calibrate(self._sample(512)[0])
            self._copy_to_target()
        if recipe.anneal:
            self.optimizer.param_groups[0]["lr"] = recipe.learning_rate * max(1 - done, 0.02)
        due, self._owed = divmod(self._owed + steps, recipe.update_every)
        for _ in range(due):
            self._update()
            self.updates += 1
            if recipe.averaging:
                self._average(min(1.0, recipe.update_every / recipe.target_every))
            elif self.updates % max(1, recipe.target_every // recipe.update_every) == 0:
                self._copy_to_target()

    def targets(self, rewards: Tensor, discounts: Tensor, after: Tensor, legal: Tensor) -> Tensor:
        """What the values of a batch's actions should be."""
        with torch.no_grad():
            values: Tensor = self.target(after, self.precision)
            judge = self.network(after, self.precision) if self.recipe.double else values
            best = judge.masked_fill(~legal, -torch.inf).argmax(1, keepdim=True)
            return rewards + discounts * values.gather(1, best).squeeze(1)

    def snapshot(self) -> dict[str, Tensor]:
        """All that learning needs in order to go on, except the replay memory."""
        tensors = {"counts": torch.tensor([self.steps, self.updates])}
        for part, network in (("network", self.network), ("target", self.target)):
            tensors |= {f"{part}/{name}": value for name, value in network.state_dict().items()}
        for index, moments in self.optimizer.state_dict()["state"].items():
            tensors |= {f"{index}/{name}": value for name, value in moments.items()}
        return {name: value.contiguous() for name, value in tensors.items()}

    def restore(self, tensors: Mapping[str, Tensor]) -> None:
        """Goes on from a snapshot."""
        parts: dict[str, dict[str, Tensor]] = defaultdict(dict)
        for key, value in tensors.items():
            part, _, name = key.partition("/")
            parts[part][name] = value
        self.steps, self.updates = tensors["counts"].tolist()
        self.network.load_state_dict(parts["network"])
        self.target.load_state_dict(parts["target"])
        state = {}
        for index, weight in enumerate(self.network.parameters()):
            # The fused optimiser needs each moment laid out in memory as its weight is.
            state[index] = {
                name: torch.empty_like(weight).copy_(value) if value.ndim else value
                for name, value in parts[str(index)].items()
            }
        self.optimizer.load_state_dict(
            self.optimizer.state_dict() | {"state": state if self.updates else {}}
        )

    def _update(self) -> None:
        before, actions, *outcome = self._sample(self.recipe.batch)
        wanted = self.targets(*outcome)
        values = self.network(before, self.precision).gather(1, actions[:, None]).squeeze(1)
        # Huber's loss suits rewards near 1. With larger ones it would ignore rare disasters.
        loss = (huber_loss if self.recipe.clip_rewards else mse_loss)(values, wanted)
        self.optimizer.zero_grad()
        loss.backward()  # type: ignore[no-untyped-call]
        self.optimizer.step()
        self.loss.lerp_(loss.detach(), 0.01)

    def _sample(self, size: int) -> list[Tensor]:
        batch = self.replay.sample(size, self.recipe.n_step, self.recipe.discount, self.rng)
        return [self._tensor(column) for column in batch]

    def _tensor(self, array: NDArray[Any]) -> Tensor:
        return torch.from_numpy(array).to(self.device)

    def _average(self, rate: float) -> None:
        for slow, quick in self._pairs:
            slow.lerp_(quick, rate)

    def _copy_to_target(self) -> None:
        self.target.load_state_dict(self.network.state_dict())


def _optimizer(network: QNetwork, recipe: Recipe) -> torch.optim.Optimizer:
    weights, rate = network.parameters(), recipe.learning_rate
    if recipe.optimizer == "adam":
        return torch.optim.Adam(weights, rate, eps=1e-5, fused=True)
    # The paper adds 0.01 under the root, and sums the loss over a batch where we take its mean.
    return torch.optim.RMSprop(weights, rate, alpha=0.95, eps=0.1 / recipe.batch, centered=True)
