"""Runs a network on a search's leaves, in the form that its device is quickest at."""

from collections.abc import Mapping
from typing import Any, Final

import numpy as np
import torch
from numpy.typing import NDArray

from arena_plugins.alphazero.cuda import CudaNetwork
from arena_plugins.alphazero.network import Network
from arena_plugins.alphazero.quantized import ByteNetwork
from arena_plugins.precision import has_quick_bytes

_CHUNK: Final = 128
"""The positions whose activations fit a core's cache."""


class Evaluator:
    """Takes planes, and gives logits and values. Each batch is seen in a random symmetry."""

    def __init__(self, network: Network, rng: np.random.Generator) -> None:
        layout, device = network.layout, network.device
        self.positions = 0
        """How many it has evaluated."""
        self.network, self._rng = network.eval(), rng
        self._quick: CudaNetwork | ByteNetwork | None = None
        if device.type == "cuda":
            self._quick = CudaNetwork(network)
        elif layout.binary and has_quick_bytes(device):
            self._quick = ByteNetwork(network)
        self._is_on_cpu = device.type == "cpu"
        self._kind = np.uint8 if layout.binary else np.float32
        starts = np.arange(layout.shape[0]) * layout.cells
        # One gather both turns the board and puts channels last.
        self._views = [
            ((cells[:, None] + starts).ravel(), np.argsort(actions))
            for cells, actions in layout.symmetries
        ]

    def load(self, weights: Mapping[str, NDArray[Any]]) -> None:
        self.network.load(weights)
        if self._quick:
            self._quick.refresh()

    @torch.inference_mode()
    def __call__(self, planes: NDArray[np.float32]) -> tuple[NDArray[Any], NDArray[Any]]:
        count, depth, rows, columns = planes.shape
        self.positions += count
        order, image_of = self._views[self._rng.integers(len(self._views))]
        flat = np.zeros((self._padded(count), order.size), self._kind)
        flat[:count] = planes.reshape(count, -1)
        images = torch.from_numpy(flat.take(order, 1)).view(-1, rows, columns, depth)
        images = images.permute(0, 3, 1, 2)
        chunks = torch.split(images, _CHUNK) if self._is_on_cpu else (images,)
        parts = [(self._quick or self.network)(chunk) for chunk in chunks]
        logits = torch.cat([part.logits for part in parts]).numpy(force=True)
        values = torch.cat([part.values for part in parts]).numpy(force=True)
        return logits[:count].take(image_of, 1), values[:count]

    def _padded(self, count: int) -> int:
        """Each size of batch is compiled or recorded anew, so there are only a few."""
        step = 4 if self._is_on_cpu else max(64, 1 << count.bit_length() >> 4)
        return count + -count % step
