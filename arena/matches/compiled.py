"""What a game is given so that it can play a whole match in compiled code."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from arena.agent import Agent
from arena.matches.scoresheet import Scoresheet


@dataclass(kw_only=True)
class CompiledMatch:
    """The argument of `Game.play_compiled`. Its agents are not used again once it is finished."""

    agents: Sequence[Agent]
    rounds: int
    make_generators: Callable[[], tuple[np.random.Generator, np.random.Generator]]
    """Makes the game's generators: the one that starts rounds, and the one for steps."""
    move_time: float
    """The shortest time limit of any seat. Give the match up if a call may have taken longer."""
    similar_matches: int
    """About how many matches like this one are to be played, which may repay a slow start."""
    is_required: bool
    """Whether to compile however short the match is, and to raise if that cannot be done."""
    calls: memoryview[float]
    """For each seat, 0 unless its code is running, and then a number that no other call has."""
    actions: memoryview
    """Where the actions are written, in order of play."""
    length: memoryview
    """One number: how many actions the complete steps have had."""
    sheet: Scoresheet
    seconds: Sequence[float] = ()
    """The time that each seat took, which the game fills in."""

    def log(
        self,
        rewards: NDArray[np.float64],
        round_ends: NDArray[np.int64],
        measured: NDArray[np.float64],
    ) -> None:
        """Adds some steps to the scoresheet.

        `rewards` has shape [step * seat]. `round_ends` has the number of rewards that the match had
        had as each round ended. `measured` has shape [measure, round * seat].
        """
        self.sheet.rewards.frombytes(rewards.tobytes())
        self.sheet.round_ends.frombytes(round_ends.tobytes())
        for log, values in zip(self.sheet.measured.values(), measured, strict=True):
            log.frombytes(values.tobytes())


def can_be_compiled(agent: Agent) -> bool:
    """Whether an agent's own class says that it compiles.

    One that has `close` may want what it has learnt, which only its compiled copy would hold.
    """
    return vars(type(agent)).get("compiles") is True and type(agent).close is Agent.close
