"""The private names of other libraries that the bridges use. pyproject.toml bounds each library."""

import json
import zipfile

import axelrod
import pettingzoo
from stable_baselines3 import PPO

from arena_plugins.bridges.axelrod_history import FastHistory, use_fast_history
from arena_plugins.bridges.pettingzoo_env import TurnEnv


def test_an_axelrod_player_keeps_its_moves_in_the_attribute_that_we_replace():
    advice = "Axelrod no longer uses Player._history: update bridges/axelrod_history.py"
    player = axelrod.Player()
    use_fast_history(player)
    assert isinstance(player.history, FastHistory), advice
    player.update_history(axelrod.Action.D, axelrod.Action.C)
    assert (player.history, player.cooperations, player.defections) == ([axelrod.Action.D], 0, 1)


def test_pettingzoo_has_the_helpers_that_our_turn_based_environment_calls():
    advice = "PettingZoo's AECEnv has changed: update bridges/pettingzoo_env.py"
    assert hasattr(pettingzoo.AECEnv, "_was_dead_step"), advice
    assert hasattr(pettingzoo.AECEnv, "_accumulate_rewards"), advice
    env = TurnEnv("prisoners-dilemma", rounds=2)
    env.reset(seed=0)
    env.step(1)
    env.step(0)
    assert env.last()[1] == 5, f"last() does not read _cumulative_rewards. {advice}"


def test_a_saved_model_describes_its_spaces_in_the_keys_that_we_read(tmp_path):
    advice = "Stable-Baselines3 saves its spaces differently: update bridges/sb3_agent.py"
    PPO("MlpPolicy", "CartPole-v1").save(tmp_path / "model")
    with zipfile.ZipFile(tmp_path / "model.zip") as archive:
        data = json.loads(archive.read("data"))
    assert data["observation_space"].get("_shape") == [4], advice
    assert int(data["action_space"].get("n", 0)) == 2, advice
