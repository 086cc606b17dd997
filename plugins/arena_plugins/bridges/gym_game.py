"""A Gymnasium environment as a one-player game."""

from __future__ import annotations

import random
from collections.abc import Mapping, Sequence
from functools import partial
from typing import Annotated, Any, ClassVar, Final

import numpy as np

import arena
from arena_plugins.bridges import hosting, spaces
from arena_plugins.bridges.environment_pool import EnvironmentPool
from arena_plugins.bridges.extras import require

_MAX_STEPS: Final = 10_000
"""The limit on an episode's steps, for an environment that has no limit of its own."""


class Gym(arena.Game):
    """One player plays a Gymnasium environment, such as `gym:id=CartPole-v1`.

    Its actions must be Discrete, MultiDiscrete or MultiBinary, and are numbered from 0. A round is
    an episode, and observations are the environment's own. `id=module:Name-v0` first imports the
    module that registers the environment, which may be in the current folder.
    """

    name = "gym"
    version = "1"
    former_options: ClassVar[Mapping[str, Any]] = {"action_mask": False}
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
        action_mask: Annotated[
            bool,
            arena.Option("Whether only the actions in the environment's mask, if any, are legal"),
        ] = True,
    ) -> None:
        require("gym")
        from gymnasium.wrappers import OrderEnforcing, TimeLimit

        keywords: dict[str, Any] = {"disable_env_checker": True, "max_episode_steps": max_steps}
        keywords |= hosting.parse_arguments(arguments)
        make = partial(_make, id, keywords)
        self.pool = EnvironmentPool(id, make, skipped_wrappers=(OrderEnforcing, TimeLimit))
        env = self.pool.sample
        self.actions = spaces.NumberedActions(id, env.action_space)
        self.spec = arena.GameSpec(
            players=1,
            actions=len(self.actions.all),
            observation_shape=spaces.shape_of(env.observation_space),
            discrete=spaces.is_discrete(env.observation_space),
            facts={
                "id": env.spec.id,
                "arguments": list(arguments),
                "observation_sizes": spaces.sizes_of(env.observation_space),
                "observation_bounds": spaces.bounds_of(env.observation_space),
            },
        )
        self.obeys_mask = action_mask
        self.has_mask_method = _has_mask_method(env)
        self.max_steps: int = env.spec.max_episode_steps or _MAX_STEPS
        if self.spec.discrete:
            self.default_agents = ("q-learning", "sarsa", "random")

    @classmethod
    def code_dependencies(cls, options: Mapping[str, Any]) -> Sequence[str]:
        module, colon, _ = options["id"].partition(":")
        if not colon:
            return ["gymnasium"]
        hosting.look_in_current_folder(module)
        return ["gymnasium", module]

    def new_state(self, rng: np.random.Generator) -> arena.State:
        return GymState(self, rng)

    def action_name(self, action: int) -> str:
        return self.actions.name(action)


class GymState(arena.State):
    """One episode. The environment has its own random generator, which is seeded for each round."""

    to_move: Sequence[int] = (0,)
    truncated: bool = False

    def __init__(self, game: Gym, rng: np.random.Generator) -> None:
        self._game = game
        self._env = game.pool.acquire(rng)
        start = self._env.reset(seed=hosting.draw_seed(rng))
        match start:
            case observation, Mapping() as info:
                self._observation: Any = observation
            case _:
                raise arena.ArenaError(
                    f"the reset of '{game.spec.facts['id']}' must return an observation and an "
                    f"info dict, as Gymnasium requires, not {start!r:.60}"
                )
        self._legal: Sequence[int] = game.actions.all
        self._read_mask(info)
        self._steps = 0

    def legal_actions(self, seat: int) -> Sequence[int]:
        return self._legal

    def why_illegal(self, seat: int, action: int) -> str:
        return (
            "the environment's action mask forbids it" if action in self._game.actions.all else ""
        )

    def observe(self, seat: int) -> object:
        return hosting.copy_observation(self._observation)

    def step(self, actions: arena.Actions, rng: np.random.Generator) -> Sequence[float]:
        outcome = self._env.step(self._game.actions.value(actions[0]))
        self._observation, reward, terminated, truncated, info = outcome
        self._steps += 1
        if not terminated:
            self._read_mask(info)
        if terminated or truncated or self._steps >= self._game.max_steps:
            self.to_move, self.truncated = (), not terminated
            self._observation = hosting.copy_observation(self._observation)
            self._game.pool.release(self._env)
        return (float(reward),)

    def text(self) -> str:
        return f"Step {self._steps}: {self._observation!s:.400}"

    def _read_mask(self, info: Mapping[str, Any]) -> None:
        """Sets the legal actions. Environments offer a mask in one of three places."""
        game = self._game
        if not game.obeys_mask:
            return
        if game.has_mask_method:
            info = {"action_mask": self._env.get_wrapper_attr("action_masks")()}
        self._legal = game.actions.allowed_in(info, self._observation)


def _make(name: str, keywords: Mapping[str, Any]) -> Any:
    import gymnasium

    env = gymnasium.make(name, **keywords)
    given = env.spec.kwargs if env.spec else {}
    if given.get("map_name", "") is None and given.get("desc") is None:
        from gymnasium.envs.toy_text.frozen_lake import FrozenLakeEnv, generate_random_map

        if isinstance(env.unwrapped, FrozenLakeEnv):
            # Its own random map obeys no seed. The pool seeds `random` while this runs.
            lake = generate_random_map(seed=random.getrandbits(32))
            return gymnasium.make(name, **{**keywords, "desc": lake})
    return env


def _has_mask_method(env: Any) -> bool:
    """Whether the environment, or a wrapper, has the `action_masks` of sb3-contrib."""
    return env.has_wrapper_attr("action_masks") and callable(env.get_wrapper_attr("action_masks"))
