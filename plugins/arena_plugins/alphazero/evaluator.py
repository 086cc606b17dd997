"""Evaluates a search's leaves with the network, in the fastest form that the device supports."""

from collections.abc import Callable, Mapping
from typing import Any, Final, TypeAlias

import numpy as np
import torch
from numpy.typing import NDArray

from arena_plugins.alphazero.cuda import BATCH_STEP, MAX_BATCH, CudaNetwork
from arena_plugins.alphazero.layout import GameLayout
from arena_plugins.alphazero.network import PolicyValueNetwork
from arena_plugins.alphazero.quantized import Int8Network
from arena_plugins.precision import has_quick_int8

Images: TypeAlias = NDArray[Any]
"""Network inputs as `[position, row, column, plane]`, with the layout's `plane_type`."""
PolicyValue: TypeAlias = tuple[NDArray[np.float32], NDArray[np.float32]]
"""A network's outputs: `logits[position, action]` and `values[position]`."""

_CPU_BATCH_LIMITS: Final = 4, 128
"""On a CPU, batches are padded to a multiple of the first number, and split at the second.

oneDNN compiles a kernel for each batch size, and larger batches overflow the cache.
"""


class Predictor:
    """Runs a network on NumPy arrays: in float16 on a GPU, and on a CPU in int8 or float32."""

    def __init__(self, network: PolicyValueNetwork) -> None:
        self.network, device = network.eval(), network.device
        self._step, self._max_batch = (
            _CPU_BATCH_LIMITS if device.type == "cpu" else (BATCH_STEP, MAX_BATCH)
        )
        self._optimised: CudaNetwork | Int8Network | None = None
        if device.type == "cuda":
            self._optimised = CudaNetwork(network)
        elif network.layout.binary and has_quick_int8(device):
            self._optimised = Int8Network(network)

    def load(self, weights: Mapping[str, NDArray[Any]]) -> None:
        self.network.load(weights)
        if self._optimised:
            self._optimised.refresh()

    @torch.inference_mode()
    def __call__(self, *parts: Images) -> PolicyValue:
        """Evaluates all the given arrays of images as one batch, in order."""
        count = sum(map(len, parts))
        padding = np.zeros((-count % self._step, *parts[0].shape[1:]), parts[0].dtype)
        images = torch.from_numpy(np.concatenate([*parts, padding])).permute(0, 3, 1, 2)
        logits = np.empty((len(images), self.network.layout.game.actions), np.float32)
        values = np.empty(len(images), np.float32)
        for start in range(0, count, self._max_batch):
            rows = slice(start, start + self._max_batch)
            prediction = (self._optimised or self.network)(images[rows])
            torch.from_numpy(logits[rows]).copy_(prediction.logits)
            torch.from_numpy(values[rows]).copy_(prediction.values)
        return logits[:count], values[:count]


class LeafEvaluator:
    """Evaluates a search's leaves, showing the network each batch in a random symmetry."""

    def __init__(
        self, layout: GameLayout, predict: Callable[[Images], PolicyValue], rng: np.random.Generator
    ) -> None:
        self.positions = 0
        """The number of positions evaluated so far."""
        self._predict, self._rng, self._plane_type = predict, rng, layout.plane_type
        starts = np.arange(layout.shape[0]) * layout.cells
        # For each symmetry: the indices that transform the board and move the planes to the last
        # axis in one step, and the indices that map the resulting logits back.
        self._views = [
            ((cells[:, None] + starts).ravel(), np.argsort(actions))
            for cells, actions in layout.symmetries
        ]

    def __call__(self, planes: NDArray[np.float32]) -> PolicyValue:
        """Takes `planes[position, plane, row, column]`, and gives logits in the game's order."""
        count, depth, rows, columns = planes.shape
        self.positions += count
        order, image_of = self._views[self._rng.integers(len(self._views))]
        images = planes.astype(self._plane_type, copy=False).reshape(count, -1).take(order, 1)
        logits, values = self._predict(images.reshape(count, rows, columns, depth))
        return logits.take(image_of, 1), values
