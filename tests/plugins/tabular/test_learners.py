import numpy as np
import pytest

import arena
from arena_plugins.tabular import joint_action, learner, q_learning

LEARNERS = ["q-learning", "sarsa", "nash-q", "marmq"]

RNG = np.random.default_rng(5)
CHANCES = RNG.dirichlet(np.ones(4), (3, 2))  # From a state and an action; state 3 ends the round.
REWARDS = RNG.uniform(-1, 2, (3, 2, 4))


class Maze(arena.Game):
    """Three states with random moves. Action 1 is illegal in state 2, and rounds are cut short."""

    name = "maze"

    def __init__(self, show=int):
        self.show = show
        self.spec = arena.GameSpec(name="maze", players=1, actions=2, discrete=True)

    def new_state(self, rng):
        return InMaze(int(rng.integers(3)), self.show)


class InMaze(arena.State):
    def __init__(self, place, show):
        self.place, self.show, self.steps, self.to_move = place, show, 0, (0,)

    def legal_actions(self, seat):
        return (0,) if self.place == 2 else (0, 1)

    def observe(self, seat):
        return self.show(self.place)

    def step(self, actions, rng):
        move = self.place, actions[0]
        self.place = int(CHANCES[move].cumsum().searchsorted(rng.random()))
        self.steps += 1
        self.truncated = self.steps == 3 and self.place != 3
        self.to_move = () if self.truncated or self.place == 3 else (0,)
        return (REWARDS[*move, self.place].item(),)


def iterated_values(worth_of_state):
    values = np.zeros((3, 2))
    for _ in range(500):
        worth = [worth_of_state(values[0]), worth_of_state(values[1]), values[2, 0], 0]
        values = (CHANCES * (REWARDS + 0.9 * np.array(worth))).sum(axis=2)
    return values.ravel()[:5]


@pytest.mark.parametrize(
    ("name", "worth"), [("q-learning", max), ("marmq", max), ("sarsa", np.mean)]
)
def test_values_converge_to_value_iterations(name, worth):
    agent = arena.make_agent(f"{name}:exploration=1", Maze())
    entries = [agent.entry(arena.View.of(InMaze(place, int), 0)) for place in range(3)]
    snapshots = []
    for seed in range(30):
        arena.play(Maze(), [agent], rounds=1_000, seed=seed)
        snapshots.append([v for entry in entries for v in entry.values if not np.isnan(v)])
    assert np.mean(snapshots[10:], axis=0) == pytest.approx(iterated_values(worth), abs=0.08)
    assert np.abs(iterated_values(max) - iterated_values(np.mean)).min() > 0.2


@pytest.mark.parametrize(
    "show",
    [np.int64, str, lambda n: np.full((2, 2), n), lambda n: {"at": [n]}, lambda n: bytes([n])],
)
def test_any_kind_of_observation_indexes_the_table_and_is_saved(show, tmp_path):
    plain, agent = arena.make_agent("q-learning", Maze()), arena.make_agent("q-learning", Maze())
    assert arena.play(Maze(), [plain], 50).actions == arena.play(Maze(show), [agent], 50).actions
    agent.save(tmp_path / "table")
    loaded = arena.make_agent(arena.Entrant("q-learning", weights=tmp_path / "table"), Maze())
    view = arena.View.of(InMaze(1, show), 0)
    assert loaded.entry(view).values == agent.entry(view).values != [0, 0]


def self_play(name, agent, seed, measure="final_score"):
    game = arena.make_game(name)
    return tuple(arena.play(game, [agent, agent], game.default_rounds, seed).measures[measure])


@pytest.mark.parametrize(("agent", "claim"), [("marmq", 97), ("nash-q", 2)])
def test_the_travelers_dilemma_is_learnt_from_rewards_alone(agent, claim):
    game = arena.make_game("traveler")
    blind = arena.GameSpec(players=2, actions=game.spec.actions, discrete=True)
    kind = {"marmq": joint_action.Marmq, "nash-q": joint_action.NashQ}[agent]
    pair = [kind(arena.Seat(index, blind, game.default_rounds, index)) for index in (0, 1)]
    assert arena.play(game, pair, game.default_rounds).measures["final_score"] == [claim, claim]


@pytest.mark.parametrize(
    ("game", "cells", "rounds"),
    [("traveler:low=180,high=190", 121, 121), (f"matrix:payoffs={[[[0, 0]] * 3] * 2}", 6, 9)],
)
def test_two_copies_first_try_every_cell(game, cells, rounds):
    pair = [arena.make_agent("marmq", game, index, rounds=1000) for index in (0, 1)]
    actions = arena.play(game, pair, rounds).actions
    assert len(set(zip(actions[::2], actions[1::2], strict=True))) == cells


