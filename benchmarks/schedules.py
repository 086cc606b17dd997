"""How many games `adaptive` and `compare` save, and what they give up for it.

By default only `compare` runs. The others take about two minutes each, and run when named:
python -m benchmarks.schedules adaptive go sampled
"""

import math
import tempfile
from collections import defaultdict
from pathlib import Path
from statistics import NormalDist

import numpy as np

import arena
from arena.standings import standings
from arena.standings.ratings.sequential import stopping_time
from arena.tournaments.comparisons import CAP_BY_OUTCOME, CAP_BY_SCORE
from benchmarks.shared.parts import run_named
from tests.arena import simulated

SHARES = ((1.0, 0.5, "target 1.00"), (0.5, 0.75, "target 1.00"), (0.25, 0.75, "no target"))
"""The spread of skills, and the share of the round robin's matches that adaptive may play."""
FIELDS = ((20, 1, 300), (20, 2, 200), (20, 10, 100), (100, 1, 30), (100, 10, 10))
"""Entrants, the round robin's repetitions, and seeds."""
RUNS = 4_000
NORMAL = NormalDist()


def report(name: str, wrong: list[tuple[int, int]], target: str) -> None:
    peer, ours = np.mean(wrong, axis=0)
    error = np.std(np.diff(wrong), ddof=1) / len(wrong) ** 0.5 / peer
    print(
        f"  {name}: round robin {peer:6.2f}, adaptive {ours:6.2f}, "
        f"ratio {ours / peer:.2f} ± {error:.2f} ({target})",
        flush=True,
    )


def adaptive() -> None:
    print("Pairs in the wrong order in the final table")
    for spread, share, target in SHARES:
        for entrants, repetitions, seeds in FIELDS:
            wrong, budget = [], int(share * repetitions * entrants * (entrants - 1))
            for seed in range(seeds):
                rng = np.random.default_rng([4, seed])
                skills = simulated.draw_skills(rng, entrants, spread)
                played = (
                    simulated.round_robin(rng, skills, repetitions),
                    simulated.scheduled(rng, skills, "adaptive", budget=budget),
                )
                wrong.append([simulated.misordered(skills, standings(p).order) for p in played])
            name = f"spread {spread:4}, {share:.0%} of {repetitions:2} repetitions of {entrants:3}"
            report(name, wrong, target)


def compare() -> None:
    rng = np.random.default_rng(5)
    print(f"Equal agents called different in {RUNS:,} runs (target at most 5%)")
    equals = {
        "wins and losses": (simulated.paired_leads(rng, 0, RUNS, CAP_BY_OUTCOME), True),
        "half are draws": (simulated.paired_leads(rng, 0, RUNS, CAP_BY_OUTCOME, 0.5), True),
        "normal scores": (rng.normal(size=(RUNS, CAP_BY_SCORE)), False),
        "skewed scores": (np.diff(rng.lognormal(size=(RUNS, CAP_BY_SCORE, 2)))[..., 0], False),
        "scores of 0 or 1": (
            np.diff(1.0 * rng.integers(0, 2, (RUNS, CAP_BY_SCORE, 2)))[..., 0],
            False,
        ),
    }
    for name, (runs, bounded) in equals.items():
        alarms = [stopping_time(run, bounded=bounded) is not None for run in runs]
        print(f"  {name:17} {np.mean(alarms):.1%}")

    print("Games used, beside a fixed-length test with the power seen here (target ratio 0.5)")
    for elo in (50, 100, 150, 200, 400):
        runs = simulated.paired_leads(rng, elo, RUNS, CAP_BY_OUTCOME)
        report_length(f"{elo:3} Elo", runs, spread_if_equal=0.5**0.5, bounded=True)
    for effect in (0.25, 0.5, 1.0):
        runs = rng.normal(effect, 1, (RUNS, CAP_BY_SCORE))
        report_length(f"{effect:4} standard deviations", runs, spread_if_equal=1, bounded=False)


def report_length(name: str, runs, spread_if_equal: float, bounded: bool) -> None:
    """The peer is a two-sided 5% z-test that is told the true difference and variance."""
    stops = [stopping_time(run, bounded=bounded) for run in runs]
    # With no miss in any run, the power is at least this.
    power = min(np.mean([stop is not None for stop in stops]), 1 - 1 / RUNS)
    ours = 2 * np.mean([stop or runs.shape[1] for stop in stops])
    half_width = NORMAL.inv_cdf(0.975) * spread_if_equal + NORMAL.inv_cdf(power) * runs.std()
    peer = 2 * math.ceil((half_width / runs.mean()) ** 2)
    print(f"  {name}: power {power:.2%}, ours {ours:.0f}, fixed {peer}, ratio {ours / peer:.2f}")


def go() -> None:
    """Both schedules draw their games from one pool of real ones, whose table is the truth."""
    field = ["random", *(f"mcts:simulations={n}" for n in (2, 4, 6, 9, 13, 18, 25, 35, 50))]
    with tempfile.TemporaryDirectory() as folder:
        pool = arena.tournament("go9", field, repetitions=40, seed=6, db=Path(folder, "go.db"))
    print(f"Real go9: {len(field)} entrants, a pool of {pool.matches:,} games")
    print("  " + ", ".join(f"{row.agent} {row.mu:.1f}" for row in pool.standings))
    games = defaultdict(list)
    for seats, scores in zip(pool.results.seats.tolist(), pool.results.scores, strict=True):
        games[tuple(seats)].append(scores)
    rng, size = np.random.default_rng(6), len(field)

    def play(seatings):
        drawn = [games[tuple(seats)] for seats in seatings.tolist()]
        return np.array([scores[rng.integers(len(scores))] for scores in drawn])

    def misordered(schedule: str, repetitions: int) -> int:
        plan = simulated.plan(schedule, pool.conditions, size, repetitions, rng.integers(2**32))
        order = standings(simulated.run(plan, pool.conditions, size, play)).order
        return simulated.misordered(pool.table.skills.mu, order)

    for repetitions in (2, 10):
        schedules = ("round-robin", "adaptive")
        wrong = [[misordered(name, repetitions) for name in schedules] for _ in range(200)]
        report(f"50% of {repetitions:2} repetitions", wrong, "no target")


def sampled() -> None:
    """Compares a sampled schedule's scores with the exact means of a round robin."""
    print("Players, budget: error of the standings, of plain means; coverage; misordered pairs")
    for players, budget in ((2, 300), (2, 1200), (2, 3540), (4, 600), (4, 3000)):
        errors, plain_errors, covered, wrong = [], [], [], []
        for seed in range(100):
            rng = np.random.default_rng(seed)
            payoffs = simulated.pair_payoffs(rng, 60)
            truth = simulated.round_robin_means(payoffs, players)
            results = simulated.sampled_scores(rng, payoffs, players, budget)
            table = standings(results)
            plain = np.bincount(results.seats.ravel(), results.scores.ravel())
            plain_errors += list((plain / (budget * players / 60) - truth) / truth.std())
            for row in table.rows:
                errors.append((row.mean_score - truth[row.entrant]) / truth.std())
                low, high = row.score_interval
                covered.append(low <= truth[row.entrant] <= high)
            wrong.append(simulated.misordered(truth, table.order) / (60 * 59 / 2))
        error, plain_error = (np.sqrt(np.mean(np.square(each))) for each in (errors, plain_errors))
        print(
            f"  {players}, {budget:5,}: {error:.3f}, {plain_error:.3f}; "
            f"{np.mean(covered):.1%}; {np.mean(wrong):.1%}"
        )


if __name__ == "__main__":
    run_named(compare, adaptive, go, sampled, default=[compare])
