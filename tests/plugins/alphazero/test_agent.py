import json
from pathlib import Path

import numpy as np
import pytest

import arena
from arena_plugins.alphazero import AlphaZero
from tests.plugins.alphazero.small import Noughts, TicTacToe
from tests.plugins.go.drawn import BLACK, WHITE, choice, play, position

GO9 = arena.make_game("go9")
[SHIPPED] = AlphaZero.files(GO9.spec, {"weights": None})
RELEASED = Path(__file__).parents[2] / "fixtures" / "0.1.0" / "alphazero.safetensors"

# Black wins by 1.5, but only once White's two stones on the left are off the board.
DEAD_STONES = """
    . . . . X O . . .
    . X . . X O . O .
    . . . . X O . . .
    . O . . X O . . .
    . . . . X O . O .
    . . O . X O . . .
    . . . . X O . . .
    . X . . X O . O .
    . . . . X O . . .
"""
# Whoever fills A1 or E1 loses the stones between them.
SEKI = """
    . . . . . X O . .
    . X . . . X O . O
    . . . X . X O O .
    . X . . . X O . O
    . . . X . X O O O
    X X X X X X O O .
    X X X X X X X O O
    O O O O O O X X O
    . X X X . O X X O
"""


def zero(game, seat=BLACK, **options):
    return AlphaZero(arena.Seat(seat, game.spec), **options)


@pytest.fixture
def untrained(tmp_path):
    def weights(game):
        agent, out = "alphazero:blocks=1,channels=8", tmp_path / "untrained.safetensors"
        return arena.train(agent, game, out=out, steps=1, seed=1, workers=1, strength=0).weights

    return weights


@pytest.mark.parametrize(
    ("game", "rival"), [("go9", "mcts:simulations=200"), ("go:size=7,komi=8.5", "random")]
)
def test_the_shipped_network_wins_with_either_colour(game, rival):
    assert arena.play(game, ["alphazero:simulations=16", rival], seed=0).scores[0] == 1
    assert arena.play(game, [rival, "alphazero:simulations=16"], seed=0).scores[1] == 1


@pytest.mark.parametrize(("size", "lines"), [(5, {3}), (13, {3, 4, 5}), (19, {3, 4, 5})])
@pytest.mark.parametrize("weights", [None, RELEASED])
def test_it_opens_sensibly_on_any_board(size, lines, weights):
    game = arena.make_game(f"go:size={size}")
    action = zero(game, simulations=8, weights=weights).act(arena.View.of(game.new_state(), 0))
    assert min(min(line + 1, size - line) for line in divmod(action, size)) in lines


def test_the_shipped_weights_are_small_and_say_how_they_were_made():
    weights = arena.load_weights(SHIPPED, agent="alphazero", game=GO9.spec)
    assert SHIPPED.stat().st_size < 6_000_000
    assert weights.recipe["command"].startswith("arena train alphazero")
    assert "--game go9" in weights.recipe["command"]
    assert json.loads(weights.recipe["settings"])["blocks"] == weights.settings["blocks"]


def test_it_is_in_the_default_field_on_nine_by_nine():
    assert "alphazero" in GO9.default_agents


def test_a_seed_repeats_a_game():
    games = [
        arena.play("go9:max_moves=12", ["alphazero:simulations=16"] * 2, seed=1) for _ in range(2)
    ]
    np.testing.assert_equal(games[0].actions, games[1].actions)


@pytest.mark.parametrize("simulations", [1, 20, 60])
def test_it_does_not_end_a_game_that_dead_stones_would_lose(simulations):
    _, state = position(DEAD_STONES, WHITE)
    agent = zero(GO9, simulations=simulations)
    while state.to_move:
        play(state, choice(agent, state) if state.to_move == (BLACK,) else "pass")
    assert not state.truncated
    # With no search to speak of, it may settle for a smaller win than the captures give.
    assert state.score() >= (0.5 if simulations == 1 else 1.5)


