"""Stable-Baselines3's models as entrants."""

import zipfile
from functools import partial

import gymnasium
import numpy as np
import pytest
from gymnasium.spaces import Box, Dict, Discrete, MultiBinary, MultiDiscrete
from gymnasium.wrappers import (
    FlattenObservation,
    FrameStackObservation,
    NormalizeObservation,
    ReshapeObservation,
    TransformAction,
)
from stable_baselines3 import A2C, DQN, PPO
from stable_baselines3.common.policies import ActorCriticPolicy
from stable_baselines3.common.vec_env import DummyVecEnv, VecNormalize

import arena
from arena_plugins.bridges.gym_env import GymEnv
from arena_plugins.bridges.hosting import draw_seed

SMALL = {"policy_kwargs": {"net_arch": [8]}, "seed": 0}


@pytest.mark.parametrize("name", ["CartPole-v1", "FrozenLake-v1"])
@pytest.mark.parametrize("algorithm", [DQN, PPO, A2C])
def test_a_model_acts_as_it_predicts(tmp_path, algorithm, name):
    model = algorithm("MlpPolicy", gymnasium.make(name), learning_rate=lambda _: 1e-3, **SMALL)
    model.save(tmp_path / "model")
    agent = arena.make_agent(f"sb3:path={tmp_path / 'model.zip'}", f"gym:id={name}")
    for _ in range(30):
        seen = model.observation_space.sample()
        view = arena.View(seen, range(model.action_space.n))
        assert agent.act(view) == model.predict(seen, deterministic=True)[0]


def test_a_model_trained_on_our_environment_is_entered(tmp_path):
    env = GymEnv("rock-paper-scissors", "constant:action=0", rounds=20, memory=1)
    A2C("MlpPolicy", env, learning_rate=0.05, gamma=0, **SMALL).learn(100).save(tmp_path / "model")
    agents = [f"sb3:path={tmp_path / 'model.zip'},memory=1", "constant:action=0"]
    assert arena.play("rock-paper-scissors", agents, rounds=20).scores[0] == 1


def test_a_model_keeps_to_legal_moves_and_to_its_own_game(tmp_path):
    path = tmp_path / "model.zip"
    PPO("MlpPolicy", GymEnv("go:size=5"), **SMALL).save(path)
    agents = [f"sb3:path={path}", f"sb3:path={path},deterministic=false"]
    games = [arena.play("go:size=5,opening=0", agents, seed=seed) for seed in (1, 2)]
    assert [game.forfeit for game in games] == [None, None]
    assert games[0].actions != games[1].actions
    with pytest.raises(arena.UsageError, match="has 26 actions, but the game has 82"):
        arena.make_agent(agents[0], "go9")
    with pytest.raises(arena.UsageError, match="observes 300 numbers"):
        arena.make_agent(f"{agents[0]},memory=1", "go:size=5")
    path.write_bytes(np.random.default_rng(0).bytes(100))
    with pytest.raises(arena.UsageError, match="not a Stable-Baselines3 model"):
        arena.make_agent(agents[0], "go:size=5")


def test_a_convolutional_model_sees_screens_as_it_did_in_training(tmp_path):
    game = "atari:rom=pong,max_frames=40"
    small = {"features_extractor_kwargs": {"features_dim": 8}}
    model = A2C("CnnPolicy", GymEnv(game), policy_kwargs=small, seed=0)
    model.save(tmp_path / "model")
    agent = arena.make_agent(f"sb3:path={tmp_path / 'model.zip'}", game)
    screens = np.random.default_rng(0).integers(256, size=(5, 210, 160, 3), dtype=np.uint8)
    expected = model.predict(screens, deterministic=True)[0].tolist()
    assert [agent.act(arena.View(screen, range(6))) for screen in screens] == expected


def normalized(name):
    return VecNormalize(DummyVecEnv([lambda: gymnasium.make(name)]))


