from pathlib import Path

import numpy as np
import pytest

import arena
from arena_plugins.dqn.agent import DQN
from arena_plugins.dqn.recipes import steps_trained


class Catch(arena.Game):
    """A ball falls down one of five columns of a screen. 0 stays, 1 goes left and 2 right."""

    name = "catch"
    spec = arena.GameSpec(players=1, actions=3, observation_shape=(40, 40))

    def new_state(self, rng):
        return Falling(rng.integers(5))


class Falling(arena.State):
    to_move = (0,)

    def __init__(self, ball):
        self.row, self.ball, self.paddle = 0, ball, 2

    def legal_actions(self, seat):
        return [0] + [1] * (self.paddle > 0) + [2] * (self.paddle < 4)

    def observe(self, seat):
        cells = np.zeros((5, 5), np.uint8)
        cells[self.row, self.ball], cells[4, self.paddle] = 255, 128
        return cells.repeat(8, 0).repeat(8, 1)

    def step(self, actions, rng):
        assert actions[0] in self.legal_actions(0)
        self.row, self.paddle = self.row + 1, self.paddle + (0, -1, 1)[actions[0]]
        if self.row < 4:
            return (0,)
        self.to_move = ()
        return (1 if self.paddle == self.ball else -1,)


class Nim(arena.Game):
    """Action n takes n + 1 of seven stones, and the last stone wins. The first player can win."""

    name = "nim"
    spec = arena.GameSpec(players=2, actions=2, observation_shape=(8,))

    def new_state(self, rng):
        return Pile()


class Greedy(arena.Agent):
    def act(self, view):
        return view.legal_actions[-1]


class Pile(arena.State):
    to_move, stones = (0,), 7

    def legal_actions(self, seat):
        return range(min(2, self.stones))

    def observe(self, seat):
        return np.eye(8)[self.stones]

    def step(self, actions, rng):
        [seat] = self.to_move
        self.stones -= actions[seat] + 1
        self.to_move = (1 - seat,) if self.stones else ()
        return (0, 0) if self.stones else (1 - 2 * seat, 2 * seat - 1)


SHORT = {"replay": 5000, "warmup": 200, "target_every": 100, "batch": 16, "update_every": 4}


@pytest.mark.parametrize(
    ("options", "steps"),
    [
        ({"n_step": 2}, 6000),
        ({"recipe": "paper", "network": "2013", "learning_rate": 0.002}, 3000),
    ],
)
def test_it_learns_to_catch_from_pixels(tmp_path, options, steps):
    out = tmp_path / "catch.safetensors"
    arena.train(
        arena.Entrant("dqn", **SHORT | options), Catch, out=out, steps=steps, seed=1, workers=1
    )
    assert arena.play(Catch, ["random"], rounds=100).scores[0] < -0.3
    assert arena.play(Catch, [arena.Entrant("dqn", weights=out)], rounds=100).scores[0] > 0.9


def test_a_seed_repeats_a_run_and_a_run_goes_on(tmp_path):
    game, agent = (
        "atari:rom=pong",
        arena.Entrant("dqn", **SHORT, environments=3, learning_rate=1e-4),
    )
    spec = arena.make_game(game).spec

    def trained(name, steps, workers):
        arena.train(agent, game, out=tmp_path / name, steps=steps, seed=1, workers=workers)
        return arena.load_weights(tmp_path / name, agent="dqn", game=spec)

    one, two, longer = trained("a", 250, 2), trained("b", 250, 2), trained("b", 500, 2)
    np.testing.assert_equal(one.arrays, two.arrays)
    assert (two.recipe["steps"], longer.recipe["steps"]) == ("250", "500")
    assert 0 < np.abs(longer.arrays["head.weight"] - two.arrays["head.weight"]).max() < 0.02
    with pytest.raises(arena.UsageError, match="trained for atari:rom=pong, not atari:rom=qbert"):
        arena.make_agent(arena.Entrant("dqn", weights=tmp_path / "a"), "atari:rom=qbert")


def test_weights_count_the_steps_of_the_runs_that_they_started_from(tmp_path):
    agent = arena.Entrant("dqn")
    for steps in (10, 20, 40):
        out = tmp_path / f"after-{steps}"
        arena.train(agent, Catch, out=out, steps=steps, workers=1)
        agent = arena.Entrant("dqn", weights=out)
    weights = arena.load_weights(out, agent="dqn", game=arena.make_game(Catch).spec)
    assert steps_trained(weights) == 70


