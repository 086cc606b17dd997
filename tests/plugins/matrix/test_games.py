import math

import numpy as np
import pytest

import arena


def scores(game, *actions):
    return tuple(arena.play(game, [f"constant:action={action}" for action in actions]).scores)


@pytest.mark.parametrize(
    ("game", "actions", "expected"),
    [
        ("prisoners-dilemma", (0, 0), (3, 3)),
        ("prisoners-dilemma", (0, 1), (0, 5)),
        ("prisoners-dilemma", (1, 1), (1, 1)),
        ("rock-paper-scissors", (0, 1), (-1, 1)),
        ("rock-paper-scissors", (0, 2), (1, -1)),
        ("rock-paper-scissors", (2, 1), (1, -1)),
        ("traveler", (97, 97), (97, 97)),
        ("traveler", (100, 2), (0, 4)),
        ("traveler:low=10,high=20,bonus=5", (12, 19), (17, 7)),
        ("matrix:payoffs=[[[1,2],[3,4],[5,6]],[[7,8],[9,10],[11,12]]]", (0, 2), (5, 6)),
        ("matrix:payoffs=[[[1,2],[3,4]],[[5,6],[7,8]]]", (1, 0), (5, 6)),
    ],
)
def test_rewards(game, actions, expected):
    assert scores(game, *actions) == expected


@pytest.mark.parametrize(
    ("game", "actions", "seat"),
    [("traveler", (50, 1), 1), ("matrix:payoffs=[[[1,2],[3,4]]]", (1, 1), 0)],
)
def test_an_action_outside_a_seats_part_of_the_table_is_illegal(game, actions, seat):
    forfeit = arena.play(game, [f"constant:action={action}" for action in actions]).forfeit
    assert (forfeit.seat, forfeit.reason) == (seat, "illegal")
    assert "this seat's actions are" in forfeit.detail


def test_the_public_table_is_true_and_cannot_be_changed():
    spec = arena.make_game("traveler").spec
    assert list(spec.payoffs[:, 40, 60]) == [42, 38]
    assert spec.score_range == (0, 101)
    assert not spec.zero_sum
    assert arena.make_game("rock-paper-scissors").spec.zero_sum
    with pytest.raises(ValueError, match="read-only"):
        spec.payoffs[0, 2, 2] = 9


class Listener(arena.Agent):
    def __init__(self, seat):
        super().__init__(seat)
        self.steps = []

    def act(self, view):
        return 0

    def observe(self, step):
        self.steps.append((*step.actions, *step.rewards))


def test_noise_changes_what_is_played_heard_and_paid():
    game = arena.make_game("rock-paper-scissors:noise=0.3")
    pair = [arena.make_agent(Listener, game, index) for index in (0, 1)]
    arena.play(game, pair, rounds=20_000)
    assert pair[0].steps == pair[1].steps
    first, second, *rewards = np.array(pair[0].steps, int).T
    assert np.array_equal(game.spec.payoffs[:, first, second], rewards)
    chances = np.outer([0.7, 0.15, 0.15], [0.7, 0.15, 0.15]).ravel()
    assert np.bincount(3 * first + second) / 20_000 == pytest.approx(chances, abs=0.012)


@pytest.mark.parametrize("outcomes", [3, 4, 5, 8])
def test_the_centipedes_two_forms_agree(outcomes):
    payoffs = [[turn, -turn] for turn in range(outcomes)]
    table = arena.make_game(f"centipede:payoffs={payoffs}").spec.payoffs
    turns = arena.make_game(f"centipede:payoffs={payoffs},form=turns")
    cells = np.argwhere(~np.isnan(table[0]))
    for passes in cells:
        state = turns.new_state(None)
        while state.to_move:
            go_on = [int(state.observe(seat) // 2 < passes[seat]) for seat in (0, 1)]
            rewards = state.step(go_on, None)
        assert list(rewards) == list(table[:, *passes])
    assert {table[0, *passes] for passes in cells} == set(range(outcomes))


def test_hans_centipede():
    plans = [(0, 2), (1, 0), (1, 1), (2, 1), (2, 2)]
    assert [scores("centipede", *plan) for plan in plans] == [
        (0, 0),
        (-1, 3),
        (2, 2),
        (1, 5),
        (4, 4),
    ]


def test_a_round_is_told_in_words():
    state = arena.make_game("prisoners-dilemma").new_state(None)
    state.step((0, 1), None)
    assert state.text() == "Seat 0 plays cooperate and gets 0\nSeat 1 plays defect and gets 5"


def test_the_default_travelers_tournament_is_small_even_if_all_play_at_random():
    game = arena.make_game("traveler")
    matches = game.default_repetitions * math.perm(len(game.default_agents), 2)
    record = arena.play(game, ["random", "random"], game.default_rounds)
    assert matches * len(record.packed_actions) < 10_000_000


def test_the_travelers_dilemma_is_ranked_by_what_is_earned():
    claims = {"a": 100, "b": 100, "c": 99, "d": 2}
    agents = [f"constant:action={claim},label={label}" for label, claim in claims.items()]
    rows = arena.tournament("traveler", agents, rounds=1, workers=1).standings
    earned = {row.agent: 3 * row.mean_score for row in rows}
    assert earned == pytest.approx({"a": 197, "b": 197, "c": 202, "d": 12})
    assert (rows[0].agent, rows[-1].agent) == ("c", "d")
    assert rows[0].rating > rows[1].rating == pytest.approx(rows[2].rating)
    assert rows[2].rating > rows[3].rating


@pytest.mark.parametrize(
    ("game", "cause"),
    [
        ("matrix:payoffs=[[1,2],[3]]", "rows of one length"),
        ("matrix:payoffs=[[1,[2,3]],[3,4]]", "pair in every cell"),
        ("matrix:payoffs=[[1,2,3],[4,5,6]]", "not square"),
        ("matrix:payoffs=[]", "at least one row"),
        ("matrix:payoffs=[[]]", "at least one row"),
        ("matrix:payoffs=[[nan]]", "payoffs must be"),
        ("matrix:noise=2", "from 0 to 1"),
        ("traveler:low=9,high=3", "must not be above"),
        ("traveler:high=1000000", "to 1,000"),
        ("centipede:payoffs=[[0,0]]", "from 3 to"),
    ],
)
def test_bad_options_are_explained(game, cause):
    with pytest.raises(arena.UsageError, match=cause):
        arena.make_game(game)


@pytest.mark.parametrize(
    ("payoffs", "cooperate"),
    [("[[3,0],[5,1]]", 0), ("[[1,5],[0,3]]", 1), ("[[0,-1],[1,-10]]", 0), ("[[4,0],[4,2]]", 0)],
)
def test_the_cooperation_rate_counts_the_moves_that_were_really_played(payoffs, cooperate):
    arena.tournament(
        f"matrix:payoffs={payoffs},noise=0.2", ["grim", "random"], rounds=50, workers=1
    )
    replay = arena.load_replay(1)
    played = np.array([frame.state.played for frame in replay.frames() if frame.last])
    assert replay.record.measures["cooperation_rate"] == (played == cooperate).mean(0).tolist()


@pytest.mark.parametrize("game", ["rock-paper-scissors", "matrix:payoffs=[[3,2],[1,0]]"])
def test_only_a_dilemma_has_a_cooperation_rate(game):
    assert not arena.play(game, ["random", "random"]).measures
