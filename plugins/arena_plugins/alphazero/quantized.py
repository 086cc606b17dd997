"""The network in 8-bit integers, for processors that are quick at them."""

from typing import Any, Final, cast

import torch
from torch import Tensor

from arena_plugins.alphazero.network import CEILING, GEOMETRY, Layer, Network, Prediction, by_cell

_STEP: Final = CEILING / 255
_USUAL_BATCH: Final = 128
_NO_ACTIVATION: Final[tuple[Any, ...]] = ("none", [], "")


class ByteNetwork:
    """A network whose trunk works on bytes. A byte's own limits stand in for the activation's."""

    def __init__(self, network: Network) -> None:
        self._network = network
        self.refresh()

    def refresh(self) -> None:
        network, board = self._network, self._network.layout.shape[1:]
        self._stem = _ByteLayer(network.stem, 1.0, board)
        self._layers = [_ByteLayer(layer, _STEP, board) for layer in network.all_layers[1:]]
        self._overview = network.overview.weight.detach()
        # The half rounds where the cast to bytes would truncate.
        self._overview_bias = network.overview.bias.detach() / _STEP + 0.5

    def __call__(self, planes: Tensor) -> Prediction:
        features, blocks = self._stem(planes), self._network.blocks
        for block in range(blocks):
            if block == blocks // 2:
                cells = by_cell(features).float()
                news = torch.nn.functional.linear(
                    cells.mean(1), self._overview, self._overview_bias
                )
                by_cell(features).copy_(cells.add_(news[:, None]).clamp_(0, 255).int())
            features = self._layers[2 * block + 1](self._layers[2 * block](features), features)
        return self._network.heads(by_cell(features).float().mul_(_STEP))


class _ByteLayer:
    """A `Layer` as one oneDNN call, with a scale for each output."""

    def __init__(self, layer: Layer, input_step: float, board: tuple[int, int]) -> None:
        weight, bias = layer.folded()
        steps = weight.abs().amax((1, 2, 3)).clamp_min(1e-12) / 127
        whole = (weight / steps[:, None, None, None]).round().to(torch.int8).contiguous()
        # Packed for no shape in particular, the weights would be packed again at every call.
        shape = [_USUAL_BATCH, weight.shape[1], *board]
        packed = torch.ops.onednn.qconv_prepack(whole, steps, input_step, 0, *GEOMETRY, shape)
        self._weights = (input_step, 0, packed, steps, torch.zeros_like(steps, dtype=torch.int64))
        self._rest = (bias, *GEOMETRY, _STEP, 0, None)
        self._convolve = torch.ops.onednn.qconv2d_pointwise

    def __call__(self, planes: Tensor, skip: Tensor | None = None) -> Tensor:
        """The result is written over `skip`, if there is one."""
        if skip is None:
            arguments = (*self._weights, *self._rest, *_NO_ACTIVATION)
            return cast(Tensor, self._convolve.default(planes, *arguments))
        arguments = (*self._weights, skip, *self._rest, _STEP, 0, "sum", 1.0, *_NO_ACTIVATION)
        return cast(Tensor, self._convolve.binary(planes, *arguments))
