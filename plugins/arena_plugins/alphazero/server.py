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

from arena_plugins.alphazero.evaluator import Images, Opinions, Predictor
from arena_plugins.alphazero.layout import Layout
from arena_plugins.alphazero.network import Network


def _tray_type(layout: Layout, capacity: int) -> np.dtype[Any]:
    depth, rows, columns = layout.shape
    return np.dtype(
        [
            ("logits", "f4", (capacity, layout.game.actions)),
            ("values", "f4", (capacity,)),
            ("images", layout.plane_type, (capacity, rows, columns, depth)),
        ]
    )


def _open_tray(descriptor: int, tray_type: np.dtype[Any]) -> Any:
    return np.frombuffer(mmap(descriptor, tray_type.itemsize), tray_type)[0]


@dataclass(frozen=True)
class Client:
    """Stands in for a `Predictor`, in a child process that inherits the two descriptors."""

    tray_type: np.dtype[Any]
    descriptors: tuple[int, int]

    @cached_property
    def _ends(self) -> tuple[Connection, Any]:
        pipe, memory = self.descriptors
        return Connection(pipe), _open_tray(memory, self.tray_type)

    def __call__(self, images: Images) -> Opinions:
        (pipe, tray), count = self._ends, len(images)
        tray["images"][:count] = images
        pipe.send(count)
        if failure := pipe.recv():
            raise RuntimeError(failure)
        return tray["logits"][:count].copy(), tray["values"][:count].copy()

    def release(self) -> None:
        """In the parent, once the child has started."""
        for descriptor in self.descriptors:
            os.close(descriptor)


class Server:
    """A thread that answers all the clients that wait, as one batch. It ends when they have."""

    def __init__(self, network: Network, clients: int, capacity: int) -> None:
        self.weights: Mapping[str, NDArray[Any]] | None = None
        """Set this, and the next batch is answered with them."""
        self.clients: list[Client] = []
        self._predict = Predictor(network)
        self._loaded: object = None
        self._trays: dict[Connection, Any] = {}
        tray_type = _tray_type(network.layout, capacity)
        for _ in range(clients):
            ours, theirs = Pipe()
            with theirs, TemporaryFile() as memory:
                memory.write(bytes(tray_type.itemsize))
                memory.flush()
                self._trays[ours] = _open_tray(memory.fileno(), tray_type)
                descriptors = os.dup(theirs.fileno()), os.dup(memory.fileno())
            self.clients.append(Client(tray_type, descriptors))
        # On a stream of its own, it need not wait for the learner.
        stream = torch.cuda.Stream(network.device) if network.device.type == "cuda" else None  # type: ignore[no-untyped-call]
        self._thread = Thread(target=self._serve, args=[stream], daemon=True)
        self._thread.start()

    def join(self) -> None:
        self._thread.join()

    def _serve(self, stream: torch.cuda.Stream | None) -> None:
        if stream is not None:
            torch.cuda.set_stream(stream)
        while self._trays:
            counts = self._requests()
            try:
                self._answer([self._trays[pipe] for pipe in counts], list(counts.values()))
                failure = None
            except Exception as error:
                failure = str(error) or repr(error)
            for pipe in counts:
                with suppress(ConnectionError):
                    pipe.send(failure)

    def _requests(self) -> dict[Connection, int]:
        counts = {}
        for pipe in cast(list[Connection], wait(self._trays)):
            try:
                counts[pipe] = pipe.recv()
            except (EOFError, ConnectionError):
                del self._trays[pipe]
                pipe.close()
        return counts

    def _answer(self, trays: Sequence[Any], counts: Sequence[int]) -> None:
        if not trays:
            return
        if (weights := self.weights) and weights is not self._loaded:
            self._predict.load(weights)
            self._loaded = weights
        requests = list(zip(trays, counts, strict=True))
        logits, values = self._predict(*(tray["images"][:count] for tray, count in requests))
        for tray, count in requests:
            tray["logits"][:count], logits = logits[:count], logits[count:]
            tray["values"][:count], values = values[:count], values[count:]
