"""One network on several boards and under several komis."""

import json
import shlex
from copy import deepcopy
from dataclasses import replace

import numpy as np
import pytest
import torch

import arena
from arena_plugins.alphazero import AlphaZero, experience, root_search, trainer
from arena_plugins.alphazero.evaluator import Inputs, LeafEvaluator, Predictor
from arena_plugins.alphazero.layout import GameLayout, NetworkState, Reference
from arena_plugins.alphazero.learner import AlphaZeroLearner, Batch
from arena_plugins.alphazero.mix import boards_of
from arena_plugins.alphazero.network import PolicyValueNetwork, from_weights
from arena_plugins.alphazero.recipes import REFINING_DEFAULTS, AlphaZeroRecipe
from arena_plugins.alphazero.rehearsal import rehearsal
from arena_plugins.alphazero.replay_buffer import example_type
from arena_plugins.alphazero.selfplay import MoveRecord, examples_of
from tests.plugins.alphazero.small import TicTacToe, load, train
from tests.plugins.go import drawn

GO5 = arena.make_game("go:size=5")
LAYOUT = GameLayout(GO5.spec, range(8), True, True, 0.3, reference=Reference(25, 7.5))
[SHIPPED] = AlphaZero.files(GO5.spec, {"weights": None})
TINY = "alphazero:blocks=1,channels=16,simulations=2"


def network_of(path, game):
    return from_weights(arena.make_game(game).spec, load(path, game))


def test_each_leaf_gets_its_own_games_komi_from_its_own_side():
    rng, asked = np.random.default_rng(0), []

    def predict(inputs):
        asked.extend(zip(inputs.images[:, 0, 0, 10], inputs.head_starts, strict=True))
        return np.zeros((len(inputs.images), 26)), np.zeros(len(inputs.images))

    search = LAYOUT.search(rng, trees=2)
    evaluate = LeafEvaluator(LAYOUT, predict, search, rng)
    for tree, komi in enumerate((0.5, 10.5)):
        state = arena.make_game(f"go:size=5,komi={komi}").new_state()
        search.set_root(tree, state)
        evaluate.head_starts[tree] = LAYOUT.head_start(state)
    for _ in range(2):
        root_search.simulate(search, evaluate, [1, 0])
    assert asked == [(1, -3), (1, 7), (0, 3), (0, -7)]  # Whether Black moves, and the points.


def test_examples_hold_the_komi_from_the_side_of_the_seat_to_move():
    end = NetworkState(LAYOUT, arena.make_game("go:size=5,komi=0.5").new_state())
    drawn.play(end.state, "C3 pass pass")
    moves = [MoveRecord(seat, 25, 0, 0, np.zeros(LAYOUT.shape), np.zeros(26)) for seat in (0, 1)]
    assert examples_of(moves, end, 1)["head_start"].tolist() == [7, -7]


@pytest.mark.parametrize("size", [5, 7])
@torch.no_grad()
def test_the_optimised_network_takes_komi_and_size_as_the_plain_one_does(size):
    torch.manual_seed(0)
    network = PolicyValueNetwork(
        replace(LAYOUT, game=arena.make_game(f"go:size={size}").spec), 2, 16
    )
    for weight in network.conditioning.parameters():
        weight.normal_()
    planes, head_starts = torch.randint(2, (9, 12, size, size)), torch.linspace(-9, 9, 9)
    images = planes.permute(0, 2, 3, 1).numpy().astype(np.uint8)
    logits, values = Predictor(network)(Inputs(images, head_starts.numpy()))
    plain, unaware = network(planes, head_starts), network(planes)
    assert np.abs(values - plain.values.numpy()).max() < 0.1 * (unaware.values - plain.values).std()
    assert np.abs(logits - plain.logits.numpy()).max() < 0.1 * plain.logits.std()


def test_each_game_gets_the_same_share_of_cells():
    games = [arena.make_game(f"go:size={n},komi={komi}") for n, komi in [(10, 1), (5, 1), (10, 2)]]
    small, large = boards_of(games, LAYOUT)
    assert [small.games, large.games] == [[games[1]], [games[0], games[2]]]
    assert [small.share, large.share] == pytest.approx([2 / 3, 1 / 3])


