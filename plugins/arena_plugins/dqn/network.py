"""The Q-networks."""

from collections.abc import Mapping
from typing import Any, Final

import torch
from numpy.typing import NDArray
from torch import Tensor, nn

import arena
from arena_plugins.dqn.recipes import DESIGNS, STACK, Recipe, frame_shape

_DENSE_WIDTH: Final = 128


class QNetwork(nn.Module):
    """Values every action, from vectors or from frames shaped (batch, rows, columns, `STACK`)."""

    background: Tensor
    spread: Tensor

    def __init__(self, game: arena.GameSpec, recipe: Recipe) -> None:
        super().__init__()
        self.kind = kind = recipe.network
        self.duelling = recipe.duelling
        frame = frame_shape(game, kind)
        self.convolutions = nn.Sequential()
        if kind == "dense":
            features = hidden = _DENSE_WIDTH
            self.dense = nn.Sequential(nn.Linear(frame[0], features), nn.ReLU())
            self.register_buffer("background", torch.zeros(frame))
            self.register_buffer("spread", torch.ones(frame))
        else:
            channels, side, hidden = STACK, frame[0], DESIGNS[kind].hidden
            for width, kernel, stride in DESIGNS[kind].convolutions:
                self.convolutions.append(nn.Conv2d(channels, width, kernel, stride))
                self.convolutions.append(nn.ReLU(inplace=True))
                channels, side = width, (side - kernel) // stride + 1
            self.convolutions.to(memory_format=torch.channels_last)  # type: ignore[call-overload]
            features, self.dense = channels * side * side, nn.Sequential()
        self.dense.append(nn.Linear(features, hidden))
        if kind == "small":
            self.register_buffer("background", torch.zeros(*frame, STACK, dtype=torch.bfloat16))
        self.dense.append(nn.ReLU())
        self.head = nn.Linear(hidden, game.actions + self.duelling)

    def arrays(self) -> dict[str, NDArray[Any]]:
        """The weights, for a file."""
        return {name: tensor.float().cpu().numpy() for name, tensor in self.state_dict().items()}

    def load_arrays(self, arrays: Mapping[str, NDArray[Any]]) -> None:
        """Takes the weights from a file."""
        self.load_state_dict({name: torch.tensor(array) for name, array in arrays.items()})

    def calibrate(self, inputs: Tensor) -> None:
        """Centres the inputs on a sample's mean, so that what changes stands out from the start."""
        if self.kind == "small":
            self.background.copy_(inputs.float().mean((0, 3)).round().unsqueeze(-1))
        elif self.kind == "dense":
            spread = inputs.std(0)
            self.background.copy_(inputs.mean(0))
            self.spread.copy_(torch.where(spread > 1e-3, spread, 1.0))

    def forward(self, inputs: Tensor, precision: torch.dtype = torch.float32) -> Tensor:
        with torch.autocast(inputs.device.type, torch.bfloat16, precision is torch.bfloat16):
            if self.kind == "dense":
                inputs = (inputs - self.background) / self.spread
            else:
                pixels = inputs.to(precision)
                if self.kind == "small":
                    pixels.sub_(self.background).mul_(1 / 32)
                else:
                    pixels.mul_(1 / 255)
                maps = self.convolutions(pixels.permute(0, 3, 1, 2))
                inputs = maps.permute(0, 2, 3, 1).flatten(1)
            features = self.dense(inputs)
        # Actions differ by less than bfloat16 can tell, so the last layer is always exact.
        values: Tensor = self.head(features.float())
        if not self.duelling:
            return values
        advantages = values[:, 1:]
        return values[:, :1] + advantages - advantages.mean(1, keepdim=True)
