import numpy as np
import pytest

import arena
from arena_plugins.tabular.table import table_to_arrays


def train(agent, game, out, steps):
    arena.train(agent, game, out=out, steps=steps, seed=1, strength=0)
    return arena.Entrant(agent.partition(":")[0], weights=out)


@pytest.mark.parametrize(
    ("agent", "game", "steps", "score"),
    [
        ("marmq", "traveler", 25_000, 97),
        ("nash-q", "traveler", 25_000, 2),
        ("marmq", "gridworld", 60_000, 99),
        ("q-learning", "gridworld", 60_000, 99),
        ("sarsa", "gridworld", 60_000, 99),
    ],
)
def test_a_trained_table_plays_well_from_the_first_round(agent, game, steps, score, tmp_path):
    trained = train(agent, game, tmp_path / "table.safetensors", steps)
    assert arena.play(game, [trained, trained], rounds=3).scores == [score, score]


def test_shared_tables_learn_what_independent_ones_do():
    tables = []
    for shared in (False, True):
        pair = [arena.make_agent("marmq", "gridworld", i, seed=i, rounds=100) for i in (0, 1)]
        if shared:
            pair[1].table = pair[0].table
        arena.play("gridworld", pair, rounds=100)
        tables += [table_to_arrays(player.table) for player in pair]
    for table in tables[1:]:
        np.testing.assert_equal(table, tables[0])


def test_a_longer_run_goes_on_from_the_shorter(tmp_path):
    for steps in (500, 1500):
        trained = train("marmq", "prisoners-dilemma", tmp_path / "table.safetensors", steps)
        assert (
            table_to_arrays(arena.make_agent(trained, "prisoners-dilemma").table)["counts"].sum()
            == steps
        )


def test_weights_bring_their_memory_and_are_refused_where_they_do_not_fit(tmp_path):
    path = tmp_path / "table.safetensors"
    trained = train("q-learning:memory=1", "gridworld", path, 300)
    assert arena.make_agent(trained, "gridworld").memory == 1
    for agent, game, cause in [
        (arena.Entrant("q-learning", weights=path, memory=0), "gridworld", "memory=1"),
        (arena.Entrant("marmq", weights=path), "gridworld", "q-learning, not marmq"),
        (trained, "gridworld:size=4", "3x3"),
        (trained, "traveler", "trained for gridworld"),
    ]:
        with pytest.raises(arena.UsageError, match=cause):
            arena.make_agent(agent, game)


@pytest.mark.parametrize(
    ("game", "other"),
    [
        ("traveler:high=9", "traveler:low=5,high=9"),
        ("matrix:payoffs=[[[1,1],[0,0]]]", "matrix:payoffs=[[[1,1]],[[0,0]]]"),
        ("centipede:payoffs=[[0,0],[1,1],[2,2]]", "centipede:form=turns"),
    ],
)
def test_weights_are_refused_where_none_of_their_situations_can_arise(game, other, tmp_path):
    path = tmp_path / "table.safetensors"
    arena.make_agent("q-learning", game).save(path)
    with pytest.raises(arena.UsageError, match="was trained for"):
        arena.make_agent(arena.Entrant("q-learning", weights=path), other)


def test_refuses_to_train_on_a_game_that_it_cannot_play(tmp_path):
    with pytest.raises(arena.UsageError, match="two players"):
        train("nash-q", "bandit", tmp_path / "table.safetensors", 10)


def test_a_bandit_is_learnt_only_if_its_means_stay_the_same(tmp_path):
    with pytest.raises(arena.UsageError, match="drawn anew"):
        train("q-learning", "bandit", tmp_path / "table.safetensors", 10)
    game = "bandit:means=[0,1,0],pulls=50"
    trained = train("q-learning:discount=0", game, tmp_path / "table.safetensors", 500)
    assert arena.play(game, [trained]).scores == [50]


def test_a_resumed_run_goes_on_with_its_sweep(tmp_path):
    game = "traveler:low=0,high=29"
    for steps in (450, 900):
        trained = train("marmq:annealing=1", game, tmp_path / "table.safetensors", steps)
    assert (
        np.count_nonzero(table_to_arrays(arena.make_agent(trained, game).table)["counts"])
        == 30 * 30
    )
