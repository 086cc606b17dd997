import pickle

import numpy as np
import open_spiel.python.games  # noqa: F401
import pyspiel
import pytest

import arena
from arena_plugins.baselines import Random

NEED_PARAMETERS = {
    kind.short_name for kind in pyspiel.registered_games() if not kind.default_loadable
}


class Witness(Random):
    """Listens, so that the engine observes every state from every seat."""

    def __init__(self, seat):
        super().__init__(seat)
        self.steps = []

    def observe(self, step):
        assert np.shape(step.view.observation) == self.seat.game.observation_shape
        self.steps.append(step)


@pytest.mark.parametrize("name", pyspiel.registered_names())
def test_every_game_plays_to_the_end_or_is_refused(name):
    if name in NEED_PARAMETERS or "mfg_" in name or name == "crossword":
        with pytest.raises(arena.UsageError, match=r"needs parameters|mean-field|unimplemented"):
            arena.make_game("openspiel", id=name)
        return
    game = arena.make_game("openspiel", id=name)
    record = arena.play(game, [Witness] * game.spec.players)
    assert record.forfeit is None
    low, high = game.spec.score_range or (-np.inf, np.inf)
    assert all(low <= score <= high for score in record.scores)


@pytest.mark.parametrize("name", ["pig", "2048", "leduc_poker", "goofspiel", "markov_soccer"])
def test_rewards_add_up_to_openspiels_returns(name):
    game, rng = arena.make_game("openspiel", id=name), np.random.default_rng(0)
    state, total = game.new_state(rng), 0
    while state.to_move:
        actions = dict.fromkeys(range(game.spec.players))
        actions |= {seat: rng.choice(state.legal_actions(seat)) for seat in state.to_move}
        total += np.array(state.step(actions, rng))
    assert total.tolist() == pytest.approx(state.raw.returns())


def test_playouts_are_uniform():
    game, rng = arena.make_game("openspiel:id=tic_tac_toe"), np.random.default_rng(0)
    results = [game.new_state(rng).play_out(rng)[0] for _ in range(10_000)]
    assert np.mean(results) == pytest.approx((737 - 363) / 1260, abs=0.03)


def test_a_playout_pays_only_what_is_still_to_come():
    game, rng = arena.make_game("openspiel:id=2048"), np.random.default_rng(0)
    state = game.new_state(rng)
    earned = sum(state.step([state.legal_actions(0)[0]], rng)[0] for _ in range(30))
    assert earned + state.play_out(rng)[0] == state.raw.returns()[0] > earned > 0


@pytest.mark.parametrize("name", ["backgammon", "negotiation"])
def test_luck_follows_the_seed(name):
    def start(seed):
        return arena.make_game("openspiel", id=name).new_state(np.random.default_rng(seed)).text()

    assert start(1) == start(1)
    assert len(set(map(start, range(5)))) > 1


def test_hidden_moves_are_not_heard():
    game = arena.make_game("openspiel:id=phantom_ttt")
    witness = arena.make_agent(Witness, game)
    arena.play(game, [witness, "random"])
    assert {step.actions[1] for step in witness.steps} == {None}
    assert not game.spec.searchable


def test_connect_four_is_seen_from_each_side_and_copies_are_apart():
    game, rng = arena.make_game("openspiel:id=connect_four"), np.random.default_rng(0)
    assert (game.spec.ranking, game.spec.observation_shape) == ("outcome", (3, 6, 7))
    state = game.new_state(rng)
    state.step((3, None), rng)
    for twin in (state.copy(), pickle.loads(pickle.dumps(state))):
        twin.step((None, 4), rng)
        assert twin.observe(1)[1, 0, 4] == twin.observe(0)[0, 0, 4] == 1
    assert state.observe(0)[:2].sum(axis=(1, 2)).tolist() == [0, 1]
    assert state.observe(1)[:2].sum(axis=(1, 2)).tolist() == [1, 0]


@pytest.mark.parametrize("agent", ["mcts:simulations=200", "openspiel-mcts:simulations=200"])
def test_search_beats_random_at_connect_four(agent):
    game = "openspiel:id=connect_four"
    assert arena.play(game, [agent, "random"], rounds=5).scores[0] == 1
    assert arena.play(game, ["random", agent], rounds=5).scores[1] == 1


def test_openspiels_search_plays_our_go():
    record = arena.play("go:size=5", ["random", "openspiel-mcts:simulations=100"], rounds=3)
    assert (record.forfeit, record.scores[1]) == (None, 1)


def test_three_players_take_every_seat_equally():
    agents = ["cfr", "random", "constant"]
    game = "openspiel:id=kuhn_poker(players=3)"
    result = arena.tournament(game, agents, repetitions=2, rounds=300, seed=1, workers=1)
    assert (result.standings[-1].agent, len(result.standings)) == ("constant", 3)
    seats = [arena.load_replay(match).labels.index("cfr") for match in range(1, result.matches + 1)]
    assert seats.count(0) == seats.count(1) == seats.count(2)


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("conect_four", "Did you mean 'connect_four'"),
        ("go(sise=9)", "sise"),
        ("go(", "cannot load"),
    ],
)
def test_bad_names(name, cause):
    with pytest.raises(arena.UsageError, match=cause):
        arena.make_game("openspiel", id=name)


@pytest.mark.parametrize(
    "game", ["bandit", *(f"openspiel:id={name}" for name in ("kuhn_poker", "goofspiel", "2048"))]
)
def test_the_search_refuses_what_it_cannot_search(game):
    with pytest.raises(arena.UsageError, match="cannot play"):
        arena.make_agent("openspiel-mcts", game)


@pytest.mark.parametrize("game", ["openspiel:id=tic_tac_toe", "pettingzoo:id=tictactoe_v3"])
def test_a_table_learns_a_small_board(game):
    assert arena.play(game, ["q-learning", "constant"], rounds=500).measures["final_score"][0] > 0.5


def test_a_clock_does_not_change_the_search():
    game = arena.make_game("openspiel:id=connect_four")
    state = game.new_state(np.random.default_rng(0))

    def moves(seconds):
        agent = arena.make_agent("openspiel-mcts:simulations=10", game)
        return [agent.act(arena.View.of(state, 0, seconds)) for _ in range(8)]

    assert moves(1) == moves(np.inf)
