"""Moves as GTP has them, where either colour may play at any time."""

from __future__ import annotations

from typing import TYPE_CHECKING, Final, NamedTuple

if TYPE_CHECKING:
    from arena_plugins.go.state import GoState

COLOURS: Final = "bw"
"""Each seat's colour, as GTP writes it."""


class GtpMove(NamedTuple):
    """A stone or a pass, and the seat that plays it."""

    seat: int
    action: int


def setup_moves(state: GoState) -> list[GtpMove]:
    """A move for each stone on the board. None captures, so they are legal under any rules."""
    signs = state.stones().ravel().tolist()
    return [GtpMove(int(sign < 0), action) for action, sign in enumerate(signs) if sign]
