"""One copy of a game in training, with the learner in every seat."""

import numpy as np

import arena
from arena_plugins.dqn.recipes import Network
from arena_plugins.dqn.senses import Moment, Senses


class Environment:
    """Plays round after round, and leaves what each seat met in `moments`.

    If a state has `lives`, the loss of one ends the learner's return, as in the DQN papers.
    """

    def __init__(self, game: arena.Game, network: Network, rng: np.random.Generator) -> None:
        self._game, self._rng = game, rng
        self.senses = [Senses(game.spec, seat, network) for seat in range(game.spec.players)]
        self.moments: list[tuple[int, Moment]] = []
        self.scores: list[float] = []
        """The first seat's raw score in each finished round."""
        self._begin()

    def step(self) -> None:
        """Plays the `action` of each moving seat's senses."""
        state, lives = self.state, getattr(self.state, "lives", 0)
        rewards = self._play({seat: self.senses[seat].action for seat in state.to_move})
        for senses, reward in zip(self.senses, rewards, strict=True):
            senses.reward += reward
        if state.to_move:
            for seat in state.to_move:
                self._look(seat, terminal=getattr(state, "lives", 0) < lives)
            return
        for seat, senses in enumerate(self.senses):
            if senses.action is not None:
                self._look(seat, terminal=not state.truncated)
        self.scores.append(self._score)
        del state, self.state  # What the round holds, such as an emulator, is free for the next.
        self._begin()

    def _begin(self) -> None:
        self.state, self._score = self._game.new_state(self._rng), 0.0
        opening = list(self._game.opening(self._rng))
        while opening and self.state.to_move:
            self._play({seat: opening.pop(0) for seat in self.state.to_move})
        for seat in self.state.to_move:
            self._look(seat, terminal=False)

    def _play(self, moves: dict[int, int | None]) -> list[float]:
        rewards = self.state.step([moves.get(seat) for seat in range(len(self.senses))], self._rng)
        self._score += rewards[0]
        return list(rewards)

    def _look(self, seat: int, terminal: bool) -> None:
        state = self.state
        legal = state.legal_actions(seat) if state.to_move or state.truncated else ()
        self.moments.append((seat, self.senses[seat].moment(state.observe(seat), legal, terminal)))
