"""Intervals, the chance of being best, head-to-head tables and cycles."""

from functools import partial
from statistics import NormalDist

import numpy as np
import pytest

from arena.standings import (
    chance_of_best,
    cycles,
    head_to_head,
    rating_differences,
    rating_intervals,
    score_differences,
    standings,
)
from tests.arena import simulated
from tests.arena.handmade import BANDIT, DILEMMA, GO, HandmadeMatch, games, results, travelers


def tables(world, entrants, repetitions, seeds, spread=1.0):
    for seed in range(seeds):
        rng = np.random.default_rng(seed)
        skills = simulated.draw_skills(rng, entrants, spread)
        yield standings(world(rng, skills, repetitions)), skills


@pytest.mark.parametrize(
    "world",
    [
        simulated.round_robin,
        partial(simulated.round_robin, draws=0.5),
        simulated.uneven_openings,
        simulated.solo,
    ],
)
def test_intervals_for_differences_in_rating_cover_the_truth(world):
    shares = [
        simulated.covered(rating_differences(table), skills[table.order])
        for table, skills in tables(world, 16, 6, 80)
    ]
    assert 0.92 <= np.mean(shares) <= 0.98


@pytest.mark.parametrize("repetitions", [2, 3, 5, 20])
@pytest.mark.parametrize(
    ("world", "truth"),
    [(simulated.solo, np.asarray), (simulated.general_sum, simulated.general_sum_means)],
)
def test_intervals_for_differences_in_score_cover_the_truth(world, truth, repetitions):
    shares = [
        simulated.covered(score_differences(table), truth(skills)[table.order])
        for table, skills in tables(world, 10, repetitions, 80)
    ]
    assert 0.92 <= np.mean(shares) <= 0.98


def test_each_rating_s_interval_covers_its_place_in_the_field():
    inside = []
    for table, skills in tables(simulated.round_robin, 12, 5, 80):
        found, truth = rating_intervals(table), (skills - skills.mean() + 25)[table.order]
        inside.append((found.low <= truth) & (truth <= found.high))
    assert 0.92 <= np.mean(inside) <= 0.98


def test_a_difference_in_score_is_a_paired_t_interval():
    seed_effect, leads = np.arange(5000) * 100.0, np.tile([1, 3], 2500)
    matches = [HandmadeMatch("A", (x,), i) for i, x in enumerate(seed_effect + leads)]
    matches += [HandmadeMatch("B", (x,), i) for i, x in enumerate(seed_effect)]
    found = score_differences(standings(results(BANDIT, matches)))
    half_width = 1.9604 * leads.std(ddof=1) / 5000**0.5
    assert (found.low[0, 1], found.high[0, 1]) == pytest.approx(
        (2 - half_width, 2 + half_width), abs=1e-4
    )


def test_with_two_entrants_the_chance_of_best_follows_from_their_difference():
    table = standings(results(GO, games(*["A>B"] * 12, *["A<B"] * 8)))
    lead = rating_differences(table)
    chance = NormalDist().cdf(1.96 * lead.estimate[0, 1] / (lead.high - lead.estimate)[0, 1])
    assert chance_of_best(table) == pytest.approx([chance, 1 - chance], abs=0.01)


@pytest.mark.parametrize(
    ("world", "repetitions"), [(simulated.round_robin, 2), (simulated.solo, 5)]
)
def test_the_leader_is_best_as_often_as_is_claimed(world, repetitions):
    found = [
        (chance_of_best(table)[0], table.order[0] == skills.argmax())
        for table, skills in tables(world, 5, repetitions, 200)
    ]
    claimed, seen = np.mean(found, axis=0)
    # With five seeds the chance is cautious: by 0.04 on average, in a thousand runs.
    assert seen - 0.1 < claimed < seen + 0.05


def test_among_equals_nobody_is_given_a_large_chance_and_two_seeds_give_none():
    [(table, _)] = tables(simulated.solo, 12, 2, 1, spread=0)
    assert np.isnan(chance_of_best(table)).all()
    chances = np.array([chance_of_best(t) for t, _ in tables(simulated.solo, 12, 5, 30, spread=0)])
    assert chances[:, 0].mean() < 0.3
    assert (np.diff(chances.mean(axis=0)[[0, 2, 5, 11]]) < 0).all()


def test_a_few_equal_scores_give_no_interval_and_a_few_games_no_chance():
    for seeds, interval in ((3, None), (10, (4, 4))):
        matches = [HandmadeMatch(name, (4,), seed) for name in "AB" for seed in range(seeds)]
        table = standings(results(BANDIT, matches))
        assert table.rows[0].score_interval == interval
        assert np.isnan(score_differences(table).low[0, 1]) == (interval is None)
    assert np.isnan(chance_of_best(standings(results(GO, games("A>B", "B<A"))))).all()


def test_entrants_that_always_score_alike_share_the_chance():
    scores = {"A": (5, 9, 6, 2, 7), "B": (5, 9, 6, 2, 7), "C": (0, 4, 1, -3, 2)}
    matches = [HandmadeMatch(name, (x,), i) for name in scores for i, x in enumerate(scores[name])]
    assert chance_of_best(standings(results(BANDIT, matches))) == pytest.approx([0.5, 0.5, 0])


def test_head_to_head_holds_results_and_payoffs_in_the_table_s_order():
    found = head_to_head(standings(results(GO, games("B>A", "A<B", "A=B", "A>B", "A>C"))))
    assert found.wins.tolist() == found.losses.T.tolist() == [[0, 2, 0], [1, 0, 1], [0, 0, 0]]
    np.testing.assert_allclose(found.share[0], [np.nan, 2.5 / 4, np.nan])

    matches = [*travelers({"A": 100, "B": 99}), HandmadeMatch("AA", (100, 100))]
    payoff = head_to_head(standings(results(DILEMMA, matches))).payoff
    np.testing.assert_allclose(payoff, [[np.nan, 101], [97, 100]])


@pytest.mark.parametrize("conditions", [GO, DILEMMA])
def test_cycles_are_found_if_chance_cannot_explain_them(conditions):
    def cycles_of(*outcomes):
        found = standings(results(conditions, games(*outcomes)))
        return ["".join(found.rows[row].agent for row in cycle) for cycle in cycles(found)]

    assert cycles_of(*["A>B", "B>C", "C>A", "A>D", "B>D", "C>D"] * 8) in (["ABC"], ["BCA"], ["CAB"])
    assert [len(cycle) for cycle in cycles_of(*["A>B", "B>C", "C>D", "D>A"] * 8)] == [4]
    assert cycles_of(*["A>B", "B>C", "A>C"] * 8) == []
    assert cycles_of("A>B", "B>C", "C>A") == []


def test_many_equals_rarely_show_a_cycle():
    assert sum(bool(cycles(t)) for t, _ in tables(simulated.round_robin, 60, 10, 10, spread=0)) <= 1


def test_a_lone_player_on_other_seeds_has_its_chance():
    matches = [HandmadeMatch("A", (100 + r,), r, tournament=1, seed=1) for r in range(5)]
    matches += [
        HandmadeMatch(name, (score + r,), r, tournament=2, seed=2)
        for name, score in (("B", 10), ("C", 0))
        for r in range(5)
    ]
    table = standings(results(BANDIT, matches))
    assert chance_of_best(table) == pytest.approx([1, 0, 0], abs=0.001)
    assert "the same seeds" in table.notes[0]
    assert not standings(results(BANDIT, matches[5:])).notes
