from collections import Counter
from dataclasses import replace
from itertools import permutations

import numpy as np
import pytest

import arena
from arena.standings import standings
from tests.arena import simulated
from tests.arena.handmade import BANDIT, DILEMMA, GO
from tests.arena.toys import Nim, outcomes


def fixtures(schedule, conditions, entrants, repetitions=1, self_play=False):
    plan = simulated.plan(schedule, conditions, entrants, repetitions, self_play=self_play)
    [stage] = plan.stages(None)
    found = list(stage)
    assert len(found) == len(set(found)) == plan.matches
    assert [repetition for repetition, _ in found] == sorted(r for r, _ in found)
    return found


class Store:
    """Runs plans as the runner does, with each result a function of its fixture alone."""

    skills = simulated.draw_skills(np.random.default_rng(0), 12)

    def __init__(self):
        self.scores = {}

    def run(self, schedule, field, repetitions, budget=None, stop_at=None):
        """`field` is a list of indexes into `skills`."""

        def load():
            keys = sorted(key for key in self.scores if set(key[1:]) <= set(field))
            seats = np.array([[field.index(e) for e in key[1:]] for key in keys]).reshape(-1, 2)
            scores = np.array([self.scores[key] for key in keys]).reshape(-1, 2)
            return simulated.table(
                GO, len(field), np.array([key[0] for key in keys]), seats, scores
            )

        plan = simulated.plan(schedule, GO, len(field), repetitions, budget=budget)
        for stage in plan.stages(load):
            # Workers finish in any order.
            for repetition, seats in reversed(list(stage)):
                key = (repetition, *(field[seat] for seat in seats))
                if len(self.scores) == stop_at:
                    return self
                rng = np.random.default_rng(key)
                self.scores[key] = tuple(
                    simulated.two_player_scores(rng, self.skills, np.array([key[1:]]))[0]
                )
        return self

    def matches_of(self, entrant):
        return sum(entrant in key[1:] for key in self.scores)

    def is_paired(self):
        return all((repetition, b, a) in self.scores for repetition, a, b in self.scores)


def test_a_round_robin_has_each_pair_in_both_seat_orders():
    expected = {(r, seats) for r in range(2) for seats in permutations(range(4), 2)}
    assert set(fixtures("round-robin", GO, 4, 2)) == expected
    alone = {(r, (entrant, entrant)) for r in range(2) for entrant in range(4)}
    assert set(fixtures("round-robin", GO, 4, 2, self_play=True)) == expected | alone
    assert fixtures("round-robin", GO, 1, self_play=True) == [(0, (0, 0))]
    assert fixtures("round-robin", BANDIT, 2, self_play=True) == [(0, (0,)), (0, (1,))]


def test_with_more_players_seats_are_fair_and_repetitions_vary_the_neighbours():
    conditions = replace(DILEMMA, players=4)
    first = fixtures("round-robin", conditions, 6)
    assert set(Counter(pair for _, seats in first for pair in enumerate(seats)).values()) == {10}
    seatings = [seats for _, seats in fixtures("round-robin", conditions, 5, 6)]
    assert sorted(seatings) == list(permutations(range(5), 4))


@pytest.mark.parametrize("schedule", ["round-robin", "gauntlet"])
@pytest.mark.parametrize("players", [2, 3])
def test_adding_an_entrant_adds_only_its_matches(schedule, players):
    before, after = (fixtures(schedule, replace(GO, players=players), n, 3, True) for n in (4, 5))
    assert set(before) == {fixture for fixture in after if 4 not in fixture[1]}


def test_a_gauntlet_is_the_first_entrant_s_matches():
    everything = fixtures("round-robin", GO, 5, 2, True)
    assert fixtures("gauntlet", GO, 5, 2, True) == [f for f in everything if 0 in f[1]]


@pytest.mark.parametrize(
    ("schedule", "conditions", "entrants", "self_play", "budget", "reason"),
    [
        *[
            (s, DILEMMA, 4, False, None, "different fields")
            for s in ("gauntlet", "swiss", "adaptive")
        ],
        ("swiss", BANDIT, 4, False, None, "has one player"),
        ("adaptive", replace(GO, players=3), 4, False, None, "has 3 players"),
        ("round-robin", GO, 1, False, None, "at least 2 entrants"),
        ("round-robin", GO, 4, False, 10, "no budget. For that, use --schedule adaptive"),
        ("adaptive", GO, 5, False, 5, "need 6 matches"),
        ("swiss", GO, 4, True, None, "no self-play"),
        ("compare", DILEMMA, 2, False, None, "same field"),
        ("compare", BANDIT, 3, False, None, "no field"),
    ],
)
def test_what_cannot_be_ranked_is_refused(
    schedule, conditions, entrants, self_play, budget, reason
):
    with pytest.raises(arena.UsageError, match=reason):
        simulated.plan(schedule, conditions, entrants, self_play=self_play, budget=budget)


