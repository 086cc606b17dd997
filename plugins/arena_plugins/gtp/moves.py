"""Moves as GTP has them: either colour may play at any time."""

from typing import Final, NamedTuple

COLOURS: Final = "bw"
"""By seat."""


class Move(NamedTuple):
    """A stone or a pass."""

    seat: int
    action: int
