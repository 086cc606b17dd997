import json
import math
from collections import Counter
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import arena
from arena.tournaments.schedules.knockout import MAX_EXTRA_PAIRS, seed_order
from tests.arena import simulated
from tests.arena.handmade import BANDIT, DILEMMA, GO
from tests.arena.toys import Nim, outcomes

POKER = replace(DILEMMA, zero_sum=True)


class Cup:
    """Runs a knockout as the runner does. `lead(repetition, a, b)` is the first seat's score."""

    def __init__(self, entrants, lead, conditions=GO, **settings):
        self.schedule = simulated.plan("knockout", conditions, entrants, **settings)
        self.lead, self.scores, self.forfeiter = lead, {}, lambda *match: None

    def results(self):
        keys = np.array(sorted(self.scores), int).reshape(-1, 3)
        scores = np.array([self.scores[key] for key in sorted(self.scores)])[:, None] * [1, -1]
        conditions, entrants = self.schedule.conditions, self.schedule.entrants
        table = simulated.table(conditions, entrants, keys[:, 0], keys[:, 1:], scores)
        for row, key in enumerate(keys.tolist()):
            table.forfeits[row] = [seat == self.forfeiter(*key) for seat in key[1:]]
        return table

    def play(self, stop_at=None):
        for stage in self.schedule.stages(self.results):
            for repetition, seats in reversed(list(stage)):  # Workers finish in any order.
                if len(self.scores) == stop_at:
                    return self.schedule.bracket(self.results())
                self.scores[repetition, *seats] = self.lead(repetition, *seats)
        return self.schedule.bracket(self.results())


def first_entered_wins(repetition, a, b):
    return np.sign(b - a)


def chance(seed):
    return lambda *match: np.random.default_rng([seed, *match]).integers(-1, 2)


def pairings(each):
    return [tuple(side and side.agent for side in tie.sides) for tie in each.ties]


def test_the_lines_are_those_of_a_standard_draw():
    assert [seed + 1 for seed in seed_order(8)] == [1, 8, 4, 5, 2, 7, 3, 6]


def test_the_top_seeds_have_the_byes_and_the_places_follow_the_rounds():
    cup = Cup(6, first_entered_wins, repetitions=2)
    bracket = cup.play()
    assert [pairings(each) for each in bracket.rounds] == [
        [("e0", None), ("e3", "e4"), ("e1", None), ("e2", "e5")],
        [("e0", "e3"), ("e1", "e2")],
        [("e0", "e1")],
    ]
    assert [(place.rank, place.stage_reached) for place in bracket.places] == [
        (1, "Champion"),
        (2, "Final"),
        *[(3, "Semi-final")] * 2,
        *[(5, "Quarter-final")] * 2,
    ]
    assert len(cup.scores) == 5 * 4
    assert cup.schedule.describe(cup.results()).endswith(
        "The top 2 seeds have a bye in the first round. The winner is e0."
    )


