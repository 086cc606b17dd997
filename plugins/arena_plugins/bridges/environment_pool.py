"""Makes and reuses other libraries' environments, and holds all their chance to the seed."""

import random
from collections.abc import Callable, Sequence
from typing import Any, Final

import numpy as np

import arena

_np_random: Final[Any] = np.random
"""NumPy's stubs lack its documented `get_bit_generator` and `set_bit_generator`."""
_SEEDED_LIBRARIES: Final = ("gymnasium.", "pettingzoo.", "ale_py.")
"""Their own environments draw only from the generator that `reset` seeds."""
_CALLING_WRAPPERS: Final = "gymnasium.wrappers."
"""Many of these, such as `TransformReward`, call a function of the user's."""


class EnvironmentPool:
    """Reuses environments across rounds, since making one can take longer than playing it.

    Outer wrappers of the types in `skipped_wrappers` are removed, because arena makes the same
    checks itself. `sample` is the first environment made, from which a game reads the spaces.
    An environment whose constructor draws random numbers, as for a map, is made for each match.
    """

    def __init__(
        self, name: str, make: Callable[[], Any], skipped_wrappers: Sequence[type]
    ) -> None:
        self._make, self._skipped_wrappers = make, skipped_wrappers
        generators = _GlobalGenerators(0)
        try:
            self.sample = generators.call(make)
        except Exception as error:  # The libraries pass on whatever a constructor raises.
            raise arena.UsageError(f"cannot make '{name}': {error}") from error
        self._is_made_at_random = generators.snapshot() != _GlobalGenerators(0).snapshot()
        self._seed = 0
        """The seed under which the idle environments were made."""
        self._idle = [self._prepared(self.sample)]

    def acquire(self, rng: np.random.Generator) -> Any:
        """Returns an environment that no other round is using. `rng` starts the match's rounds."""
        if self._is_made_at_random:
            # The generator's seed, unlike its next number, is the same in each round of a match.
            seed = int(rng.bit_generator.seed_seq.generate_state(1)[0])
            if seed != self._seed:
                self._seed, self._idle = seed, []
        if self._idle:
            return self._idle.pop()
        return self._prepared(_GlobalGenerators(self._seed).call(self._make))

    def release(self, env: Any) -> None:
        """Takes back the environment of a finished round, for a later round to use."""
        if not self._is_made_at_random or env.made_under == self._seed:
            self._idle.append(env)

    def _prepared(self, env: Any) -> Any:
        while type(env) in self._skipped_wrappers:
            env = env.env
        if self._is_made_at_random or _may_run_users_code(env):
            return _SeededEnvironment(env, self._seed)
        return env


def _may_run_users_code(env: Any) -> bool:
    """Whether an environment, or any wrapper around it, is more than a library's own."""
    module = type(env).__module__
    if not module.startswith(_SEEDED_LIBRARIES) or module.startswith(_CALLING_WRAPPERS):
        return True
    inner = vars(env).get("env", vars(env).get("aec_env"))
    return hasattr(inner, "unwrapped") and _may_run_users_code(inner)


class _SeededEnvironment:
    """An environment that has `random` and `np.random` to itself, seeded for each episode.

    Agents in the same process use those generators too, and must not change or foresee its luck.
    Its spaces are seeded as well, since `sample` draws from a generator that `reset` leaves alone.
    """

    def __init__(self, env: Any, made_under: int) -> None:
        self._env, self.made_under = env, made_under

    def __getattr__(self, name: str) -> Any:
        return getattr(object.__getattribute__(self, "_env"), name)

    def reset(self, seed: int) -> Any:
        self._seed, self._generators = seed, _GlobalGenerators(seed)
        self._observing: _GlobalGenerators | None = None
        # Each needs a seed of its own, or it would repeat the draws of the environment.
        for offset, space in enumerate(_spaces_of(self._env), 1):
            space.seed(seed + offset)
        return self._generators.call(self._env.reset, seed=seed)

    def step(self, action: Any) -> Any:
        return self._generators.call(self._env.step, action)

    def observe(self, agent: Any) -> Any:
        """For a turn-based PettingZoo environment. Looking must not change the luck of a step."""
        self._observing = self._observing or _GlobalGenerators(self._seed + 2**31)
        return self._observing.call(self._env.observe, agent)


def _spaces_of(env: Any) -> list[Any]:
    env = getattr(env, "unwrapped", env)
    kinds = env.action_space, env.observation_space
    if callable(env.action_space):  # PettingZoo has one of each for every agent.
        return [kind(agent) for kind in kinds for agent in env.possible_agents]
    return list(kinds)


class _GlobalGenerators:
    """A private state of the global generators of `random` and NumPy."""

    def __init__(self, seed: int) -> None:
        self._python = random.Random(seed).getstate()
        self._numpy: Any = np.random.MT19937(seed)

    def call(self, function: Callable[..., Any], *arguments: Any, **keywords: Any) -> Any:
        """Calls a function with this state in place of the process's."""
        self._swap()
        try:
            return function(*arguments, **keywords)
        finally:
            self._swap()

    def snapshot(self) -> object:
        """A value that changes whenever a number is drawn."""
        state = self._numpy.state["state"]
        return self._python, state["pos"], state["key"].tobytes()

    def _swap(self) -> None:
        python, numpy = random.getstate(), _np_random.get_bit_generator()
        random.setstate(self._python)
        _np_random.set_bit_generator(self._numpy)
        self._python, self._numpy = python, numpy
