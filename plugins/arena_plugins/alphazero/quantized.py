"""The network in 8-bit integers, for processors that are quick at them."""

import torch
from torch import Tensor

from arena_plugins.alphazero.fused_layers import ACTIVATION_SCALE, Int8Layer
from arena_plugins.alphazero.network import PolicyValueNetwork, Prediction, by_cell


class Int8Network:
    """A network whose trunk works on bytes. A byte's own limits stand in for the activation's."""

    def __init__(self, network: PolicyValueNetwork) -> None:
        self._network = network
        self.refresh()

    def refresh(self) -> None:
        network, board = self._network, self._network.layout.shape[1:]
        self._stem = Int8Layer(network.stem, 1.0, board)
        self._layers = [
            Int8Layer(layer, ACTIVATION_SCALE, board) for layer in network.all_layers[1:]
        ]
        self._overview = network.overview.weight.detach()
        # The half rounds where the cast to bytes would truncate.
        self._overview_bias = network.overview.bias.detach() / ACTIVATION_SCALE + 0.5

    def __call__(self, planes: Tensor) -> Prediction:
        features, blocks = self._stem(planes), self._network.blocks
        for block in range(blocks):
            if block == blocks // 2:
                cells = by_cell(features).float()
                global_bias = torch.nn.functional.linear(
                    cells.mean(1), self._overview, self._overview_bias
                )
                by_cell(features).copy_(cells.add_(global_bias[:, None]).clamp_(0, 255).int())
            features = self._layers[2 * block + 1](self._layers[2 * block](features), features)
        return self._network.heads(by_cell(features).float().mul_(ACTIVATION_SCALE))
