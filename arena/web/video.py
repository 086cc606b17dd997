"""Encodes a game's screens as lossless video, which static/video.js plays on a canvas.

Each screen is XORed with the one before it, and the result is run-length encoded. Applying the
same runs again undoes them, so the player seeks backwards as easily as forwards. This needs no
codec, and suits flat-coloured game screens.
"""

from __future__ import annotations

import zlib
from base64 import b64encode
from typing import Any, Final

import numpy as np
from numpy.typing import NDArray

MAX_BYTES: Final = 5_000_000
MAX_RUNS: Final = 10_000_000
"""A run takes 8 bytes of the browser's memory."""


class VideoEncoder:
    """Collects screens of one size. It keeps only the last one uncompressed."""

    def __init__(self) -> None:
        self._last: NDArray[np.uint8] | None = None
        self._run_counts: list[int] = []
        self._runs = 0
        self._compressor = zlib.compressobj()
        self._compressed = bytearray()

    @property
    def is_full(self) -> bool:
        return len(self._compressed) > MAX_BYTES or self._runs > MAX_RUNS

    def add(self, screen: NDArray[np.uint8]) -> None:
        """Appends an array of rows, columns and RGB."""
        padded = np.zeros((*screen.shape[:2], 4), np.uint8)
        for channel in range(3):  # Three strided copies are quicker than one of three bytes.
            padded[..., channel] = screen[..., channel]
        changes = (padded if self._last is None else padded ^ self._last).view("<u4").ravel()
        ends = np.append(np.flatnonzero(changes[1:] != changes[:-1]) + 1, len(changes))
        runs = np.empty((len(ends), 2), "<u4")
        runs[:, 0], runs[:, 1] = np.diff(ends, prepend=0), changes[ends - 1]
        self._compressed += self._compressor.compress(runs.tobytes())
        self._run_counts.append(len(ends))
        self._runs += len(ends)
        self._last = padded

    def to_json(self) -> dict[str, Any] | None:
        """The video, or None without a screen. `runs` holds deflated (length, XOR) pairs."""
        if self._last is None:
            return None
        height, width, _ = self._last.shape
        runs = b64encode(self._compressed + self._compressor.copy().flush()).decode()
        return {"width": width, "height": height, "runCounts": self._run_counts, "runs": runs}
