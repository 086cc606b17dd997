"""The replay window: the latest examples, sampled in random symmetries."""

import zlib
from collections import deque
from pathlib import Path
from typing import Any, Final, TypeAlias

import numpy as np
import psutil
import safetensors.numpy
from numpy.typing import NDArray

import arena
from arena_plugins.alphazero.layout import Layout

Examples: TypeAlias = NDArray[Any]
"""An array of `example_type`."""

_FIRST_WINDOW: Final = 4000
_GROWTH: Final = 0.2
"""The window takes in this share of all the examples so far: early ones go stale soonest."""


def example_type(layout: Layout) -> np.dtype[Any]:
    """A position and its targets, from the side of the seat to move."""
    return np.dtype(
        [
            ("planes", layout.plane_type, (layout.shape[0], layout.cells)),
            ("policy", "f2", (layout.game.actions,)),
            ("value", "f4"),
            ("reply", "i4"),  # The next move played; -1 after the last.
            ("owners", "i1", (layout.cells,)),
        ]
    )


def pack(examples: Examples) -> bytes:
    """Whoever makes examples compresses them, so that the learner's checkpoints cost little."""
    return zlib.compress(examples.tobytes(), 1)


class Replay:
    def __init__(self, layout: Layout, capacity: int) -> None:
        needed, memory = capacity * example_type(layout).itemsize, psutil.virtual_memory().total
        if needed > memory:
            raise arena.UsageError(
                f"replay={capacity} needs {needed / 1e9:,.1f} GB, and this machine has "
                f"{memory / 1e9:,.1f}: choose a smaller one"
            )
        self.total = 0
        """How many examples it has ever been given."""
        self._type = example_type(layout)
        # NumPy copies rows of bytes several times faster than records.
        self._ring = np.zeros((capacity, self._type.itemsize), np.uint8)
        self._cells, self._actions = map(np.array, zip(*layout.symmetries, strict=True))
        # The last column keeps "no reply" as it is.
        self._images = np.pad(np.argsort(self._actions), ((0, 0), (0, 1)), constant_values=-1)
        self._packets: deque[tuple[int, bytes]] = deque()

    def __len__(self) -> int:
        return min(self.total, len(self._ring), _FIRST_WINDOW + int(_GROWTH * self.total))

    def add(self, packet: bytes) -> None:
        examples = np.frombuffer(zlib.decompress(packet), np.uint8).reshape(-1, self._type.itemsize)
        self._packets.append((self.total, packet))
        self._ring[(self.total + np.arange(len(examples))) % len(self._ring)] = examples
        self.total += len(examples)
        while len(self._packets) > 1 and self._packets[1][0] <= self.total - len(self):
            self._packets.popleft()

    def sample(self, count: int, rng: np.random.Generator) -> Examples:
        places = (self.total - 1 - rng.choice(len(self), count)) % len(self._ring)
        batch: Examples = self._ring.take(places, 0).view(self._type)[:, 0]
        shares = np.array_split(batch, len(self._cells))
        for turn, share in zip(rng.permutation(len(shares)), shares, strict=True):
            cells, actions = self._cells[turn], self._actions[turn]
            for name, order in (("planes", cells), ("owners", cells), ("policy", actions)):
                share[name] = share[name].take(order, -1)
            share["reply"] = self._images[turn, share["reply"]]
        return batch

    def save(self, path: Path) -> None:
        packets = {str(first): np.frombuffer(data, np.uint8) for first, data in self._packets}
        path.write_bytes(safetensors.numpy.save(packets))

    def restore(self, path: Path) -> None:
        packets = safetensors.numpy.load_file(path)
        for first in sorted(map(int, packets)):
            self.total = first
            self.add(packets[str(first)].tobytes())
