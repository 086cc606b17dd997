"""One copy of a game in training, with the learner in every seat."""

import numpy as np

import arena
from arena_plugins.dqn.preprocessing import Preprocessor, Transition
from arena_plugins.dqn.recipes import NetworkName


class TrainingEnvironment:
    """Plays round after round, and collects every seat's transitions.

    If a state has `lives`, the loss of a life ends the learner's return, as in the DQN papers.
    """

    def __init__(self, game: arena.Game, network: NetworkName, rng: np.random.Generator) -> None:
        self._game, self._rng = game, rng
        seats = range(game.spec.players)
        self.preprocessors = [Preprocessor(game.spec, seat, network) for seat in seats]
        self.transitions: list[tuple[int, Transition]] = []
        """The seats and transitions that the caller has not yet taken."""
        self.scores: list[float] = []
        """The first seat's raw score in each finished round that the caller has not yet taken."""
        self._start_round()

    def step(self) -> None:
        """Plays the `action` of the preprocessor of each seat that is to move."""
        stepper, lives = self.stepper, self._lives()
        moves = {
            seat: preprocessor.action
            for seat, preprocessor in enumerate(self.preprocessors)
            if preprocessor.action is not None
        }
        rewards = stepper.step(moves)
        self._score += rewards[0]
        for preprocessor, reward in zip(self.preprocessors, rewards, strict=True):
            preprocessor.reward += reward
        if stepper.to_move:
            for seat in stepper.to_move:
                self._record(seat, terminal=self._lives() < lives)
            return
        for seat in moves:
            self._record(seat, terminal=not stepper.truncated)
        self.scores.append(self._score)
        del stepper, self.stepper  # This frees the round's emulator for the next round to reuse.
        self._start_round()

    def _start_round(self) -> None:
        self.stepper = stepper = arena.Stepper(self._game, self._rng)
        self._score = sum((stepper.step(moves)[0] for moves in stepper.opening()), 0.0)
        for seat in stepper.to_move:
            self._record(seat, terminal=False)

    def _lives(self) -> int:
        return getattr(self.stepper.state, "lives", 0)

    def _record(self, seat: int, terminal: bool) -> None:
        observation, legal = self.stepper.state.observe(seat), self.stepper.legal_actions(seat)
        transition = self.preprocessors[seat].transition(observation, legal, terminal)
        self.transitions.append((seat, transition))
