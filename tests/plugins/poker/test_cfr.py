import numpy as np
import pyspiel
import pytest
from open_spiel.python import policy
from open_spiel.python.algorithms import expected_game_score, exploitability

import arena


def kuhn_observation(state):
    seat, history = state.current_player(), state.history()
    return (history[seat], *history[2:], -1, -1, -1)[:4]


def tensor(state):
    return np.array(state.information_state_tensor(), np.float32)


def as_openspiel_policy(agent, game, theirs, observe):
    seats = [arena.make_agent(agent, game, seat) for seat in range(theirs.num_players())]
    table = policy.TabularPolicy(theirs)
    for row, state in zip(table.action_probability_array, table.states, strict=True):
        for action, share in seats[state.current_player()].probabilities(observe(state)).items():
            row[action] = share
    return table


def test_cfr_plus_solves_kuhn_poker():
    theirs = pyspiel.load_game("kuhn_poker")
    table = as_openspiel_policy("cfr", "kuhn-poker", theirs, kuhn_observation)
    assert exploitability.exploitability(theirs, table) < 0.001
    value = expected_game_score.policy_value(theirs.new_initial_state(), [table, table])
    assert value[0] == pytest.approx(-1 / 18, abs=1e-4)


@pytest.mark.parametrize(("plus", "solver"), [(True, "CFRPlusSolver"), (False, "CFRSolver")])
@pytest.mark.parametrize(
    ("name", "iterations"), [("kuhn_poker", 100), ("kuhn_poker(players=3)", 9)]
)
def test_the_average_strategy_is_openspiels(name, iterations, plus, solver):
    theirs = pyspiel.load_game(name)
    solver = getattr(pyspiel, solver)(theirs)
    for _ in range(iterations):
        solver.evaluate_and_update_policy()
    expected = solver.average_policy()
    agent, game = f"cfr:iterations={iterations},plus={plus}", arena.make_game("openspiel", id=name)
    table = as_openspiel_policy(agent, game, theirs, tensor)
    for state in table.states:
        assert table.action_probabilities(state) == pytest.approx(
            expected.action_probabilities(state), abs=1e-9
        )


def test_simultaneous_moves_are_solved():
    game = arena.make_game("openspiel:id=matrix_brps")
    seen = game.new_state(np.random.default_rng(0)).observe(0)
    probabilities = arena.make_agent("cfr:iterations=20000", game).probabilities(seen)
    assert probabilities == pytest.approx({0: 1 / 16, 1: 10 / 16, 2: 5 / 16}, abs=0.002)


def test_play_follows_the_strategy():
    record = arena.play("kuhn-poker", ["cfr", "cfr"], rounds=40_000)
    assert record.scores[0] == pytest.approx(-1 / 18, abs=0.02)


def test_cfr_tops_the_table():
    result = arena.tournament("kuhn-poker", ["random", "cfr"], repetitions=2, seed=1, workers=1)
    assert result.standings[0].agent == "cfr"


@pytest.mark.parametrize(
    ("game", "cause"),
    [
        ("go9", "lists its whole tree"),
        ("openspiel:id=chess", "500,000 positions"),
        ("openspiel:id=negotiation", "probabilities of its chance events"),
        ("openspiel:id=catch(rows=4)", "recall"),
    ],
)
def test_refusals(game, cause):
    with pytest.raises(arena.UsageError, match=cause):
        arena.make_agent("cfr", game)
