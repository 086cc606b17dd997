import json
import signal
import time
from dataclasses import replace

import numpy as np
import psutil
import pytest
import torch

import arena
from arena_plugins.alphazero.layout import NetworkState
from arena_plugins.alphazero.network import from_weights
from tests.arena import toys
from tests.plugins.alphazero.small import Noughts, TicTacToe, decisions, load, train

SMALL = "alphazero:blocks=1,channels=16,games=16,batch=64"
GO = "go:size=5"


def share_of_perfect_moves(path):
    """Of the bare network's first choices, over all of tic-tac-toe."""
    network = from_weights(arena.make_game(TicTacToe).spec, load(path, TicTacToe))
    cases = decisions()
    planes = [NetworkState(network.layout, state).observe(state.to_move[0]) for state, _ in cases]
    logits = network(torch.tensor(np.array(planes))).logits.tolist()
    choices = [
        max(state.legal_actions(0), key=row.__getitem__) in best
        for row, (state, best) in zip(logits, cases, strict=True)
    ]
    return np.mean(choices)


@pytest.mark.parametrize(
    "recipe", ["simulations=8", "simulations=12,recipe=paper,learning_rate=.1"]
)
def test_each_recipe_learns_tic_tac_toe(tmp_path, recipe):
    agent = f"{SMALL},reuse=10,{recipe}"
    before, after = (train(agent, TicTacToe, tmp_path / f"{n}", steps=n).weights for n in (1, 5000))
    assert share_of_perfect_moves(before) < 0.55
    assert share_of_perfect_moves(after) > 0.8


def test_it_learns_go_on_five_by_five(tmp_path):
    agent = "alphazero:blocks=2,channels=16,simulations=8"
    players = [
        f"alphazero:weights={train(agent, GO, tmp_path / f'{n}', steps=n).weights},simulations=8"
        for n in (1, 14_000)
    ]
    wins = 0
    for seed in range(10):
        wins += arena.play(GO, players, seed=seed).scores[1] > 0
        wins += arena.play(GO, players[::-1], seed=seed).scores[0] > 0
    assert wins >= 17


def test_a_seed_repeats_a_run_on_several_processes(tmp_path):
    agent = f"{SMALL},simulations=2,reuse=1"
    runs = [train(agent, TicTacToe, tmp_path / name, steps=1501, workers=2) for name in "ab"]
    assert [run.steps for run in runs] == [1501, 1501]
    first, second = (load(run.weights, TicTacToe) for run in runs)
    np.testing.assert_equal(first.arrays, second.arrays)
    assert int(first.recipe["games"]) > 150
    assert json.loads(first.recipe["settings"])["root"] == "gumbel"


def test_a_checkpoint_holds_all_that_learning_needs(tmp_path):
    from arena_plugins.alphazero.recipes import AlphaZeroRecipe
    from arena_plugins.alphazero.trainer import AlphaZeroTrainer

    recipe = AlphaZeroRecipe(blocks=1, channels=8, games=4, simulations=2, batch=16)
    mix = [arena.make_game(f"go:size={size},komi={size},max_moves=20") for size in (5, 6)]
    training = arena.Training(mix[0], GO, seed=1, device="cpu", steps=200, mix=mix)
    first, second = (AlphaZeroTrainer(replace(training, seed=n), recipe, None) for n in (1, 2))
    while first.advance(0).steps < 200:
        pass
    first.checkpoint(tmp_path)
    second.restore(tmp_path)
    assert second.counters == first.counters
    for trainer in (second, first):
        batches = trainer.sample(np.random.default_rng(0))
        assert len(batches) == 2
        trainer.learner.update(batches, 0.5)
        trainer.close()
    torch.testing.assert_close(second.learner.snapshot(), first.learner.snapshot(), rtol=0, atol=0)


def test_a_killed_run_leaves_no_process_and_resumes(cli, tmp_path, capsys):
    out = tmp_path / "zero.safetensors"
    command = ["train", f"{SMALL},simulations=4", "--game", GO, "--out", out, "--seed", 1]
    with cli.start(*command, "--minutes", 10, "--workers", 2) as run:
        while not out.exists():
            assert run.poll() is None
            time.sleep(0.05)
        children = psutil.Process(run.pid).children(recursive=True)
        run.send_signal(signal.SIGKILL)
        run.communicate()
    assert children
    toys.wait_for(lambda: not toys.running(children))
    steps = int(load(out, GO).recipe["steps"]) + 100
    done = train(command[1], GO, out, steps=steps, strength=1)
    assert "Resuming" in capsys.readouterr().err
    assert {"random", "final"} <= {row["agent"] for row in done.strength}
    assert int(load(out, GO).recipe["steps"]) == steps


def test_a_run_can_start_from_weights(tmp_path):
    first = train(SMALL, TicTacToe, tmp_path / "first", steps=200).weights
    second = train(f"alphazero:weights={first}", TicTacToe, tmp_path / "second", steps=1).weights
    np.testing.assert_equal(load(second, TicTacToe).arrays, load(first, TicTacToe).arrays)
    third = train(f"alphazero:weights={first},blocks=3", TicTacToe, tmp_path / "third", steps=1)
    assert load(third.weights, TicTacToe).settings["blocks"] == 3
    assert share_of_perfect_moves(third.weights) == share_of_perfect_moves(first)
    with pytest.raises(
        arena.UsageError, match="have 16 channels, and a network cannot shrink to 8"
    ):
        train(f"alphazero:weights={first},channels=8", TicTacToe, tmp_path / "fourth", steps=1)


class Brittle(TicTacToe):
    def opening(self, rng):
        raise RuntimeError("no openings today")


class AllAtOnce(TicTacToe):
    def new_state(self, rng):
        return Noughts(1, to_move=(0, 1))


@pytest.mark.parametrize(
    ("agent", "game", "message"),
    [
        ("alphazero", "prisoners-dilemma", "zero-sum game of two players"),
        ("alphazero", "kuhn-poker", "hides part of its state"),
        ("alphazero", AllAtOnce, "move at once"),
        ("alphazero:seconds=1", GO, "counts simulations"),
        ("alphazero:replay=10000000000", GO, "choose a smaller one"),
        ("alphazero", Brittle, "RuntimeError: no openings today"),
    ],
)
def test_what_cannot_be_trained_is_explained(tmp_path, agent, game, message):
    with pytest.raises(arena.ArenaError, match=message):
        train(agent, game, tmp_path / "out", steps=10)


def test_the_rate_follows_the_clock_if_that_will_end_the_run_first():
    from arena_plugins.alphazero.recipes import AlphaZeroRecipe
    from arena_plugins.alphazero.trainer import AlphaZeroTrainer

    recipe = AlphaZeroRecipe(blocks=1, channels=4, games=4, simulations=2, batch=8)
    training = arena.Training(arena.make_game(TicTacToe), "", seed=1, device="cpu:0", steps=10**9)
    assert training.torch_device() == "cpu"
    trainer = AlphaZeroTrainer(training, recipe, None)
    while trainer.learner.updates < 20:
        trainer.advance(0.5)
    trainer.close()
    rate = trainer.learner._optimizers[0].param_groups[0]["lr"]
    assert rate == pytest.approx(0.54 * recipe.learning_rate)
