"""On a GPU, a small network's kernels take longer to launch than to run, so they are recorded."""

from collections.abc import Callable, Sequence
from threading import Lock
from typing import Final, Generic, TypeVar

import torch
from torch import Tensor

from arena_plugins.alphazero.network import CEILING, GEOMETRY, Layer, Network, Prediction, by_cell

Result = TypeVar("Result")

_REHEARSALS: Final = 2
"""Libraries set themselves up in the first calls, which must not be recorded."""
_RECORDING: Final = Lock()
"""Other threads may compute during a recording, but not make one."""


class Recorded(Generic[Result]):
    """Replays a function of tensors as a CUDA graph, one for each batch size.

    It takes tensors from any device. Each call overwrites what the last one returned.
    """

    def __init__(self, function: Callable[..., Result], device: torch.device) -> None:
        self._function, self._device = function, device
        self._memory = torch.cuda.graph_pool_handle()
        self._graphs: dict[int, tuple[torch.cuda.CUDAGraph, list[Tensor], Result]] = {}

    def __call__(self, *inputs: Tensor) -> Result:
        with torch.cuda.device(self._device):
            if len(inputs[0]) not in self._graphs:
                with _RECORDING:
                    self._record(inputs)
            graph, slots, result = self._graphs[len(inputs[0])]
            for slot, tensor in zip(slots, inputs, strict=True):
                slot.copy_(tensor)
            graph.replay()
        return result

    @torch.inference_mode(False)
    def _record(self, inputs: Sequence[Tensor]) -> None:
        slots = [tensor.to(self._device) for tensor in inputs]
        graph, stream = torch.cuda.CUDAGraph(), torch.cuda.Stream()  # type: ignore[no-untyped-call]
        torch.cuda.synchronize()
        with torch.cuda.stream(stream):
            for _ in range(_REHEARSALS):
                self._function(*slots)
        with torch.cuda.graph(graph, self._memory, stream, "thread_local"):
            self._graphs[len(inputs[0])] = graph, slots, self._function(*slots)


class CudaNetwork:
    """A network whose trunk works in float16."""

    def __init__(self, network: Network) -> None:
        self._network = network
        self._layers = [_FusedLayer(layer) for layer in network.all_layers]
        self._recorded = Recorded(self._predict, network.device)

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
