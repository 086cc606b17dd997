"""On a GPU, a small network's kernels take longer to launch than to run, so they are recorded."""

from collections.abc import Callable, Iterable, Sequence
from typing import Final, Generic, TypeVar

import numpy as np
import torch
from torch import Tensor

from arena_plugins.alphazero.network import CEILING, GEOMETRY, Layer, Network, Prediction, by_cell

Result = TypeVar("Result")

_REHEARSALS: Final = 2
"""Libraries set themselves up in the first calls, which must not be recorded."""
BATCH_STEP, MOST_BATCH = 256, 4096
"""A `CudaNetwork` takes batches whose size is a multiple of the one, up to the other."""


class Recorded(Generic[Result]):
    """Replays a function of tensors as a CUDA graph. Each call overwrites the last one's result.

    Every size of batch is recorded now, from the first rows of `examples`, since a recording
    fails if another thread uses the GPU meanwhile.
    """

    def __init__(
        self, function: Callable[..., Result], examples: Sequence[Tensor], sizes: Iterable[int]
    ) -> None:
        self._graphs: dict[int, tuple[torch.cuda.CUDAGraph, list[Tensor], Result]] = {}
        with torch.cuda.device(examples[0].device):
            memory, stream = torch.cuda.graph_pool_handle(), torch.cuda.Stream()  # type: ignore[no-untyped-call]
            # The largest goes first, so that the others fit in its memory.
            for size in sorted(sizes, reverse=True):
                graph, slots = torch.cuda.CUDAGraph(), [example[:size] for example in examples]
                torch.cuda.synchronize()
                with torch.cuda.stream(stream):
                    for _ in range(_REHEARSALS):
                        function(*slots)
                with torch.cuda.graph(graph, memory, stream):
                    self._graphs[size] = graph, slots, function(*slots)

    def __call__(self, *inputs: Tensor) -> Result:
        """Takes tensors from any device."""
        graph, slots, result = self._graphs[len(inputs[0])]
        for slot, tensor in zip(slots, inputs, strict=True):
            slot.copy_(tensor)
        graph.replay()
        return result


class CudaNetwork:
    """A network whose trunk works in float16."""

    def __init__(self, network: Network) -> None:
        self._network = network
        self._layers = [_FusedLayer(layer) for layer in network.all_layers]
        blank = torch.from_numpy(
            np.zeros((MOST_BATCH, *network.layout.shape), network.layout.plane_type)
        )
        blank = blank.to(network.device, memory_format=torch.channels_last)
        self._recorded = Recorded(self._predict, [blank], range(MOST_BATCH, 0, -BATCH_STEP))

    def refresh(self) -> None:
        for layer in self._layers:
            layer.refresh()

    def __call__(self, planes: Tensor) -> Prediction:
        return self._recorded(planes)

    @torch.no_grad()
    def _predict(self, planes: Tensor) -> Prediction:
        with torch.autocast("cuda", torch.float16):
            features = self._network.trunk(planes.half(), self._layers)
        return self._network.heads(by_cell(features).float())


class _FusedLayer:
    """A `Layer` as one cuDNN call and the ceiling."""

    def __init__(self, layer: Layer) -> None:
        self._layer = layer
        self._weight, self._bias = (tensor.half() for tensor in layer.folded())

    def refresh(self) -> None:
        """In place, since a recording reads from fixed addresses."""
        for ours, latest in zip((self._weight, self._bias), self._layer.folded(), strict=True):
            ours.copy_(latest)

    def __call__(self, planes: Tensor, skip: Tensor | None = None) -> Tensor:
        weight, bias = self._weight, self._bias
        if skip is None:
            result = torch.cudnn_convolution_relu(planes, weight, bias, *GEOMETRY)
        else:
            result = torch.cudnn_convolution_add_relu(planes, weight, skip, 1, bias, *GEOMETRY)
        return result.clamp_max_(CEILING)
