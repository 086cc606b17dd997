"""Plays a stored match again, from its seed and its actions."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any, NamedTuple

from arena.agent import RESIGN
from arena.game import Actions, Game, State
from arena.matches.record import Forfeit, MatchRecord
from arena.matches.scoresheet import defeat
from arena.matches.seeds import game_generators


class Frame(NamedTuple):
    """The start of a round (with no actions or rewards), or one step."""

    round: int
    actions: Actions | None
    rewards: Sequence[float]
    state: State
    """The live state: read it before taking the next frame."""
    last: bool = False
    """Whether the round ended here."""


@dataclass(frozen=True)
class Replay:
    """A match that can be walked through."""

    game: Game
    labels: Sequence[str]
    rounds: int
    luck: int
    """The game's seed."""
    record: MatchRecord

    @property
    def scores(self) -> Sequence[float]:
        """Each seat's reward per round."""
        return self.record.scores

    @property
    def forfeit(self) -> Forfeit | None:
        """The fault that ended the match, if one did."""
        return self.record.forfeit

    def action_name(self, action: int) -> str:
        """An action as a player would say it, a resignation included."""
        return "resigns" if action == RESIGN else str(self.game.action_name(action))

    def frames(self) -> Iterator[Frame]:
        """Every position of the match."""
        return frames(self.game, self.luck, self.rounds, self.record.actions)


def frames(game: Game, luck: int, rounds: int, actions: Sequence[int]) -> Iterator[Frame]:
    """The positions that some actions lead through, as far as they go."""
    deal, chance = game_generators(luck)
    unplayed = iter(actions)
    for number in range(rounds):
        state = game.new_state(deal)
        game.opening(deal)  # Its moves are among the actions, but its draws must be made.
        to_move = state.to_move
        yield Frame(number, None, (), state, last=not to_move)
        while to_move:
            chosen: dict[int, Any] = dict(
                zip(to_move, islice(unplayed, len(to_move)), strict=False)
            )
            if len(chosen) < len(to_move):
                return
            joint = tuple(map(chosen.get, range(game.spec.players)))
            if resigners := [seat for seat in to_move if chosen[seat] == RESIGN]:
                rewards, to_move = defeat(game.spec, resigners[0]), ()
            else:
                rewards = tuple(state.step(joint, chance))
                to_move = state.to_move
            yield Frame(number, joint, rewards, state, last=not to_move)
