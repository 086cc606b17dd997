import copy
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import psutil
import pytest
import torch
from gymnasium.spaces import Box
from hypothesis import given, settings
from hypothesis import strategies as st
from stable_baselines3.common.torch_layers import NatureCNN

import arena
from arena_plugins.dqn import histograms
from arena_plugins.dqn import learner as learner_module
from arena_plugins.dqn.environment import TrainingEnvironment
from arena_plugins.dqn.learner import DQNLearner
from arena_plugins.dqn.network import QNetwork
from arena_plugins.dqn.pixels import shrink
from arena_plugins.dqn.preprocessing import Preprocessor, Transition
from arena_plugins.dqn.recipes import PAPER, PIXELS, VECTORS, hyperparameters
from arena_plugins.dqn.replay_buffer import ReplayBuffer
from arena_plugins.dqn.soap import Soap
from arena_plugins.dqn.updater import UpdateBatch, Updater
from arena_plugins.dqn.updater_process import UpdaterProcess

SCREENS = arena.GameSpec(players=1, actions=3, observation_shape=(40, 50, 3))
NUMBERS = arena.GameSpec(players=1, actions=3, observation_shape=(2,))


@pytest.mark.parametrize("shape", [(210, 160, 3), (50, 33, 1)])
def test_shrinking_takes_the_mean_of_each_area(shape):
    screen = np.random.default_rng(0).integers(256, size=shape, dtype=np.uint8)
    grey = screen @ ([0.299, 0.587, 0.114] if shape[2] == 3 else [1.0])
    rows = grey.repeat(60, 0).reshape(60, shape[0], -1).mean(1)
    exact = rows.repeat(60, 1).reshape(60, 60, shape[1]).mean(2)
    np.testing.assert_allclose(shrink(screen, 60), exact, atol=0.501)


@settings(max_examples=40)
@given(
    rounds=st.lists(
        st.tuples(st.integers(0, 1), st.integers(1, 12), st.booleans()), min_size=1, max_size=15
    ),
    n_step=st.integers(1, 20),
)
def test_replay_agrees_with_a_plain_list_of_rounds(rounds, n_step):
    replay, expected, first = ReplayBuffer(40, 2, (1, 1), 256), {}, 1
    streams = [[], []]
    for stream, length, terminated in rounds:
        names = range(first, first + length + 1)  # A frame, and the action taken there, by number.
        for name in names:
            action, ends = None if name == first else name - 1, terminated and name == names[-1]
            replay.add(stream, Transition(np.full((1, 1), name), [name], action, name, ends))
        for name in names[:-1]:
            last = min(name + n_step, names[-1])
            expected[name] = (
                [max(first, name - back) for back in (3, 2, 1, 0)],
                pytest.approx(sum(0.5**k * (name + k + 1) for k in range(last - name))),
                0 if terminated and last == names[-1] else 0.5 ** (last - name),
                [max(first, last - back) for back in (3, 2, 1, 0)],
                [last],
            )
        streams[stream] += names
        first += length + 1

    batch = replay.batch(replay.draw_uniform(600, np.random.default_rng(0)), n_step, 0.5)
    for before, legal_before, action, reward, discount, after, legal in zip(*batch, strict=True):
        assert np.flatnonzero(legal_before).tolist() == [action]
        drawn = before.ravel().tolist(), reward, discount, after.ravel().tolist()
        assert (*drawn, np.flatnonzero(legal).tolist()) == expected[action]
    assert set(batch.actions) == expected.keys() & {*streams[0][-17:], *streams[1][-17:]}


def ten_transitions():
    replay = ReplayBuffer(100, 1, (1,), 10)
    for name in range(11):
        replay.add(0, Transition(np.full(1, name), range(10), name - 1 if name else None, 1, False))
    return replay


def test_prioritised_replay_draws_by_the_root_of_the_error_and_weighs_against_it():
    replay, rng, priorities = ten_transitions(), np.random.default_rng(0), np.arange(1.0, 11)
    replay.set_priorities(np.arange(10), -(priorities**2))
    slots, importance = replay.draw_prioritized(20_000, rng)
    np.testing.assert_allclose(np.bincount(slots) / 20_000, priorities / 55, atol=0.004)
    np.testing.assert_allclose(importance * priorities[slots] ** 0.5, 2.448, rtol=0.02)


def test_a_saved_replay_buffer_gives_the_same_batches(tmp_path):
    saved, loaded = ten_transitions(), ReplayBuffer(100, 1, (1,), 10)
    saved.set_priorities(np.arange(10), np.arange(10.0))
    saved.save(tmp_path / "replay")
    loaded.load(tmp_path / "replay")
    batches = []
    for replay in (saved, loaded):
        replay.add(0, Transition(np.full(1, 11), range(10), 3, 5, True))
        slots, importance = replay.draw_prioritized(50, np.random.default_rng(0))
        batches.append((*replay.batch(slots, 3, 0.9), importance, replay.transitions))
    np.testing.assert_equal(*batches)
    with pytest.raises(EOFError, match="cut short"):
        ReplayBuffer(200, 1, (1,), 10).load(tmp_path / "replay")


