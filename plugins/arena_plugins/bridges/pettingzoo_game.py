"""A PettingZoo environment, turn-based or parallel, as a game."""

from __future__ import annotations

import math
import pkgutil
import re
import sys
from abc import abstractmethod
from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import partial
from importlib import import_module
from typing import Annotated, Any, Literal

import numpy as np

import arena
from arena_plugins.bridges import hosting, spaces
from arena_plugins.bridges.environment_pool import EnvironmentPool
from arena_plugins.bridges.extras import install_advice, require


class PettingZoo(arena.Game):
    """The players play a PettingZoo environment, such as `pettingzoo:id=tictactoe_v3`.

    Its actions must be Discrete, MultiDiscrete or MultiBinary, and are numbered from 0. `id` is a
    name in PettingZoo's registry, or a module with `parallel_env` or `env`. Seats are in the order
    of `possible_agents`. An action mask becomes the legal actions, and the rest of the observation
    is the environment's own.
    """

    name = "pettingzoo"
    version = "1"

    def __init__(
        self,
        id: Annotated[
            str,
            arena.Option(
                "The environment's registered name, such as classic/connect_four-v3, or its"
                " module, which may be installed or in the current folder"
            ),
        ],
        arguments: hosting.Arguments = (),
        ranking: Annotated[
            Literal["score", "outcome"],
            arena.Option("Whether entrants are ranked by score, or only by who wins (outcome)"),
        ] = "score",
        public_moves: Annotated[
            bool, arena.Option("Whether each seat is told the other seats' actions")
        ] = False,
        max_steps: Annotated[
            int, arena.Option("The number of steps after which a round is truncated", 1)
        ] = 100_000,
    ) -> None:
        require("pettingzoo")
        from pettingzoo import ParallelEnv
        from pettingzoo.utils import wrappers

        skipped_wrappers = (
            wrappers.OrderEnforcingWrapper,
            wrappers.AssertOutOfBoundsWrapper,
            wrappers.TerminateIllegalWrapper,
        )
        self.pool = EnvironmentPool(
            id, partial(_make, id, hosting.parse_arguments(arguments)), skipped_wrappers
        )
        env = self.pool.sample
        if not getattr(env, "possible_agents", None):
            raise arena.UsageError(f"'{id}' cannot be played: it has no fixed possible_agents")
        self.agents = list(env.possible_agents)
        self.public_moves, self.max_steps = public_moves, max_steps
        self._state = ParallelEnvState if isinstance(env, ParallelEnv) else AecEnvState
        self.actions = [spaces.NumberedActions(id, env.action_space(a)) for a in self.agents]
        seen = [_without_mask(env.observation_space(agent)) for agent in self.agents]
        shapes = set(map(spaces.shape_of, seen))
        self.spec = arena.GameSpec(
            players=len(self.agents),
            actions=max(len(actions.all) for actions in self.actions),
            observation_shape=shapes.pop() if len(shapes) == 1 else (),
            ranking=ranking,
            discrete=all(map(spaces.is_discrete, seen)),
            facts={"id": id},
        )
        self.default_agents = ("constant", *["random"] * max(1, len(self.agents) - 1))

    @classmethod
    def code_dependencies(cls, options: Mapping[str, Any]) -> Sequence[str]:
        if not install_advice("pettingzoo") and not _registered_id(options["id"]):
            hosting.look_in_current_folder(options["id"])
        return ["pettingzoo", options["id"]]  # An id that names no module is ignored.

    def new_state(self, rng: np.random.Generator) -> arena.State:
        return self._state(self, rng)


class PettingZooState(arena.State):
    """One episode of a PettingZoo environment, whether turn-based or parallel."""

    to_move: Sequence[int] = ()
    truncated: bool = False

    def __init__(self, game: PettingZoo, rng: np.random.Generator) -> None:
        self._game = game
        self._env = game.pool.acquire(rng)
        self._observations: dict[Any, Any] = {}
        self._infos: dict[Any, Any] = {}
        self._steps = 0
        self._reset(hosting.draw_seed(rng))

    def legal_actions(self, seat: int) -> Sequence[int]:
        agent, actions = self._game.agents[seat], self._game.actions[seat]
        return actions.allowed_in(self._latest_observation(agent), self._infos.get(agent))

    def observe(self, seat: int) -> Any:
        return hosting.copy_observation(
            _without_mask(self._latest_observation(self._game.agents[seat]))
        )

    def step(self, actions: arena.Actions, rng: np.random.Generator) -> Sequence[float]:
        game = self._game
        rewards = self._play(
            {game.agents[s]: game.actions[s].value(actions[s]) for s in self.to_move}
        )
        self._steps += 1
        if self.to_move and self._steps >= game.max_steps:
            self.to_move, self.truncated = (), True
        elif self.to_move:
            # One agent may have been truncated, but the round goes on while others can move.
            self.truncated = False
        else:
            self._observations = hosting.copy_observation(self._observations)
            game.pool.release(self._env)
        return [float(rewards.get(agent, 0.0)) for agent in game.agents]

    def heard(self, seat: int, actions: arena.Actions) -> arena.Actions:
        return actions if self._game.public_moves else hosting.hide_other_actions(seat, actions)

    @abstractmethod
    def _reset(self, seed: int) -> None:
        """Starts the environment, and sets `to_move`."""

    @abstractmethod
    def _play(self, actions: Mapping[Any, int]) -> Mapping[Any, float]:
        """Steps the environment, sets `to_move` and `truncated`, and returns the rewards."""

    def _latest_observation(self, agent: Any) -> Any:
        return self._observations.get(agent)


