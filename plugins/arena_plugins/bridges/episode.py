"""A match that waits for its caller's actions, as an environment must."""

from collections.abc import Mapping, Sequence
from typing import Any, Protocol

import numpy as np
from gymnasium.spaces import Box
from numpy.typing import NDArray

import arena
from arena_plugins.bridges.features import Features


class Listener(Protocol):
    """An agent, or a learner's memory."""

    def observe(self, step: arena.Step) -> None: ...


class Setting:
    """What stays the same from one episode to the next."""

    def __init__(self, game: str | arena.Game, rounds: int | None, memory: int) -> None:
        self.game = arena.make_game(game) if isinstance(game, str) else game
        self.spec = self.game.spec
        self.rounds = self.game.default_rounds if rounds is None else rounds
        self.memory = memory
        if self.rounds < 1 or memory < 0:
            raise arena.UsageError("rounds must be at least 1, and memory at least 0")

    def observation_space(self, seat: int) -> Box:
        """A space for `Features`. Games state no bounds, so it has those of the type."""
        first = self.game.new_state(np.random.default_rng(0)).observe(seat)
        sample = Features(self.spec, seat, self.memory).encode(first)
        if sample.dtype == np.uint8:
            return Box(0, 255, sample.shape, np.uint8)
        limit = float(np.finfo(np.float32).max) / 2  # So that the width is finite too.
        return Box(-limit, limit, sample.shape, np.float32)


class Episode:
    """The rounds of one match. Seats without an agent are the caller's."""

    def __init__(
        self, setting: Setting, rng: np.random.Generator, agents: Mapping[int, arena.Agent]
    ) -> None:
        self._game, self._spec, self._rng = setting.game, setting.spec, rng
        self._rounds_left = setting.rounds
        self._seats = range(self._spec.players)
        self._features = [Features(self._spec, seat, setting.memory) for seat in self._seats]
        self._listeners: dict[int, Listener] = {
            **dict(enumerate(self._features) if setting.memory else ()),
            **agents,
        }
        self._owed = [0.0] * self._spec.players
        self.truncated = False
        self._start_round()

    @property
    def to_move(self) -> Sequence[int]:
        """Empty once the match is over."""
        return self.state.to_move if self._rounds_left else ()

    def observation(self, seat: int) -> NDArray[Any]:
        """What a network in the seat is shown."""
        return self._features[seat].encode(self.state.observe(seat))

    def mask(self, seat: int) -> NDArray[np.int8]:
        """1 for each action that the seat may take now."""
        mask = np.zeros(self._spec.actions, np.int8)
        if seat in self.to_move:
            mask[list(self.state.legal_actions(seat))] = 1
        return mask

    def view(self, seat: int) -> arena.View:
        """What an agent in the seat is shown."""
        state = self.state
        legal = state.legal_actions(seat) if seat in state.to_move or state.truncated else ()
        return arena.View(state.observe(seat), legal, state.copy if self._spec.searchable else None)

    def collect(self, seat: int) -> float:
        """The seat's rewards since it last collected."""
        reward, self._owed[seat] = self._owed[seat], 0.0
        return reward

    def play(self, chosen: Mapping[int, Any]) -> None:
        """Makes one step from an action for each seat in `to_move`."""
        actions: list[int | None] = [None] * self._spec.players
        for seat in self.to_move:
            actions[seat] = action = int(chosen[seat])
            if action not in self.state.legal_actions(seat):
                self._forfeit(seat)
                return
        self._step(actions)
        if not self.state.to_move:
            self._rounds_left -= 1
            if self._rounds_left:
                self._start_round()
            else:
                self.truncated = self.state.truncated

    def _start_round(self) -> None:
        self.state = self._game.new_state(self._rng)
        opening = list(self._game.opening(self._rng))
        while opening:
            movers = self.state.to_move
            self._step([opening.pop(0) if seat in movers else None for seat in self._seats])

    def _step(self, actions: arena.Actions) -> None:
        state = self.state
        rewards = state.step(actions, self._rng)
        for seat, reward in enumerate(rewards):
            self._owed[seat] += reward
        terminated = not state.to_move and not state.truncated
        for seat, listener in self._listeners.items():
            heard = state.heard(seat, actions)
            listener.observe(
                arena.Step(heard, rewards, self.view(seat), terminated, state.truncated)
            )

    def _forfeit(self, loser: int) -> None:
        """An illegal move or a resignation ends the match, at the worst score for what is left."""
        lowest, highest = self._spec.score_range or (-1.0, 1.0)
        for seat in self._seats:
            if seat == loser:
                self._owed[seat] += lowest * self._rounds_left
            elif self._spec.ranking == "outcome":
                self._owed[seat] += highest * self._rounds_left
        self._rounds_left = 0
