"""The loss, and the steps that lower it."""

import copy
from collections.abc import Callable, Iterable, Mapping
from typing import Any, Final

import torch
from torch import Tensor
from torch.nn import functional

from arena_plugins.alphazero.network import Network, Prediction
from arena_plugins.alphazero.recipes import Recipe
from arena_plugins.alphazero.replay import Examples
from arena_plugins.precision import has_quick_bfloat16

L2: Final = 1e-4
"""The paper's c."""
_WARM_UP: Final = 20
_ADAM_SHARE: Final = 0.4
"""The learning rate of the heads and the normalisations, as a share of the convolutions'."""


def losses(prediction: Prediction, batch: Mapping[str, Tensor]) -> dict[str, Tensor]:
    """`value` is (z - v)^2 and `policy` is -pi log p. The other two are side tasks."""
    replies = batch["reply"].long()
    reply = functional.cross_entropy(prediction.replies, replies, ignore_index=-1, reduction="none")
    owned = (batch["owners"] + 1) / 2
    return {
        "policy": functional.cross_entropy(prediction.logits, batch["policy"]),
        "value": functional.mse_loss(prediction.values, batch["value"]),
        "reply": reply.mean(),
        "owner": functional.binary_cross_entropy_with_logits(prediction.owners, owned),
    }


class Learner:
    """Holds the network that learns, and the running average of it that plays."""

    def __init__(self, network: Network, recipe: Recipe, device: str) -> None:
        self.network = network.to(device).train()
        self.average = copy.deepcopy(network).eval().requires_grad_(False)
        self.updates = 0
        self._recipe, self._device = recipe, torch.device(device)
        self._bfloat16 = has_quick_bfloat16(self._device)
        self._optimizers = _optimizers(network, recipe)
        self._weights = {
            "policy": 1.0,
            "value": recipe.value_weight,
            "reply": recipe.reply_weight,
            "owner": recipe.owner_weight * network.layout.territory,
        }
        states = zip(self.average.state_dict().values(), network.state_dict().values(), strict=True)
        self._averaged = [pair for pair in states if pair[0].is_floating_point()]

    def update(self, examples: Examples, done: float) -> dict[str, float]:
        """One step on a batch, when `done` of the run has passed. Returns the parts of the loss."""
        self.updates += 1
        batch = {
            name: torch.from_numpy(examples[name].copy()).to(self._device, torch.float32)
            for name in examples.dtype.names or ()
        }
        planes = batch["planes"].view(-1, *self.network.layout.shape)
        parts = losses(self.network(planes, self._bfloat16), batch)
        self.network.zero_grad()
        torch.stack([self._weights[name] * part for name, part in parts.items()]).sum().backward()  # type: ignore[no-untyped-call]
        for optimizer in self._optimizers:
            optimizer.param_groups[0]["lr"] = optimizer.defaults["lr"] * self._pace(done)
            optimizer.step()
        share = max(self._recipe.averaging, 10 / (10 + self.updates))
        for average, latest in self._averaged:
            average.lerp_(latest, share)
        return {name: part.item() for name, part in parts.items() if self._weights[name]}

    def _pace(self, done: float) -> float:
        if self._recipe.optimizer == "sgd":
            return 0.1 ** ((done > 4 / 7) + (done > 6 / 7))
        return min(1, self.updates / _WARM_UP) * (1 - 0.92 * done)

    def snapshot(self) -> dict[str, Tensor]:
        """All that `restore` needs."""
        tensors = {"updates": torch.tensor(self.updates)}
        tensors |= self.network.state_dict(prefix="network.")
        tensors |= self.average.state_dict(prefix="average.")
        for number, optimizer in enumerate(self._optimizers):
            for index, state in optimizer.state_dict()["state"].items():
                tensors |= {f"{number}.{index}.{name}": value for name, value in state.items()}
        return {name: tensor.cpu().contiguous() for name, tensor in tensors.items()}

    def restore(self, tensors: Mapping[str, Tensor]) -> None:
        self.updates = int(tensors["updates"])
        self.network.load_state_dict(_under("network.", tensors))
        self.average.load_state_dict(_under("average.", tensors))
        for number, optimizer in enumerate(self._optimizers):
            count = len(optimizer.param_groups[0]["params"])
            state = {index: _under(f"{number}.{index}.", tensors) for index in range(count)}
            optimizer.load_state_dict(optimizer.state_dict() | {"state": state})


class Muon(torch.optim.Optimizer):
    """Momentum, orthogonalised (Jordan et al. 2024), for convolutions that are then normalised.

    Their scale means nothing, so it is held: `lr` is a step's size relative to the weights.
    """

    def __init__(self, weights: Iterable[Tensor], lr: float, momentum: float = 0.9) -> None:
        super().__init__(weights, {"lr": lr, "momentum": momentum})

    def step(self, closure: Callable[[], float] | None = None) -> Any:
        (group,) = self.param_groups
        for weight in group["params"]:
            momentum = self.state[weight].setdefault("momentum", torch.zeros_like(weight))
            momentum.lerp_(weight.grad, 1 - group["momentum"])
            change = _orthogonalise(weight.grad.lerp(momentum, group["momentum"]).flatten(1))
            size = weight.data.norm()
            weight.data -= group["lr"] * size * _unit(change).view(weight.shape)
            weight.data *= size / weight.data.norm()


def _orthogonalise(matrix: Tensor) -> Tensor:
    """Brings the singular values near 1, by Newton-Schulz steps with Muon's coefficients."""
    matrix = _unit(matrix)
    for _ in range(5):
        gram = matrix @ matrix.T
        polynomial = torch.addmm(gram, gram, gram, beta=-4.775, alpha=2.0315)
        matrix = torch.addmm(matrix, polynomial, matrix, beta=3.4445)
    return matrix


def _unit(matrix: Tensor) -> Tensor:
    return functional.normalize(matrix, dim=(0, 1))  # type: ignore[arg-type]


def _optimizers(network: Network, recipe: Recipe) -> list[torch.optim.Optimizer]:
    rate, weights = recipe.learning_rate, list(network.parameters())
    if recipe.optimizer == "sgd":
        # Weight decay of 2c is the gradient of the loss's term c |theta|^2.
        return [torch.optim.SGD(weights, rate, momentum=0.9, weight_decay=2 * L2)]
    others = [weight for weight in weights if weight.ndim < 4]
    return [
        Muon([weight for weight in weights if weight.ndim == 4], rate),
        torch.optim.AdamW(others, _ADAM_SHARE * rate, (0.9, 0.99), weight_decay=0.01, fused=True),
    ]


def _under(prefix: str, tensors: Mapping[str, Tensor]) -> dict[str, Tensor]:
    names = (name for name in tensors if name.startswith(prefix))
    return {name.removeprefix(prefix): tensors[name] for name in names}