def test_swiss_has_no_rematch_and_brings_the_leaders_together():
    store = Store().run("swiss", list(range(12)), 5)
    assert len({key[1:] for key in store.scores}) == len(store.scores) == 5 * 12
    gaps = [(key[0], abs(store.skills[key[1]] - store.skills[key[2]])) for key in store.scores]
    every_gap = np.abs(np.subtract.outer(store.skills, store.skills))[np.triu_indices(12, 1)]
    assert np.mean([gap for repetition, gap in gaps if repetition]) < every_gap.mean()


@pytest.mark.parametrize(("entrants", "repetitions"), [(2, 3), (3, 1), (5, 5), (7, 4), (4, 9)])
def test_swiss_spreads_byes_evenly_and_plays_what_it_promised(entrants, repetitions):
    store = Store().run("swiss", list(range(entrants)), repetitions)
    played = [store.matches_of(entrant) for entrant in range(entrants)]
    assert 0 < min(played) >= max(played) - 2
    assert sum(played) == 2 * simulated.plan("swiss", GO, entrants, repetitions).matches
    assert store.is_paired()


@pytest.mark.parametrize(("entrants", "budget"), [(2, 2), (2, 41), (5, 6), (12, 12), (7, 333)])
def test_adaptive_spends_its_budget_in_pairs_and_on_everyone(entrants, budget):
    store = Store().run("adaptive", list(range(entrants)), 1, budget)
    assert len(store.scores) == budget - budget % 2
    assert store.is_paired()
    assert all(store.matches_of(entrant) for entrant in range(entrants))


@pytest.mark.parametrize("schedule", ["swiss", "adaptive"])
@pytest.mark.parametrize("stop_at", [1, 8, 21, 39])
def test_a_resumed_run_equals_an_unbroken_one(schedule, stop_at):
    field, repetitions = list(range(5)), 10 if schedule == "swiss" else 20
    broken = Store().run(schedule, field, repetitions, stop_at=stop_at)
    assert len(broken.scores) == stop_at
    unbroken = Store().run(schedule, field, repetitions).scores
    assert broken.run(schedule, field, repetitions).scores == unbroken


def test_a_late_swiss_entrant_catches_up_and_nothing_else_is_played():
    store = Store().run("swiss", list(range(6)), 4)
    store.run("swiss", list(range(7)), 4)
    assert (store.matches_of(6), len(store.scores)) == (8, 24 + 8)


@pytest.mark.parametrize("schedule", ["swiss", "adaptive"])
@pytest.mark.parametrize("field", [[0, 1, 2, 3, 4, 5, 6, 7], [0, 1, 3, 4, 5], [1, 2, 3, 4, 5, 9]])
@pytest.mark.parametrize("stop_at", [3, 15, None])
def test_a_changed_field_finishes_in_pairs_and_then_stays_finished(schedule, field, stop_at):
    store = Store().run(schedule, list(range(6)), 4, stop_at=stop_at).run(schedule, field, 4)
    finished = dict(store.scores)
    assert store.run(schedule, field, 4).scores == finished
    store.scores = {key: s for key, s in finished.items() if set(key[1:]) <= set(field)}
    assert store.is_paired()
    assert all(store.matches_of(entrant) for entrant in field)


def test_adaptive_misorders_fewer_pairs_than_a_round_robin_of_the_same_length():
    wrong = np.zeros(2)
    for seed in range(25):
        rng = np.random.default_rng(seed)
        skills = simulated.draw_skills(rng, 20)
        adaptive = simulated.scheduled(rng, skills, "adaptive", budget=760)
        played = (adaptive, simulated.round_robin(rng, skills, 2))
        wrong += [simulated.misordered(skills, standings(each).order) for each in played]
    assert wrong[0] < 0.85 * wrong[1]


@pytest.mark.parametrize("schedule", ["gauntlet", "swiss", "adaptive"])
def test_real_runs_are_the_same_on_any_number_of_workers(schedule, db):
    for workers in (1, 3):
        arena.tournament(
            Nim, ["random"] * 5, schedule=schedule, repetitions=4, seed=1, workers=workers
        )
    assert outcomes(db, 1) == outcomes(db, 2)
    assert len(outcomes(db, 1)) == {"gauntlet": 32, "swiss": 16, "adaptive": 40}[schedule]