def test_a_histogram_decodes_to_the_value_that_it_encodes():
    values = torch.linspace(-35, 35, 1001)
    decoded = histograms.decode(histograms.encode(values).log())
    torch.testing.assert_close(decoded, values, atol=1e-3, rtol=1e-3)
    assert 44 < histograms.decode(histograms.encode(torch.tensor(1e6)).log()) < 48


def fit_least_squares(make_optimizer, steps):
    """The loss after fitting a linear map whose inputs are badly conditioned."""
    torch.manual_seed(0)
    mixing = torch.logspace(0, -2, 12)[:, None] * torch.linalg.qr(torch.randn(12, 12)).Q
    wanted, weight = torch.randn(5, 12), torch.zeros(5, 12, requires_grad=True)
    optimizer = make_optimizer([weight])
    for step in range(steps):
        optimizer.param_groups[0]["lr"] = 0.2 * (1 - step / steps)
        optimizer.zero_grad()
        (torch.randn(64, 12) @ mixing @ (weight - wanted).T).square().mean().backward()
        optimizer.step()
    return (mixing @ (weight - wanted).T).square().sum().item()


def test_soap_starts_as_adam_and_then_overcomes_bad_conditioning():
    def soap(weights):
        return Soap(weights, 0)

    def adam(weights):
        return torch.optim.Adam(weights, betas=(0.9, 0.99))

    assert fit_least_squares(soap, 7) == pytest.approx(fit_least_squares(adam, 7), rel=1e-4)
    assert fit_least_squares(soap, 600) < fit_least_squares(adam, 600) / 3


def random_batch(rng):
    inputs, targets = rng.random((8, 3), np.float32), rng.random(8, np.float32)
    legal, importance = np.ones((8, 3), bool), np.ones(8, np.float32)
    return UpdateBatch(inputs, legal, rng.integers(3, size=8), targets, importance)


def test_advantage_learning_widens_the_gap_to_the_best_legal_action():
    settings = replace(VECTORS, action_gap=0.5)
    updater = Updater(QNetwork(NUMBERS, settings), settings, torch.float32)
    batch = random_batch(np.random.default_rng(0))._replace(
        inputs=np.ones((8, 3), np.float32),
        legal=np.tile([True, True, False], (8, 1)),
        actions=np.arange(8) % 2,
        targets=np.tile(np.float32([3, 2]), 4),
    )
    for _ in range(300):
        updater.update(batch, 0.002)
    # The gap of 1 grows to 1 / (1 - 0.5).
    assert updater.network(torch.ones(1, 3))[0, :2].tolist() == pytest.approx([3, 1], abs=0.05)


def test_a_child_process_makes_the_same_updates_one_batch_late():
    settings, rng = replace(VECTORS, optimizer="soap"), np.random.default_rng(0)
    local = Updater(QNetwork(NUMBERS, settings), settings, torch.float32)
    mirrored = copy.deepcopy(local)
    process, previous = UpdaterProcess(mirrored, 1), None
    try:
        for _ in range(4):
            batch = random_batch(rng)
            np.testing.assert_equal(process.update(batch, 0.01), previous)
            torch.testing.assert_close(mirrored.network.state_dict(), local.network.state_dict())
            previous = local.update(batch, 0.01)
            torch.testing.assert_close(process.optimizer_state(), local.optimizer_state())
        process.update(batch._replace(inputs=None), 0.01)
        with pytest.raises(arena.ArenaError, match="updates the network exited with status 1"):
            process.update(batch, 0.01)
    finally:
        process.close()


def test_a_million_steps_of_84_by_84_fit_in_7_5_gb(monkeypatch):
    monkeypatch.setattr(psutil, "virtual_memory", lambda: SimpleNamespace(available=7.5e9))
    hundredth = ReplayBuffer(10_000, 16, (84, 84), 18)
    arrays = [value for value in vars(hundredth).values() if isinstance(value, np.ndarray)]
    assert 7.056e9 < 100 * sum(array.nbytes for array in arrays) < 7.5e9
    with pytest.raises(arena.UsageError, match=r"needs 14\.2 GB, and 7\.5 GB"):
        ReplayBuffer(2_000_000, 16, (84, 84), 18)


def test_the_papers_network_is_stable_baselines_nature_cnn():
    ours, theirs = QNetwork(SCREENS, PAPER), NatureCNN(Box(0, 255, (4, 84, 84), np.uint8))
    theirs.cnn.load_state_dict(ours.convolutions.state_dict())
    layer = ours.dense[0]
    by_channel = layer.weight.reshape(512, 7, 7, 64).permute(0, 3, 1, 2).flatten(1)
    theirs.linear[0].load_state_dict({"weight": by_channel, "bias": layer.bias})
    frames = torch.randint(256, (2, 84, 84, 4), dtype=torch.uint8)
    torch.testing.assert_close(ours(frames), ours.head(theirs(frames.permute(0, 3, 1, 2) / 255)))


