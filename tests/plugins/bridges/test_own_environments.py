"""Environments as users write them, against their library's own loop."""

import random
import sys

import gymnasium
import numpy as np
import pytest
from gymnasium.spaces import Dict, Discrete, MultiBinary, MultiDiscrete
from gymnasium.wrappers import TransformReward
from pettingzoo import AECEnv

import arena
from arena.entrants.games import choose_game
from arena_plugins.bridges.spaces import NumberedActions


@pytest.fixture
def module_here(tmp_path, monkeypatch):
    """Writes a module in the current folder, which is not on the path."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", [entry for entry in sys.path if entry not in ("", ".")])
    yield (tmp_path / "mine.py").write_text
    sys.modules.pop("mine", None)


class Slots(gymnasium.Env):
    """Six slots pay 1 each, and using one twice costs 10 and ends the episode."""

    action_space, observation_space = Discrete(6, start=1), Discrete(1)

    def reset(self, seed=None, options=None):
        self.free = np.ones(6, np.int8)
        return self.shown()

    def step(self, action):
        was_free, self.free[action - 1] = self.free[action - 1], 0
        seen, info = self.shown()
        return seen, 1 if was_free else -10, not (was_free and self.free.any()), False, info

    def shown(self):
        return 0, {}


class MaskInInfo(Slots):
    def shown(self):
        return 0, {"action_mask": self.free}


class MaskInObservation(Slots):
    observation_space = Dict(action_mask=MultiBinary(6))

    def shown(self):
        return {"action_mask": self.free}, {}


class MaskFromMethod(Slots):
    def action_masks(self):
        return [bool(free) for free in self.free]


@pytest.mark.parametrize("env", [MaskInInfo, MaskInObservation, MaskFromMethod])
def test_an_action_mask_gives_the_legal_actions(as_game, env):
    assert arena.play(as_game(env), ["random"], rounds=10).scores[0] == 6
    assert "action mask" in arena.play(as_game(env), [lambda view: 0]).forfeit.detail
    assert arena.play(as_game(env, ",action_mask=false"), [lambda view: 0]).scores[0] == -9


@pytest.mark.parametrize(
    "space",
    [
        MultiDiscrete([3, 2, 4]),
        MultiDiscrete([[2, 3], [1, 2]], start=[[-1, 5], [0, 0]]),
        MultiBinary(4),
        MultiBinary([2, 3]),
    ],
)
def test_each_value_of_a_space_is_one_action(as_game, space):
    taken = []

    class Recorder(Slots):
        action_space = space

        def step(self, action):
            assert action in space
            taken.append(tuple(action.ravel().tolist()))
            return 0, 0, len(taken) == game.spec.actions, False, {}

    game = as_game(Recorder)
    arena.play(game, [lambda view: len(taken)])
    space.seed(0)
    assert taken == sorted({tuple(space.sample().ravel().tolist()) for _ in range(800)})


@pytest.mark.parametrize(
    ("space", "mask", "flat"),
    [
        (MultiDiscrete([3, 2]), (np.int8([1, 0, 1]), np.int8([0, 1])), [1, 0, 1, 0, 1]),
        (MultiBinary(3), np.int8([2, 0, 1]), [1, 1, 1, 0, 0, 1]),
        (Discrete(3, start=4), np.int8([0, 0, 0]), [0, 0, 0]),
    ],
)
def test_a_mask_allows_what_gymnasium_samples_under_it(space, mask, flat):
    actions = NumberedActions("mine", space)
    space.seed(0)
    sampled = {str(space.sample(mask)) for _ in range(50)}
    for form in (mask, flat):  # The flat one is sb3-contrib's.
        assert {str(actions.value(action)) for action in actions.allowed_by(form)} == sampled
    with pytest.raises(arena.ArenaError, match="mask of 7 entries"):
        actions.allowed_by(np.ones(7))


def test_too_many_combinations_are_refused():
    assert len(NumberedActions("mine", MultiBinary(12)).all) == 4_096
    for space in (MultiDiscrete([17, 241]), MultiBinary(10_000)):
        with pytest.raises(arena.UsageError, match="more than 4,096 combinations"):
            NumberedActions("mine", space)


def test_a_random_lake_follows_the_seed_and_lasts_the_match():
    def lakes(seed):
        rng = np.random.default_rng(seed)
        return [game.new_state(rng)._env.desc.tobytes() for _ in range(2)]

    game = arena.make_game("gym:id=FrozenLake-v1,arguments=[map_name=null]")
    [first, second], other = lakes(1), lakes(2)
    assert first == second == lakes(1)[0] != other[0]


def test_luck_from_the_global_generators_follows_the_seed_whatever_agents_draw(as_game):
    class Careless(Slots):
        def __init__(self):
            self.bonus = random.random()

        def step(self, action):
            return 0, self.bonus + random.random() + np.random.rand(), True, False, {}  # noqa: NPY002

    def meddler(view):
        random.seed()
        np.random.seed()  # noqa: NPY002
        return 0

    game = as_game(Careless)
    scores = [arena.play(game, [meddler], rounds=3, seed=seed).scores[0] for seed in (1, 2, 1)]
    assert scores[0] == scores[2] != scores[1]


class PaysASample(Slots):
    def step(self, action):
        return 0, self.action_space.sample(), False, False, {}


@pytest.mark.parametrize(
    "make",
    [
        PaysASample,
        lambda: TransformReward(gymnasium.make("CartPole-v1"), lambda _: random.random()),
    ],
)
def test_luck_from_a_space_or_a_wrapper_follows_the_seed(as_game, make):
    game = as_game(make, ",max_steps=100")
    scores = [arena.play(game, ["constant"], seed=seed).scores[0] for seed in (1, 2, 1)]
    assert scores[0] == scores[2] != scores[1]


def test_an_argument_may_be_a_list_or_none(as_game):
    given = {}
    as_game(lambda **keywords: given.update(keywords) or Slots(), ',arguments=[a=[1,"b,c"],d=None]')
    assert given == {"a": [1, "b,c"], "d": None}


def test_an_environment_of_the_old_gym_is_named_as_the_cause(as_game):
    class Old(Slots):
        def reset(self, seed=None, options=None):
            return np.zeros(2)

    with pytest.raises(arena.ArenaError, match="must return an observation and an info"):
        arena.play(as_game(Old), ["random"])


def test_an_environment_in_the_current_folder_reaches_the_workers(module_here):
    source = 'import gymnasium\ngymnasium.register("Own-v0", "gymnasium.envs.toy_text:TaxiEnv")\n'
    module_here(source)
    game = "gym:id=mine:Own-v0,max_steps=5"
    assert "mine==" in choose_game(game).version
    [row] = arena.tournament(game, ["random"], repetitions=2, workers=1).standings
    assert row.mean_score == -5  # Taxi's mask rules out the moves that cost 10.


@pytest.mark.parametrize(
    "parallel_env", ["lambda: turn_based_aec_to_parallel(env())", "parallel_wrapper_fn(env)"]
)
def test_a_module_of_turns_that_also_has_a_parallel_form_is_played_in_turns(
    module_here, parallel_env
):
    module_here(
        "from pettingzoo.classic.tictactoe.tictactoe import env\n"
        f"from pettingzoo.utils.conversions import *\nparallel_env = {parallel_env}\n"
    )
    record = arena.play("pettingzoo:id=mine", ["constant", "constant"])
    assert (record.actions, list(record.scores)) == ([0, 1, 2, 3, 4, 5, 6], [1, -1])


class PaysByCycle(AECEnv):
    """Each agent earns its action, but `rewards` is cleared before the second one's is seen."""

    possible_agents = ("a", "b")

    def action_space(self, agent):
        return Discrete(3)

    observation_space = action_space

    def observe(self, agent):
        return 0

    def reset(self, seed=None, options=None):
        self.agents, self.agent_selection, self.moves = ["a", "b"], "a", 0
        self.rewards, self._cumulative_rewards = {"a": 0, "b": 0}, {"a": 10, "b": 20}
        self.terminations, self.truncations = ({"a": False, "b": False} for _ in range(2))
        self.infos = {"a": {}, "b": {}}

    def step(self, action):
        agent = self.agent_selection
        if self.terminations[agent]:
            return self._was_dead_step(action)
        self._cumulative_rewards[agent], self.rewards[agent] = 0, action
        self.moves += 1
        if self.moves % 2 == 0:
            self._accumulate_rewards()
            self._clear_rewards()
        self.terminations = dict.fromkeys(self.agents, self.moves == 6)
        self.agent_selection = "ab"[self.moves % 2]
        return None


def test_rewards_are_those_that_last_reports(monkeypatch):
    env, theirs = PaysByCycle(), {"a": 0, "b": 0}
    env.reset()
    for agent in env.agent_iter():
        _, reward, over, *_ = env.last()
        theirs[agent] += reward
        env.step(None if over else 1 + (agent == "b"))
    monkeypatch.setattr("pettingzoo.utils.env.env", PaysByCycle, raising=False)
    ours = arena.play(
        "pettingzoo:id=pettingzoo.utils.env", ["constant:action=1", "constant:action=2"]
    )
    assert list(ours.scores) == list(theirs.values()) == [13, 26]


def test_noise_in_a_turns_observation_follows_the_seed(monkeypatch):
    monkeypatch.setattr(PaysByCycle, "observe", lambda self, agent: random.random())
    monkeypatch.setattr("pettingzoo.utils.env.env", PaysByCycle, raising=False)
    game = arena.make_game("pettingzoo:id=pettingzoo.utils.env")
    seen = [game.new_state(np.random.default_rng(seed)).observe(0) for seed in (1, 2, 1)]
    assert seen[0] == seen[2] != seen[1]
