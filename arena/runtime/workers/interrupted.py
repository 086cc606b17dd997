"""Finishes a match in which an agent hung, or killed the worker that was playing it."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from functools import partial

from arena.agent import Agent, View
from arena.game import Game, GameSpec
from arena.matches.forfeits import defeat
from arena.matches.record import Forfeit, ForfeitError, MatchRecord, pack_actions
from arena.matches.replay import frames
from arena.runtime.workers.messages import InterruptedMatch


def decided_record(spec: GameSpec, match: InterruptedMatch) -> MatchRecord:
    """The record of a match that its forfeit has already decided."""
    forfeit = match.forfeits[0]
    actions = pack_actions(match.actions, spec.actions)
    scores = defeat(spec, forfeit.seat)
    return MatchRecord(scores, {}, {}, actions, (forfeit,), "", match.output, match.seconds)


def recorded_agents(
    game: Game, game_seed: int, rounds: int, match: InterruptedMatch | None
) -> dict[int, Callable[[], Agent]]:
    """For each seat that has forfeited, makes an agent that repeats what it did.

    The other agents were lost with the worker, so they play the match again from its start.
    """
    if match is None:
        return {}
    makers: dict[int, Callable[[], Agent]] = {}
    for forfeit in match.forfeits:
        steps = frames(game, game_seed, rounds, match.actions[: forfeit.at])
        moves = [step.actions[forfeit.seat] for step in steps if step.actions and not step.opening]
        own = [move for move in moves if move is not None]
        makers[forfeit.seat] = partial(_RecordedAgent, own, forfeit)
    return makers


class _RecordedAgent(Agent):
    """Makes a forfeiter's moves again, and then forfeits as it did."""

    def __init__(self, moves: Iterable[int], forfeit: Forfeit) -> None:
        self._moves = iter(moves)
        self._forfeit = forfeit

    def act(self, view: View) -> int:
        move = next(self._moves, None)
        # A rival that thinks by the clock may have played differently, making the move illegal.
        if move is None or move not in view.legal_actions:
            raise ForfeitError(self._forfeit.seat, self._forfeit.reason, self._forfeit.detail)
        return move
