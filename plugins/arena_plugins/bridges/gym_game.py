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
"""The limit on an episode's steps, for an environment that has no limit of its own."""


class Gym(arena.Game):
    """One player plays a Gymnasium environment, such as `gym:id=CartPole-v1`.

    The environment must have Discrete actions, which are counted from 0. A round is an episode, and
    observations are the environment's own. `id=module:Name-v0` first imports the module that
    registers the environment.
    """

    name = "gym"
    version = "1"
    default_repetitions = 20

    def __init__(
        self,
        id: Annotated[
            str, arena.Option("The environment's id, in the form that gymnasium.make takes")
        ],
        arguments: hosting.Arguments = (),
        max_steps: Annotated[
            int | None,
            arena.Option(
                "The number of steps after which an episode is truncated. The default is the"
                f" environment's own limit, or {_MAX_STEPS:,} if it has none.",
                1,
            ),
        ] = None,
    ) -> None:
        require("gym")
        import gymnasium
        from gymnasium.wrappers import OrderEnforcing, TimeLimit

        keywords: dict[str, Any] = {"disable_env_checker": True, "max_episode_steps": max_steps}
        keywords |= hosting.parse_arguments(arguments)
        make = partial(gymnasium.make, id, **keywords)
        self.pool = hosting.EnvironmentPool(id, make, skipped_wrappers=(OrderEnforcing, TimeLimit))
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
    """One episode. The environment has its own random generator, which is seeded for each round."""

    to_move: Sequence[int] = (0,)
    truncated: bool = False

    def __init__(self, game: Gym, seed: int) -> None:
        self._game = game
        self._env = game.pool.acquire()
        self._observation = self._env.reset(seed=seed)[0]
        self._steps = 0

    def legal_actions(self, seat: int) -> Sequence[int]:
        return self._game.actions

    def observe(self, seat: int) -> object:
        return hosting.copy_observation(self._observation)

    def step(self, actions: arena.Actions, rng: np.random.Generator) -> Sequence[float]:
        outcome = self._env.step(actions[0] + self._game.first_action)
        self._observation, reward, terminated, truncated, _ = outcome
        self._steps += 1
        if terminated or truncated or self._steps >= self._game.max_steps:
            self.to_move, self.truncated = (), not terminated
            self._observation = hosting.copy_observation(self._observation)
            self._game.pool.release(self._env)
        return (float(reward),)

    def text(self) -> str:
        return f"Step {self._steps}: {self._observation!s:.400}"
