import math
from dataclasses import replace

import numpy as np
import pytest
import trueskill
from hypothesis import given
from hypothesis import strategies as st

from arena.errors import UsageError
from arena.standings import standings
from arena.standings.ratings import RATINGS, Contests, Tally, normal
from arena.standings.ratings.posterior import _FactorGraph, posterior, relative_information
from arena.standings.ratings.skills import NormalEquations
from tests.arena import simulated
from tests.arena.handmade import GO, HandmadeMatch, by_agent, games, results

PACKAGE = trueskill.TrueSkill(tau=0)


def rated(*outcomes, rating="trueskill", entrants=None):
    return by_agent(standings(results(GO, games(*outcomes), entrants), rating))


@pytest.mark.parametrize("sign", ">=")
@pytest.mark.parametrize(("rating", "model"), [("trueskill", PACKAGE), ("online", None)])
def test_a_single_game_is_rated_as_the_package_rates_it(sign, rating, model):
    start = trueskill.Rating()
    expected = trueskill.rate_1vs1(start, start, drawn=sign == "=", env=model)
    for row, theirs in zip(rated(f"A{sign}B", rating=rating).values(), expected, strict=True):
        assert (row.mu, row.sigma) == pytest.approx((theirs.mu, theirs.sigma), abs=1e-4)
        assert row.rating == pytest.approx(row.mu - 3 * row.sigma, abs=1e-5)


def test_the_fit_is_the_fixed_point_of_the_package_s_own_updates():
    rng = np.random.default_rng(0)
    played = simulated.round_robin(rng, simulated.draw_skills(rng, 4, 0.5), 2, draws=0.3)
    graph = _FactorGraph(standings(played).evidence.tally)
    graph.converge(1e-9)

    # Plain expectation propagation, one game at a time, in precision and precision times mean.
    model = trueskill.TrueSkill(tau=0, draw_probability=graph.draw_probability)
    beliefs = np.tile([model.sigma**-2, model.mu * model.sigma**-2], (4, 1))
    messages = np.zeros((len(played), 2, 2))
    for _ in range(150):
        for seats, scores, message in zip(played.seats, played.scores, messages, strict=True):
            cavities = beliefs[seats] - message
            teams = [(model.create_rating(tau / pi, pi**-0.5),) for pi, tau in cavities]
            beliefs[seats] = [(r.pi, r.tau) for (r,) in model.rate(teams, list(-scores))]
            message[:] = beliefs[seats] - cavities
    assert model.mu + graph.mean == pytest.approx(beliefs[:, 1] / beliefs[:, 0], abs=1e-3)
    assert graph.precision == pytest.approx(beliefs[:, 0], rel=1e-4)


@pytest.mark.parametrize("rating", ["trueskill", "elo"])
def test_ten_wins_each_give_equal_ratings_whoever_won_first(rating):
    for first, then in ("><", "<>"):
        rows = rated(*[f"A{first}B"] * 10, *[f"A{then}B"] * 10, rating=rating)
        assert (rows["A"].rating, rows["A"].rank) == (rows["B"].rating, rows["B"].rank)


def test_one_online_pass_depends_on_the_order_and_the_default_does_not():
    outcomes = ["A>B"] * 6 + ["A<B"] * 4
    online = rated(*outcomes, rating="online")
    assert (online["A"].mu, online["B"].mu) == pytest.approx((21.7, 28.3), abs=0.05)
    assert rated(*outcomes)["A"].mu == rated(*reversed(outcomes))["A"].mu > 25


@pytest.mark.parametrize("rating", ["trueskill", "elo"])
def test_three_that_always_tie_are_equal_in_any_listing_order(rating):
    outcomes = ["A=B", "B=C", "C=A"] * 50 + ["D>E"] * 500 + ["D<E"] + ["D>A", "D>B", "D>C"] * 9
    tables = [rated(*outcomes, rating=rating, entrants=order) for order in ("ABCDE", "ECDAB")]
    assert len({(t[name].rating, t[name].rank) for t in tables for name in "ABC"}) == 1
    assert tables[0]["D"].rank == 1
    assert all(math.isfinite(row.mu + row.sigma) for row in tables[0].values())


@given(
    st.lists(st.tuples(st.permutations("ABCDE"), st.sampled_from("<=>")), max_size=30), st.randoms()
)
def test_ratings_are_the_same_in_any_order(drawn, random):
    outcomes = [order[0] + sign + order[1] for order, sign in drawn]
    shuffled, listing = random.sample(outcomes, len(outcomes)), random.sample("ABCDE", 5)
    one, other = rated(*outcomes, entrants="ABCDE"), rated(*shuffled, entrants=listing)
    for name, row in one.items():
        assert (row.mu, row.sigma) == pytest.approx((other[name].mu, other[name].sigma), abs=1e-5)


@pytest.mark.parametrize("rating", ["trueskill", "elo"])
@pytest.mark.parametrize("times", [1, 1000])
def test_a_long_chain_of_clean_sweeps_keeps_its_order(rating, times):
    seats = np.repeat(np.stack([np.arange(79), np.arange(1, 80)], axis=1), times, axis=0)
    played = simulated.table(
        GO, 80, np.arange(len(seats)), seats, np.tile([1, -1], (len(seats), 1))
    )
    skills = standings(played, rating).skills
    assert (np.diff(skills.mu) <= 1e-9).all()
    assert skills.mu + skills.mu[::-1] == pytest.approx(2 * skills.mu.mean())
    assert np.isfinite(skills.sigma).all()


