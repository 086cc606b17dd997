from collections import Counter
from dataclasses import replace
from itertools import combinations, permutations

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import arena
from arena.standings import standings
from tests.arena import simulated
from tests.arena.handmade import DILEMMA, GO
from tests.arena.toys import Gifts, Nim, outcomes, sql


def fixtures(entrants, players, budget, seed=0):
    conditions = replace(DILEMMA, players=players)
    plan = simulated.plan("sampled", conditions, entrants, seed=seed, budget=budget)
    found = [fixture for stage in plan.stages(None) for fixture in stage]
    assert len(found) == len(set(found)) == plan.matches
    return found


def meetings(found, entrants):
    met = Counter(pair for _, seats in found for pair in combinations(sorted(seats), 2))
    return [met[pair] for pair in combinations(range(entrants), 2)]


def constants(*actions):
    return [arena.Entrant("constant", label=f"c{i}", action=a) for i, a in enumerate(actions)]


@settings(max_examples=60)
@given(st.integers(1, 6), st.integers(0, 25), st.integers(0, 400), st.integers(0, 2**63 - 1))
def test_seats_are_equal_rivals_are_even_and_a_larger_budget_only_adds(players, more, extra, seed):
    entrants = players + more
    found = fixtures(entrants, players, entrants + extra, seed)
    assert extra < len(found) <= entrants + extra
    assert all(len(set(seats)) == players for _, seats in found)
    seated = Counter(pair for _, seats in found for pair in enumerate(seats))
    assert len(seated) == entrants * players
    assert set(seated.values()) == {len(found) // entrants}
    if players > 1:
        met = meetings(found, entrants)
        assert max(met) - min(met) <= 3
    assert fixtures(entrants, players, entrants + extra + 50, seed)[: len(found)] == found


def test_sixty_entrants_of_a_four_player_game_meet_everyone_about_ten_times():
    assert set(meetings(fixtures(60, 4, 3000), 60)) <= {9, 10, 11}


def test_it_finds_the_projective_plane_of_order_three():
    assert set(meetings(fixtures(13, 4, 13), 13)) == {1}


@pytest.mark.parametrize("entrants", [2, 7, 12])
def test_with_two_players_a_round_robin_s_budget_plays_the_round_robin(entrants):
    seatings = [seats for _, seats in fixtures(entrants, 2, entrants * (entrants - 1))]
    assert sorted(seatings) == list(permutations(range(entrants), 2))


def test_a_long_tournament_stays_level():
    assert set(meetings(fixtures(5, 2, 5 * 400), 5)) == {200}


@pytest.mark.parametrize("seed", range(5))
def test_the_smallest_budget_links_everybody(seed):
    plan = simulated.plan("sampled", GO, 12, seed=seed, budget=12)
    results = simulated.run(plan, GO, 12, lambda seats: np.tile([1, -1], (len(seats), 1)))
    assert {row.group for row in standings(results).rows} == {1}


@pytest.mark.parametrize(("players", "budget"), [(2, 200), (4, 200)])
def test_scores_estimate_the_round_robin_s_without_bias_and_with_honest_intervals(players, budget):
    rng = np.random.default_rng(0)
    payoffs = simulated.pair_payoffs(rng, 25)
    truth = simulated.round_robin_means(payoffs, players)
    errors, covered = [], []
    for _ in range(40):
        rows = standings(simulated.sampled_scores(rng, payoffs, players, budget)).rows
        rows.sort(key=lambda row: row.entrant)
        errors.append([row.mean_score for row in rows] - truth)
        low, high = np.transpose([row.score_interval for row in rows])
        covered.append((low <= truth) & (truth <= high))
    assert (np.abs(np.mean(errors, axis=0)) < 4 * np.std(errors, axis=0) / np.sqrt(40)).all()
    assert np.mean(covered) > 0.92


@pytest.mark.parametrize("players", [2, 3])
def test_the_luck_of_the_draw_is_taken_out(players):
    rng = np.random.default_rng(1)
    payoffs = np.add.outer(rng.normal(size=30), rng.normal(0, 10, 30)) * (1 - np.eye(30))
    results = simulated.sampled_scores(rng, payoffs, players, 150, noise=0)
    table, truth = standings(results), simulated.round_robin_means(payoffs, players)
    assert [row.mean_score for row in table.rows] == pytest.approx(sorted(truth)[::-1], abs=1e-3)
    plain = np.bincount(results.seats.ravel(), results.scores.ravel())
    assert simulated.misordered(truth, np.argsort(-plain)) > 50


def test_a_real_game_by_score_counts_every_match_and_agrees_with_its_round_robin():
    game = {"game": Gifts, "agents": constants(0, 1, 2, 2, 1, 0, 2)}
    exact = arena.tournament(**game, repetitions=1)
    board = arena.tournament(**game, schedule="sampled", budget=30)
    assert (board.matches, board.table.by_score) == (28, True)
    assert {row.matches for row in board.standings} == {8}
    assert len(board.table.evidence.counted) == 28
    expected = {row.agent: row.mean_score for row in exact.standings}
    for each in (board, arena.all_leaderboards()[0]):
        found = {row.agent: row.mean_score for row in each.standings}
        assert found == pytest.approx(expected, abs=1e-3)


def test_a_resumed_run_on_other_workers_equals_an_unbroken_one(db):
    run = {"game": Nim, "agents": ["random"] * 5, "schedule": "sampled", "seed": 1}
    arena.tournament(**run, budget=40, workers=1)
    arena.tournament(**run, budget=23, workers=1)
    for changes, reason in [
        ({"agents": ["random:label=late"]}, "late cannot join"),
        ({"drop": ["random"]}, "cannot go on without random"),
        ({"repetitions": 50}, "raise --budget"),
    ]:
        with pytest.raises(arena.UsageError, match=reason):
            arena.resume(2, game=Nim, **changes)
    arena.resume(2, game=Nim, budget=40, workers=2)
    assert outcomes(db, 1) == outcomes(db, 2)
    assert sql(db, "SELECT count(*) FROM matches") == [(80,)]


def test_a_budget_that_leaves_a_seat_out_is_refused():
    with pytest.raises(arena.UsageError, match="7 entrants need 7 matches"):
        fixtures(7, 3, 6)