class ParallelEnvState(PettingZooState):
    """One episode of a parallel environment, in which every live agent moves in every step."""

    def _reset(self, seed: int) -> None:
        self._update(*self._env.reset(seed=seed))

    def _play(self, actions: Mapping[Any, int]) -> Mapping[Any, float]:
        observations, rewards, _, truncations, infos = self._env.step(actions)
        self._update(observations, infos)
        self.truncated = any(truncations.values())
        return dict(rewards)

    def _update(self, observations: Mapping[Any, Any], infos: Mapping[Any, Any]) -> None:
        self._observations |= observations
        self._infos |= infos
        live = set(self._env.agents)
        self.to_move = [seat for seat, agent in enumerate(self._game.agents) if agent in live]


class AecEnvState(PettingZooState):
    """One episode of a turn-based environment (an agent-environment cycle, or AEC).

    `_observations` holds the final observation of each agent that has left the episode.

    An environment reports rewards twice: in `rewards` after each step, and summed in `last()` on
    each agent's turn. They are paid as they come, and corrected on an agent's turn if the two
    differ, because PettingZoo's own loop counts only `last()`.
    """

    def _reset(self, seed: int) -> None:
        self._env.reset(seed=seed)
        self._due: defaultdict[Any, float] = defaultdict(float)
        """The rewards that the next call of `_play` returns."""
        self._since_turn: defaultdict[Any, float] = defaultdict(float)
        """The sum of each agent's `rewards` since its last turn."""
        self._find_mover()

    def _play(self, actions: Mapping[Any, int]) -> Mapping[Any, float]:
        self._env.step(*actions.values())
        for agent, reward in self._env.rewards.items():
            if reward:
                self._due[agent] += float(reward)
                self._since_turn[agent] += float(reward)
        self._find_mover()
        rewards, self._due = self._due, defaultdict(float)
        return rewards

    def _find_mover(self) -> None:
        env = self._env
        self._infos |= env.infos
        self._observation_cache: dict[Any, Any] = {}
        """The observation last asked for, kept because the legal actions are read from it too."""
        while env.agents:
            agent = env.agent_selection
            _, reward, terminated, truncated, _ = env.last(observe=False)
            counted = self._since_turn.pop(agent, 0.0)
            if not math.isclose(reward, counted, rel_tol=1e-6):  # It may add in float32.
                self._due[agent] += float(reward) - counted
            if not (terminated or truncated):
                self.to_move = (self._game.agents.index(agent),)
                return
            self._observations[agent] = env.observe(agent)
            self.truncated = not terminated
            env.step(None)
        self.to_move = ()

    def _latest_observation(self, agent: Any) -> Any:
        if agent in self._observations:
            return self._observations[agent]
        if agent not in self._observation_cache:
            self._observation_cache = {
                agent: self._env.observe(agent) if agent in self._env.agents else None
            }
        return self._observation_cache[agent]


def _make(name: str, keywords: Mapping[str, Any]) -> Any:
    """Makes the environment, in its parallel form if it has one, so moves stay simultaneous."""
    import pettingzoo
    from pettingzoo.utils.conversions import turn_based_aec_to_parallel_wrapper

    if registered := _registered_id(name):
        kind: Any = "parallel" if registered in pettingzoo.parallel_registry else "aec"
        return pettingzoo.make(kind, registered, **keywords)
    module = _import(name)
    if not hasattr(module, "parallel_env"):
        return module.env(**keywords)
    try:
        env = module.parallel_env(**keywords)
    except AssertionError:  # This is how PettingZoo refuses to make a game of turns parallel.
        if not hasattr(module, "env"):
            raise
        return module.env(**keywords)
    # This wrapper asks every agent to move in each step, and ignores all but one.
    return env.aec_env if isinstance(env, turn_based_aec_to_parallel_wrapper) else env


def _registered_id(name: str) -> str | None:
    """The id in PettingZoo's registry that a name stands for, if any."""
    import pettingzoo

    wanted = re.sub(r"_(v\d+)$", r"-\1", name.removeprefix("pettingzoo.").replace(".", "/"))
    for spec in [*pettingzoo.parallel_registry.values(), *pettingzoo.aec_registry.values()]:
        if wanted in (spec.id, spec.id.rpartition("/")[2], spec.name):
            return str(spec.id)
    return None


def _import(name: str) -> Any:
    """Imports an environment's module, or says which names come nearest."""
    import pettingzoo

    try:
        return import_module(name)
    except ModuleNotFoundError as error:
        missing = error.name or "?"
        if not f"{name}.".startswith(f"{missing}."):
            raise
    if name.endswith(".py"):
        raise LookupError("give the module's name, without .py")
    package = missing.rpartition(".")[0]
    if package:
        folders = getattr(sys.modules[package], "__path__", [])
        known = {module.name for module in pkgutil.iter_modules(folders, f"{package}.")}
        raise LookupError(f"{package} has no such module. {arena.did_you_mean(name, known)}")
    if missing != name:
        raise LookupError(f"the package {missing} is neither installed nor in the current folder")
    hint = arena.did_you_mean(name, {*pettingzoo.aec_registry, *pettingzoo.parallel_registry})
    raise LookupError(
        f"it is neither a registered PettingZoo environment nor a Python module. {hint}"
    )


def _without_mask(observation: Any) -> Any:
    """An observation, or its space, without the action mask that is packed with it."""
    if isinstance(observation, Mapping) and observation.keys() == {"observation", "action_mask"}:
        return observation["observation"]
    return observation
