"""A PettingZoo environment, turn-based or parallel, as a game."""

from __future__ import annotations

import re
from abc import abstractmethod
from collections.abc import Mapping, Sequence
from functools import partial
from importlib import import_module
from typing import Annotated, Any, Literal

import numpy as np

import arena
from arena_plugins.bridges import hosting
from arena_plugins.bridges.extras import require


class PettingZoo(arena.Game):
    """A PettingZoo environment with Discrete actions, such as `pettingzoo:id=tictactoe_v3`.

    `id` is a name in PettingZoo's registry, or a module with `parallel_env` or `env`. Seats follow
    `possible_agents`, and actions count from 0. An action mask becomes the legal actions, and the
    rest of the observation is the environment's own.
    """

    name = "pettingzoo"
    version = "1"

    def __init__(
        self,
        id: Annotated[str, arena.Option("Such as classic/connect_four-v3 or mpe2.simple_tag_v3")],
        arguments: hosting.Arguments = (),
        ranking: Annotated[
            Literal["score", "outcome"], arena.Option("Whether rewards count, or only winning")
        ] = "score",
        public_moves: Annotated[bool, arena.Option("Whether seats hear others' actions")] = False,
        max_steps: Annotated[int, arena.Option("Truncates a round", 1)] = 100_000,
    ) -> None:
        require("pettingzoo")
        from pettingzoo import ParallelEnv
        from pettingzoo.utils import wrappers

        checks = (
            wrappers.OrderEnforcingWrapper,
            wrappers.AssertOutOfBoundsWrapper,
            wrappers.TerminateIllegalWrapper,
        )
        self.pool = hosting.Pool(id, partial(_make, id, hosting.keywords(arguments)), checks)
        env = self.pool.sample
        if not getattr(env, "possible_agents", None):
            raise arena.UsageError(f"'{id}' cannot be played: it has no fixed possible_agents")
        self.agents = list(env.possible_agents)
        self.public_moves, self.max_steps = public_moves, max_steps
        self._state = ParallelState if isinstance(env, ParallelEnv) else TurnState
        self.action_spaces = [env.action_space(agent) for agent in self.agents]
        seen = [_unmasked(env.observation_space(agent)) for agent in self.agents]
        shapes = set(map(hosting.shape_of, seen))
        self.spec = arena.GameSpec(
            players=len(self.agents),
            actions=max(hosting.count_actions(id, space) for space in self.action_spaces),
            observation_shape=shapes.pop() if len(shapes) == 1 else (),
            ranking=ranking,
            discrete=all(map(hosting.is_discrete, seen)),
            facts={"id": id},
        )
        self.default_agents = ("constant", *["random"] * max(1, len(self.agents) - 1))

    @classmethod
    def dependencies(cls, options: Mapping[str, Any]) -> Sequence[str]:
        return ["pettingzoo", options["id"]]  # An id that names no module is ignored.

    def new_state(self, rng: np.random.Generator) -> arena.State:
        return self._state(self, hosting.draw_seed(rng))


class ZooState(arena.State):
    """One episode, of either kind."""

    to_move: Sequence[int] = ()
    truncated: bool = False

    def __init__(self, game: PettingZoo, seed: int) -> None:
        self._game = game
        self._env = game.pool.take()
        self._observations: dict[Any, Any] = {}
        self._infos: dict[Any, Any] = {}
        self._steps = 0
        self._reset(seed)

    def legal_actions(self, seat: int) -> Sequence[int]:
        agent = self._game.agents[seat]
        for source in (self._latest(agent), self._infos.get(agent)):
            if isinstance(source, Mapping) and "action_mask" in source:
                legal: list[int] = np.asarray(source["action_mask"]).nonzero()[0].tolist()
                return legal
        return range(self._game.action_spaces[seat].n)

    def observe(self, seat: int) -> Any:
        return hosting.private(_unmasked(self._latest(self._game.agents[seat])))

    def step(self, actions: arena.Actions, rng: np.random.Generator) -> Sequence[float]:
        game = self._game
        rewards = self._play(
            {game.agents[s]: actions[s] + int(game.action_spaces[s].start) for s in self.to_move}
        )
        self._steps += 1
        if self.to_move and self._steps >= game.max_steps:
            self.to_move, self.truncated = (), True
        elif self.to_move:
            self.truncated = False  # One agent's limit does not end the round.
        else:
            self._observations = hosting.private(self._observations)
            game.pool.give_back(self._env)
        return [float(rewards.get(agent, 0.0)) for agent in game.agents]

    def heard(self, seat: int, actions: arena.Actions) -> arena.Actions:
        return actions if self._game.public_moves else hosting.only(seat, actions)

    @abstractmethod
    def _reset(self, seed: int) -> None:
        """Starts the environment, and sets `to_move`."""

    @abstractmethod
    def _play(self, actions: Mapping[Any, int]) -> Mapping[Any, float]:
        """Steps the environment, sets `to_move` and `truncated`, and returns the rewards."""

    def _latest(self, agent: Any) -> Any:
        return self._observations.get(agent)


class ParallelState(ZooState):
    """Every live agent moves in every step."""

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


class TurnState(ZooState):
    """The agent-environment cycle. `_observations` holds the last of each agent that has left."""

    def _reset(self, seed: int) -> None:
        self._env.reset(seed=seed)
        self._find_mover()

    def _play(self, actions: Mapping[Any, int]) -> Mapping[Any, float]:
        self._env.step(*actions.values())
        rewards = dict(self._env.rewards)
        self._find_mover()
        return rewards

    def _find_mover(self) -> None:
        env = self._env
        self._infos |= env.infos
        self._seen: dict[Any, Any] = {}
        """The last observation that was asked for: legal actions come from it too."""
        while env.agents:
            agent = env.agent_selection
            if not (env.terminations[agent] or env.truncations[agent]):
                self.to_move = (self._game.agents.index(agent),)
                return
            self._observations[agent] = env.observe(agent)
            self.truncated = not env.terminations[agent]
            env.step(None)
        self.to_move = ()

    def _latest(self, agent: Any) -> Any:
        if agent in self._observations:
            return self._observations[agent]
        if agent not in self._seen:
            self._seen = {agent: self._env.observe(agent) if agent in self._env.agents else None}
        return self._seen[agent]


def _make(name: str, keywords: Mapping[str, Any]) -> Any:
    """The parallel form where there is one, since it keeps simultaneous moves simultaneous."""
    import pettingzoo

    wanted = re.sub(r"_(v\d+)$", r"-\1", name.removeprefix("pettingzoo.").replace(".", "/"))
    for spec in [*pettingzoo.parallel_registry.values(), *pettingzoo.aec_registry.values()]:
        if wanted in (spec.id, spec.id.rpartition("/")[2], spec.name):
            kind: Any = "parallel" if spec.id in pettingzoo.parallel_registry else "aec"
            return pettingzoo.make(kind, spec.id, **keywords)
    try:
        module = import_module(name)
    except ModuleNotFoundError as error:
        if not name.startswith(error.name or "?"):
            raise
        known = [*pettingzoo.aec_registry, *pettingzoo.parallel_registry]
        hint = arena.did_you_mean(name, set(known))
        raise LookupError(f"it is neither registered nor a module. {hint}") from None
    return (getattr(module, "parallel_env", None) or module.env)(**keywords)


def _unmasked(observation: Any) -> Any:
    """An observation, or its space, without the action mask that is packed with it."""
    if isinstance(observation, Mapping) and observation.keys() == {"observation", "action_mask"}:
        return observation["observation"]
    return observation
