"""Any arena game as a PettingZoo environment, turn-based or parallel."""

# ruff: noqa: E402  (The check for the extra comes before the imports that need it.)

from typing import Any

import numpy as np

import arena
from arena_plugins.bridges.extras import require

require("pettingzoo")

import pettingzoo
from gymnasium import spaces

from arena_plugins.bridges.episode import Episode, Setting


class _Seats:
    """Agents `player_0`, `player_1`, ..., who observe `{"observation": ..., "action_mask": ...}`.

    An episode is a match. `memory` adds that many past steps to the observation.
    """

    def __init__(
        self,
        game: str | arena.Game,
        *,
        rounds: int | None = None,
        memory: int = 0,
        render_mode: str | None = None,
    ) -> None:
        self._setting = Setting(game, rounds, memory)
        spec = self._setting.spec
        self._seats = {f"player_{seat}": seat for seat in range(spec.players)}
        self._rng = np.random.default_rng()
        self.metadata = {"name": f"arena_{spec.name}", "render_modes": ["ansi"]}
        self.render_mode = render_mode
        self.possible_agents = list(self._seats)
        self.action_spaces: dict[str, spaces.Space[Any]] = {}
        self.observation_spaces: dict[str, spaces.Space[Any]] = {}
        for agent, seat in self._seats.items():
            self.action_spaces[agent] = spaces.Discrete(spec.actions)
            self.observation_spaces[agent] = spaces.Dict(
                observation=self._setting.observation_space(seat),
                action_mask=spaces.Box(0, 1, (spec.actions,), np.int8),
            )

    def observation_space(self, agent: str) -> spaces.Space[Any]:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> spaces.Space[Any]:
        return self.action_spaces[agent]

    def observe(self, agent: str) -> dict[str, Any]:
        episode, seat = self._episode, self._seats[agent]
        return {"observation": episode.observation(seat), "action_mask": episode.mask(seat)}

    def render(self) -> str | None:
        return self._episode.state.text() if self.render_mode == "ansi" else None

    def close(self) -> None:
        """There is nothing to let go of."""

    def _begin(self, seed: int | None) -> None:
        if seed is not None:
            self._rng = np.random.default_rng(seed)
        self._episode = Episode(self._setting, self._rng, {})
        self.agents = self.possible_agents.copy()

    def _outcome(self) -> tuple[dict[str, float], dict[str, bool], dict[str, bool]]:
        """Rewards, terminations and truncations."""
        episode = self._episode
        return (
            {agent: episode.collect(seat) for agent, seat in self._seats.items()},
            dict.fromkeys(self._seats, not episode.to_move and not episode.truncated),
            dict.fromkeys(self._seats, episode.truncated),
        )

    def _infos(self) -> dict[str, dict[str, Any]]:
        return {agent: {} for agent in self._seats}


class TurnEnv(_Seats, pettingzoo.AECEnv):  # type: ignore[misc]
    """The agent-environment cycle. Simultaneous moves are taken in turn, and played together."""

    def reset(self, seed: int | None = None, options: dict[str, Any] | None = None) -> None:
        self._begin(seed)
        self._chosen: dict[int, int] = {}
        self._cumulative_rewards = dict.fromkeys(self.agents, 0.0)
        self.infos = self._infos()
        self._select()

    def step(self, action: int | None) -> None:
        agent = self.agent_selection
        if action is None or not self._episode.to_move:
            self._was_dead_step(action)
            return
        self._cumulative_rewards[agent] = 0.0
        self._chosen[self._seats[agent]] = action
        if len(self._chosen) == len(self._episode.to_move):
            self._episode.play(self._chosen)
            self._chosen = {}
        self._select()

    def _select(self) -> None:
        self.rewards, self.terminations, self.truncations = self._outcome()
        self._accumulate_rewards()
        waiting = (seat for seat in self._episode.to_move if seat not in self._chosen)
        self.agent_selection: str = self.possible_agents[next(waiting, 0)]


class ParallelEnv(_Seats, pettingzoo.ParallelEnv):  # type: ignore[misc]
    """All agents act at once. An agent whose mask is all zeros is not on move, and is ignored."""

    def reset(
        self, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[dict[str, Any], ...]:
        self._begin(seed)
        return self._observations(), self._infos()

    def step(self, actions: dict[str, int]) -> tuple[dict[str, Any], ...]:
        self._episode.play({self._seats[agent]: action for agent, action in actions.items()})
        if not self._episode.to_move:
            self.agents = []
        return self._observations(), *self._outcome(), self._infos()

    def _observations(self) -> dict[str, Any]:
        return {agent: self.observe(agent) for agent in self._seats}
