"""Connect Four, Hex and Othello, against OpenSpiel and against known positions."""

import random
from xml.etree import ElementTree

import numpy as np
import pyspiel
import pytest

import arena
from arena_plugins.alphazero.layout import infer_layout

RNG = np.random.default_rng(0)


def after(name, moves):
    """The game and its state after moves that are given by name."""
    game = arena.make_game(name)
    actions = {game.action_name(action): action for action in range(game.spec.actions)}
    state = game.new_state(RNG)
    for move in moves.split():
        state.step([actions[move]] * 2)
    return game, state


@pytest.mark.parametrize(
    ("name", "games"),
    [
        ("connect-four", 1000),
        ("hex", 1000),
        ("othello", 1000),
        ("hex:size=2", 30),
        ("hex:size=4", 200),
        ("hex:size=19", 10),
    ],
)
def test_random_games_agree_with_openspiel(name, games):
    game, choose = arena.make_game(name), random.Random(1).choice
    theirs, first = pyspiel.load_game(game.spec.facts["openspiel"]), game.new_state(RNG)
    assert game.spec.actions == theirs.num_distinct_actions()
    results = set()
    for _ in range(games):
        state, other = first.copy(), theirs.new_initial_state()
        while legal := other.legal_actions():
            assert state.to_move == (other.current_player(),)
            assert state.legal_actions(state.to_move[0]) == legal
            other.apply_action(action := choose(legal))
            rewards = state.step([action, action])
        assert (state.to_move, list(rewards)) == ((), other.returns())
        results.add(rewards[0])
    assert results == ({-1, 1} if name.startswith("hex") else {-1, 0, 1})


@pytest.mark.parametrize("name", ["hex", "othello"])
def test_actions_have_openspiels_names(name):
    game = arena.make_game(name)
    theirs = pyspiel.load_game(name).new_initial_state()
    actions = range(game.spec.actions)
    assert [*map(game.action_name, actions)] == [theirs.action_to_string(0, a) for a in actions]
    assert game.action_name(arena.RESIGN) == "resign"


@pytest.mark.parametrize(
    ("name", "moves", "text"),
    [
        (
            "connect-four",
            "4 4 5 5 6 6 7",
            "   1 2 3 4 5 6 7\n"
            + "   . . . . . . .\n" * 4
            + "   . . . O O O .\n   . . . X X X(X)\nRed wins",
        ),
        (
            "hex:size=3",
            "b2 a3",
            "   a b c\n 1 . . .\n  2 . X .\n   3(O). .\nBlack (X) to play",
        ),
    ],
)
def test_text(name, moves, text):
    assert after(name, moves)[1].text() == text


@pytest.mark.parametrize(
    ("name", "move", "new_shapes"),
    [("connect-four", "4", 2), ("hex", "f6", 2), ("othello", "d3", 3)],
)
def test_a_move_changes_only_its_own_lines_of_the_picture(name, move, new_shapes):
    before, later = (after(name, moves)[1].picture() for moves in ("", move))
    assert ElementTree.fromstring(later).tag.endswith("svg")
    assert len(set(later.splitlines()) - set(before.splitlines())) == new_shapes


def test_connect_fours_planes_show_the_threats():
    _, state = after("connect-four", "2 2 3 3 4")
    own, other, landing, own_fours, other_fours = map(np.argwhere, state.observe(1)[:5])
    assert (own.tolist(), other.tolist()) == ([[1, 1], [1, 2]], [[0, 1], [0, 2], [0, 3]])
    assert sorted(landing.tolist(), key=lambda cell: cell[1])[:3] == [[0, 0], [2, 1], [2, 2]]
    assert (own_fours.tolist(), other_fours.tolist()) == ([], [[0, 0], [0, 4]])


@pytest.mark.parametrize(
    ("name", "symmetries"),
    [("connect-four", [0, 1]), ("hex:size=5", [0, 3]), ("othello", [0, 3, 4, 7])],
)
def test_the_planes_keep_the_games_symmetries(name, symmetries):
    assert infer_layout(arena.make_game(name), 0).symmetry_ids == symmetries


@pytest.mark.parametrize("moves", ["", "b2", "a1 b2", "a2 c1 c3"])
def test_hexs_playout_gives_each_result_as_often_as_random_play(moves):
    def exact(state, known):
        key = state.observe(0).tobytes()
        if key not in known:
            values = []
            for action in state.legal_actions(state.to_move[0]):
                child = state.copy()
                values.append(child.step([action] * 2)[0] or exact(child, known))
            known[key] = np.mean(values)
        return known[key]

    game, state = after("hex:size=3", moves)
    agent = arena.make_agent("mcts:plain=true,simulations=9", game)
    agent.simulations = len(state.legal_actions(0))  # One playout after each move.
    total = 0
    for _ in range(500):
        agent.act(arena.View.of(state, state.to_move[0]))
        tree = agent.search.tree
        total += tree.children(tree.roots[0])["total"].mean()
    sign = 1 - 2 * state.to_move[0]
    assert sign * total / 500 == pytest.approx(exact(state, {}), abs=0.05)


@pytest.mark.parametrize("plain", [False, True])
@pytest.mark.parametrize(
    ("name", "moves", "best"),
    [
        ("connect-four", "1 2 1 2 1", {"1"}),
        ("connect-four", "3 3 4", {"2", "5"}),
        ("hex:size=3", "a1", {"b2"}),
    ],
)
def test_mcts_finds_the_only_moves_that_do_not_lose(name, moves, best, plain):
    game, state = after(name, moves)
    agent = arena.make_agent(f"mcts:plain={plain},simulations=30000", game, 1)
    assert game.action_name(agent.act(arena.View.of(state, 1))) in best


def test_the_shipped_network_beats_a_plain_search_in_both_seats():
    agents = ["alphazero:simulations=32", "mcts:plain=true,simulations=300"]
    first, second = (arena.play("connect-four", agents[::way], rounds=3) for way in (1, -1))
    assert first.scores[0] > 0 < second.scores[1]


@pytest.mark.parametrize("name", ["connect-four", "hex:size=5", "othello"])
def test_openspiels_search_plays_them_round_after_round(name):
    match = arena.play(name, ["openspiel-mcts:simulations=30", "random"], rounds=3, seed=1)
    assert match.forfeit is None
    assert match.scores[0] > 0
