"""What turns gradients into steps, in each recipe."""

from collections.abc import Callable, Iterable
from typing import Any, Final

import torch
from torch import Tensor
from torch.nn import functional

from arena_plugins.alphazero.network import PolicyValueNetwork
from arena_plugins.alphazero.recipes import AlphaZeroRecipe

L2: Final = 1e-4
"""The paper's c."""
_ADAM_SHARE: Final = 0.4
"""The learning rate of the heads and the normalisations, as a share of the convolutions'."""


def optimizers(network: PolicyValueNetwork, recipe: AlphaZeroRecipe) -> list[torch.optim.Optimizer]:
    rate, weights = recipe.learning_rate, list(network.parameters())
    if recipe.optimizer == "sgd":
        # Weight decay of 2c is the gradient of the loss's term c |theta|^2.
        return [torch.optim.SGD(weights, rate, momentum=0.9, weight_decay=2 * L2)]
    stem, *trunk = (layer.conv.weight for layer in network.all_layers)
    others = [weight for weight in weights if weight.ndim < 4]
    return [
        Muon([stem], rate),
        Muon(trunk, rate),
        torch.optim.AdamW(others, _ADAM_SHARE * rate, (0.9, 0.99), weight_decay=0.01, fused=True),
    ]


class Muon(torch.optim.Optimizer):
    """Momentum, orthogonalised (Jordan et al. 2024), for convolutions that are then normalised.

    Their scale means nothing, so it is held: `lr` is a step's size relative to the weights.
    They have one shape, and step as one stack.
    """

    def __init__(self, weights: Iterable[Tensor], lr: float, momentum: float = 0.9) -> None:
        super().__init__(weights, {"lr": lr, "momentum": momentum})

    @torch.no_grad()
    def step(self, closure: Callable[[], float] | None = None) -> Any:
        (group,) = self.param_groups
        weights = group["params"]
        gradients = torch.stack([weight.grad for weight in weights]).flatten(2)
        momentum = self.state[weights[0]].setdefault("momentum", torch.zeros_like(gradients))
        momentum.lerp_(gradients, 1 - group["momentum"])
        changes = _unit_norm(_orthogonalise(gradients.lerp(momentum, group["momentum"])))
        before = torch.stack(weights).flatten(2)
        after = _unit_norm(_unit_norm(before) - group["lr"] * changes) * before.norm(
            2, (1, 2), keepdim=True
        )
        for weight, matrix in zip(weights, after, strict=True):
            weight.copy_(matrix.view(weight.shape))


def _orthogonalise(matrices: Tensor) -> Tensor:
    """Brings the singular values near 1, by Newton-Schulz steps with Muon's coefficients."""
    matrices = _unit_norm(matrices)
    for _ in range(5):
        gram = matrices @ matrices.mT
        polynomial = torch.baddbmm(gram, gram, gram, beta=-4.775, alpha=2.0315)
        matrices = torch.baddbmm(matrices, polynomial, matrices, beta=3.4445)
    return matrices


def _unit_norm(matrices: Tensor) -> Tensor:
    return functional.normalize(matrices, dim=(1, 2))  # type: ignore[arg-type]
