import json
import math
import pickle
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from arena.entrants.entry import Identity
from arena.standings import (
    chance_of_best,
    cycles,
    head_to_head,
    rating_differences,
    rating_intervals,
    score_differences,
    standings,
)
from arena.standings.leaderboards.columns import standings_table
from arena.standings.ratings import RATINGS
from tests.arena.handmade import (
    BANDIT,
    DILEMMA,
    GO,
    HandmadeMatch,
    by_agent,
    games,
    results,
    travelers,
)

CLAIMS = {"A": 100, "B": 100, "C": 99, "D": 2}
NAN = math.nan


def table(conditions, matches, entrants=None, finished=True):
    return standings(results(conditions, matches, entrants, finished))


def means(found):
    return {row.agent: row.mean_score for row in found.rows}


def skills(found):
    return {row.agent: (row.mu, row.sigma) for row in found.rows}


def notes(found):
    return " ".join(found.notes)


def forfeiting(matches, seats, lowest=0.0, rival=0.0):
    """The same matches, but that the first seat of the first such seating crashes."""
    at = next(i for i, match in enumerate(matches) if match.seats == seats)
    with_forfeit = replace(matches[at], scores=(lowest, rival), forfeits=("crash", None))
    return [*matches[:at], with_forfeit, *matches[at + 1 :]]


def test_a_row_is_the_flat_object_of_the_contract():
    conditions = replace(BANDIT, measures=("mean_regret",))
    matches = [
        HandmadeMatch("A", (score,), i, measures=(10 - score,)) for i, score in enumerate((1, 2, 6))
    ]
    row, idle = table(conditions, matches, "AB").rows
    assert row.to_json() == {
        "rank": 1,
        "agent": "A",
        "rating": 0,
        "mu": 25,
        "sigma": pytest.approx(25 / 3),
        "matches": 3,
        "wins": 0,
        "draws": 0,
        "losses": 0,
        "forfeits": {},
        "mean_score": 3,
        "score_interval": pytest.approx([-3.5724, 9.5724], abs=1e-4),
        "version": "1",
        "group": None,
        "mean_regret": 7,
        "mean_regret_interval": pytest.approx([0.4276, 13.5724], abs=1e-4),
    }
    assert pickle.loads(pickle.dumps(row)).mean_regret == 7
    assert (idle.rank, idle.matches, idle.mean_score, idle.mean_regret) == (2, 0, None, None)
    assert not hasattr(row, "final_score")


@pytest.mark.parametrize("rating", RATINGS)
@pytest.mark.parametrize("repetitions", [1, 10])
def test_the_traveler_who_never_loses_is_last(rating, repetitions):
    found = standings(results(DILEMMA, travelers(CLAIMS, repetitions)), rating)
    assert [(row.rank, row.agent) for row in found.rows] == [(1, "C"), (2, "A"), (2, "B"), (4, "D")]
    assert [3 * row.mean_score for row in found.rows] == pytest.approx([202, 197, 197, 12])
    by_rating = sorted(found.rows, key=lambda row: -row.rating)
    assert (by_rating[0].agent, by_rating[-1].agent, by_rating[-1].losses) == ("C", "D", 0)
    assert found.by_score


def test_an_unfinished_repetition_mixes_no_fields():
    whole = travelers(CLAIMS, 2)
    found = table(DILEMMA, travelers(CLAIMS, 3)[: len(whole) + 4], finished=False)
    assert (means(found), skills(found)) == (
        means(table(DILEMMA, whole)),
        skills(table(DILEMMA, whole)),
    )
    assert "leave out 4 matches from unfinished repetitions" in notes(found)
    assert found.matches == len(whole) + 4


def test_a_newcomer_counts_only_once_it_has_met_the_field():
    before = travelers(CLAIMS, 5)
    first_match = [m for m in travelers(CLAIMS | {"E": 50}) if "E" in m.seats][:1]
    found = table(DILEMMA, before + first_match, finished=False)
    assert means(found) == means(table(DILEMMA, before)) | {"E": None}
    assert found.rows[-1].agent == "E"


def test_the_first_repetition_unfinished_is_not_ordered_by_score():
    found = table(DILEMMA, travelers(CLAIMS)[:4], finished=False)
    assert not found.by_score
    assert "different fields" in notes(found)


def pairs(*repetitions):
    """Repetitions of A against B, each as the moves and A's result with A first, then second."""
    return [
        HandmadeMatch(seats, (sign * result, -sign * result), repetition, moves=moves)
        for repetition, both in enumerate(repetitions)
        for seats, sign, (moves, result) in zip(("AB", "BA"), (1, -1), both, strict=True)
    ]


