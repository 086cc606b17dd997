"""The Q-networks."""

from collections.abc import Mapping
from typing import Any, Final

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

import arena
from arena_plugins.dqn import histograms
from arena_plugins.dqn.recipes import ARCHITECTURES, STACK, Hyperparameters, frame_shape

_DENSE_WIDTH: Final = 128


class QNetwork(nn.Module):
    """Values every action, from vectors or from frames shaped (batch, rows, columns, `STACK`)."""

    background: Tensor
    """The mean input, which is subtracted from every input."""
    spread: Tensor
    """The standard deviation of each number of a vector input."""

    def __init__(self, game: arena.GameSpec, settings: Hyperparameters) -> None:
        super().__init__()
        self._architecture = architecture = ARCHITECTURES.get(settings.network)
        self._duelling = settings.duelling
        self._bins = histograms.BINS if settings.distributional else 1
        frame = frame_shape(game, settings.network)
        self.convolutions = nn.Sequential()
        if architecture:
            channels, side, hidden = STACK, architecture.side, architecture.hidden
            for width, kernel, stride in architecture.convolutions:
                self.convolutions.append(nn.Conv2d(channels, width, kernel, stride))
                self.convolutions.append(nn.ReLU(inplace=True))
                channels, side = width, (side - kernel) // stride + 1
            self.convolutions.to(memory_format=torch.channels_last)  # type: ignore[call-overload]
            features, self.dense = channels * side * side, nn.Sequential()
            if architecture.centred:
                self.register_buffer("background", torch.zeros(*frame, STACK))
        else:
            features = hidden = _DENSE_WIDTH
            self.dense = nn.Sequential(nn.Linear(frame[0], features), nn.ReLU())
            self.register_buffer("background", torch.zeros(frame))
            self.register_buffer("spread", torch.ones(frame))
        self.dense.extend([nn.Linear(features, hidden), nn.ReLU()])
        self.head = nn.Linear(hidden, (game.actions + self._duelling) * self._bins)

    def arrays(self) -> dict[str, NDArray[Any]]:
        """Returns the weights as numpy arrays, for a weights file."""
        return {name: tensor.cpu().numpy() for name, tensor in self.state_dict().items()}

    def load_arrays(self, arrays: Mapping[str, NDArray[Any]]) -> None:
        """Replaces the weights with those from a weights file."""
        self.load_state_dict({name: torch.tensor(array) for name, array in arrays.items()})

    def calibrate(self, inputs: Tensor) -> None:
        """Centres the inputs on a sample's mean, so that what changes stands out from the start."""
        if not self._architecture:
            spread = inputs.std(0)
            self.background.copy_(inputs.mean(0))
            self.spread.copy_(torch.where(spread > 1e-3, spread, 1.0))
        elif self._architecture.centred:
            self.background.copy_(inputs.float().mean((0, 3)).round().unsqueeze(-1))

    def forward(self, inputs: Tensor, precision: torch.dtype = torch.float32) -> Tensor:
        """Returns the value of each action, shaped (batch, actions)."""
        return self.values(self.outputs(inputs, precision))

    def outputs(self, inputs: Tensor, precision: torch.dtype = torch.float32) -> Tensor:
        """Returns the logits of each action's histogram, shaped (batch, actions, bins).

        A network that is not distributional has one bin, which holds the value itself.
        """
        with torch.autocast(inputs.device.type, torch.bfloat16, precision is torch.bfloat16):
            if self._architecture:
                pixels = _convert(inputs, precision)
                if self._architecture.centred:
                    # Given two types, torch would make float32 copies of the whole batch.
                    offset = (self.background / -32).to(precision)
                    torch.add(offset, pixels, alpha=1 / 32, out=pixels)
                else:
                    pixels.mul_(1 / 255)
                maps = self.convolutions(pixels.permute(0, 3, 1, 2))
                inputs = maps.permute(0, 2, 3, 1).flatten(1)
            else:
                inputs = (inputs - self.background) / self.spread
            features = self.dense(inputs)
        # Actions' values differ by less than bfloat16 can resolve, so the head is always float32.
        outputs: Tensor = self.head(features.float()).view(len(features), -1, self._bins)
        if not self._duelling:
            return outputs
        advantages = outputs[:, 1:]
        return advantages + (outputs[:, :1] - advantages.mean(1, keepdim=True))

    def values(self, outputs: Tensor) -> Tensor:
        """Converts the result of `outputs` to the value of each action."""
        return histograms.decode(outputs) if self._bins > 1 else outputs.squeeze(-1)


def _convert(pixels: Tensor, precision: torch.dtype) -> Tensor:
    if pixels.is_cpu and precision is torch.float32:  # numpy does this five times as fast.
        return torch.from_numpy(pixels.numpy().astype(np.float32))
    return pixels.to(precision)
