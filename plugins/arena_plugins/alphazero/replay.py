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
            ("planes", "u1" if layout.binary else "f4", (layout.shape[0], layout.cells)),
            ("policy", "f2", (layout.game.actions,)),
            ("value", "f4"),
            ("reply", "i4"),  # The next move played; -1 after the last.
            ("owners", "i1", (layout.cells,)),
        ]
    )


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
        self._ring = np.zeros(capacity, example_type(layout))
        self._cells, self._actions = map(np.array, zip(*layout.symmetries, strict=True))
        # The last column keeps "no reply" as it is.
        self._images = np.pad(np.argsort(self._actions), ((0, 0), (0, 1)), constant_values=-1)
        # Each arrival is compressed once, so that a checkpoint has little to do or to write.
        self._packets: deque[tuple[int, bytes]] = deque()

    def __len__(self) -> int:
        return min(self.total, self._ring.size, _FIRST_WINDOW + int(_GROWTH * self.total))

    def add(self, examples: Examples) -> None:
        self._packets.append((self.total, zlib.compress(examples.tobytes(), 1)))
        self._store(examples)
        while len(self._packets) > 1 and self._packets[1][0] <= self.total - len(self):
            self._packets.popleft()

    def _store(self, examples: Examples) -> None:
        self._ring[(self.total + np.arange(examples.size)) % self._ring.size] = examples
        self.total += examples.size

    def sample(self, count: int, rng: np.random.Generator) -> Examples:
        batch: Examples = self._ring[
            (self.total - 1 - rng.choice(len(self), count)) % self._ring.size
        ]
        turns = rng.integers(len(self._cells), size=count)
        for turn, (cells, actions) in enumerate(zip(self._cells, self._actions, strict=True)):
            rows = turns == turn
            for name, order in (("planes", cells), ("owners", cells), ("policy", actions)):
                batch[name][rows] = batch[name][rows].take(order, -1)
        batch["reply"] = self._images[turns, batch["reply"]]
        return batch

    def save(self, path: Path) -> None:
        packets = {str(first): np.frombuffer(data, np.uint8) for first, data in self._packets}
        path.write_bytes(safetensors.numpy.save(packets))

    def restore(self, path: Path) -> None:
        packets = safetensors.numpy.load_file(path)
        for first in sorted(map(int, packets)):
            data, self.total = packets[str(first)].tobytes(), first
            self._packets.append((first, data))
            self._store(np.frombuffer(zlib.decompress(data), self._ring.dtype))
