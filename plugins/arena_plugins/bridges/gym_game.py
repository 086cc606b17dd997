"""A Gymnasium environment as a one-player game."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Annotated, Any, Final

import numpy as np

import arena
from arena_plugins.bridges import hosting
from arena_plugins.bridges.extras import require

_MAX_STEPS: Final = 10_000
"""For an environment with no limit of its own."""


class Gym(arena.Game):
    """A Gymnasium environment with Discrete actions, such as `gym:id=CartPole-v1`.

    A round is an episode, and observations are the environment's own. Actions count from 0.
    `id=module:Name-v0` imports the module that registers the environment.
    """

    name = "gym"
    version = "1"
    default_repetitions = 20

    def __init__(
        self,
        id: Annotated[str, arena.Option("As gymnasium.make takes it")],
        arguments: hosting.Arguments = (),
        max_steps: Annotated[
            int | None, arena.Option(f"By default its own limit, or {_MAX_STEPS:,}", 1)
        ] = None,
    ) -> None:
        require("gym")
        import gymnasium
        from gymnasium.wrappers import OrderEnforcing, TimeLimit

        keywords: dict[str, Any] = {"disable_env_checker": True, "max_episode_steps": max_steps}
        keywords |= hosting.keywords(arguments)
        make = partial(gymnasium.make, id, **keywords)
        self.pool = hosting.Pool(id, make, checks=(OrderEnforcing, TimeLimit))
        env = self.pool.sample
        self.spec = arena.GameSpec(
            players=1,
            actions=hosting.count_actions(id, env.action_space),
            observation_shape=hosting.shape_of(env.observation_space),
            discrete=hosting.is_discrete(env.observation_space),
            facts={"id": env.spec.id},
        )
        self.first_action = int(env.action_space.start)
        self.actions = range(self.spec.actions)
        self.max_steps: int = env.spec.max_episode_steps or _MAX_STEPS
        if self.spec.discrete:
            self.default_agents = ("q-learning", "sarsa", "random")

    @classmethod
    def dependencies(cls, options: Mapping[str, Any]) -> Sequence[str]:
        module, colon, _ = options["id"].partition(":")
        return ["gymnasium", module] if colon else ["gymnasium"]

    def new_state(self, rng: np.random.Generator) -> arena.State:
        return GymState(self, hosting.draw_seed(rng))


class GymState(arena.State):
    """One episode. The environment draws its own luck, from a seed that the round gave it."""

    to_move: Sequence[int] = (0,)
    truncated: bool = False

    def __init__(self, game: Gym, seed: int) -> None:
        self._game = game
        self._env = game.pool.take()
        self._observation = self._env.reset(seed=seed)[0]
        self._steps = 0

    def legal_actions(self, seat: int) -> Sequence[int]:
        return self._game.actions

    def observe(self, seat: int) -> object:
        return hosting.private(self._observation)

    def step(self, actions: arena.Actions, rng: np.random.Generator) -> Sequence[float]:
        outcome = self._env.step(actions[0] + self._game.first_action)
        self._observation, reward, terminated, truncated, _ = outcome
        self._steps += 1
        if terminated or truncated or self._steps >= self._game.max_steps:
            self.to_move, self.truncated = (), not terminated
            self._observation = hosting.private(self._observation)
            self._game.pool.give_back(self._env)
        return (float(reward),)

    def text(self) -> str:
        return f"Step {self._steps}: {self._observation!s:.400}"
