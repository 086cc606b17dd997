"""The regret of bandit algorithms, against the equations and theorems that Jarosz collects."""

import math
from collections.abc import Sequence
from typing import Final

import numpy as np
from numpy.typing import NDArray

import arena
from arena_plugins.bandits.games import Bandit
from arena_plugins.papers.experiment import (
    Finding,
    Report,
    announce,
    experiment,
    finding,
    mean_curve,
)

ARMS: Final = 10
BEST: Final = 0.5
GAP: Final = 0.1
PULLS: Final = 10_000
TRIES: Final = 100
"""How often `explore-first` pulls each arm at this size."""
HARD_SIZES: Final = ((10, 1_000), (10, 4_000), (10, 16_000), (10, 64_000), (3, 4_000), (40, 4_000))


@experiment(seeds=200)
def bandits(seeds: int) -> Report:
    """Regret of the bandit algorithms, and how Thompson sampling's grows (Jarosz)."""
    long_seeds = math.ceil(seeds / 5)
    parts = (compare_agents(seeds), logarithmic_growth(long_seeds), worst_case_growth(long_seeds))
    return Report(
        "Jarosz: regret on Bernoulli bandits",
        [row for findings, _ in parts for row in findings],
        [panel for _, panel in parts],
        [
            f"One arm pays {BEST} and {ARMS - 1} pay {BEST - GAP}; in the last rows, N - 1 arms"
            " trail by sqrt(N ln N / T).",
            "The paper has no experiments: its column holds what its equations give.",
        ],
    )


def regret_curves(agent: str, arms: int, gap: float, pulls: int, seeds: int) -> NDArray[np.float64]:
    """Each seed's regret at the ends of equal parts of a round."""
    announce(f"{agent} on {arms} arms for {pulls:,} pulls")
    game = Bandit(pulls=pulls, means=[BEST] + [BEST - gap] * (arms - 1))
    return np.array([arena.play(game, [agent], seed=s).curves["regret"][0] for s in range(seeds)])


def compare_agents(seeds: int) -> tuple[Sequence[Finding], "arena.Panel"]:
    """Every algorithm on one instance."""
    expected = {
        "thompson": (asymptotic_slope() * math.log(PULLS), "Theorem 2's bound, less its constant"),
        "explore-first": (explore_first_regret(), "equation 3"),
        "random": (PULLS * GAP * (ARMS - 1) / ARMS, "equation 2"),
    }
    findings, curves = [], []
    for agent in Bandit.default_agents:
        regrets = regret_curves(agent, ARMS, GAP, PULLS, seeds)
        paper, remark = expected.get(agent, (None, ""))
        findings.append(finding(f"regret at T = {PULLS:,}", agent, paper, regrets[:, -1], remark))
        curves.append(mean_curve(agent, _times(PULLS, regrets), regrets))
    return findings, arena.Panel(curves, "pulls", "regret", "One fixed instance")


def logarithmic_growth(seeds: int) -> tuple[Sequence[Finding], "arena.Panel"]:
    """Theorems 1 and 2: on a fixed instance, regret grows by a constant for each unit of ln T."""
    regrets = regret_curves("thompson", ARMS, GAP, 10 * PULLS, seeds)
    times = _times(10 * PULLS, regrets)
    start = int(np.searchsorted(times, PULLS))
    slopes = (regrets[:, -1] - regrets[:, start]) / math.log(10)
    measure = f"regret per ln T, {PULLS:,} to {10 * PULLS:,}"
    row = finding(measure, "thompson", asymptotic_slope(), slopes, "Theorems 1 and 2")
    line = regrets[:, start].mean() + asymptotic_slope() * np.log(times / PULLS)
    curves = [
        mean_curve("thompson", times, regrets),
        arena.Curve("slope of equations 8 and 9", times, line, dashed=True),
    ]
    return [row], arena.Panel(curves, "pulls", "regret", "Theorems 1 and 2", log_x=True)


def worst_case_growth(seeds: int) -> tuple[Sequence[Finding], "arena.Panel"]:
    """Theorems 3 and 4: with gaps of sqrt(N ln N / T), regret keeps pace with sqrt(N T ln N)."""
    sizes = sorted(HARD_SIZES, key=lambda size: _bound(*size))
    bounds = np.array([_bound(*size) for size in sizes])
    findings = []
    curves = [arena.Curve("sqrt(N T ln N)", bounds, bounds, dashed=True)]
    for agent, theorems in (("thompson", "Theorem 3"), ("thompson-gaussian", "Theorems 3 and 4")):
        regrets = {
            (arms, pulls): regret_curves(agent, arms, _bound(arms, pulls) / pulls, pulls, seeds)
            for arms, pulls in HARD_SIZES
        }
        for (arms, pulls), curve in regrets.items():
            measure = f"regret / sqrt(N T ln N), N = {arms}, T = {pulls:,}"
            ratios = curve[:, -1] / _bound(arms, pulls)
            findings.append(finding(measure, agent, None, ratios, f"{theorems}: bounded"))
        curves.append(mean_curve(agent, bounds, np.transpose([regrets[s][:, -1] for s in sizes])))
    title = "Theorems 3 and 4"
    return findings, arena.Panel(curves, "sqrt(N T ln N)", "regret", title, log_x=True, log_y=True)


def asymptotic_slope() -> float:
    """The factor of ln T in equations 8 and 10: each gap over its divergence (equation 9)."""
    mean = BEST - GAP
    divergence = mean * math.log(mean / BEST) + (1 - mean) * math.log((1 - mean) / (1 - BEST))
    return (ARMS - 1) * GAP / divergence


def explore_first_regret() -> float:
    """Equation 3, with the exact chance that the best arm wins the trials, ties included."""
    wins = np.arange(TRIES + 1)
    ways = np.array([math.comb(TRIES, count) for count in wins], float)
    best, other = (ways * p**wins * (1 - p) ** (TRIES - wins) for p in (BEST, BEST - GAP))
    at_most = np.cumsum(other)
    # The best arm's place in a random order of ties decides how many rivals it must beat outright.
    chosen = np.mean(
        [at_most**k * (at_most - other) ** (ARMS - 1 - k) for k in range(ARMS)], axis=0
    )
    return float(TRIES * (ARMS - 1) * GAP + (PULLS - TRIES * ARMS) * GAP * (1 - best @ chosen))


def _bound(arms: int, pulls: int) -> float:
    return math.sqrt(arms * pulls * math.log(arms))


def _times(pulls: int, curves: NDArray[np.float64]) -> NDArray[np.float64]:
    return np.linspace(0, pulls, curves.shape[1] + 1)[1:]