@pytest.mark.parametrize("wins", [30, 1000, 10**7])
def test_a_clean_sweep_converges_and_each_further_win_raises_the_winner(wins):
    mu = [
        posterior(Tally(np.array([[0.0, n], [0, 0]]), *np.zeros((2, 2, 2)))).mu[0]
        for n in (wins, 1.1 * wins, 1.2 * wins)
    ]
    assert mu[0] < mu[1] < mu[2] < mu[0] + 0.5


@given(st.lists(st.sampled_from([0, 0, 0, 1, 3, 1000, 10**6]), min_size=50, max_size=50))
def test_the_fit_converges_on_any_counts(counts):
    wins, draws = np.reshape(counts, (2, 5, 5)) * (1 - np.eye(5))
    graph = _FactorGraph(Tally(wins, np.triu(draws) + np.triu(draws).T, np.zeros((5, 5))))
    graph.converge(1e-6)
    before = graph.mean
    graph.sweep()
    assert graph.mean == pytest.approx(before, abs=1e-4)
    assert graph.mean.sum() == pytest.approx(0, abs=1e-3)


def test_true_skills_are_recovered_with_less_error_than_by_one_online_pass():
    errors = {"trueskill": 0, "online": 0}
    for seed in range(12):
        rng = np.random.default_rng(seed)
        skills = simulated.draw_skills(rng, 8)
        played = simulated.round_robin(rng, skills, 8)
        for rating in errors:
            errors[rating] += np.var(standings(played, rating).skills.mu - skills)
    assert errors["trueskill"] < errors["online"]


@pytest.mark.parametrize("world", [simulated.round_robin, simulated.solo])
@pytest.mark.parametrize("spread", [1, 0.25])
def test_sigma_is_the_size_of_the_error(world, spread):
    errors = []
    for seed in range(25):
        rng = np.random.default_rng(seed)
        skills = simulated.draw_skills(rng, 25, spread)
        errors.append(simulated.sigma_errors(standings(world(rng, skills, 8)), skills))
    assert 0.85 < np.std(errors) < 1.15


def test_elo_matches_its_formula():
    rows = rated(*["A>B"] * 600, *["A=B"] * 300, *["A<B"] * 100, rating="elo")
    assert rows["A"].rating - rows["B"].rating == pytest.approx(400 * math.log10(3), abs=0.1)
    assert rows["A"].rating + rows["B"].rating == pytest.approx(3000)


@pytest.mark.parametrize("rating", RATINGS)
def test_a_free_for_all_is_ranked_by_place(rating):
    conditions = replace(GO, players=3)
    matches = [
        HandmadeMatch("ABC", (3, 2, 1)),
        HandmadeMatch("CAB", (0, 5, 1)),
        HandmadeMatch("BCA", (1, 0, 2)),
    ]
    table = standings(results(conditions, matches), rating)
    assert [(r.agent, r.wins, r.losses) for r in table.rows] == [
        ("A", 3, 0),
        ("B", 0, 3),
        ("C", 0, 3),
    ]


def test_both_ways_of_counting_a_contest_agree():
    rng = np.random.default_rng(0)
    values = rng.choice([-np.inf, 0, 1, 2, np.inf], (50, 5))
    members, order = np.tile([4, 0, 2, 6, 3], (50, 1)), np.argsort(rng.random((50, 5)))
    shuffled = (np.take_along_axis(table, order, 1) for table in (members, values))
    one = Tally.of([Contests(members, values, np.arange(50))], 7)
    other = Tally.of([Contests(*shuffled, np.arange(50))], 7)
    assert (one.wins == other.wins).all()
    assert (one.draws == other.draws).all()


def test_an_unknown_rating_is_refused():
    with pytest.raises(UsageError, match="Did you mean 'elo'"):
        rated("A>B", rating="ello")


def test_the_distributions_match_independent_values():
    x = np.linspace(-8, 25, 500)
    assert normal.tail(x) == pytest.approx([math.erfc(v / 2**0.5) / 2 for v in x], rel=1e-9, abs=0)
    quantiles = normal.student_95(np.array([1, 4, 5, 10, 30, 1000]))
    assert quantiles == pytest.approx([12.706, 2.776, 2.571, 2.228, 2.042, 1.962], abs=1e-3)
    lead = np.linspace(-4, 4, 50)
    information = normal.density(lead) ** 2 / (normal.tail(lead) * normal.tail(-lead))
    assert relative_information(lead) == pytest.approx(information * math.pi / 2, abs=0.02)


@pytest.mark.parametrize("shape", ["well mixed", "a chain"])
def test_a_large_system_is_solved_as_elimination_solves_it(shape):
    rng, size = np.random.default_rng(0), 600
    first = np.tile(np.arange(size - 1), 8)
    second = first + 1 if shape == "a chain" else rng.integers(first + 1, size)
    information, gradient = rng.uniform(1, 9, len(first)), rng.normal(size=len(first))
    design = np.eye(size)[first] - np.eye(size)[second]
    precision = 0.01 * np.eye(size) + design.T * information @ design

    equations = NormalEquations(np.full(size, 0.01))
    equations.clear()
    equations.add(first, second, information, gradient)
    means = equations.solve(np.zeros(size))
    assert np.allclose(equations.precision, precision)
    assert np.allclose(means, np.linalg.solve(precision, gradient @ design), atol=1e-6)


@pytest.mark.parametrize("rating", ["trueskill", "elo"])
def test_the_size_of_the_blocks_changes_no_rating(rating, monkeypatch):
    rng = np.random.default_rng(0)
    played = simulated.round_robin(rng, simulated.draw_skills(rng, 9), 3, draws=0.3)
    whole = standings(played, rating).skills
    monkeypatch.setattr("arena.standings.ratings.arrays._BLOCK", 7)
    in_blocks = standings(played, rating).skills
    assert np.allclose([in_blocks.mu, in_blocks.sigma], [whole.mu, whole.sigma], rtol=1e-9)
