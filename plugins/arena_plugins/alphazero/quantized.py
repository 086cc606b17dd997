"""Runs the network's trunk in 8-bit integers, on processors that have instructions for them."""

import torch
from torch import Tensor

from arena_plugins.alphazero.fused_layers import ACTIVATION_SCALE, Int8Layer
from arena_plugins.alphazero.network import PolicyValueNetwork, Prediction, by_cell


class Int8Network:
    """A network for inference, quantised after training (Jacob et al. 2018).

    Activations from 0 to `MAX_ACTIVATION` map to 0 to 255, so saturating a uint8 applies the
    activation function at no cost. The heads stay in float32.
    """

    def __init__(self, network: PolicyValueNetwork) -> None:
        self._network = network
        self.refresh()

    def refresh(self) -> None:
        """Quantises the network's current weights."""
        network, board = self._network, self._network.layout.shape[1:]
        self._stem = Int8Layer(network.stem, 1.0, board)
        self._layers = [
            Int8Layer(layer, ACTIVATION_SCALE, board) for layer in network.all_layers[1:]
        ]
        self._overview = network.overview.weight.detach()
        # Adding 0.5 makes the later cast to integers round, where it would truncate.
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
