import dataclasses

import numpy as np
import pytest

from arena_plugins.go import Go
from arena_plugins.go.board import point_of
from arena_plugins.go.shapes import is_own_eye
from arena_plugins.go.state import GoState
from arena_plugins.jit import kernel
from arena_plugins.search.guided import guided_search
from tests.plugins.go.drawn import play, position
from tests.plugins.search.tiny import Nim, Script, spec, turn

GO = Go(5, komi=0.5)
BOTH_WAYS = [GO.spec, dataclasses.replace(GO.spec, kernels="")]


def blank(planes, actions):
    return np.zeros((len(planes), actions)), np.zeros(len(planes))


def arbitrary(planes, actions):
    weights = np.random.default_rng(0).normal(0, 0.2, (planes[0].size, actions + 1))
    outputs = planes.reshape(len(planes), -1) @ weights
    return outputs[:, 1:], np.tanh(outputs[:, 0])


def run(search, network, batches, trees=(0,), forced=None):
    for _ in range(batches):
        if count := search.select(trees, forced):
            search.back_up(*network(search.planes[:count], search.game.actions))


def started(game, *states, **settings):
    search = guided_search(game, np.random.default_rng(0), trees=len(states), **settings)
    for tree, state in enumerate(states):
        search.set_root(tree, state)
    return search


@kernel
def fills_own_eye(board, action):
    return action < board.size**2 and is_own_eye(board, point_of(board, action))


def test_compiled_go_builds_the_same_trees_as_the_public_state(monkeypatch):
    legal_actions = GoState.legal_actions

    def without_own_eyes(state, seat):
        return [a for a in legal_actions(state, seat) if not fills_own_eye(state.board, a)]

    monkeypatch.setattr(GoState, "legal_actions", without_own_eyes)
    late = GO.new_state()
    play(late, "C3 C2 B2 D2 B1 D3 C4 D4 C1 D1 C5 pass")
    tables = []
    for game in BOTH_WAYS:
        search = started(game, GO.new_state(), late)
        run(search, arbitrary, 150, [0, 0, 0, 1, 1, 1], [-1, -1, 7, -1, -1, -1])
        tables.append(search.root_table())
    compiled, public = tables
    assert compiled.visits.sum() > 600
    assert (compiled.visits == public.visits).all()
    assert compiled.totals == pytest.approx(public.totals)
    assert compiled.priors == pytest.approx(public.priors)
    assert np.flatnonzero(compiled.legal[1]).tolist() == late.legal_actions(0)


@pytest.mark.parametrize("game", BOTH_WAYS)
def test_the_root_comes_first_and_virtual_loss_spreads_a_batch(game):
    state = GO.new_state()
    search = started(game, state)
    assert search.select([0] * 8) == 1
    assert (search.planes[0] == state.observe(0)).all()
    assert not search.is_open(0)
    search.back_up(*blank(search.planes[:1], 26))
    assert search.is_open(0)
    assert search.select([0] * 8) == len(np.unique(search.planes, axis=0)) == 8
    with pytest.raises(ValueError, match="backed up"):
        search.select([0])
    search.back_up(np.zeros((8, 26)), np.full(8, 0.5))
    children = search.children(0)
    assert (children["total"].sum(), children["virtual_loss"].sum()) == (-4, 0)


@pytest.mark.parametrize("game", BOTH_WAYS)
def test_with_equal_values_visits_follow_the_priors(game):
    search = started(game, GO.new_state(), fpu_reduction=None)
    run(search, blank, 1)
    children = search.children(0)
    children["prior"] = np.select([children["action"] == 3, children["action"] == 9], [0.75, 0.25])
    run(search, blank, 40)
    assert search.root_table().visits[0, [3, 9]].tolist() == [30, 10]


@pytest.mark.parametrize("pile", [5, 6, 7])
def test_finished_games_outweigh_a_blank_network(pile):
    search = started(Nim.SPEC, Nim(pile))
    run(search, blank, 100, [0] * 4)
    assert search.root_table().visits[0].argmax() == pile % 4


def test_a_seat_may_move_twice_after_a_draw():
    twice = [turn(0, (-1, 1), (1, -1)), turn(0, (1, -1), (-1, 1), (-1, 1))]
    game = spec(2, 3, observation_shape=(1, 1, 1))
    search = started(game, Script(turn(0, turn(1, (-1, 1), (1, -1)), twice, (0.2, -0.2)), 2))
    run(search, blank, 300)
    assert search.root_table().visits[0].argmax() == 1


def test_reuse_keeps_the_branch_that_was_played_and_only_that():
    state = GO.new_state()
    search = started(GO.spec, state)
    run(search, arbitrary, 200)
    visits = search.root_table().visits[0]
    state.step([visits.argmax(), None])
    search.set_root(0, state, reuse=True)
    assert search.root_table().visits.sum() == visits.max() - 1
    other = GO.new_state()
    play(other, "A1 E5")
    search.set_root(0, other, reuse=True)
    assert not search.is_open(0)


def test_the_compiled_search_leaves_out_own_eyes():
    game, state = position("""
        . . . . .
        . . . . .
        . . . . .
        X X . . .
        . X . . .
    """)
    search = started(game.spec, state)
    run(search, blank, 1)
    assert search.root_table().legal[0, [0, 2]].tolist() == [False, True]