def test_a_mix_teaches_the_komi_on_each_board_and_resumes(tmp_path, monkeypatch):
    monkeypatch.setattr(trainer, "UPDATES_TO_LEARN_A_MIX", 30)
    agent, mix = f"{TINY},games=3,batch=32,reuse=2", "go:size={5,6},komi={0,-20,20},max_moves=10"
    train(agent, mix, tmp_path / "mix", steps=20)
    assert not experience.has_learnt(load(tmp_path / "mix", "go:size=5"), GO5.spec)
    path = train(agent, mix, tmp_path / "mix", steps=1200).weights
    for size in (5, 6):
        game = arena.make_game(f"go:size={size}")
        network = network_of(path, f"go:size={size}")
        planes = torch.tensor(game.new_state().observe(0)).expand(2, -1, -1, -1)
        ahead, behind = network(planes, torch.tensor([20.0, -20.0])).values
        assert ahead > 0.5 > -0.5 > behind
    weights = load(path, "go:size=5")
    learnt = {"go:size=6,komi=0": True, "go:size=6,komi=21": False, "go:size=7": False}
    assert {g: experience.has_learnt(weights, arena.make_game(g).spec) for g in learnt} == learnt
    assert shlex.split(weights.recipe["command"]).count("--game") == 6
    with pytest.raises(arena.UsageError, match="the game was"):
        train(agent, "go:size={5,7},komi={0,-20,20},max_moves=10", path, steps=4000)


@pytest.mark.parametrize(("size", "fair_komi"), [(7, 9), (9, 7), (13, 7), (19, 7)])
@torch.no_grad()
def test_the_shipped_network_finds_the_accepted_fair_komi(size, fair_komi):
    network = network_of(SHIPPED, f"go:size={size}")

    def blacks_value(komi):
        state = arena.make_game(f"go:size={size},komi={komi}").new_state()
        planes = torch.tensor(NetworkState(network.layout, state).observe(0))
        return network(planes[None], torch.tensor([network.layout.head_start(state)])).values.item()

    values = [blacks_value(fair_komi + points) for points in (-25, -10, -3, 3, 10, 25)]
    assert values == sorted(values, reverse=True)
    assert values[2] > 0 > values[3]


def test_the_shipped_network_is_refined_and_starts_a_mix_unchanged(tmp_path):
    agent = f"alphazero:weights={SHIPPED},games=2,simulations=2"
    path = train(agent, ["go13:komi=0.5", "go9"], tmp_path / "mix", steps=1, device="cpu").weights
    planes = torch.rand(3, 12, 9, 9).round()
    with torch.no_grad():
        torch.testing.assert_close(
            network_of(path, "go9")(planes), network_of(SHIPPED, "go9")(planes)
        )
    before, after = load(SHIPPED, "go9"), load(path, "go9")
    assert json.loads(after.recipe["settings"])["anchor"] == REFINING_DEFAULTS["anchor"]
    assert experience.games_played(after) == experience.games_played(before)
    assert after.settings["ranges"] == {
        k: list(v) for k, v in experience.learnt_ranges(before).items()
    }


def test_rehearsal_holds_predictions_against_targets_that_are_noise():
    rng, examples = np.random.default_rng(0), np.zeros(32, example_type(LAYOUT))
    examples["planes"] = rng.random(examples["planes"].shape) < 0.3
    examples["policy"], examples["value"] = np.eye(26)[rng.integers(26, size=32)], 1
    batch, recipe = Batch.of(LAYOUT, examples), AlphaZeroRecipe(frozen_norms=True)
    planes = batch.columns["planes"].view(-1, *LAYOUT.shape)

    def drift(anchor):
        torch.manual_seed(0)
        teacher = PolicyValueNetwork(LAYOUT, 1, 8).eval()
        learner = AlphaZeroLearner(deepcopy(teacher), recipe, "cpu", mixed=True)
        for _ in range(40):
            learner.update([batch, rehearsal(teacher, batch._replace(weight=anchor))], 0)
        assert learner.network.stem.norm.running_var.equal(teacher.stem.norm.running_var)
        return (learner.network(planes).values - teacher(planes).values).abs().mean()

    assert drift(9.0) < 0.2 < 0.8 < drift(0.0)


@pytest.mark.parametrize("mix", [["go9", "hex:size=9"], [TicTacToe, "go9"], ["go9", "bandit"]])
def test_different_games_are_not_mixed(tmp_path, mix):
    with pytest.raises(arena.UsageError, match="only variants of one game"):
        train(TINY, mix, tmp_path / "out", steps=1)
