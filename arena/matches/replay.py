"""Plays a stored match again, from its seed and its actions."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from math import inf
from typing import NamedTuple

from arena.agent import RESIGN
from arena.clock import Clock
from arena.game import Actions, Game, State
from arena.matches.generators import game_generators
from arena.matches.record import Forfeit, MatchRecord
from arena.matches.stepper import Stepper


class Frame(NamedTuple):
    """The start of a round (with no actions or rewards), or one step."""

    round: int
    actions: Actions | None
    rewards: Sequence[float]
    state: State
    """The live state: read it before taking the next frame."""
    last: bool = False
    """Whether the round ended here."""
    opening: bool = False
    """Whether the step was part of the opening, so that no agent chose it."""


@dataclass(frozen=True)
class Replay:
    """A stored match, whose positions can be visited in order."""

    game: Game
    labels: Sequence[str]
    rounds: int
    game_seed: int
    record: MatchRecord
    move_time: float = inf
    clock: Clock | None = None
    """The clock with which each round began, before any entrant's time odds."""
    date: str = ""
    """The day on which its tournament began, as YYYY-MM-DD."""

    @property
    def scores(self) -> Sequence[float]:
        """Each seat's reward per round."""
        return self.record.scores

    @property
    def forfeit(self) -> Forfeit | None:
        """The first forfeit, if there was one. `record.forfeits` has them all."""
        return self.record.forfeit

    def action_name(self, action: int) -> str:
        """The name that a player would use for an action, which may be a resignation."""
        return name_of_action(self.game, action)

    def frames(self) -> Iterator[Frame]:
        """Every position of the match."""
        return frames(self.game, self.game_seed, self.rounds, self.record.actions)


def name_of_action(game: Game, action: int) -> str:
    """`Game.action_name`, extended to a resignation."""
    return "resigns" if action == RESIGN else str(game.action_name(action))


def frames(game: Game, game_seed: int, rounds: int, actions: Sequence[int]) -> Iterator[Frame]:
    """The positions that a list of actions leads through. It stops when the actions run out."""
    generators = game_generators(game_seed)
    unplayed = iter(actions)  # The opening's moves are among them.
    for number in range(rounds):
        stepper = Stepper(game, *generators)
        yield Frame(number, None, (), stepper.state, last=not stepper.to_move)
        opening = stepper.opening()
        while to_move := stepper.to_move:
            in_opening = next(opening, None) is not None
            moves = dict(zip(to_move, islice(unplayed, len(to_move)), strict=False))
            if len(moves) < len(to_move):
                return
            rewards = stepper.step(moves)
            last = not stepper.to_move
            yield Frame(number, stepper.actions, rewards, stepper.state, last, in_opening)
