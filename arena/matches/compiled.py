"""What a game is given so that it can play a whole match in compiled code."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from arena.agent import Agent, closes
from arena.game import Game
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


def can_be_compiled(game: Game, agents: Sequence[Agent]) -> bool:
    """Whether the game's and the agents' own classes all say that they compile.

    An agent that has `close` may want what it has learnt, which only its compiled copy would hold.
    """
    all_say_so = all(vars(type(each)).get("compiles") is True for each in (game, *agents))
    return all_say_so and not any(map(closes, agents))
