from itertools import product

import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays

import arena
from arena_plugins.normal_form.iterated_regret import elimination_rounds, flat_regrets, solve
from arena_plugins.normal_form.lemke_howson import equilibrium

ROCK_TWICE = np.array([[0, 0, -1, 1], [0, 0, -1, 1], [1, 1, 0, -1], [-1, -1, 1, 0]], float)


def padded(game):
    tables = np.full((len(game),) + (max(game.shape[1:]),) * len(game), np.nan)
    tables[tuple(map(slice, game.shape))] = game
    return tables


def regrets(tables, kept):
    return flat_regrets(tables.reshape(len(tables), -1).copy(), kept).reshape(tables.shape)


def kept_actions(kept):
    return [np.flatnonzero(row).tolist() for row in kept]


def games(players, payoffs, side):
    shapes = array_shapes(min_dims=players, max_dims=players, max_side=side)
    return shapes.flatmap(
        lambda shape: arrays(float, (players, *shape), elements=payoffs, fill=st.nothing())
    )


def test_the_travelers_dilemma_leaves_96_to_100_and_then_97():
    stages = elimination_rounds(arena.make_game("traveler").spec.payoffs)
    expected = [list(range(2, 101)), [96, 97, 98, 99, 100], [97]]
    assert list(map(kept_actions, stages)) == [[claims, claims] for claims in expected]


def test_hans_tables_2_and_3():
    payoffs = arena.make_game("centipede").spec.payoffs
    start, first, second = elimination_rounds(payoffs)
    table_2 = regrets(payoffs, start)
    assert np.moveaxis(table_2, 0, 2).tolist() == [
        [[0, 0], [2, 0], [4, 0]],
        [[1, 0], [0, 1], [2, 1]],
        [[1, 2], [1, 0], [0, 1]],
    ]
    assert table_2[0].max(axis=1).tolist() == [4, 2, 1]
    assert table_2[1].max(axis=0).tolist() == [2, 1, 1]
    assert kept_actions(first) == [[2], [1, 2]]
    assert regrets(payoffs, first)[:, 2, 1:].T.tolist() == [[0, 0], [0, 1]]
    assert kept_actions(second) == [[2], [1]]


def by_the_definition(game):
    kept = [list(range(count)) for count in game.shape[1:]]

    def worst(player, action):
        def payoff(joint, own):
            return game[player, *joint[:player], own, *joint[player + 1 :]]

        return max(payoff(joint, joint[player]) - payoff(joint, action) for joint in product(*kept))

    while True:
        worsts = [{a: worst(player, a) for a in own} for player, own in enumerate(kept)]
        left = [[a for a in own if own[a] == min(own.values())] for own in worsts]
        if left == kept:
            return kept
        kept = left


@given(st.integers(1, 3).flatmap(lambda players: games(players, st.integers(-4, 4), 4)))
def test_deletion_follows_the_definition_for_any_number_of_players(game):
    left = elimination_rounds(padded(game))[-1]
    assert kept_actions(left) == by_the_definition(game)
    assert (solve(padded(game)) * left).sum(axis=1) == pytest.approx(1)


def test_players_agree_on_a_tie_that_matters_and_mix_on_one_that_does_not():
    differ = 1 - np.eye(2)
    assert solve(np.stack([differ, differ])).tolist() == [[1, 0], [0, 1]]
    assert solve(np.stack([differ, -differ])).tolist() == [[0.5, 0.5], [0.5, 0.5]]


def test_unknown_cells_cause_no_regret():
    payoffs = arena.make_game("traveler").spec.payoffs.copy()
    payoffs[:, np.random.default_rng(0).random((101, 101)) < 0.3] = np.nan
    assert min(min(claims) for claims in kept_actions(solve(payoffs))) >= 95


def assert_equilibrium(game):
    strategies = equilibrium(padded(game))
    rows, columns = strategies[0, : game.shape[1]], strategies[1, : game.shape[2]]
    for table, mine, theirs in ((game[0], rows, columns), (game[1].T, columns, rows)):
        assert mine.min() >= 0
        assert mine.sum() == pytest.approx(1)
        values = (table - table.min()) @ theirs
        assert values.max() - mine @ values <= 2e-8 * np.ptp(table)


@settings(max_examples=300)
@given(games(2, st.integers(0, 2), 6) | games(2, st.floats(-1e12, 1e12, allow_subnormal=False), 6))
@example(np.stack([ROCK_TWICE, -ROCK_TWICE]))
@example(np.zeros((2, 5, 4)))
def test_every_answer_is_an_equilibrium(game):
    assert_equilibrium(game)


def test_near_ties_and_large_tables_have_equilibria_too():
    rng = np.random.default_rng(0)
    for _ in range(1500):
        blur = rng.normal(size=(2, 5, 4)) * 10.0 ** rng.integers(-16, 1)
        assert_equilibrium(rng.integers(3, size=(2, 5, 4)) + blur)
    assert_equilibrium(rng.random((2, 120, 90)))
    zero_sum = rng.random((40, 40))
    assert_equilibrium(np.stack([zero_sum, -zero_sum]))


def test_known_equilibria():
    rock_twice = equilibrium(np.stack([ROCK_TWICE, -ROCK_TWICE]))
    assert rock_twice[:, 2:] == pytest.approx(1 / 3)
    assert kept_actions(equilibrium(arena.make_game("traveler").spec.payoffs)) == [[2], [2]]