def test_a_normalized_model_scores_as_in_its_own_loop_or_is_refused(tmp_path):
    env, game = normalized("CartPole-v1"), arena.make_game("gym:id=CartPole-v1")
    model = A2C("MlpPolicy", env, n_steps=30, **SMALL).learn(30)
    model.save(tmp_path / "model")
    env.save(tmp_path / "statistics.pkl")
    spec = f"sb3:path={tmp_path / 'model.zip'}"
    with pytest.raises(arena.UsageError, match="trained under VecNormalize"):
        arena.make_agent(spec, game)
    with pytest.raises(arena.UsageError, match=r"not a file that VecNormalize\.save wrote"):
        arena.make_agent(f"{spec},normalize={tmp_path / 'model.zip'}", game)

    agent = arena.make_agent(f"{spec},normalize={tmp_path / 'statistics.pkl'}", game)
    raw, env.training, differs = arena.make_agent(f"{spec},normalize=false", game), False, False
    for seed in range(5):
        state, over = game.new_state(np.random.default_rng(seed)), [False]
        env.seed(draw_seed(np.random.default_rng(seed)))
        seen = env.reset()
        while not over[0]:
            view, action = arena.View.of(state, 0), model.predict(seen, deterministic=True)[0]
            assert agent.act(view) == action[0]
            differs |= raw.act(view) != action[0]
            state.step(action, None)
            seen, _, over, _ = env.step(action)
        assert not state.to_move
    assert differs


class Shows(gymnasium.Env):
    """Its observations are `show(step)`."""

    action_space = Discrete(2)

    def __init__(self, space, show):
        self.observation_space, self.show, self.steps = space, show, 0

    def reset(self, seed=None, options=None):
        return self.show(0), {}

    def step(self, action):
        self.steps += 1
        return self.show(self.steps), 0, False, False, {}


def line(dtype=np.float32):
    return Box(-1000, 1000, (2,), dtype)


KINDS = {
    "whole numbers": (line(), lambda step: np.float32([step % 3, step % 2])),
    "float64": (line(np.float64), lambda step: np.sin([step, 2 * step])),
    "a constant": (line(), lambda step: np.float32([np.sin(step), 0.3])),
    "a rare value, which is clipped": (line(), lambda step: np.float32([0, 900 * (step == 200)])),
    "a dictionary": (
        Dict(board=line(), turn=Discrete(2)),
        lambda step: {"board": np.float32([step % 3, 1]), "turn": step % 2},
    ),
}


@pytest.mark.parametrize("kind", KINDS)
def test_a_dqn_plays_unasked_only_if_it_saw_raw_observations(tmp_path, as_game, kind):
    def enter(env):
        policy = "MultiInputPolicy" if keys else "MlpPolicy"
        DQN(policy, env, buffer_size=1, learning_starts=200, **SMALL).learn(200).save(path)
        arena.make_agent(f"sb3:path={path}", as_game(make))

    make, path = partial(Shows, *KINDS[kind]), tmp_path / "model.zip"
    keys = ["board"] if kind == "a dictionary" else None
    enter(make())
    enter(VecNormalize(DummyVecEnv([make]), norm_obs=False))
    with pytest.raises(arena.UsageError, match="trained under VecNormalize"):
        enter(VecNormalize(DummyVecEnv([make]), norm_obs_keys=keys))


@pytest.mark.parametrize(
    ("name", "steps"), [("CartPole-v1", 8), ("MountainCar-v0", 120), ("MountainCar-v0", 200)]
)
def test_a_plain_dqn_plays_unasked_though_its_observations_are_fractions(tmp_path, name, steps):
    path = tmp_path / "model.zip"
    DQN("MlpPolicy", name, buffer_size=1, learning_starts=steps, **SMALL).learn(steps).save(path)
    assert arena.play(f"gym:id={name}", [f"sb3:path={path}"]).forfeit is None