@pytest.mark.parametrize("rating", ["trueskill", "elo"])
def test_games_repeated_move_for_move_give_no_more_certainty(rating):
    repeated = pairs(*[((0, 1), (1, -1))] * 50)
    found, two = (standings(results(GO, matches), rating) for matches in (repeated, repeated[:2]))
    assert "Only 2 of the 100 games" in notes(found)
    assert skills(found) == skills(two)
    assert found.rows[0].score_interval == two.rows[0].score_interval
    assert rating_differences(found).high == pytest.approx(rating_differences(two).high)
    assert (found.matches, found.rows[0].wins) == (100, 50)


def test_the_online_rating_gains_little_from_repeats():
    repeated = pairs(*[((0, 1), (1, 1))] * 50)
    found, two = (standings(results(GO, each), "online") for each in (repeated, repeated[:2]))
    assert found.rows[0].sigma == pytest.approx(two.rows[0].sigma, rel=0.05)


def test_repeats_change_no_average():
    # A wins the same two games nine times, and then loses two others.
    found = standings(results(GO, pairs(*[((0, 1), (1, 1))] * 9, ((2, -1), (3, -1)))), "elo")
    assert found.rows[0].mean_score == pytest.approx(0.8)
    assert found.evidence.tally.wins == pytest.approx(np.array([[0, 3.6], [0.4, 0]]))


def test_always_resigning_in_one_seat_does_not_pay():
    quitter = pairs(*[((0, -1), (1 + i, 1 if i < 22 else -1)) for i in range(30)])
    found = table(GO, quitter)
    assert [(row.agent, row.wins) for row in found.rows] == [("B", 38), ("A", 22)]
    assert not found.notes


def test_the_same_moves_are_no_repeat_in_a_game_of_chance():
    dice = pairs(*[((0, 1), (0, 1))] * 15, *[((0, 1), (0, -1))] * 5)
    assert skills(table(GO, dice)) == skills(table(GO, games(*["A>B"] * 35, *["A<B"] * 5)))


def test_forfeits_before_the_first_move_all_count():
    crashes = [HandmadeMatch("AB", (-1, 1), i, moves=0, forfeits=("crash", None)) for i in range(9)]
    found = table(GO, crashes)
    assert skills(found) == skills(table(GO, games(*["A<B"] * 9)))
    assert (found.rows[1].losses, found.rows[1].forfeits) == (9, {"crash": 9})


def test_a_clean_sweep_has_wilson_s_interval():
    best = table(GO, games(*["A>B"] * 10)).rows[0]
    assert best.score_interval == pytest.approx((2 * 0.7225 - 1, 1), abs=1e-3)


def test_by_outcome_a_forfeiter_is_last_and_the_others_keep_their_order():
    match = HandmadeMatch("ABC", (-1, -1, 0), forfeits=("timeout", None, None))
    found = table(replace(GO, players=3), [match])
    assert [(row.rank, row.agent, row.wins) for row in found.rows] == [
        (1, "C", 1),
        (2, "B", 0),
        (3, "A", 0),
    ]


def test_a_match_that_stopped_at_a_forfeit_says_nothing_of_the_other_two():
    match = HandmadeMatch("ABC", (-1, NAN, NAN), forfeits=("timeout", None, None))
    found = table(replace(GO, players=3), [match])
    assert [(row.rank, row.wins, row.losses) for row in found.rows] == [(1, 1, 0)] * 2 + [(3, 0, 1)]
    assert found.evidence.tally.meetings[1, 2] == 0


def test_a_forfeit_changes_one_match_and_removes_none():
    found = table(DILEMMA, forfeiting(travelers(CLAIMS, 2), "CA", rival=40))
    expected = {"A": (4 * 197 - 97 + 40) / 12, "B": 197 / 3, "C": (4 * 202 - 101) / 12, "D": 4}
    assert means(found) == pytest.approx(expected)
    assert (by_agent(found)["C"].forfeits, found.notes) == ({"crash": 1}, [])


def test_a_forfeiter_s_measures_never_gain():
    conditions = replace(BANDIT, measures=("mean_regret", "human_normalized", "moves"))
    crash = {"forfeits": ("crash",)}
    matches = [
        HandmadeMatch("A", (5,), measures=(2, 0.5, 7), **crash),
        HandmadeMatch("B", (1,), measures=(9, 0.1, 8)),
        HandmadeMatch("C", (NAN,), measures=(NAN, NAN, NAN), **crash),
        HandmadeMatch("C", (9,), 1, measures=(1, 0.9, 3)),
    ]
    rows = by_agent(table(conditions, matches))
    assert [*rows["A"].measures.values(), rows["A"].mean_score] == [9, 0.1, 7, 1]
    assert [*rows["C"].measures.values(), rows["C"].mean_score] == [5, 0.5, None, 5]


