"""The rules of a compiled game: one record, and a few plain functions of it."""

from collections.abc import Callable
from typing import Any, NamedTuple, TypeAlias

Position: TypeAlias = Any
"""One record of a game's `Rules.record`. Its fields are read and set as attributes."""


class Rules(NamedTuple):
    """The rules of a zero-sum game for two seats that move one at a time, with no chance."""

    record: Any
    """The fields of a position, as a NumPy dtype or a list of `(name, type)` and `(name, type,
    shape)`. The field `turn` is the seat to move, 0 or 1."""
    is_legal: Callable[[Position, int], bool]
    """Whether the seat to move may take an action. It must not change the position."""
    play: Callable[[Position, int], None]
    """Takes a legal action in place, and sets `turn`. A seat may move twice running."""
    result: Callable[[Position], float | None]
    """None while the game goes on, and then seat 0's reward, from -1 to 1."""

    planes: Callable[[Position, int, Any], None] | None = None
    """`planes(position, seat, out)` writes what a seat sees in a zeroed float32 array."""
    playout: Callable[[Position, Any], float] | None = None
    """`playout(position, random)` returns the result of playing an unfinished game on at random."""
    text: Callable[[Position], str] | None = None
    """The position for a terminal. This function is not compiled."""
    picture: Callable[[Position], str] | None = None
    """The position as an SVG document, one element to a line. This function is not compiled."""

    to_move: Callable[[Position], int] | None = None
    """The seat to move, if that is not the field `turn`."""
    used_bytes: Callable[[Position], int] | None = None
    """How many of a large record's first bytes hold the position, so that copies skip the rest."""
    margin: Callable[[Position], float] | None = None
    """Seat 0's final margin of victory, from -1 to 1, which a guided search may add to a result."""
    worth_searching: Callable[[Position, int], bool] | None = None
    """Whether a guided search should consider an action, if it is legal."""
