"""Plays a match one step at a time, for the Gymnasium and PettingZoo environments."""

from collections.abc import Mapping, Sequence
from typing import Any, Protocol

import numpy as np
from gymnasium.spaces import Box
from numpy.typing import NDArray

import arena
from arena_plugins.bridges.encoder import ObservationEncoder
from arena_plugins.bridges.spaces import encoded_box


class StepObserver(Protocol):
    """Anything that is told of each step: an agent, or an encoder that remembers actions."""

    def observe(self, step: arena.Step) -> None: ...


class EnvironmentConfig:
    """An environment's game and options, which stay the same from one episode to the next."""

    def __init__(self, game: str | arena.Game, rounds: int | None, memory: int) -> None:
        self.game = arena.make_game(game) if isinstance(game, str) else game
        self.spec = self.game.spec
        self.rounds = self.game.default_rounds if rounds is None else rounds
        self.memory = memory
        if self.rounds < 1 or memory < 0:
            raise arena.UsageError("rounds must be at least 1, and memory at least 0")

    def observation_space(self, seat: int) -> Box:
        """The space of the seat's encoded observations."""
        first = self.game.new_state(np.random.default_rng(0)).observe(seat)
        box: Box = encoded_box(ObservationEncoder(self.spec, seat, self.memory).encode(first))
        return box


class EnvironmentEpisode:
    """One episode of an environment, which is all the rounds of one match.

    The caller supplies every action. `agents` are the opponents, by seat, who are told of each
    step.
    """

    def __init__(
        self, config: EnvironmentConfig, rng: np.random.Generator, agents: Mapping[int, arena.Agent]
    ) -> None:
        self._game, self._spec, self._rng = config.game, config.spec, rng
        self._rounds = self._rounds_left = config.rounds
        self._seats = range(self._spec.players)
        self._encoders = [
            ObservationEncoder(self._spec, seat, config.memory) for seat in self._seats
        ]
        self._observers: dict[int, StepObserver] = {
            **dict(enumerate(self._encoders) if config.memory else ()),
            **agents,
        }
        self._pending_rewards = [0.0] * self._spec.players
        self._totals = [0.0] * self._spec.players
        self._forfeiters: list[int] = []
        self.truncated = False
        self._start_round()

    @property
    def to_move(self) -> Sequence[int]:
        """The seats whose actions the next step needs. It is empty once the match is over."""
        seats = self._stepper.to_move if self._rounds_left else ()
        return [s for s in seats if s not in self._forfeiters] if self._forfeiters else seats

    def observation(self, seat: int) -> NDArray[Any]:
        """The seat's observation, encoded as an array for a neural network."""
        return self._encoders[seat].encode(self._stepper.state.observe(seat))

    def mask(self, seat: int) -> NDArray[np.int8]:
        """An array of shape [actions], with 1 for each action that the seat may take now."""
        mask = np.zeros(self._spec.actions, np.int8)
        if seat in self.to_move:
            mask[list(self._stepper.legal_actions(seat))] = 1
        return mask

    def view(self, seat: int) -> arena.View:
        """What an agent in the seat is shown, for its `act`."""
        return self._stepper.view(seat)

    def text(self) -> str:
        """The current position, drawn for a terminal."""
        return self._stepper.state.text()

    def collect_reward(self, seat: int) -> float:
        """Returns the sum of the seat's rewards since the last call for that seat."""
        reward, self._pending_rewards[seat] = self._pending_rewards[seat], 0.0
        return reward

    def play(self, chosen: Mapping[int, Any]) -> None:
        """Plays one step, given an action for each seat in `to_move`.

        An illegal action is a forfeit, as in a tournament: random moves play that seat on.
        """
        moves = {seat: int(chosen[seat]) for seat in self.to_move}
        for seat, action in moves.items():
            may_resign = action == arena.RESIGN and self._spec.forfeit_ends_match
            if not (may_resign or action in self._stepper.legal_actions(seat)):
                self._forfeiters.append(seat)
                if self._spec.forfeit_ends_match:
                    self._rounds_left = 0
                    break
        while self._rounds_left:
            if self._stepper.to_move:  # A long opening can be the whole round.
                self._step(moves | self._stand_in_moves() if self._forfeiters else moves)
            if not self._stepper.to_move:
                self._end_round()
            if self.to_move:
                return
            moves = {}
        self._settle_forfeits()

    def _stand_in_moves(self) -> dict[int, int]:
        stepper = self._stepper
        seats = (seat for seat in stepper.to_move if seat in self._forfeiters)
        return {seat: int(self._rng.choice(stepper.legal_actions(seat))) for seat in seats}

    def _end_round(self) -> None:
        self._rounds_left -= 1
        if self._rounds_left:
            self._start_round()
        else:
            self.truncated = self._stepper.truncated and not self._forfeiters

    def _start_round(self) -> None:
        self._stepper = arena.Stepper(self._game, self._rng)
        for moves in self._stepper.opening():
            self._step(moves)

    def _step(self, moves: Mapping[int, int]) -> None:
        for seat, reward in enumerate(self._stepper.step(moves)):
            self._pending_rewards[seat] += reward
            self._totals[seat] += reward
        for seat, observer in self._observers.items():
            if self._stepper.notices_step(seat):
                observer.observe(self._stepper.last_step(seat))

    def _settle_forfeits(self) -> None:
        """Adds the last reward that makes each seat's return its score in a tournament."""
        if self._forfeiters:
            earned = [total / self._rounds for total in self._totals]
            scores = arena.scores_after_forfeits(self._spec, earned, self._forfeiters)
            for seat in self._seats:
                self._pending_rewards[seat] += (scores[seat] - earned[seat]) * self._rounds
