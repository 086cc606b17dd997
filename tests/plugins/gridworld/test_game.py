from xml.etree import ElementTree

import pytest
from hypothesis import given
from hypothesis import strategies as st

import arena

UP, DOWN, LEFT, RIGHT = range(4)


def walk(*steps, game="gridworld"):
    state = arena.make_game(game).new_state(None)
    return state, [tuple(state.step(step, None)) for step in steps if state.to_move]


def test_the_best_round_returns_49_and_a_half_a_step():
    state, rewards = walk((UP, UP), (UP, UP))
    assert rewards == [(-1, -1), (100, 100)]
    assert (state.to_move, state.truncated) == ((), False)
    assert state.measure("return_per_step", 0) == 49.5
    assert arena.make_game("gridworld").spec.score_range == (-1000, 99)


def test_either_may_take_either_goal():
    state, rewards = walk((UP, LEFT), (RIGHT, LEFT), (RIGHT, UP), (UP, UP))
    assert (state.observe(0), rewards[-1]) == ((0, 2, 0, 0), (100, 100))


def test_one_on_a_goal_waits_against_the_wall():
    state, rewards = walk((UP, DOWN), (UP, DOWN), (UP, RIGHT))
    assert state.to_move
    assert rewards == [(-1, -1)] * 3
    assert state.text() == "0 . *\n. . .\n. . 1"


@pytest.mark.parametrize(
    ("steps", "places"),
    [
        ([(RIGHT, LEFT)], (2, 0, 2, 2)),
        ([(RIGHT, DOWN), (RIGHT, LEFT)], (2, 1, 2, 2)),
        ([(RIGHT, DOWN), (RIGHT, DOWN)], (2, 1, 2, 2)),
    ],
    ids=["one cell", "a swap", "into one who stays"],
)
def test_in_a_collision_neither_moves_and_both_lose_10(steps, places):
    state, rewards = walk(*steps)
    assert (state.observe(0), rewards[-1]) == (places, (-10, -10))


def test_one_may_follow_the_other():
    state, rewards = walk((RIGHT, DOWN), (RIGHT, UP))
    assert (state.observe(1), rewards[-1]) == ((2, 2, 1, 2), (-1, -1))


@given(st.integers(2, 4), st.lists(st.tuples(st.integers(0, 3), st.integers(0, 3)), max_size=30))
def test_the_rules_treat_both_seats_alike(size, steps):
    flip, game = [UP, DOWN, RIGHT, LEFT], f"gridworld:size={size}"
    state, rewards = walk(*steps, game=game)
    mirror, mirrored = walk(*[(flip[b], flip[a]) for a, b in steps], game=game)
    row_0, column_0, row_1, column_1 = state.observe(0)
    assert mirror.observe(0) == (row_1, size - 1 - column_1, row_0, size - 1 - column_0)
    assert mirrored == [pair[::-1] for pair in rewards]


def test_the_cap_truncates_but_not_an_arrival():
    state, rewards = walk(*[(DOWN, DOWN)] * 9, game="gridworld:max_steps=2")
    assert (len(rewards), state.truncated) == (2, True)
    assert not walk((UP, UP), (UP, UP), game="gridworld:max_steps=2")[0].truncated
    with pytest.raises(arena.UsageError, match="at least 4"):
        arena.make_game("gridworld:size=5,max_steps=3")


def test_a_copy_moves_alone():
    state, _ = walk()
    state.copy().step((UP, UP), None)
    assert (state.observe(0), state.steps) == ((2, 0, 2, 2), 0)


def test_the_picture_shows_each_player_in_its_cell():
    picture = ElementTree.fromstring(walk((UP, LEFT))[0].picture())
    centres = [(c.get("cx"), c.get("cy")) for c in picture.iterfind("{*}circle")]
    assert centres == [("34", "94"), ("94", "154")]
