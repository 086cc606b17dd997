"""The record that is stored of a match, and the exceptions that interrupt one."""

from __future__ import annotations

import zlib
from collections.abc import Mapping, Sequence
from typing import Final, Literal, NamedTuple, TypeAlias

import numpy as np
import zstandard
from numpy.typing import NDArray

from arena.agent import RESIGN

Reason: TypeAlias = Literal["illegal", "timeout", "crash"]
Curves: TypeAlias = Mapping[str, Sequence[Sequence[float]]]

_ZLIB: Final = 0x80
_ZSTANDARD: Final = 0x40


class Forfeit(NamedTuple):
    """An agent's fault that cost it a match."""

    seat: int
    reason: Reason
    detail: str
    at: int = 0
    """How many actions the match had had. A stand-in made the seat's moves from then on."""


class ForfeitError(Exception):
    """Takes an agent out of a match, for a fault of its own."""

    def __init__(self, seat: int, reason: Reason, detail: str) -> None:
        self.forfeit = Forfeit(seat, reason, detail)


class NobodysFaultError(Exception):
    """Stops a match for a cause in the engine or the machine, even during an agent's call."""


class Original(NamedTuple):
    """The record that a match was imported from, and the name of the reader that replays it."""

    reader: str
    text: str


class MoveTime(NamedTuple):
    """The time that one move was charged, and what it left on its seat's clock."""

    at: int
    """How many actions the match had had."""
    seconds: float
    main_time: float = 0.0
    periods: int = 0
    period_time: float = 0.0


class MatchRecord(NamedTuple):
    """A finished match. Scores, measures and curves have an entry for each seat."""

    scores: Sequence[float]
    """Reward per round."""
    measures: Mapping[str, Sequence[float]]
    curves: Curves
    packed_actions: bytes
    forfeits: tuple[Forfeit, ...] = ()
    """In the order in which they happened."""
    summary: str = ""
    output: str = ""
    """The end of what the agents printed."""
    seconds: Sequence[float] = ()
    """The time that each seat was charged. It is empty if the match had no time limit."""
    earned: Sequence[float] = ()
    """If a stand-in finished the match, the scores before the forfeiters' were lowered."""
    original: Original | None = None
    move_times: Sequence[MoveTime] = ()
    """If the game keeps them: every agent's move under a game clock, or else those over 2 ms."""

    @property
    def forfeit(self) -> Forfeit | None:
        """The first forfeit, if there was one."""
        return self.forfeits[0] if self.forfeits else None

    @property
    def forfeit_reasons(self) -> dict[int, Reason]:
        """Why each seat that forfeited did so."""
        return {forfeit.seat: forfeit.reason for forfeit in self.forfeits}

    @property
    def actions(self) -> list[int]:
        """Every action in order of play; within a step, in the order of `to_move`."""
        return unpack_actions(self.packed_actions)


def timeout_detail(seconds: float) -> str:
    """The explanation of a forfeit for overrunning a limit."""
    return f"no answer within {seconds:g} s"


def pack_actions(actions: memoryview | Sequence[int], count: int, *, quick: bool = False) -> bytes:
    """Packs actions in the narrowest integers that hold `count` values, compressed if long.

    The first byte gives the width and the compression; -1 stands for a resignation. Repeated games
    are found by their packed bytes, which zlib keeps the same in every release. Where that is not
    needed, `quick` uses Zstandard, which takes a tenth of the time.
    """
    width = 1 if count <= 2**7 else 2 if count <= 2**15 else 4
    data: bytes = np.maximum(np.asarray(actions), -1).astype(f"<i{width}").tobytes()
    if len(data) > 100:
        smaller = zstandard.compress(data, level=1) if quick else zlib.compress(data)
        if len(smaller) < len(data):
            return bytes([width | (_ZSTANDARD if quick else _ZLIB)]) + smaller
    return bytes([width]) + data


def unpack_actions(packed: bytes) -> list[int]:
    """The inverse of `pack_actions`."""
    actions = packed_array(packed).astype(np.int64)
    return list(np.where(actions < 0, RESIGN, actions).tolist())


def packed_array(packed: bytes) -> NDArray[np.signedinteger]:
    """The integers in what `pack_actions` returned."""
    flags, data = packed[0], packed[1:]
    if flags & _ZLIB:
        data = zlib.decompress(data)
    elif flags & _ZSTANDARD:
        data = zstandard.decompress(data)
    return np.frombuffer(data, f"<i{flags & ~(_ZLIB | _ZSTANDARD)}")
