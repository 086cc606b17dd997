"""The speed of ratings beside the trueskill package, their error, and their intervals' coverage.

Name parts to run only those: python -m benchmarks.ratings speed error coverage
"""

from dataclasses import replace
from functools import partial

import numpy as np

from arena.standings import rating_differences, score_differences, standings
from benchmarks.shared.peers import trueskill_games
from benchmarks.shared.timing import rate, run_named, seconds_of
from tests.arena import simulated


def speed() -> None:
    rng = np.random.default_rng(1)
    skills = simulated.draw_skills(rng, 200)
    games = simulated.round_robin(rng, skills, 26)
    games = games.where(np.arange(1_000_000))
    peer = len(games) / rate(trueskill_games(len(skills)))
    print(f"A million games among 200: the package would take {peer:.0f} s, going by one second")
    pooled = replace(games, tournament=(1 + games.repetition // 5).astype(np.int32))
    cases = {
        "by outcome": (games, "trueskill"),
        "by outcome, six tournaments": (pooled, "trueskill"),
        "by outcome, Elo": (games, "elo"),
        "by score": (simulated.general_sum(rng, skills, 25), "trueskill"),
        "one player": (simulated.solo(rng, skills, 5_000), "trueskill"),
    }
    for name, case in cases.items():
        ours = seconds_of(partial(standings, *case), runs=3)
        print(f"  standings {name:28} {ours:.3f} s  {peer / ours:5.0f}x  (target 100x)")
    crowd = simulated.round_robin(rng, simulated.draw_skills(rng, 1_000), 1)
    print(f"A million games among 1,000: {seconds_of(partial(standings, crowd)):.2f} s")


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


def coverage() -> None:
    print("95% intervals for differences (target 92% to 98%), and the spread of mu's error / sigma")
    worlds = {
        "two players": simulated.round_robin,
        "half are draws": partial(simulated.round_robin, draws=0.5),
        "uneven openings": simulated.uneven_openings,
        "one player": simulated.solo,
        "general sum": simulated.general_sum,
    }
    for name, world in worlds.items():
        for entrants, repetitions, seeds in (
            (2, 10, 1000),
            (6, 10, 300),
            (30, 3, 60),
            (30, 20, 60),
        ):
            found = []
            for seed in range(seeds):
                rng = np.random.default_rng([3, seed])
                skills = simulated.draw_skills(rng, entrants)
                found.append(judge(name, standings(world(rng, skills, repetitions)), skills))
            ratings, scores, squares = np.mean(found, axis=0)
            figures = ""
            if not np.isnan(ratings):
                figures += f"ratings {ratings:.1%}  error/sigma {squares**0.5:.2f}  "
            if not np.isnan(scores):
                figures += f"mean scores {scores:.1%}"
            print(f"  {name:16}{entrants:3} entrants,{repetitions:3} repetitions: {figures}")


def judge(world, table, skills):
    """Coverage for ratings and for scores, and the square error; NaN where there is no truth."""
    if world == "general sum":
        means = simulated.general_sum_means(skills)
        return np.nan, simulated.covered(score_differences(table), means[table.order]), np.nan
    truth = skills[table.order]
    return (
        simulated.covered(rating_differences(table), truth),
        simulated.covered(score_differences(table), truth) if table.by_score else np.nan,
        np.mean(simulated.sigma_errors(table, skills) ** 2),
    )


def main() -> None:
    run_named(speed, error, coverage)


if __name__ == "__main__":
    main()
