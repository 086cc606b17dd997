"""SOAP (Vyas et al. 2024, arXiv:2409.11321): Adam in the eigenbasis of Shampoo's preconditioner."""

from collections.abc import Iterable
from typing import Final

import torch
from torch import Tensor

_MEAN_DECAY: Final = 0.9
_SQUARE_DECAY: Final = 0.99
_COVARIANCE_DECAY: Final = 0.98
_EPSILON: Final = 1e-7
_COVARIANCE_EVERY: Final = 4
_BASIS_EVERY: Final = 100
_LONGEST_SIDE: Final = 512
"""A longer side of a weight matrix is not rotated, since the cost grows with its square."""


class Soap(torch.optim.Optimizer):
    """Treats each weight as a matrix (outputs, inputs), and runs Adam on its rotated gradient.

    Side 0 is rotated by the eigenvectors of the running mean of G @ G.T, and side 1 by those of
    G.T @ G, where G is the gradient. A bias gets plain Adam.
    """

    def __init__(self, weights: Iterable[Tensor], lr: float) -> None:
        super().__init__(weights, {"lr": lr})

    @torch.no_grad()
    def step(self) -> None:  # type: ignore[override]
        """Updates every weight from its gradient."""
        for group in self.param_groups:
            for weight in group["params"]:
                self._update(weight, group["lr"])

    def _update(self, weight: Tensor, rate: float) -> None:
        assert weight.grad is not None
        gradient, state = _as_matrix(weight.grad), self.state[weight]
        sides = [side for side in (0, 1) if 1 < gradient.shape[side] <= _LONGEST_SIDE]
        sides = sides if weight.ndim > 1 else []
        if not state:
            state["step"] = torch.zeros(())
            state["mean"], state["square"] = torch.zeros_like(gradient), torch.zeros_like(gradient)
            for side in sides:
                state[f"basis{side}"] = torch.eye(gradient.shape[side], device=weight.device)
                state[f"covariance{side}"] = torch.zeros_like(state[f"basis{side}"])
        step = int(state["step"].add_(1))

        rotated = gradient
        for side in sides:
            rotated = _rotate(rotated, state[f"basis{side}"], side)
        state["mean"].lerp_(rotated, 1 - _MEAN_DECAY)
        state["square"].lerp_(rotated.square(), 1 - _SQUARE_DECAY)
        change = state["mean"] / state["square"].add(_EPSILON**2).sqrt_()
        for side in sides:
            change = _rotate(change, state[f"basis{side}"].T, side)
        correction = (1 - _SQUARE_DECAY**step) ** 0.5 / (1 - _MEAN_DECAY**step)
        _as_matrix(weight).sub_(change, alpha=rate * correction)

        for side in sides:
            if step % _COVARIANCE_EVERY == 0:
                rows = gradient.T if side else gradient
                state[f"covariance{side}"].addmm_(rows, rows.T, beta=_COVARIANCE_DECAY)
            if step % _BASIS_EVERY == 2 * _COVARIANCE_EVERY:
                _refresh_basis(state, side)


def _refresh_basis(state: dict[str, Tensor], side: int) -> None:
    """Recomputes one side's eigenvectors, and carries Adam's two moments over to them."""
    covariance = state[f"covariance{side}"].clone()
    # The ridge keeps the solver stable where units that never fire leave rows of zeros.
    covariance /= covariance.diagonal().mean() + 1e-30
    covariance.diagonal().add_(1e-6)
    basis = torch.linalg.eigh(covariance).eigenvectors.contiguous()
    old_to_new = state[f"basis{side}"].T @ basis
    state["mean"] = _rotate(state["mean"], old_to_new, side)
    # As in the paper, second moments are only put in the eigenvalues' order. Rotating them would
    # leak the largest into every direction.
    order = state["square"].sum(1 - side).argsort()
    state["square"] = state["square"].index_select(side, order)
    state[f"basis{side}"] = basis


def _rotate(matrix: Tensor, basis: Tensor, side: int) -> Tensor:
    return matrix @ basis if side else basis.T @ matrix


def _as_matrix(tensor: Tensor) -> Tensor:
    """Returns a view with a row for each output. Convolutions are stored with channels last."""
    return (tensor.permute(0, 2, 3, 1) if tensor.ndim == 4 else tensor).view(len(tensor), -1)