@settings(max_examples=40)
@given(st.integers(2, 20), st.integers(0, 5), st.integers(1, 2), st.integers(0, 999), st.data())
def test_any_knockout_is_sound_and_resumes_alike(entrants, groups, repetitions, seed, data):
    groups = min(groups, entrants // 2)
    options = {"groups": groups or None, "repetitions": repetitions, "seed": seed}
    cup = Cup(entrants, chance(seed), **options)
    bracket, in_bracket = cup.play(), 2 * groups or entrants

    assert len(cup.scores) <= cup.schedule.matches
    assert all((repetition, b, a) in cup.scores for repetition, a, b in cup.scores)
    assert len(bracket.rounds) == math.ceil(math.log2(in_bracket))
    ties = [tie for each in bracket.rounds for tie in each.ties if tie.decided_by != "bye"]
    losers = [side.agent for tie in ties for side in tie.sides if side.agent != tie.winner]
    assert len({*losers, bracket.champion}) == len(losers) + 1 == in_bracket
    for earlier, later in zip(bracket.rounds, bracket.rounds[1:], strict=False):
        assert [t.winner for t in earlier.ties] == [s.agent for t in later.ties for s in t.sides]
    rank = {f"e{i}": place.rank for i, place in enumerate(bracket.places)}
    for tie in ties:
        winner, loser = sorted(tie.sides, key=lambda side: side.agent != tie.winner)
        assert winner.points >= loser.points
        assert winner.points + loser.points == tie.games >= 2 * repetitions
        assert rank[winner.agent] < rank[loser.agent]
    in_groups = sum(row.games for group in bracket.groups for row in group.rows) // 2
    assert in_groups + sum(tie.games for tie in ties) == len(cup.scores)

    group_of = {row.agent: group.name for group in bracket.groups for row in group.rows}
    for each in bracket.rounds[:-1] if groups else ():
        assert all(group_of[a] != group_of.get(b) for a, b in pairings(each))
    sizes = Counter(group_of.values()).values()
    assert max(sizes, default=0) - min(sizes, default=0) <= 1

    broken = Cup(entrants, chance(seed), **options)
    so_far = broken.play(stop_at=data.draw(st.integers(0, len(cup.scores) - 1)))
    assert so_far.champion is None
    assert so_far.places[int(bracket.champion[1:])].stage_reached.endswith("(still in)")
    assert (broken.play(), broken.scores) == (bracket, cup.scores)


def test_groups_find_the_best_whatever_the_order_of_entry():
    bracket = Cup(12, lambda _, a, b: np.sign(a - b), groups=3).play()
    assert [[row.agent for row in group.rows] for group in bracket.groups] == [
        ["e11", "e6", "e5", "e0"],
        ["e10", "e7", "e4", "e1"],
        ["e9", "e8", "e3", "e2"],
    ]
    with_byes = {tie.winner for tie in bracket.rounds[0].ties if tie.decided_by == "bye"}
    assert with_byes < {"e9", "e10", "e11"}
    assert bracket.champion == "e11"
    assert vars(bracket.places[5]) == {"rank": 7, "stage_reached": "Group A, place 3"}


@pytest.mark.parametrize("seed", range(4))
def test_level_entrants_of_a_group_are_ordered_by_their_own_games(seed):
    beats = {(3, 2), (3, 1), (2, 1), (2, 0), (1, 0), (0, 3)}
    cup = Cup(4, lambda _, a, b: 1 if (a, b) in beats else -1, groups=1, seed=seed)
    assert [row.agent for row in cup.play().groups[0].rows] == ["e3", "e2", "e1", "e0"]


def test_a_level_tie_goes_on_in_pairs_until_one_is_ahead():
    [tie] = Cup(2, lambda r, a, b: np.sign(a - b) if r == 3 else 1).play().rounds[0].ties
    assert (tie.winner, tie.games, tie.decided_by) == ("e1", 8, "extra games")


def test_the_last_resorts_are_forfeits_then_an_earned_seed_or_a_lot():
    cup = Cup(2, lambda *_: 1)
    cup.forfeiter = lambda repetition, a, b: 0 if b == 0 else None
    [tie] = cup.play().rounds[0].ties
    assert (tie.winner, tie.games, tie.decided_by) == ("e1", 2 + 2 * MAX_EXTRA_PAIRS, "forfeits")

    [tie] = Cup(3, lambda r, a, b: 0 if r else np.sign(a - b), groups=1).play().rounds[0].ties
    assert (tie.winner, tie.decided_by) == ("e2", "seed")

    ties = [Cup(2, lambda *_: 0, seed=seed).play().rounds[0].ties[0] for seed in range(12)]
    assert {(tie.winner, tie.decided_by) for tie in ties} == {("e0", "lot"), ("e1", "lot")}


def test_by_score_one_large_win_outweighs_small_losses():
    cup = Cup(2, lambda r, a, b: (a - b) * (9 if r == 0 else -1), POKER, repetitions=3)
    [tie] = cup.play().rounds[0].ties
    assert (tie.winner, [side.points for side in tie.sides]) == ("e1", [-14, 14])


@pytest.mark.parametrize(
    ("schedule", "conditions", "groups", "reason"),
    [
        ("knockout", BANDIT, None, "has 1 player"),
        ("knockout", replace(GO, players=4), None, "has 4 players"),
        ("knockout", DILEMMA, None, "not zero-sum"),
        ("knockout", GO, 3, "3 groups need at least 6 entrants"),
        ("swiss", GO, 2, "no groups. For that, use --schedule knockout"),
    ],
)
def test_what_does_not_fit_is_refused(schedule, conditions, groups, reason):
    with pytest.raises(arena.UsageError, match=reason):
        simulated.plan(schedule, conditions, 5, groups=groups)


def test_a_real_knockout_is_the_same_after_an_interruption_and_on_other_workers(db, monkeypatch):
    run = {"schedule": "knockout", "groups": 3, "repetitions": 1, "seed": 2}
    board = arena.tournament(Nim, ["random"] * 7, workers=1, **run)
    document = json.loads(json.dumps(board.to_json()))
    assert document["ordered_by"] == "stage_reached"
    assert [row["rank"] for row in document["standings"]] == [1, 2, 3, 3, 5, 5, 7]
    assert document["standings"][0]["agent"] == document["bracket"]["champion"]
    assert board.tables()[0].columns[2].header == "Reached"

    add = arena.store.Matches.add

    def add_until_the_bracket_has_begun(matches, tournament, rows):
        add(matches, tournament, rows[:1] if rows[0][0] else rows)
        if rows[0][0]:
            raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(arena.store.Matches, "add", add_until_the_bracket_has_begun)
        with pytest.raises(KeyboardInterrupt):
            arena.tournament(Nim, ["random"] * 7, workers=1, **run)
    assert arena.leaderboard().bracket.champion is None
    for changes, reason in [
        ({"agents": ["random:label=late"]}, "late cannot join"),
        ({"drop": ["random"]}, "cannot go on without random"),
        ({"repetitions": 2}, "cannot be made longer"),
        ({"budget": 500}, "has no budget"),
    ]:
        with pytest.raises(arena.UsageError, match=reason):
            arena.resume(game=Nim, **changes)
    assert arena.resume(game=Nim, workers=3).bracket == board.bracket
    assert outcomes(db, 1) == outcomes(db, 2)


def test_a_bot_that_has_changed_cannot_replay_its_ties(tmp_path):
    source = "def act(view):\n    return view.legal_actions[{}]\n"
    (bot := tmp_path / "bot.py").write_text(source.format(0))
    arena.tournament(Nim, [bot, "random"], schedule="knockout", repetitions=1, workers=1)
    bot.write_text(source.format(-1))
    with pytest.raises(arena.UsageError, match="bot has changed"):
        arena.resume(game=Nim)
