"""The random opening that the engine gives every turn-based two-player game ranked by outcome."""

import json

import pytest

import arena
from arena.matches.seeds import game_seed
from tests.arena import toys
from tests.arena.toys import CountState, OneStep, sql

CONNECT_FOUR = "openspiel:id=connect_four"


class Pile(arena.Game):
    def __init__(self, pile: int = 30):
        self.pile = pile
        self.spec = arena.GameSpec(players=2, actions=3, ranking="outcome")

    def new_state(self, rng):
        return CountState(self.pile + int(rng.integers(2)))


def opening_of(game, seed=0, rounds=1):
    record = arena.play(game, ["constant", "constant"], rounds, seed)
    replay = arena.Replay(game, ["", ""], rounds, game_seed(seed, 0), record)
    rewards = [frame.rewards[0] for frame in replay.frames() if frame.actions]
    assert sum(rewards) / rounds == pytest.approx(record.scores[0])
    return [frame.actions for frame in replay.frames() if frame.opening]


@pytest.mark.parametrize(
    "name", [CONNECT_FOUR, "pettingzoo:id=connect_four_v3,ranking=outcome", "openspiel:id=pig"]
)
def test_bridged_games_open_with_two_moves_that_vary_with_the_seed(name):
    game = arena.make_game(name + (",ranking=outcome" if "pig" in name else ""))
    openings = [opening_of(game, seed) for seed in range(12)]
    assert {len(opening) for opening in openings} == {2}
    assert len(set(map(tuple, openings))) > 2


@pytest.mark.parametrize(("options", "moves"), [({}, 2), ({"opening": 0}, 0), ({"opening": 5}, 5)])
def test_a_users_game_has_the_option_in_every_round(options, moves):
    assert len(opening_of(arena.make_game(Pile, **options), rounds=3)) == 3 * moves


def test_a_games_own_opening_is_the_default_and_the_option_replaces_it():
    lengths = [
        len(opening_of(arena.make_game(toys.Nim, pile=30, opened=True, **options)))
        for options in ({}, {"opening": 0}, {"opening": 3})
    ]
    assert lengths == [2, 0, 3]


def test_a_game_that_is_simultaneous_or_too_short_is_left_to_its_agents():
    class AtOnce(Pile):
        def new_state(self, rng):
            return OneStep(2, lambda actions, rng: (0, 0))

    assert opening_of(arena.make_game(AtOnce)) == opening_of(arena.make_game(Pile, pile=3)) == []


@pytest.mark.parametrize("game", ["bandit", "prisoners-dilemma"])
def test_other_games_refuse_the_option(game):
    with pytest.raises(arena.UsageError, match="no option 'opening'"):
        arena.make_game(game, opening=2)


def test_both_seat_orders_share_an_opening_and_openings_are_never_pooled():
    field = ["random:label=a", "random:label=b"]
    arena.tournament(CONNECT_FOUR, field, repetitions=1, workers=1)
    assert arena.load_replay(1).record.actions[:2] == arena.load_replay(2).record.actions[:2]
    arena.tournament(f"{CONNECT_FOUR},opening=0", field, repetitions=1, workers=1)
    assert not any(frame.opening for frame in arena.load_replay(3).frames())
    titles = [board.game for board in arena.all_leaderboards()]
    assert titles == [f"{CONNECT_FOUR},opening=0", CONNECT_FOUR]


def test_a_tournament_from_before_there_were_openings_goes_on_without_them(db):
    arena.tournament(CONNECT_FOUR, ["constant:label=a", "constant:label=b"], repetitions=1)
    [(options,)] = sql(db, "SELECT options FROM boards")
    older = {key: value for key, value in json.loads(options).items() if key != "opening"}
    sql(db, "UPDATE boards SET options = ?", json.dumps(older))
    arena.resume(repetitions=2)
    assert arena.load_replay(4).record.actions[:6] == [0] * 6
