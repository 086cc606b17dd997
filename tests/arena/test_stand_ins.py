"""After a forfeit, random moves finish the match, however the agent failed."""

from asyncio import CancelledError

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import arena
from arena import Entrant
from tests.arena import toys
from tests.arena.toys import Dice, Faulty, Gifts, OneStep

TOYS = toys.__file__


class Script(arena.Agent):
    def __init__(self, answers):
        self.answers = iter(answers)

    def act(self, view):
        return next(self.answers)


class Copycat(arena.Agent):
    """Plays what the next seat last did, so that it notices if a step is lost or repeated."""

    action = 2

    def act(self, view):
        return self.action

    def observe(self, step):
        self.action = step.actions[(self.seat.index + 1) % len(step.actions)]


class Bids(arena.Game):
    """Three bid at once, and the highest wins."""

    spec = arena.GameSpec(players=3, actions=3, ranking="outcome", score_range=(-1, 1))

    def new_state(self, rng):
        return OneStep(3, lambda actions, rng: [action - 1 for action in actions])


@given(st.integers(2, 5), st.integers(0, 99), st.data())
def test_rivals_earn_what_they_would_against_the_same_moves_played_legally(players, seed, data):
    game, rounds = Gifts(players), 6
    seats = data.draw(st.sets(st.integers(0, players - 1), min_size=1))
    fails_on = {seat: data.draw(st.integers(0, rounds - 1)) for seat in seats}
    agents = [Script([1] * fails_on[s] + [99]) if s in seats else Copycat for s in range(players)]
    record = arena.play(game, agents, rounds, seed)
    assert {(f.seat, f.at) for f in record.forfeits} == {
        (seat, move * players + seat) for seat, move in fails_on.items()
    }
    assert record.forfeit.at == min(forfeit.at for forfeit in record.forfeits)

    agents = [Script(record.actions[s::players]) if s in seats else Copycat for s in range(players)]
    legal = arena.play(game, agents, rounds, seed)
    assert (legal.actions, legal.forfeits) == (record.actions, ())
    assert record.scores == [0 if s in seats else legal.scores[s] for s in range(players)]


def test_the_stand_in_is_uniform():
    actions = arena.play(Dice(), [Script([99])], rounds=3000).actions
    assert [actions.count(action) for action in range(3)] == pytest.approx([1000] * 3, abs=100)


def test_without_a_lowest_score_the_record_has_what_the_stand_in_earned():
    record = arena.play(Dice(), [Script([99])], rounds=5)
    assert record.scores == arena.play(Dice(), [Script(record.actions)], rounds=5).scores


@pytest.mark.parametrize("answer", [99, arena.RESIGN])
def test_the_other_two_of_three_players_keep_their_order(answer):
    record = arena.play(Bids(), [Script([2]), Script([1]), Script([answer])])
    assert record.scores == [1, 0, -1]


def test_an_agent_that_fails_while_listening_is_not_asked_again():
    class Deaf(Copycat):
        def observe(self, step):
            raise RuntimeError

    record = arena.play(Gifts(), [Deaf, Copycat], rounds=40)
    assert (record.forfeit.reason, record.forfeit.at) == ("crash", 2)
    assert set(record.actions[::2]) == {0, 1, 2}


def played(*agents, **settings):
    """The record of the match in which the agents sit in this order."""
    field = [Entrant(agent, label=str(i), **options) for i, (agent, options) in enumerate(agents)]
    game = f"{TOYS}::Gifts:players={len(agents)}"
    board = arena.tournament(game, field, rounds=8, repetitions=1, seed=1, workers=1, **settings)
    replays = map(arena.load_replay, board.results.match.tolist())
    return next(replay.record for replay in replays if list(replay.labels) == sorted(replay.labels))


@pytest.mark.parametrize(
    ("agent", "fault", "reason"),
    [
        (Faulty, "segfault", "crash"),
        (Faulty, "compiled-loop", "timeout"),
        (f"{TOYS}::Faulty", "segfault", "crash"),
        (f"{TOYS}::Faulty", "loop", "timeout"),
    ],
)
def test_a_hang_or_a_segfault_is_played_on_like_an_illegal_move(agent, fault, reason):
    odds = toys.ONE_SECOND if reason == "timeout" else 1
    wanted = played((Copycat, {}), (Faulty, {"fault": "wrong", "on": 3}))
    record = played((Copycat, {}), (agent, {"fault": fault, "on": 3, "time_odds": odds}))
    assert (record.actions, record.scores) == (wanted.actions, wanted.scores)
    assert (record.forfeit.seat, record.forfeit.reason) == (1, reason)
    assert "last words" in record.output


def test_each_forfeit_stands_when_a_later_one_kills_the_worker():
    first, second = ({"fault": "raise", "on": 2}, {"fault": "wrong", "on": 5})
    wanted = played((Faulty, first), (Copycat, {}), (Faulty, second))
    record = played((Faulty, first), (Copycat, {}), (Faulty, second | {"fault": "exit"}))
    assert (record.actions, record.scores) == (wanted.actions, wanted.scores)
    assert record.scores[0] == record.scores[2] == 0 < record.scores[1]


@pytest.mark.parametrize("how", ["raises", "exits"])
def test_an_agent_that_cannot_start_is_played_for(how):
    class Unstartable(Copycat):
        def __init__(self, seat):
            import os

            os._exit(1) if how == "exits" else 1 / 0

    wanted = played((Copycat, {}), (Faulty, {"fault": "wrong"}))
    record = played((Copycat, {}), (Unstartable, {}))
    assert (record.actions, record.scores) == (wanted.actions, wanted.scores)
    assert (record.forfeit.reason, record.forfeit.at) == ("crash", 0)


class Rally(arena.State):
    """Both seats move three times, and each move earns five times its number."""

    to_move, steps = (0, 1), 0

    def legal_actions(self, seat):
        return range(3)

    def observe(self, seat):
        return self.steps

    def step(self, actions, rng):
        self.steps += 1
        self.to_move = (0, 1) if self.steps < 3 else ()
        return [5 * (action - 1) for action in actions]


@pytest.mark.parametrize(
    ("score_range", "mine", "theirs", "scores"),
    [
        (None, 2, 0, [-1, 1]),
        ((-15, 15), 2, 0, [-15, 15]),
        (None, 0, 2, [-5, 5]),
        ((-15, 15), 0, 2, [-15, 15]),
    ],
)
def test_resigning_loses_the_round_whatever_was_earned(score_range, mine, theirs, scores):
    class Rallies(arena.Game):
        spec = arena.GameSpec(players=2, actions=3, ranking="outcome", score_range=score_range)

        def new_state(self, rng):
            return Rally()

    agents = [Script([mine, arena.RESIGN] * 2), Script([theirs] * 4)]
    assert list(arena.play(Rallies(), agents, rounds=2).scores) == scores
    stepper = arena.Stepper(Rallies(), np.random.default_rng(0))
    rewards = [stepper.step({0: action, 1: theirs}) for action in (mine, arena.RESIGN)]
    assert np.sum(rewards, axis=0).tolist() == scores


def test_an_error_that_is_no_exception_is_a_crash_but_ctrl_c_is_not():
    def raising(error):
        raise error
        yield

    record = arena.play(Bids(), [Script([1]), Script(raising(CancelledError)), Script([2])])
    assert record.forfeit[:2] == (1, "crash")
    with pytest.raises(KeyboardInterrupt):
        arena.play(Bids(), [Script([1]), Script(raising(KeyboardInterrupt)), Script([2])])
