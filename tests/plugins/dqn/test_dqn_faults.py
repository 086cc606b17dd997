from pathlib import Path

import numpy as np
import pytest

import arena
from arena_plugins.dqn.learner import DQNLearner

WEIGHTS = Path(__file__).parents[2] / "fixtures/0.1.0/dqn.safetensors"
GAME = "gym:id=CartPole-v1"


def load(path):
    return arena.load_weights(path, agent="dqn", game=arena.make_game(GAME).spec)


def test_weights_that_are_not_finite_are_refused(tmp_path):
    sound, path = load(WEIGHTS), tmp_path / "nan.safetensors"
    arrays = {**sound.arrays, "head.bias": sound.arrays["head.bias"] * np.nan}
    spec = arena.make_game(GAME).spec
    arena.save_weights(path, arrays, agent="dqn", game=spec, settings=sound.settings)
    with pytest.raises(arena.UsageError, match="not finite"):
        arena.make_agent(arena.Entrant("dqn", weights=path), GAME)


def test_a_run_that_diverges_stops_and_keeps_its_last_weights(tmp_path, monkeypatch):
    agent, out = "dqn:warmup=20,environments=2", tmp_path / "w.safetensors"
    arena.train(agent, GAME, out=out, steps=40, seed=1, workers=1)
    before, targets = load(out), DQNLearner.targets
    monkeypatch.setattr(DQNLearner, "targets", lambda *given: targets(*given) * np.nan)
    with pytest.raises(arena.ArenaError, match="diverged"):
        arena.train(agent, GAME, out=out, steps=80, seed=1, workers=1)
    np.testing.assert_equal(load(out).arrays, before.arrays)


def test_the_shipped_weights_do_not_pass_for_the_papers_recipe():
    with pytest.raises(arena.UsageError, match="arena train dqn:recipe=paper --game"):
        arena.make_agent("dqn:recipe=paper", "atari:rom=pong")


def test_an_option_that_contradicts_the_weights_is_refused(tmp_path):
    arena.make_agent(arena.Entrant("dqn", weights=WEIGHTS, network="dense"), GAME)
    agent = arena.Entrant("dqn", weights=WEIGHTS, distributional=True)
    with pytest.raises(arena.UsageError, match="trained with distributional=false"):
        arena.make_agent(agent, GAME)
    with pytest.raises(arena.UsageError, match="trained with distributional=false"):
        arena.train(agent, GAME, out=tmp_path / "w.safetensors", steps=1, workers=1)