def test_the_paper_recipe_is_plain_and_options_change_it():
    recipe = hyperparameters(SCREENS, {"recipe": "paper", "network": "2013", "batch": None})
    assert recipe == replace(PAPER, network="2013")
    assert not any([recipe.double, recipe.duelling, recipe.averaging, recipe.n_step > 1])
    assert not any([recipe.distributional, recipe.prioritized, recipe.action_gap])
    assert not hyperparameters(SCREENS, {"clip_rewards": False}).distributional
    sizes = [weight.numel() for weight in QNetwork(SCREENS, recipe).parameters()][::2]
    assert sizes == [16 * 4 * 8 * 8, 32 * 16 * 4 * 4, 256 * 32 * 9 * 9, 3 * 256]


@pytest.mark.parametrize(("double", "wanted"), [(False, 1 + 0.5 * 5), (True, 1 + 0.5 * 2)])
def test_targets_take_the_best_legal_action(double, wanted):
    learner = DQNLearner(NUMBERS, replace(VECTORS, double=double), 1, np.random.default_rng(0))
    learner.target = lambda *_: torch.tensor([[9.0, 5.0, 2.0]])
    learner.network = lambda *_: torch.tensor([[9.0, 0.0, 1.0]])
    legal = torch.tensor([[False, True, True]])
    assert learner.targets(torch.tensor([1.0]), torch.tensor([0.5]), None, legal) == wanted


@pytest.mark.parametrize(("terminal", "value"), [(True, 1), (False, 2)])
def test_values_bootstrap_through_truncation_only(terminal, value):
    recipe = replace(VECTORS, discount=0.5, warmup=1, batch=4, update_every=1, target_every=10)
    learner = DQNLearner(NUMBERS, recipe, 1, np.random.default_rng(0))
    frame = np.ones(3, np.float32)
    learner.remember(0, Transition(frame, [1], None, 0, False))
    learner.remember(0, Transition(frame, [1], 1, 1.0, terminal))
    learner.learn(250, 0)
    learned = learner.player(torch.ones(1, 3))[0, 1].item()
    assert learned == pytest.approx(value, abs=0.05)


def feed(learner, game):
    preprocessor, rng = Preprocessor(game, 0, learner.settings.network), np.random.default_rng(1)
    for step in range(20):
        preprocessor.action, preprocessor.reward = step % 3 if step else None, 5.0
        screen = rng.integers(256, size=game.observation_shape)
        learner.remember(0, preprocessor.transition(screen, range(3)))
    learner.rng = rng


@pytest.mark.parametrize("bfloat16", [False, True])
@pytest.mark.parametrize("recipe", [PIXELS, PAPER])
def test_a_restored_learner_goes_on_as_the_original(recipe, bfloat16, monkeypatch, tmp_path):
    monkeypatch.setattr(learner_module, "has_quick_bfloat16", lambda _: bfloat16)
    recipe = replace(recipe, replay=50, warmup=10, batch=2, update_every=1)
    one, other = (DQNLearner(SCREENS, recipe, 1, np.random.default_rng(seed)) for seed in (1, 2))
    feed(one, SCREENS)
    one.learn(2, 0)
    other.restore({name: tensor.clone() for name, tensor in one.snapshot().items()})
    one.replay.save(tmp_path / "replay")
    other.replay.load(tmp_path / "replay")
    for learner in (one, other):
        learner.rng = np.random.default_rng(3)
        learner.learn(2, 0.5)
    torch.testing.assert_close(other.snapshot(), one.snapshot())
    assert one.replay.batch(one.replay.draw_uniform(8, one.rng), 1, 1.0).rewards.tolist() == [1] * 8


def test_the_mean_loss_starts_from_the_first_loss(monkeypatch):
    result = SimpleNamespace(loss=2.0)
    monkeypatch.setattr(Updater, "update", lambda *_: result)
    learner = DQNLearner(NUMBERS, replace(VECTORS, warmup=1), 1, np.random.default_rng(0))
    for action in (None, 0, 1):
        learner.remember(0, Transition(np.zeros(3), [0, 1, 2], action, 0.0, False))
    learner.learn(VECTORS.update_every, 0)
    assert learner.loss == 2


def test_losing_a_life_ends_a_return_but_not_the_round():
    game = arena.make_game("atari:rom=breakout")
    environment = TrainingEnvironment(game, "small", np.random.default_rng(0))
    while not environment.scores:
        environment.preprocessors[0].action = 1
        environment.step()
    transitions = [transition for _, transition in environment.transitions]
    assert sum(transition.terminal for transition in transitions) == 5
    assert sum(transition.action is None for transition in transitions) == 2