def test_a_finished_tournament_is_ordered_by_skill_and_others_by_rating():
    # A gauntlet: A has played far more than its rivals, and lost 3-5 to B.
    matches = games(*["A>B"] * 3, *["A<B"] * 5, *(f"A{s}{r}" for r in "CDEFGH" for s in ">>>>><<<"))
    finished, going_on = (table(GO, matches, finished=done) for done in (True, False))
    pooled = table(GO, [replace(each, tournament=each.repetition % 2) for each in matches])
    assert (finished.ordered_by, finished.rows[0].agent) == ("mu", "B")
    for found in (going_on, pooled):
        assert (found.ordered_by, found.rows[0].agent) == ("rating", "A")
    leading = [standings_table(t, "", []).columns[2].header for t in (finished, pooled)]
    assert leading == ["Skill", "Rating"]


def test_one_huge_payoff_does_not_make_the_others_tie():
    scores = {"A": 0.4, "B": 0.1, "C": -1e12}
    found = table(BANDIT, [HandmadeMatch(n, (x,), r) for n, x in scores.items() for r in range(5)])
    assert [(row.rank, row.mean_score) for row in found.rows] == [(1, 0.4), (2, 0.1), (3, -1e12)]
    assert chance_of_best(found).tolist() == [1, 0, 0]
    shown = standings_table(found, "", [])
    assert [shown.columns[2].cell(row) for row in shown.rows[:2]] == ["0.40", "0.10"]


@pytest.mark.parametrize("conditions", [GO, DILEMMA])
def test_the_latest_run_of_a_match_stands(conditions):
    good = travelers(CLAIMS, 2, tournament=2)
    bad = forfeiting(travelers(CLAIMS, 2), "CA")
    assert means(table(conditions, bad + good)) == means(table(conditions, good))
    assert not any(row.forfeits for row in table(conditions, bad + good).rows)
    # Even when the rerun had only the two entrants concerned.
    pair = [match for match in good if set(match.seats) == {"A", "C"}]
    assert means(table(conditions, bad + pair)) == means(table(conditions, good))


def test_with_no_lowest_score_a_forfeiter_gets_the_worst_and_loses_the_tie():
    crash = HandmadeMatch("A", (NAN,), forfeits=("illegal",))
    found = table(BANDIT, [crash, HandmadeMatch("B", (-7,)), HandmadeMatch("C", (5,))])
    assert [(r.rank, r.agent, r.mean_score) for r in found.rows] == [
        (1, "C", 5),
        (2, "B", -7),
        (3, "A", -7),
    ]
    assert found.rows[1].rating > found.rows[2].rating


@pytest.mark.parametrize("lowest", [0, NAN])
def test_a_rival_that_a_forfeit_left_without_a_score_is_not_hurt(lowest):
    matches = travelers({"A": 99, "B": 100})
    once = forfeiting(matches, "AB", lowest, rival=NAN)
    assert means(table(DILEMMA, once))["B"] == 97

    always = [once[0], HandmadeMatch("BA", (NAN, lowest), forfeits=(None, "crash"))]
    assert [(row.rank, row.agent) for row in table(DILEMMA, always).rows] == [(1, "B"), (2, "A")]


def test_self_play_is_shown_and_never_rated():
    matches = travelers(CLAIMS)
    alone = [HandmadeMatch("AA", (100, 98)), HandmadeMatch("DD", (0, 50), forfeits=("crash", None))]
    found = table(DILEMMA, matches + alone)
    assert found.rows == table(DILEMMA, matches).rows
    assert found.self_play == {"A": 99, "D": 25}
    assert found.matches == len(matches) + 2


@pytest.mark.parametrize(
    ("conditions", "matches"),
    [
        (GO, games("A>B", "B>C", "A=C")),
        (DILEMMA, travelers(CLAIMS, 2)),
        (BANDIT, [HandmadeMatch(name, (ord(name) + i,), i) for name in "AB" for i in range(3)]),
    ],
)
def test_a_tournament_played_twice_counts_once_and_a_new_seed_counts(conditions, matches):
    once = table(conditions, matches)
    again = table(conditions, matches + [replace(match, tournament=2) for match in matches])
    assert (means(again), skills(again), again.matches) == (means(once), skills(once), once.matches)
    assert "counted once" in notes(again)

    more = table(conditions, matches + [replace(match, tournament=2, seed=1) for match in matches])
    assert (more.matches, more.by_score, more.notes) == (2 * once.matches, once.by_score, [])
    assert means(more) == means(once)
    assert more.rows[0].sigma < once.rows[0].sigma


