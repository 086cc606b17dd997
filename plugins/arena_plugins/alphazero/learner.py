"""The learner: AlphaZero's loss, and the gradient updates that reduce it."""

import copy
from collections.abc import Callable, Mapping
from typing import Final

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional
from torch.optim.swa_utils import get_ema_multi_avg_fn

from arena_plugins.alphazero.cuda import CudaGraphFunction
from arena_plugins.alphazero.network import PolicyValueNetwork, Prediction
from arena_plugins.alphazero.optimizers import optimizers
from arena_plugins.alphazero.recipes import AlphaZeroRecipe
from arena_plugins.alphazero.replay_buffer import Examples, example_type
from arena_plugins.precision import has_quick_bfloat16

_WARM_UP_UPDATES: Final = 20
_RECENT_UPDATES: Final = 50
"""Reported losses are moving averages over about this many updates."""


def losses(prediction: Prediction, batch: Mapping[str, Tensor]) -> dict[str, Tensor]:
    """The parts of the loss, each a mean over the batch.

    `policy` is the cross-entropy -pi log p, and `value` is the squared error (z - v)^2 (Silver et
    al. 2017). `reply` and `owner` are auxiliary tasks from KataGo (Wu 2019): predicting the next
    move, and who owns each cell at the end. `example_type` gives the batch's shapes.
    """
    replies = batch["reply"].long()
    reply = functional.cross_entropy(prediction.replies, replies, ignore_index=-1, reduction="none")
    owned = (batch["owners"] + 1) / 2
    return {
        "policy": functional.cross_entropy(prediction.logits, batch["policy"]),
        "value": functional.mse_loss(prediction.values, batch["value"]),
        "reply": reply.mean(),
        "owner": functional.binary_cross_entropy_with_logits(prediction.owners, owned),
    }


class AlphaZeroLearner:
    """Trains `network`, and keeps in `average` the moving average of it that plays the games."""

    def __init__(self, network: PolicyValueNetwork, recipe: AlphaZeroRecipe, device: str) -> None:
        self.network = network.to(device).train()
        self.average = copy.deepcopy(network).eval().requires_grad_(False)
        self.updates = 0
        self._recipe = recipe
        self._bfloat16 = has_quick_bfloat16(network.device)
        self._optimizers = optimizers(network, recipe)
        self._columns = example_type(network.layout).names or ()
        self._weights = {
            "policy": 1.0,
            "value": recipe.value_weight,
            "reply": recipe.reply_weight,
            "owner": recipe.owner_weight if network.layout.territory else 0.0,
        }
        self._recent_losses = torch.zeros(len(self._weights), device=device)
        self._averages, self._latest = (
            [tensor for tensor in each.state_dict().values() if tensor.is_floating_point()]
            for each in (self.average, network)
        )
        self._differentiate: Callable[..., Tensor] = self._gradients
        if network.device.type == "cuda":
            blank = np.zeros(recipe.batch, example_type(network.layout))
            columns = [column.to(device) for column in self._tensors(blank)]
            self._differentiate = CudaGraphFunction(self._gradients, columns, [recipe.batch])
            # Capturing the graph on blank batches spoilt the batch-norm statistics: restore them.
            network.load_state_dict(self.average.state_dict())

    def update(self, examples: Examples, done: float) -> None:
        """Makes one gradient update. `done` is the share of the run that has passed, 0 to 1."""
        self.updates += 1
        parts = self._differentiate(*self._tensors(examples))
        self._recent_losses.lerp_(parts, 1 / min(self.updates, _RECENT_UPDATES))
        for optimizer in self._optimizers:
            optimizer.param_groups[0]["lr"] = optimizer.defaults["lr"] * self._learning_rate_factor(
                done
            )
            optimizer.step()
        share = max(self._recipe.ema_rate, 10 / (10 + self.updates))
        get_ema_multi_avg_fn(1 - share)(self._averages, self._latest, None)  # type: ignore[no-untyped-call]

    def recent_losses(self) -> dict[str, float]:
        """The recent mean of each part of the loss that the recipe gives a weight."""
        parts = zip(self._weights, self._recent_losses.tolist(), strict=True)
        return {name: part for name, part in parts if self._weights[name] and self.updates}

    def _tensors(self, examples: Examples) -> list[Tensor]:
        return [torch.from_numpy(examples[name].copy()) for name in self._columns]

    def _gradients(self, *columns: Tensor) -> Tensor:
        """Computes the loss's gradient into each weight's `grad`, and returns the loss's parts."""
        network = self.network
        batch = {
            name: column.to(network.device).float()
            for name, column in zip(self._columns, columns, strict=True)
        }
        planes = batch["planes"].view(-1, *network.layout.shape)
        parts = losses(network(planes, self._bfloat16), batch)
        network.zero_grad()
        loss = torch.stack([weight * parts[name] for name, weight in self._weights.items()]).sum()
        loss.backward()  # type: ignore[no-untyped-call]
        return torch.stack([parts[name] for name in self._weights]).detach()

    def _learning_rate_factor(self, done: float) -> float:
        """The schedule: two tenfold drops for SGD, or else a warm-up and a linear decay."""
        if self._recipe.optimizer == "sgd":
            return 0.1 ** ((done > 4 / 7) + (done > 6 / 7))
        return min(1, self.updates / _WARM_UP_UPDATES) * (1 - 0.92 * done)

    def snapshot(self) -> dict[str, Tensor]:
        """Both networks and the optimisers' state, as the tensors that `restore` takes."""
        tensors = {"updates": torch.tensor(self.updates), "losses": self._recent_losses}
        tensors |= self.network.state_dict(prefix="network.")
        tensors |= self.average.state_dict(prefix="average.")
        for number, optimizer in enumerate(self._optimizers):
            for index, state in optimizer.state_dict()["state"].items():
                tensors |= {f"{number}.{index}.{name}": value for name, value in state.items()}
        return {name: tensor.cpu().contiguous() for name, tensor in tensors.items()}

    def restore(self, tensors: Mapping[str, Tensor]) -> None:
        self.updates = int(tensors["updates"])
        self._recent_losses.copy_(tensors["losses"])
        self.network.load_state_dict(_with_prefix("network.", tensors))
        self.average.load_state_dict(_with_prefix("average.", tensors))
        for number, optimizer in enumerate(self._optimizers):
            count = len(optimizer.param_groups[0]["params"])
            state = {index: _with_prefix(f"{number}.{index}.", tensors) for index in range(count)}
            optimizer.load_state_dict(optimizer.state_dict() | {"state": state})


def _with_prefix(prefix: str, tensors: Mapping[str, Tensor]) -> dict[str, Tensor]:
    names = (name for name in tensors if name.startswith(prefix))
    return {name.removeprefix(prefix): tensors[name] for name in names}