def test_it_resigns_a_hopeless_game_only_under_the_rules_that_it_learnt():
    crushed = "\n".join(["O . O . O . O . O", "O O O O O O O O O"] * 3 + [". " * 9] * 3)

    def moves(komi, **options):
        _, state = position(crushed, komi=komi)
        agent = zero(arena.make_game(f"go9:komi={komi}"), simulations=64, **options)
        return [choice(agent, state) for _ in range(4)]

    assert moves(7.5)[-1] == "resign"
    assert "resign" not in moves(7.5, resign=False) + moves(-80)


def test_even_an_untrained_network_takes_a_win_and_blocks_one(untrained):
    agent = zero(arena.make_game(TicTacToe), weights=untrained(TicTacToe), simulations=1)
    winning = Noughts(1, (frozenset({0, 1}), frozenset({3, 4})))
    threatened = Noughts(1, (frozenset({0, 5, 7}), frozenset({2, 3, 4})))
    assert [agent.act(arena.View.of(state, 0)) for state in (winning, threatened)] == [2, 6]


def test_the_search_spends_exactly_its_simulations():
    agent = zero(GO9, simulations=601)
    choice(agent, GO9.new_state())
    assert agent.simulations_run == 601
    assert 500 < agent.player.search.root_table().visits.sum() <= 601


@pytest.mark.parametrize(
    ("game", "agent", "message"),
    [
        (TicTacToe, "alphazero", "arena train alphazero"),
        ("hex:size=9", f"alphazero:weights={SHIPPED}", "was trained for go9"),
        ("openspiel:id=connect_four", f"alphazero:weights={SHIPPED}", "was trained for go9"),
        ("bandit", "alphazero", "zero-sum game of two players"),
        ("go9", f"alphazero:weights={__file__}", "not a weights file"),
    ],
)
def test_what_it_cannot_play_is_refused(game, agent, message):
    with pytest.raises(arena.UsageError, match=message):
        arena.make_agent(agent, arena.make_game(game))


@pytest.mark.parametrize(("simulations", "komi"), [(1, 7.5), (1, 30.5), (60, 7.5)])
def test_it_captures_dead_stones_however_far_ahead_it_is(simulations, komi):
    game = arena.make_game(f"go9:komi={komi}")
    state, agent = game.new_state(), zero(game, simulations=simulations)
    play(state, "pass A2 C3 B1 G7 J8 E5 J9")
    while state.to_move:
        play(state, choice(agent, state) if state.to_move == (BLACK,) else "pass")
    assert state.score() == 81 - komi


def test_it_leaves_a_seki_alone():
    _, state = position(SEKI, WHITE)
    play(state, "pass")
    assert state.score() > 0
    agent = zero(GO9, simulations=60)
    while state.to_move:
        play(state, choice(agent, state) if state.to_move == (BLACK,) else "pass")
    assert state.owners()[0, [0, 4]].tolist() == [0, 0]


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda weights: weights.arrays.pop("value.bias"), "do not fit"),
        (lambda weights: weights.settings.pop("blocks"), "do not fit"),
        (lambda weights: weights.settings["layout"].update(turns=[]), "do not fit"),
        (lambda weights: weights.arrays["value.bias"].fill(float("nan")), "not numbers"),
    ],
)
def test_altered_weights_are_refused_before_play(tmp_path, damage, message):
    weights = arena.load_weights(SHIPPED, agent="alphazero", game=GO9.spec)
    damage(weights)
    path = tmp_path / "altered.safetensors"
    arena.save_weights(
        path, weights.arrays, agent="alphazero", game=GO9.spec, settings=weights.settings
    )
    with pytest.raises(arena.UsageError, match=message):
        arena.tournament("go9", [f"alphazero:weights={path}", "random"])


def test_the_searchs_constants_can_be_set():
    def moves_tried(**constants):
        agent = zero(GO9, simulations=40, **constants)
        choice(agent, GO9.new_state())
        return np.count_nonzero(agent.player.search.root_table().visits)

    assert moves_tried(fpu_reduction=-2) == 40
    assert moves_tried(fpu_reduction=2) < moves_tried(fpu_reduction=2, exploration=100) < 40


def test_training_options_are_refused_with_the_shipped_weights():
    with pytest.raises(arena.UsageError, match="blocks is for `arena train`"):
        arena.make_agent("alphazero:blocks=2", GO9)
