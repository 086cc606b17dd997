"""Runs a network on a search's leaves, in 8-bit integers where the processor is quick at them."""

from typing import Any, Final, cast

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from arena_plugins.alphazero.network import CEILING, Layer, Network, Prediction, by_cell
from arena_plugins.precision import has_quick_bytes

_STEP: Final = CEILING / 255
_CHUNK: Final = 128
"""The positions whose activations fit a core's cache."""
_PADDING: Final = 4
"""Batches are rounded up to a multiple of this, because oneDNN compiles for each size."""
_GEOMETRY: Final = ([1, 1], [1, 1], [1, 1], 1)
"""Stride, padding, dilation and groups."""
_NO_ACTIVATION: Final[tuple[Any, ...]] = ("none", [], "")


class Evaluator:
    """Takes planes, and gives logits and values. Each batch is seen in a random symmetry."""

    def __init__(self, network: Network, rng: np.random.Generator) -> None:
        layout = network.layout
        self.positions = 0
        """How many it has evaluated."""
        self.network, self._rng = network.eval(), rng
        self._device = network.value.weight.device
        in_bytes = layout.binary and has_quick_bytes(self._device)
        self._forward = ByteNetwork(network) if in_bytes else network
        self._kind = np.uint8 if in_bytes else np.float32
        starts = np.arange(layout.shape[0]) * layout.cells
        # One gather both turns the board and puts channels last.
        self._views = [
            ((cells[:, None] + starts).ravel(), np.argsort(actions))
            for cells, actions in layout.symmetries
        ]

    @torch.inference_mode()
    def __call__(self, planes: NDArray[np.float32]) -> tuple[NDArray[Any], NDArray[Any]]:
        count, depth, rows, columns = planes.shape
        self.positions += count
        order, image_of = self._views[self._rng.integers(len(self._views))]
        flat = np.zeros((count + -count % _PADDING, order.size), self._kind)
        flat[:count] = planes.reshape(count, -1)
        images = torch.from_numpy(flat.take(order, 1)).view(-1, rows, columns, depth)
        images = images.permute(0, 3, 1, 2).to(self._device)
        chunks = torch.split(images, _CHUNK) if self._device.type == "cpu" else (images,)
        parts = [self._forward(chunk) for chunk in chunks]
        logits = torch.cat([part.logits for part in parts]).numpy(force=True)
        values = torch.cat([part.values for part in parts]).numpy(force=True)
        return logits[:count].take(image_of, 1), values[:count]


class ByteNetwork:
    """A network whose trunk works on bytes. A byte's own limits stand in for the activation's."""

    def __init__(self, network: Network) -> None:
        self._network, board = network, network.layout.shape[1:]
        self._stem = _ByteLayer(network.stem, 1.0, board)
        self._layers = [_ByteLayer(cast(Layer, layer), _STEP, board) for layer in network.layers]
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
    """A `Layer` as one oneDNN call: normalisation folded in, and a scale for each output."""

    @torch.no_grad()
    def __init__(self, layer: Layer, input_step: float, board: tuple[int, int]) -> None:
        norm: Any = layer.norm
        gains = norm.weight / torch.sqrt(norm.running_var + norm.eps)
        weight = layer.conv.weight * gains[:, None, None, None]
        steps = weight.abs().amax((1, 2, 3)).clamp_min(1e-12) / 127
        whole = (weight / steps[:, None, None, None]).round().to(torch.int8).contiguous()
        # Packed for no shape in particular, the weights would be packed again at every call.
        shape = [_CHUNK, weight.shape[1], *board]
        packed = torch.ops.onednn.qconv_prepack(whole, steps, input_step, 0, *_GEOMETRY, shape)
        self._weights = (input_step, 0, packed, steps, torch.zeros_like(steps, dtype=torch.int64))
        self._rest = (norm.bias - gains * norm.running_mean, *_GEOMETRY, _STEP, 0, None)
        self._convolve = torch.ops.onednn.qconv2d_pointwise

    def __call__(self, planes: Tensor, skip: Tensor | None = None) -> Tensor:
        """The result is written over `skip`, if there is one."""
        if skip is None:
            arguments = (*self._weights, *self._rest, *_NO_ACTIVATION)
            return cast(Tensor, self._convolve.default(planes, *arguments))
        arguments = (*self._weights, skip, *self._rest, _STEP, 0, "sum", 1.0, *_NO_ACTIVATION)
        return cast(Tensor, self._convolve.binary(planes, *arguments))
