"""Checks the bandit algorithms' regret against the equations and theorems in Jarosz's survey.

As in that paper, N is the number of arms and T the number of pulls.
docs/measurements/papers.md cites it.
"""

import math
from collections.abc import Sequence
from typing import Final

import numpy as np
from numpy.typing import NDArray

import arena
from arena_plugins.bandits.games import Bandit
from arena_plugins.papers.experiment import (
    ExperimentReport,
    ResultRow,
    announce,
    experiment,
    mean_curve,
    result_row,
    segment_ends,
)

ARMS: Final = 10
BEST_MEAN: Final = 0.5
GAP: Final = 0.1
PULLS: Final = 10_000
TRIES: Final = 100
"""The number of times that `explore-first` pulls each arm, given ARMS arms and PULLS pulls."""
WORST_CASE_SIZES: Final = (
    (10, 1_000),
    (10, 4_000),
    (10, 16_000),
    (10, 64_000),
    (3, 4_000),
    (40, 4_000),
)


@experiment(seeds=200)
def bandits(seeds: int) -> ExperimentReport:
    """Measure the bandit algorithms' regret against theory.

    The equations and theorems are those in Jarosz's survey.
    """
    long_seeds = math.ceil(seeds / 5)
    parts = (compare_agents(seeds), logarithmic_growth(long_seeds), worst_case_growth(long_seeds))
    return ExperimentReport(
        "Jarosz: regret on Bernoulli bandits",
        [row for results, _ in parts for row in results],
        [panel for _, panel in parts],
        [
            f"One arm has the mean {BEST_MEAN}, and {ARMS - 1} have {BEST_MEAN - GAP}. In the"
            " rows that give N arms and T pulls, the other arms' means are lower than the best by"
            " sqrt(N ln N / T).",
            "The paper reports no experiments, so its column has the values of its equations.",
        ],
    )


def regret_curves(agent: str, arms: int, gap: float, pulls: int, seeds: int) -> NDArray[np.float64]:
    """Plays one round for each seed, and returns the regret so far. Shape: [seed, point]."""
    announce(f"{agent} on {arms} arms for {pulls:,} pulls")
    game = Bandit(pulls=pulls, means=[BEST_MEAN] + [BEST_MEAN - gap] * (arms - 1))
    return np.array([arena.play(game, [agent], seed=s).curves["regret"][0] for s in range(seeds)])


def compare_agents(seeds: int) -> tuple[Sequence[ResultRow], "arena.Panel"]:
    """Measures every algorithm's regret on the same bandit."""
    expected = {
        "thompson": (asymptotic_slope() * math.log(PULLS), "Theorem 2's bound, less its constant"),
        "explore-first": (explore_first_regret(), "equation 3"),
        "random": (PULLS * GAP * (ARMS - 1) / ARMS, "equation 2"),
    }
    results, curves = [], []
    for agent in Bandit.default_agents:
        regrets = regret_curves(agent, ARMS, GAP, PULLS, seeds)
        paper, remark = expected.get(agent, (None, ""))
        results.append(result_row(f"regret at T = {PULLS:,}", agent, paper, regrets[:, -1], remark))
        curves.append(mean_curve(agent, segment_ends(PULLS, regrets.shape[1]), regrets))
    return results, arena.Panel(curves, "pulls", "regret", "One fixed instance")


def logarithmic_growth(seeds: int) -> tuple[Sequence[ResultRow], "arena.Panel"]:
    """Theorems 1 and 2: on a fixed instance, regret grows by a constant for each unit of ln T."""
    regrets = regret_curves("thompson", ARMS, GAP, 10 * PULLS, seeds)
    times = segment_ends(10 * PULLS, regrets.shape[1])
    start = int(np.searchsorted(times, PULLS))
    slopes = (regrets[:, -1] - regrets[:, start]) / math.log(10)
    measure = f"regret per ln T, {PULLS:,} to {10 * PULLS:,}"
    row = result_row(measure, "thompson", asymptotic_slope(), slopes, "Theorems 1 and 2")
    line = regrets[:, start].mean() + asymptotic_slope() * np.log(times / PULLS)
    curves = [
        mean_curve("thompson", times, regrets),
        arena.Curve("slope of equations 8 and 9", times, line, dashed=True),
    ]
    return [row], arena.Panel(curves, "pulls", "regret", "Theorems 1 and 2", log_x=True)


def worst_case_growth(seeds: int) -> tuple[Sequence[ResultRow], "arena.Panel"]:
    """Theorems 3 and 4: with gaps of sqrt(N ln N / T), regret keeps pace with sqrt(N T ln N)."""
    sizes = sorted(WORST_CASE_SIZES, key=lambda size: _regret_bound(*size))
    bounds = np.array([_regret_bound(*size) for size in sizes])
    results = []
    curves = [arena.Curve("sqrt(N T ln N)", bounds, bounds, dashed=True)]
    for agent, theorems in (("thompson", "Theorem 3"), ("thompson-gaussian", "Theorems 3 and 4")):
        regrets = {
            (arms, pulls): regret_curves(
                agent, arms, _regret_bound(arms, pulls) / pulls, pulls, seeds
            )
            for arms, pulls in WORST_CASE_SIZES
        }
        for (arms, pulls), curve in regrets.items():
            measure = f"regret / sqrt(N T ln N), N = {arms}, T = {pulls:,}"
            ratios = curve[:, -1] / _regret_bound(arms, pulls)
            results.append(result_row(measure, agent, None, ratios, f"{theorems}: bounded"))
        curves.append(mean_curve(agent, bounds, np.transpose([regrets[s][:, -1] for s in sizes])))
    title = "Theorems 3 and 4"
    return results, arena.Panel(curves, "sqrt(N T ln N)", "regret", title, log_x=True, log_y=True)


def asymptotic_slope() -> float:
    """The factor of ln T in equations 8 and 10.

    It is the sum, over the worse arms, of the gap divided by the Kullback-Leibler divergence from
    the best arm (equation 9).
    """
    mean = BEST_MEAN - GAP
    divergence = mean * math.log(mean / BEST_MEAN) + (1 - mean) * math.log(
        (1 - mean) / (1 - BEST_MEAN)
    )
    return (ARMS - 1) * GAP / divergence


def explore_first_regret() -> float:
    """The expected regret of `explore-first`, by equation 3.

    It uses the exact binomial probability that exploration picks the best arm, ties included. The
    arrays have shape [TRIES + 1], and are indexed by an arm's number of successes.
    """
    wins = np.arange(TRIES + 1)
    ways = np.array([math.comb(TRIES, count) for count in wins], float)
    best, other = (ways * p**wins * (1 - p) ** (TRIES - wins) for p in (BEST_MEAN, BEST_MEAN - GAP))
    at_most = np.cumsum(other)
    # Ties are broken by a random order. The best arm must strictly beat the arms that come before
    # it in that order, and need only equal the other k.
    chosen = np.mean(
        [at_most**k * (at_most - other) ** (ARMS - 1 - k) for k in range(ARMS)], axis=0
    )
    return float(TRIES * (ARMS - 1) * GAP + (PULLS - TRIES * ARMS) * GAP * (1 - best @ chosen))


def _regret_bound(arms: int, pulls: int) -> float:
    return math.sqrt(arms * pulls * math.log(arms))
