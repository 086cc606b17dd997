"""Plays a match one step at a time, for the Gymnasium and PettingZoo environments."""

from collections.abc import Mapping, Sequence
from typing import Any, Protocol

import numpy as np
from gymnasium.spaces import Box
from numpy.typing import NDArray

import arena
from arena_plugins.bridges.encoder import ObservationEncoder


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
        """The space of encoded observations. Games state no bounds, so it uses the dtype's."""
        first = self.game.new_state(np.random.default_rng(0)).observe(seat)
        sample = ObservationEncoder(self.spec, seat, self.memory).encode(first)
        if sample.dtype == np.uint8:
            return Box(0, 255, sample.shape, np.uint8)
        # Half of the largest float32, so that the width of the range is finite too.
        limit = float(np.finfo(np.float32).max) / 2
        return Box(-limit, limit, sample.shape, np.float32)


class EnvironmentEpisode:
    """One episode of an environment, which is all the rounds of one match.

    The caller supplies every action. `agents` are the opponents, by seat, who are told of each
    step.
    """

    def __init__(
        self, config: EnvironmentConfig, rng: np.random.Generator, agents: Mapping[int, arena.Agent]
    ) -> None:
        self._game, self._spec, self._rng = config.game, config.spec, rng
        self._rounds_left = config.rounds
        self._seats = range(self._spec.players)
        self._encoders = [
            ObservationEncoder(self._spec, seat, config.memory) for seat in self._seats
        ]
        self._observers: dict[int, StepObserver] = {
            **dict(enumerate(self._encoders) if config.memory else ()),
            **agents,
        }
        self._pending_rewards = [0.0] * self._spec.players
        self.truncated = False
        self._start_round()

    @property
    def to_move(self) -> Sequence[int]:
        """The seats that act in the next step. It is empty once the match is over."""
        return self._stepper.to_move if self._rounds_left else ()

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
        """Plays one step, given an action for each seat in `to_move`."""
        stepper, moves = self._stepper, {}
        for seat in self.to_move:
            moves[seat] = int(chosen[seat])
            if moves[seat] not in stepper.legal_actions(seat):
                self._forfeit(seat)
                return
        self._step(moves)
        if not stepper.to_move:
            self._rounds_left -= 1
            if self._rounds_left:
                self._start_round()
            else:
                self.truncated = stepper.truncated

    def _start_round(self) -> None:
        self._stepper = arena.Stepper(self._game, self._rng)
        for moves in self._stepper.opening():
            self._step(moves)

    def _step(self, moves: Mapping[int, int]) -> None:
        for seat, reward in enumerate(self._stepper.step(moves)):
            self._pending_rewards[seat] += reward
        for seat, observer in self._observers.items():
            observer.observe(self._stepper.last_step(seat))

    def _forfeit(self, loser: int) -> None:
        """Ends the match after an illegal move or a resignation.

        The loser gets the game's lowest score for each remaining round. In a game ranked by
        outcome, the other seats get the highest.
        """
        lowest, highest = self._spec.score_range or (-1.0, 1.0)
        for seat in self._seats:
            if seat == loser:
                self._pending_rewards[seat] += lowest * self._rounds_left
            elif self._spec.ranking == "outcome":
                self._pending_rewards[seat] += highest * self._rounds_left
        self._rounds_left = 0