def test_one_entrant_has_a_file_for_each_game_of_a_suite(cli, tmp_path, caplog, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for rom in ("boxing", "tennis"):
        arena.train(
            "dqn:environments=1", f"atari:rom={rom}", out=f"runs/{rom}.w", steps=1, workers=1
        )
    (tmp_path / "suite.toml").write_text(
        'game = "atari:rom=[boxing,tennis],max_frames=8"\nagents = ["dqn:weights=runs/{rom}.w"]'
    )
    [row] = cli.json("tournament", "suite.toml", "--repetitions", 1, "--workers", 1)["standings"]
    assert (row["agent"], row["games"]) == ("dqn:weights=runs/{rom}.w", 2)
    with pytest.raises(arena.UsageError, match=r"there is no file .*runs/pong\.w"):
        arena.make_agent("dqn:weights=runs/{rom}.w", "atari:rom=pong")
    with pytest.raises(arena.UsageError, match=r"no fact 'room'.*Did you mean 'rom'"):
        arena.make_agent("dqn:weights=runs/{room}.w", "atari:rom=boxing")
    assert "max_pool" not in caplog.text
    arena.make_agent("dqn:weights=runs/{rom}.w", "atari:rom=boxing,max_pool=false")
    assert "max_pool=true" in caplog.text


def test_two_copies_learn_the_grid_world_within_a_match():
    record = arena.play("gridworld", ["dqn", "dqn"], rounds=400, seed=1)
    assert min(record.measures["final_return_per_step"]) > 35  # 49.5 is the most.


def test_one_network_learns_both_seats_of_a_game_of_turns(tmp_path):
    arena.train("dqn:n_step=1", Nim, out=tmp_path / "w", steps=4000, seed=1)
    agent = arena.Entrant("dqn", weights=tmp_path / "w", play_epsilon=0)
    assert arena.play(Nim, [agent, "random"], rounds=50).scores[0] == 1
    assert arena.play(Nim, [Greedy, agent]).scores[1] == 1


def test_without_weights_it_says_how_to_train_them(cli):
    named = cli("tournament", "--game", "atari:rom=asterix", "--agent", "dqn")
    assert named.returncode == 2
    assert "arena train dqn --game atari:rom=asterix" in named.stderr
    by_default = cli("tournament", "--game", "atari:rom=asterix,max_frames=8", "--workers", 1)
    assert "arena train dqn" in by_default.stderr
    assert "dqn" not in by_default.stdout


@pytest.mark.parametrize(
    ("agent", "game", "device", "message"),
    [
        ("dqn:replay=100000000000", "atari:rom=pong", "cpu", "GB of memory is free"),
        ("dqn:network=2015", "gridworld", "cpu", "needs a screen"),
        ("dqn", "gridworld", "abacus", "cannot train on the device 'abacus'"),
    ],
)
def test_what_cannot_work_is_refused_at_the_start(tmp_path, agent, game, device, message):
    with pytest.raises(arena.UsageError, match=message):
        arena.train(agent, game, out=tmp_path / "w", minutes=60, device=device)
    if device == "cpu":
        with pytest.raises(arena.UsageError, match=message):
            arena.tournament(game, [f"{agent},learn=true", "random"])


# A few episodes are noisy, so each bound is well below the mean, yet above random play's.
@pytest.mark.parametrize(
    ("rom", "max_frames", "episodes", "least"),
    [
        ("beam_rider", 4000, 1, 500),
        ("pong", 4000, 2, 2),
        ("breakout", 108_000, 3, 20),
        ("enduro", 4000, 1, 20),
        ("qbert", 2000, 2, 800),
        ("seaquest", 3000, 1, 300),
        ("space_invaders", 4000, 4, 170),
    ],
)
def test_the_shipped_weights_play_well(rom, max_frames, episodes, least):
    game = arena.make_game(f"atari:rom={rom},max_frames={max_frames}")
    [path] = DQN.files(game.spec, {"weights": None})
    assert path.stat().st_size < 2_000_000
    recipe = arena.load_weights(path, agent="dqn", game=game.spec).recipe
    assert recipe["command"].startswith("arena train dqn")
    assert f"--game atari:rom={rom}" in recipe["command"]
    assert arena.play(game, ["dqn"], rounds=episodes, seed=1).scores[0] > least


def test_weights_from_before_pooling_play_as_they_did():
    weights = Path(__file__).parents[2] / "fixtures/0.1.0/dqn-breakout.safetensors"
    agent, game = arena.Entrant("dqn", weights=weights), "atari:rom=breakout,max_frames=1200"
    pooled, single = (arena.play(game + more, [agent], seed=1) for more in ("", ",max_pool=false"))
    assert pooled.actions == single.actions
    assert pooled.scores[0] >= 4


def test_reproduce_prints_the_papers_table_beside_ours(cli, tmp_path):
    [row] = cli.json("reproduce", "atari", "--rom", "breakout", "--seeds", 1, "--workers", 1)
    assert (row["game"], row["dqn"], row["human"]) == ("breakout", 168, 31)
    assert min(row["ours"], row["v5"]) > row["random"]
    assert row["frames_trained"] > 10**5
    assert (tmp_path / "reproduce-atari.png").exists()


def test_observations_that_are_not_numbers_are_named_as_the_cause(tmp_path):
    game = "openspiel:id=tic_tac_toe,observation=text"
    with pytest.raises(arena.UsageError, match="arrays of numbers"):
        arena.train("dqn", game, steps=10, workers=1, out=tmp_path / "dqn.safetensors")