@pytest.mark.parametrize("steps", range(4, 24, 4))
def test_a_normalized_dqn_is_refused_wherever_its_training_stopped(tmp_path, steps):
    path = tmp_path / "model.zip"
    model = DQN("MlpPolicy", normalized("CartPole-v1"), buffer_size=1, **SMALL).learn(steps)
    for omitted in ([], ["_last_obs", "_last_original_obs"]):
        model.save(path, exclude=omitted)
        with pytest.raises(arena.UsageError, match="trained under VecNormalize"):
            arena.make_agent(f"sb3:path={path}", "gym:id=CartPole-v1")


@pytest.mark.parametrize(
    ("space", "wrap", "cause"),
    [
        (line(), NormalizeObservation, "bounds are not the game's"),
        (line(), lambda env: FrameStackObservation(env, 3), "observes 6 numbers"),
        (Dict(a=line()), lambda env: FrameStackObservation(env, 3), "dictionary of sizes {'a': 6}"),
        (Dict(a=line()), FlattenObservation, "observes an array, but"),
        (Box(0, 1, (4, 3, 2)), lambda env: ReshapeObservation(env, (2, 4, 3)), "the shape"),
        (line(), lambda env: TransformAction(env, abs, Discrete(2, start=-1)), "ignores `start`"),
    ],
)
def test_a_model_that_trained_under_a_wrapper_is_refused(tmp_path, as_game, space, wrap, cause):
    env = wrap(Shows(space, None))
    policy = "MultiInputPolicy" if isinstance(env.observation_space, Dict) else "MlpPolicy"
    A2C(policy, env, **SMALL).save(tmp_path / "model")
    with pytest.raises(arena.UsageError, match=cause):
        arena.make_agent(f"sb3:path={tmp_path / 'model.zip'}", as_game(lambda: Shows(space, None)))


def test_damaged_weights_are_refused_before_play(tmp_path):
    A2C("MlpPolicy", "CartPole-v1", **SMALL).save(path := tmp_path / "model.zip")
    damaged = bytearray(path.read_bytes())
    with zipfile.ZipFile(path) as archive:
        damaged[archive.getinfo("policy.pth").header_offset + 500] ^= 1
    path.write_bytes(damaged)
    with pytest.raises(arena.UsageError, match="is damaged"):
        arena.make_agent(f"sb3:path={path}", "gym:id=CartPole-v1")


def test_a_model_may_have_seen_the_board_flat_but_not_rearranged(tmp_path):
    game, path = "pettingzoo:id=tictactoe_v3", tmp_path / "model.zip"
    model = A2C("MlpPolicy", FlattenObservation(GymEnv(game)), **SMALL)
    model.save(path)
    agent = arena.make_agent(f"sb3:path={path}", game)
    for board in np.random.default_rng(0).integers(2, size=(20, 3, 3, 2), dtype=np.int8):
        expected = model.predict(board.ravel(), deterministic=True)[0]
        assert agent.act(arena.View(board, range(9))) == expected
    A2C("MlpPolicy", ReshapeObservation(GymEnv(game), (9, 2)), **SMALL).save(path)
    with pytest.raises(arena.UsageError, match=r"shape \(9, 2\), but the game gives \(3, 3, 2\)"):
        arena.make_agent(f"sb3:path={path}", game)


@pytest.mark.parametrize("is_custom", [False, True])
@pytest.mark.parametrize("space", [Discrete(3), MultiDiscrete([3, 2, 4]), MultiBinary(3)])
def test_a_model_chooses_each_part_as_it_predicts(tmp_path, as_game, space, is_custom):
    class Contrary(ActorCriticPolicy):
        def get_distribution(self, observation):
            return super().get_distribution(-observation)

    def make():
        env = gymnasium.make("CartPole-v1").unwrapped
        env.action_space = space
        return env

    model, game = A2C(Contrary if is_custom else "MlpPolicy", make(), **SMALL), as_game(make)
    model.save(tmp_path / "model")
    agent = arena.make_agent(f"sb3:path={tmp_path / 'model.zip'}", game)
    for seen in np.random.default_rng(0).normal(size=(20, 4)):
        action = agent.act(arena.View(seen, range(game.spec.actions)))
        assert np.array_equal(
            game.actions.value(action), model.predict(seen, deterministic=True)[0]
        )
