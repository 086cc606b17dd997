"""Any arena game as a PettingZoo environment, turn-based or parallel.

`TurnEnv` uses three private names of `AECEnv`, as PettingZoo's own environments do:
`_cumulative_rewards`, `_accumulate_rewards` and `_was_dead_step`. pyproject.toml bounds the
library's version for that reason.
"""

# ruff: noqa: E402  (The check for the extra comes before the imports that need it.)

from typing import Any

import numpy as np

import arena
from arena_plugins.bridges.extras import require

require("pettingzoo")

import pettingzoo
from gymnasium import spaces

from arena_plugins.bridges.episode import EnvironmentConfig, EnvironmentEpisode


class _BaseEnv:
    """What the turn-based and parallel environments share.

    The agents are `player_0`, `player_1` and so on, and each observes a dict with `observation` and
    `action_mask`. An episode is one match. `memory` adds that many past steps' actions to the
    observation.
    """

    def __init__(
        self,
        game: str | arena.Game,
        *,
        rounds: int | None = None,
        memory: int = 0,
        render_mode: str | None = None,
    ) -> None:
        self._config = EnvironmentConfig(game, rounds, memory)
        spec = self._config.spec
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
                observation=self._config.observation_space(seat),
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
        return self._episode.text() if self.render_mode == "ansi" else None

    def close(self) -> None:
        """Does nothing, since the environment holds no resources."""

    def _begin(self, seed: int | None) -> None:
        if seed is not None:
            self._rng = np.random.default_rng(seed)
        self._episode = EnvironmentEpisode(self._config, self._rng, {})
        self.agents = self.possible_agents.copy()

    def _outcome(self) -> tuple[dict[str, float], dict[str, bool], dict[str, bool]]:
        """Returns the rewards, terminations and truncations, each by agent."""
        episode = self._episode
        return (
            {agent: episode.collect_reward(seat) for agent, seat in self._seats.items()},
            dict.fromkeys(self._seats, not episode.to_move and not episode.truncated),
            dict.fromkeys(self._seats, episode.truncated),
        )

    def _infos(self) -> dict[str, dict[str, Any]]:
        return {agent: {} for agent in self._seats}


class TurnEnv(_BaseEnv, pettingzoo.AECEnv):  # type: ignore[misc]
    """An arena game with PettingZoo's turn-based API, the agent-environment cycle (AEC).

    Simultaneous moves are collected one agent at a time, and then played together.
    """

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


class ParallelEnv(_BaseEnv, pettingzoo.ParallelEnv):  # type: ignore[misc]
    """An arena game with PettingZoo's parallel API, in which all agents act at once.

    An agent whose action mask is all zeros is not to move, and its action is ignored.
    """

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