def test_the_centipede_in_self_play():
    assert {self_play("centipede", "nash-q", seed) for seed in range(3)} == {(0, 0)}
    assert {self_play("centipede", "marmq", seed) for seed in range(3)} <= {(1, 5), (4, 4)}


@pytest.mark.parametrize("agent", ["nash-q", "marmq"])
def test_turn_by_turn_the_centipede_unravels(agent):
    assert self_play("centipede:form=turns", agent, 0) == (0, 0)


def test_marmq_finds_the_shortest_way_across_the_grid():
    ends = [self_play("gridworld", "marmq", seed, "final_return_per_step") for seed in range(10)]
    assert ends.count((49.5, 49.5)) >= 9


@pytest.mark.parametrize("agent", LEARNERS)
def test_with_a_memory_it_learns_to_cooperate_with_tit_for_tat(agent):
    def final(name):
        return arena.play("prisoners-dilemma", [name, "tit-for-tat"], 5000).measures["final_score"]

    assert final(f"{agent}:memory=1") == [3, 3]
    assert final(agent) == [1, 1]


@pytest.mark.parametrize("agent", LEARNERS)
@pytest.mark.parametrize("memory", [0, 1])
def test_rewards_that_come_on_the_others_move_count(agent, memory):
    # Seat 1 gets 3 by stopping, and 5 if it passes, once seat 0 has passed again.
    game = "centipede:form=turns,payoffs=[[0,0],[0,3],[0,0],[0,5]]"
    record = arena.play(game, ["constant:action=1", f"{agent}:memory={memory}"], 2000)
    assert record.measures["final_score"] == [0, 5]


def test_nash_q_learns_a_mixed_equilibrium():
    game = "matrix:payoffs=[[[2,-2],[-1,1]],[[-1,1],[1,-1]]]"
    actions = arena.play(game, ["nash-q", "nash-q"], 8000).actions[8000:]
    assert np.mean(actions) == pytest.approx(0.6, abs=0.02)


def test_in_a_bandit_exploration_falls_with_the_pulls():
    record = arena.play("bandit:means=[0,0,1],pulls=2000", ["q-learning:discount=0"])
    assert (set(record.actions[:100]), set(record.actions[1001:])) == ({0, 1, 2}, {2})


@pytest.mark.parametrize(
    ("game", "most"), [("rock-paper-scissors", 1 + 9), ("traveler:high=300", 2 + 2000 // 44)]
)
def test_a_situation_is_solved_again_only_after_a_change_and_seldom_if_large(game, most):
    solved = []

    class Counting(joint_action.Marmq):
        @staticmethod
        def solver():
            return lambda tables: solved.append(1) or joint_action.Marmq.solver()(tables)

    arena.play(game, [Counting, "random"], 2000)
    assert 1 < len(solved) <= most


@pytest.mark.parametrize("name", LEARNERS)
def test_a_full_table_stops_growing_and_says_so_once(name, monkeypatch, capsys):
    monkeypatch.setattr(learner, "MAX_MEGABYTES", 1)
    agent = arena.make_agent(name, "gridworld:size=20", rounds=100)
    assert arena.play("gridworld:size=20", [agent, "random"], 100).forfeit is None
    assert len(agent.table) == agent.capacity(agent.seat.game, 0) < 1000
    assert capsys.readouterr().err.count("has filled its 1 MB") == 1


def test_the_greedy_choice_is_always_a_best_one():
    class Checked(q_learning.QLearning):
        def act(self, view):
            action, values = super().act(view), self.entry(view).values
            assert values[action] == max(values)
            return action

    game = "matrix:noise=0.3,payoffs=[[0,-1,-1,2],[-2,0,1,-3],[-1,-1,0,0],[-4,2,0,0]]"
    agent = arena.Entrant(Checked, exploration=0, learning_rate=0.5)
    record = arena.play(game, [agent, "random"], 3000)
    assert (record.forfeit, len(set(record.actions[::2]))) == (None, 4)


@pytest.mark.parametrize(
    ("agent", "game", "cause"),
    [
        ("q-learning", "go9", "rarely repeat"),
        ("marmq", "go19", "rarely repeat"),
        ("nash-q", "bandit", "two players"),
        ("q-learning:memory=1", "adversarial-bandit", "one long round"),
        ("marmq:memory=1", "traveler", "limit of"),
    ],
)
def test_says_why_it_cannot_play(agent, game, cause):
    with pytest.raises(arena.UsageError, match=cause):
        arena.make_agent(agent, game)
