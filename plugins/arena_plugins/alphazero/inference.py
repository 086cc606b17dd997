"""Lends one process's GPU to the self-play in others.

With a share of the GPU each, they would need gigabytes of it each, and lose half of its time to
switching. Batches go through shared memory, and only their sizes through a pipe.
"""

import os
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from mmap import mmap
from multiprocessing import Pipe
from multiprocessing.connection import Connection, wait
from tempfile import TemporaryFile
from threading import Thread
from typing import Any, cast

import numpy as np
import torch
from numpy.typing import NDArray

from arena_plugins.alphazero.evaluator import Images, PolicyValue, Predictor
from arena_plugins.alphazero.layout import GameLayout
from arena_plugins.alphazero.network import PolicyValueNetwork


def _buffer_type(layout: GameLayout, capacity: int) -> np.dtype[Any]:
    depth, rows, columns = layout.shape
    return np.dtype(
        [
            ("logits", "f4", (capacity, layout.game.actions)),
            ("values", "f4", (capacity,)),
            ("images", layout.plane_type, (capacity, rows, columns, depth)),
        ]
    )


def _map_buffer(descriptor: int, buffer_type: np.dtype[Any]) -> Any:
    return np.frombuffer(mmap(descriptor, buffer_type.itemsize), buffer_type)[0]


@dataclass(frozen=True)
class InferenceClient:
    """Stands in for a `Predictor`, in a child process that inherits the two descriptors."""

    buffer_type: np.dtype[Any]
    descriptors: tuple[int, int]

    @cached_property
    def _ends(self) -> tuple[Connection, Any]:
        pipe, memory = self.descriptors
        return Connection(pipe), _map_buffer(memory, self.buffer_type)

    def __call__(self, images: Images) -> PolicyValue:
        (pipe, buffer), count = self._ends, len(images)
        buffer["images"][:count] = images
        pipe.send(count)
        if failure := pipe.recv():
            raise RuntimeError(failure)
        return buffer["logits"][:count].copy(), buffer["values"][:count].copy()

    def release(self) -> None:
        """In the parent, once the child has started."""
        for descriptor in self.descriptors:
            os.close(descriptor)


class InferenceServer:
    """A thread that answers all the clients that wait, as one batch. It ends when they have."""

    def __init__(self, network: PolicyValueNetwork, clients: int, capacity: int) -> None:
        self.weights: Mapping[str, NDArray[Any]] | None = None
        """Set this, and the next batch is answered with them."""
        self.clients: list[InferenceClient] = []
        self._predict = Predictor(network)
        self._loaded: object = None
        self._buffers: dict[Connection, Any] = {}
        buffer_type = _buffer_type(network.layout, capacity)
        for _ in range(clients):
            ours, theirs = Pipe()
            with theirs, TemporaryFile() as memory:
                memory.write(bytes(buffer_type.itemsize))
                memory.flush()
                self._buffers[ours] = _map_buffer(memory.fileno(), buffer_type)
                descriptors = os.dup(theirs.fileno()), os.dup(memory.fileno())
            self.clients.append(InferenceClient(buffer_type, descriptors))
        # On a stream of its own, it need not wait for the learner.
        stream = torch.cuda.Stream(network.device) if network.device.type == "cuda" else None  # type: ignore[no-untyped-call]
        self._thread = Thread(target=self._serve, args=[stream], daemon=True)
        self._thread.start()

    def join(self) -> None:
        self._thread.join()

    def _serve(self, stream: torch.cuda.Stream | None) -> None:
        if stream is not None:
            torch.cuda.set_stream(stream)
        while self._buffers:
            counts = self._requests()
            try:
                self._answer([self._buffers[pipe] for pipe in counts], list(counts.values()))
                failure = None
            except Exception as error:
                failure = str(error) or repr(error)
            for pipe in counts:
                with suppress(ConnectionError):
                    pipe.send(failure)

    def _requests(self) -> dict[Connection, int]:
        counts = {}
        for pipe in cast(list[Connection], wait(self._buffers)):
            try:
                counts[pipe] = pipe.recv()
            except (EOFError, ConnectionError):
                del self._buffers[pipe]
                pipe.close()
        return counts

    def _answer(self, buffers: Sequence[Any], counts: Sequence[int]) -> None:
        if not buffers:
            return
        if (weights := self.weights) and weights is not self._loaded:
            self._predict.load(weights)
            self._loaded = weights
        requests = list(zip(buffers, counts, strict=True))
        logits, values = self._predict(*(buffer["images"][:count] for buffer, count in requests))
        for buffer, count in requests:
            buffer["logits"][:count], logits = logits[:count], logits[count:]
            buffer["values"][:count], values = values[:count], values[count:]
