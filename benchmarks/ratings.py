"""The speed of ratings beside the trueskill package, their error, and their intervals' coverage.

Name parts to run only those: python -m benchmarks.ratings speed crowd error coverage regret chances
"""

import tempfile
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

import arena
from arena.standings import (
    chance_of_best,
    measure_differences,
    rating_differences,
    score_differences,
    standings,
)
from benchmarks.shared import stores
from benchmarks.shared.commands import ARENA
from benchmarks.shared.parts import run_named
from benchmarks.shared.peers import trueskill_games
from benchmarks.shared.timing import Repeated, command_seconds, rate, seconds_of, show
from tests.arena import simulated


def speed() -> None:
    rng = np.random.default_rng(1)
    skills = simulated.draw_skills(rng, 200)
    games = simulated.round_robin(rng, skills, 26)
    games = games.where(np.arange(1_000_000))
    peer = len(games) / rate(trueskill_games(len(skills)))
    print(f"A million games among 200: the package would take {peer:.0f} s, going by one second")
    pooled = replace(games, tournament=(1 + games.repetition // 5).astype(np.int32))
    first_repetition = games.where(np.arange(len(games)) % (200 * 199))
    repeats = replace(games, moves=first_repetition.moves, scores=first_repetition.scores)
    cases = {
        "by outcome": (games, "trueskill"),
        "by outcome, six tournaments": (pooled, "trueskill"),
        "by outcome, all repeats": (repeats, "trueskill"),
        "by outcome, Elo": (games, "elo"),
        "by score": (simulated.general_sum(rng, skills, 25), "trueskill"),
        "one player": (simulated.solo(rng, skills, 5_000), "trueskill"),
    }
    for name, case in cases.items():
        ours = seconds_of(partial(standings, *case), runs=3)
        print(f"  standings {name:28} {ours:.3f} s  {peer / ours:5.0f}x  (target 100x)")


def crowd() -> None:
    rows = []
    for ranking, game in (("outcome", stores.BY_OUTCOME), ("score", stores.BY_SCORE)):
        for matches in (20_000, 1_000_000):
            with tempfile.TemporaryDirectory() as folder:
                stores.store_sampled(db := Path(folder, "arena.db"), game, 2_000, matches)
                row = {"Ranked by": ranking, "Matches": matches}
                for name, rating in (("TrueSkill", "trueskill"), ("Elo", "elo")):
                    command = (ARENA, "leaderboard", "--rating", rating, "--db", db)
                    row[name] = Repeated([command_seconds(*command) for _ in range(3)])
                rows.append(row | {"Target": 5})
    show("Seconds for arena leaderboard, with 2,000 entrants on a sampled schedule", rows)


def error() -> None:
    print("Root mean square error of mu; ours must be the smaller")
    for entrants, repetitions, seeds in ((8, 10, 30), (20, 1, 30), (50, 1, 8)):
        squares = {"trueskill": [], "online": []}
        for seed in range(seeds):
            rng = np.random.default_rng([2, seed])
            skills = simulated.draw_skills(rng, entrants)
            games = simulated.round_robin(rng, skills, repetitions)
            games = games.where(rng.permutation(len(games)))
            for rating, found in squares.items():
                found.append(np.var(standings(games, rating).skills.mu - skills))
        ours, peer = (np.mean(found) ** 0.5 for found in squares.values())
        print(
            f"  {entrants:3} entrants, {repetitions:2} repetitions: ours {ours:.2f}, "
            f"one online pass {peer:.2f}, ratio {ours / peer:.2f}"
        )


WORLDS = {
    "two players": simulated.round_robin,
    "half are draws": partial(simulated.round_robin, draws=0.5),
    "uneven openings": simulated.uneven_openings,
    "one player": simulated.solo,
    "general sum": simulated.general_sum,
}
REPETITIONS = (2, 3, 5, 20)


def tables(world, entrants, repetitions, runs, spread=1.0):
    """The standings of simulated tournaments, each with its entrants' true skills."""
    for seed in range(runs):
        rng = np.random.default_rng([3, repetitions, seed])
        skills = simulated.draw_skills(rng, entrants, spread)
        yield standings(WORLDS[world](rng, skills, repetitions)), skills


def coverage() -> None:
    print("How often 95% intervals for differences cover the truth (target 92% to 98%)")
    print(f"  at {REPETITIONS} repetitions")
    for world in WORLDS:
        for entrants, runs in ((2, 500), (12, 100)):
            found = [
                np.mean([judge(world, *run) for run in tables(world, entrants, each, runs)], axis=0)
                for each in REPETITIONS
            ]
            for kind, shares in zip(("ratings", "mean scores"), np.transpose(found), strict=True):
                if not np.isnan(shares).all():
                    figures = " ".join(f"{share:6.1%}" for share in shares)
                    print(f"  {world:16}{entrants:3} entrants, {kind:12}{figures}", flush=True)


def judge(world, table, skills):
    """The coverage for ratings and for mean scores. It is NaN where there is no true value."""
    if world == "general sum":
        means = simulated.general_sum_means(skills)
        return np.nan, simulated.covered(score_differences(table), means[table.order])
    truth = skills[table.order]
    return (
        simulated.covered(rating_differences(table), truth),
        simulated.covered(score_differences(table), truth) if table.by_score else np.nan,
    )


def regret() -> None:
    """Real regret is skewed. Its true mean is taken from 2,000 seeds, which are then resampled."""
    agents, seeds, runs = ["thompson", "ucb1", "epsilon-greedy"], 2000, 1000
    with tempfile.TemporaryDirectory() as folder:
        settings = {"repetitions": seeds, "seed": 1, "db": f"{folder}/arena.db"}
        everything = arena.tournament("bandit:pulls=1000", agents, **settings).results
    truth, rng = everything.measures.reshape(seeds, -1).mean(axis=0), np.random.default_rng(4)
    print(f"How often 95% intervals cover the mean regret of {agents}, and its differences")
    for size in (5, 20, 50, 200):
        found = []
        for _ in range(runs):
            rows = np.add.outer(len(agents) * rng.integers(seeds, size=size), range(len(agents)))
            fresh = np.repeat(np.arange(size, dtype=np.uint64), len(agents))
            sample = replace(everything.where(rows.ravel()), game_seed=fresh)
            table = standings(sample, "elo")
            low, high = table.evidence.measure("mean_regret").intervals()
            leads = measure_differences(table, "mean_regret")
            found.append(
                [*(low <= truth) & (truth <= high), simulated.covered(leads, truth[table.order])]
            )
        print(f"  {size:3} seeds: " + " ".join(f"{share:6.1%}" for share in np.mean(found, axis=0)))


def chances() -> None:
    print("The leader's mean chance of being best / how often it was, among 12 entrants")
    print(f"  at {REPETITIONS} repetitions")
    for world in ("two players", "one player"):
        # With almost no spread the entrants are equal, but one of them is still the best.
        for spread in (1.0, 0.25, 1e-6):
            cells = []
            for repetitions in REPETITIONS:
                found = [
                    (chance_of_best(table)[0], table.order[0] == skills.argmax())
                    for table, skills in tables(world, 12, repetitions, 200, spread)
                ]
                claimed, seen = np.mean(found, axis=0)
                cells.append("not shown" if np.isnan(claimed) else f"{claimed:.0%} / {seen:.0%}")
            print(f"  {world:12} spread {spread:4.2f}: " + "   ".join(cells), flush=True)


if __name__ == "__main__":
    run_named(speed, crowd, error, coverage, regret, chances)
