import pickle

import numpy as np
import pytest

import arena
from arena_plugins.go import Go
from tests.plugins.go.drawn import BLACK, SEKI, WHITE, objection, play, position, stone

KO = """
    . . . . .
    . X O . .
    X O . O .
    . X O . .
    . . . . .
"""
CORNER = """
    . . . . .
    . . . . .
    . . . . .
    O O . . .
    X . O . .
"""


def test_a_ko_cannot_be_retaken_until_the_board_changes():
    _, state = position(KO)
    play(state, "C3")
    assert stone(state, "B3") == "."
    assert "ko" in objection(state, "B3")
    play(state, "E5 E1 B3")
    assert stone(state, "C3") == "."
    assert "ko" in objection(state, "C3")


def test_a_ko_may_be_filled_by_its_taker():
    _, state = position(KO)
    play(state, "C3")
    state.give_turn(BLACK)
    assert not objection(state, "B3")


def test_superko_ends_a_triple_ko():
    _, state = position("""
        . X O . . . . . .
        X . X O . . . . .
        . X O . . . . . .
        . . . . . . . . .
        . X O . . . X O .
        X O . O . X O . O
        . X O . . . X O .
        . . . . . . . . .
        . . . . . . . . .
    """)
    play(state, "C4 B8 H4 B4 C8")
    assert objection(state, "G4") == "G4 repeats an earlier position (positional superko)"
    play(state, "J9 J1")
    assert not objection(state, "G4")


def test_superko_is_positional_so_it_bans_sending_two_and_returning_one():
    _, state = position("""
        . . . . .
        . . . . .
        . . . . .
        O O X . .
        . X . X .
    """)
    play(state, "A1 C1")
    assert stone(state, "A1") == stone(state, "B1") == "."
    # Taking C1 would bring back the drawing, though with the other side to move.
    assert "superko" in objection(state, "B1")


def test_a_snapback_is_no_ko():
    _, state = position("""
        . . . . .
        . . . . .
        X X X . .
        O O X . .
        . . O O .
    """)
    play(state, "B1 A1")
    assert stone(state, "B1") == "."
    play(state, "B1")
    assert [stone(state, name) for name in ("A1", "A2", "B2", "B1")] == [".", ".", ".", "X"]


def test_the_liberties_of_a_seki_count_for_nobody():
    _, state = position(SEKI, komi=0)
    assert state.owners()[0].tolist() == [1, 0, -1, 0, 1, -1, -1]
    assert play(state, "pass pass") == (-1, 1)
    assert state.result() == "W+25"


def test_suicide_is_illegal_by_default():
    _, state = position(CORNER)
    assert "suicide" in objection(state, "B1")
    with pytest.raises(arena.ArenaError, match="B1 is suicide"):
        play(state, "B1")
    assert state.to_move == (BLACK,)


def test_suicide_when_allowed_takes_the_chain_off():
    _, state = position(CORNER, suicide=True)
    play(state, "B1")
    assert stone(state, "A1") == stone(state, "B1") == "."
    assert state.to_move == (WHITE,)


def test_the_suicide_of_one_stone_is_never_legal():
    _, state = position(CORNER.replace("X . O", ". O O"), suicide=True)
    assert "superko" in objection(state, "A1")


def test_other_illegal_moves_are_named():
    _, state = position(KO)
    assert objection(state, "B3") == "B3 is occupied"
    for action in (-1, 26, 2**70):
        assert "off the board" in state.why_illegal(BLACK, action)
        with pytest.raises(arena.ArenaError, match="off the board"):
            state.step([action, None])


@pytest.mark.parametrize(
    ("komi", "rewards", "result"),
    [(7.5, (1, -1), "B+17.5"), (25, (0, 0), "0"), (27, (-1, 1), "W+2")],
)
def test_two_passes_end_the_game_and_komi_counts(komi, rewards, result):
    state = Go(5, komi).new_state()
    assert play(state, "C3 pass") == (0, 0)
    assert play(state, "pass") == rewards
    assert (state.to_move, state.truncated) == ((), False)
    assert state.summary().startswith(f"{result} by area scoring")
    with pytest.raises(arena.ArenaError, match="over"):
        play(state, "A1")


def test_the_move_cap_scores_the_board_as_it_stands():
    state = Go(5, 0, opening=0, max_moves=3).new_state()
    assert play(state, "C3 A1 D4") == (1, -1)
    assert state.truncated
    assert state.summary().startswith("B+1 ")
    assert state.summary().endswith("the cap of 3 moves")


def test_giving_the_turn_reopens_a_game_and_remembers_its_positions():
    _, state = position(KO)
    play(state, "C3 pass pass")
    state.give_turn(WHITE)
    assert "superko" in objection(state, "B3")
    play(state, "E5")
    assert state.to_move == (BLACK,)


@pytest.mark.parametrize("clone", [lambda s: s.copy(), lambda s: pickle.loads(pickle.dumps(s))])
def test_a_clone_has_the_history_and_shares_nothing(clone):
    _, state = position(KO)
    play(state, "C3 pass pass")
    state.give_turn(WHITE)
    twin = clone(state)
    assert "superko" in objection(twin, "B3")
    play(twin, "E5")
    assert (stone(state, "E5"), state.to_move) == (".", (WHITE,))


def test_step_reads_only_the_movers_action():
    state = Go(5).new_state()
    state.step({BLACK: np.int8(12)})
    assert stone(state, "C3") == "X"


def test_the_planes_are_as_documented():
    game, state = position(KO)
    play(state, "E1 A1 C3")
    planes = state.observe(WHITE)
    assert (planes.shape, planes.dtype) == (game.spec.observation_shape, np.float32)

    def marked(plane):
        return " ".join(sorted(map(game.action_name, np.flatnonzero(plane))))

    assert [marked(plane) for plane in planes[:5]] == [
        "A1 C2 C4 D3",
        "A3 B2 B4 C3 E1",
        "C3",
        "A1 C2 C4 E1",
        "A3 B2 B4 D3",
    ]
    assert [*np.flatnonzero(planes[5]), 25] == state.legal_actions(WHITE)
    assert [marked(plane) for plane in planes[6:9]] == ["B3", "C3", "A1"]
    assert planes[9:].mean(axis=(1, 2)).tolist() == [0, 0, 1]
    play(state, "pass")
    assert state.observe(BLACK)[9:].all()
    assert (state.observe(BLACK)[:2] == planes[1::-1]).all()
