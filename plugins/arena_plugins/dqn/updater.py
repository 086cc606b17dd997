"""The gradient step of deep Q-learning, which moves a network's values towards given targets."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn.functional import cross_entropy, huber_loss, mse_loss

from arena_plugins.dqn import histograms
from arena_plugins.dqn.network import QNetwork
from arena_plugins.dqn.recipes import Hyperparameters
from arena_plugins.dqn.soap import Soap


class UpdateBatch(NamedTuple):
    """What one gradient step learns from. Each array has a row for each transition."""

    inputs: NDArray[Any]
    legal: NDArray[np.bool_]
    actions: NDArray[np.int64]
    targets: NDArray[np.float32]
    importance: NDArray[np.float32]
    """The weight of each transition in the loss."""


class UpdateResult(NamedTuple):
    """How far the network was from a batch's targets, before its gradient step."""

    errors: NDArray[np.float32]
    loss: float


class Updater:
    """A network and its optimiser."""

    def __init__(
        self, network: QNetwork, settings: Hyperparameters, precision: torch.dtype
    ) -> None:
        self.network, self._settings, self._precision = network, settings, precision
        self._optimizer = _optimizer(network, settings)

    def update(self, batch: UpdateBatch, learning_rate: float) -> UpdateResult:
        """Makes one gradient step."""
        network, settings = self.network, self._settings
        device = network.head.weight.device
        inputs, legal, actions, targets, importance = (
            torch.from_numpy(array).to(device) for array in batch
        )
        rows = torch.arange(len(actions), device=device)
        outputs = network.outputs(inputs, self._precision)
        values = network.values(outputs.detach())
        played = values[rows, actions]
        if settings.action_gap:  # Advantage learning (Bellemare et al. 2016).
            best = values.masked_fill(~legal, -torch.inf).amax(1)
            targets = targets - settings.action_gap * (best - played)
        loss = (self._losses(outputs[rows, actions], targets) * importance).mean()
        self._optimizer.param_groups[0]["lr"] = learning_rate
        self._optimizer.zero_grad()
        loss.backward()  # type: ignore[no-untyped-call]
        self._optimizer.step()
        return UpdateResult((targets - played).cpu().numpy(), loss.item())

    def optimizer_state(self) -> dict[str, Tensor]:
        """Returns the optimiser's running statistics, keyed as `WEIGHT_INDEX/NAME`."""
        return {
            f"{index}/{name}": value
            for index, statistics in self._optimizer.state_dict()["state"].items()
            for name, value in statistics.items()
        }

    def load_optimizer_state(self, tensors: Mapping[str, Tensor]) -> None:
        """Goes on from what `optimizer_state` returned."""
        weights = list(self.network.parameters())
        state: dict[int, dict[str, Tensor]] = {}
        for key, value in tensors.items():
            index, name = key.split("/")
            weight = weights[int(index)]
            # Fused Adam needs each statistic laid out in memory as its weight is.
            alike = value.shape == weight.shape
            statistic = torch.empty_like(weight).copy_(value) if alike else value
            state.setdefault(int(index), {})[name] = statistic
        self._optimizer.load_state_dict(self._optimizer.state_dict() | {"state": state})

    def _losses(self, outputs: Tensor, targets: Tensor) -> Tensor:
        if self._settings.distributional:
            return cross_entropy(outputs, histograms.encode(targets), reduction="none")
        # Huber's loss suits rewards near 1. With larger ones it would ignore rare disasters.
        loss_function = huber_loss if self._settings.clip_rewards else mse_loss
        return loss_function(outputs.squeeze(1), targets, reduction="none")


def _optimizer(network: QNetwork, settings: Hyperparameters) -> torch.optim.Optimizer:
    weights, rate = network.parameters(), settings.learning_rate
    if settings.optimizer == "soap":
        return Soap(weights, rate)
    if settings.optimizer == "adam":
        return torch.optim.Adam(weights, rate, eps=1e-5, fused=True)
    # The paper adds 0.01 under the root, and sums the loss over a batch where we take its mean.
    return torch.optim.RMSprop(weights, rate, alpha=0.95, eps=0.1 / settings.batch, centered=True)