def test_a_rerun_with_one_more_entrant_stands_for_both():
    larger = travelers(CLAIMS | {"E": 50}, 2, tournament=2)
    assert table(DILEMMA, travelers(CLAIMS, 2) + larger).rows == table(DILEMMA, larger).rows


def test_different_fields_are_never_averaged_and_are_ordered_by_rating():
    rich = travelers({"A": 100, "B": 99}, 5)
    poor = travelers({"B": 99, "C": 2}, 5, tournament=2, seed=1)
    found = table(DILEMMA, rich + poor)
    assert list(means(found).items()) == [("C", 4), ("B", None), ("A", 97)]
    assert "different fields" in notes(found)
    assert np.isnan(score_differences(found).estimate).all()


def test_groups_that_never_met_are_centred_apart_and_marked():
    found = table(GO, games(*["A>B"] * 5, "C>D"), "ABCDE")
    rows = by_agent(found)
    assert [rows[name].group for name in "ABCDE"] == [1, 1, 2, 2, None]
    assert [rows["A"].mu + rows["B"].mu, rows["C"].mu + rows["D"].mu] == pytest.approx([50, 50])
    assert "2 groups" in notes(found)
    assert [(row.agent, row.rank) for row in found.rows] == list(
        zip("ABCDE", [1, 2, 1, 2, None], strict=True)
    )
    assert found.rows[-1].agent == "E"


def test_identities_with_one_label_are_told_apart():
    entrants = [
        Identity("bot", "mine", '{"depth": 1, "wide": true}', "aaaa"),
        Identity("bot", "mine", '{"depth": 1, "wide": true}', "bbbb"),
        Identity("deep", "mine", '{"depth": 2, "wide": true}', "aaaa"),
        Identity("deep", "mine", '{"depth": 3, "wide": true}', "aaaa"),
        Identity("x", "mine", "{}", "1"),
        Identity("x", "yours", "{}", "1"),
        Identity("x (mine)", "other", "{}", "1"),
    ]
    found = standings(replace(results(GO, [], "ABCDEFG"), entrants=entrants))
    assert set(by_agent(found)) == {
        *("bot (version aaaa)", "bot (version bbbb)", "deep (depth=2)", "deep (depth=3)"),
        *("x (mine) #5", "x (yours)", "x (mine) #7"),
    }


@st.composite
def any_results(draw):
    players = draw(st.integers(1, 3))
    conditions = replace(
        GO,
        players=players,
        ranking=draw(st.sampled_from(["outcome", "score"])),
    )
    matches = {}
    for _ in range(draw(st.integers(0, 14))):
        seats = "".join(draw(st.permutations("ABCD"))[:players])
        seats = draw(st.sampled_from([seats, seats, seats, seats[0] * players]))
        scores = draw(st.lists(st.sampled_from([-1, 0, 2.5e9]), min_size=players, max_size=players))
        forfeits = [None] * players
        if (seat := draw(st.integers(0, 8))) < players:
            forfeits[seat], scores[seat] = "crash", draw(st.sampled_from([-1, NAN]))
        repetition, tournament, seed, moves = (draw(st.integers(0, 1)) for _ in range(4))
        matches[seats, repetition, tournament] = HandmadeMatch(
            seats, scores, repetition, tournament, seed * tournament, moves, forfeits
        )
    return results(conditions, matches.values(), "ABCD", draw(st.booleans()))


@pytest.mark.filterwarnings("error")
@given(any_results(), st.sampled_from(RATINGS))
def test_any_results_give_a_sound_table(played, rating):
    found = standings(played, rating)
    json.dumps([[row.to_json() for row in found.rows], found.self_play], allow_nan=False)
    for group in {row.group for row in found.rows} - {None}:
        ranks = [row.rank for row in found.rows if row.group == group]
        assert ranks == sorted(ranks)
    for row in found.rows:
        assert played.conditions.players == 1 or row.wins + row.draws + row.losses == row.matches
        if row.score_interval:
            assert row.score_interval[0] - 0.1 <= row.mean_score <= row.score_interval[1] + 0.1
    chances = np.nansum(chance_of_best(found))
    assert chances == pytest.approx(round(chances))
    for insight in (head_to_head, cycles, rating_intervals, rating_differences, score_differences):
        insight(found)
