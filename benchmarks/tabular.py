"""Steps a second through `arena.tournament` on one worker, beside a peer on the same game.

Our time includes storing and rating. Neither side's includes imports, except in the column
"With a new worker", which adds what a process's first tournament takes to start its worker.
Name parts to run only those: python -m benchmarks.tabular dilemma across_seeds q_learning
"""

import os
import tempfile
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from time import perf_counter
from typing import NamedTuple

import arena
from benchmarks.shared import bandit_peers, openspiel_peers, peers
from benchmarks.shared.parts import run_named
from benchmarks.shared.timing import rate, show

rows = []


class Rates(NamedTuple):
    running: float
    with_start: float


def our_rate(game: str, agents: Sequence[str], repetitions: int, rounds: int = 1) -> Rates:
    built = arena.make_game(game)
    # This fills the cache of compiled kernels on disk.
    for agent in {*agents} - {"nash-q"}:
        arena.play(built, [agent] * built.spec.players, rounds, compiled=True)
    with tempfile.TemporaryDirectory() as folder:
        db = Path(folder, "arena.db")
        play = partial(arena.tournament, game, agents, seed=1, workers=1, db=db)
        play(repetitions=1, rounds=1)  # For this process's imports.
        os.environ["ARENA_BENCHMARK"] = folder  # No worker is reused in another environment.
        seconds = []
        for _ in range(2):
            start = perf_counter()
            result = play(repetitions=repetitions, rounds=rounds)
            seconds.append(perf_counter() - start)
        matches = set(result.results.match)
        steps = len(matches) * rounds * built.typical_steps
        if built.name == "gridworld":  # In the others, every round has the same length.
            replays = (arena.load_replay(int(match), db=db) for match in matches)
            steps = sum(len(replay.record.actions) for replay in replays) // 2
        return Rates(running=steps / seconds[1], with_start=steps / seconds[0])


def note(work: str, ours: Rates, peer: str, theirs: float, target: int) -> None:
    rates = {"Steps/s": ours.running, "Peer": peer, "Its steps/s": theirs}
    ratios = {"Ratio": ours.running / theirs, "With a new worker": ours.with_start / theirs}
    rows.append({"Work": work, **rates, **ratios, "Target": target})


def dilemma() -> None:
    field = ["tit-for-tat", "grim", "random", "constant:action=0", "constant:action=1"]
    # We play 20 seatings, and Axelrod 15 pairs with self-play; the totals of turns are equal.
    for name, noise in (("Noisy dilemma", 0.05), ("Dilemma", 0.0)):
        for turns, repetitions in ((200, 120), (1_000, 50), (4_000, 6), (20_000, 10)):
            # Its rate hardly depends on the repetitions, so it plays at most 200,000 turns.
            its_repetitions = max(1, min(repetitions * 20, 200_000 // turns) // 15)
            theirs = turns * rate(peers.axelrod_tournament(field, turns, its_repetitions, noise))
            ours = our_rate(f"prisoners-dilemma:noise={noise}", field, repetitions, turns)
            work = f"{name}, {20 * repetitions:,} matches of {turns:,} turns"
            note(work, ours, "Axelrod", theirs, 20)


def across_seeds() -> None:
    for agent in ("ucb1", "thompson"):
        for arms, pulls in ((10, 10_000), (10, 50_000), (100, 5_000)):
            theirs = rate(bandit_peers.across_seeds(agent, arms, seeds=1_000), seconds=1)
            ours = our_rate(f"bandit:arms={arms},pulls={pulls}", [agent], 1_000)
            work = f"{agent}, {arms} arms, 1,000 seeds of {pulls:,} pulls"
            note(work, ours, "NumPy across seeds", theirs, 2)


def thompson() -> None:
    for arms, repetitions in ((10, 50), (1_000, 15)):
        ours = our_rate(f"bandit:arms={arms}", ["thompson", "thompson"], repetitions)
        work = f"thompson, {arms:,} arms"
        note(work, ours, "NumPy loop", rate(bandit_peers.numpy_loop("thompson", arms)), 2)
        note(work, ours, "MABWiser", rate(bandit_peers.mabwiser_thompson(arms)), 30)


def learners(agent: str, target: int, *games: tuple[str, int, int]) -> None:
    for name, repetitions, rounds in games:
        ours = our_rate(name, [agent, agent], repetitions, rounds)
        for peer, work in openspiel_peers.learners(agent, arena.make_game(name)).items():
            note(
                f"{agent}, {name}, {2 * repetitions:,} matches", ours, peer, rate(work) / 2, target
            )


def q_learning() -> None:
    tables = [("rock-paper-scissors", repetitions, 5_000) for repetitions in (40, 1_000)]
    grids = [("gridworld", 100, 5_000), ("gridworld:size=7", 20, 5_000)]
    learners("q-learning", 50, *tables, *grids, ("traveler", 100, 40_000))


def nash_q() -> None:
    # OpenSpiel's Nash-Q enumerates supports, so it cannot finish one step of the traveler's game.
    grids = [("gridworld", 5, 5_000), ("gridworld:size=7", 1, 5_000)]
    learners("nash-q", 100, ("rock-paper-scissors", 40, 5_000), *grids)


def main() -> None:
    run_named(dilemma, across_seeds, thompson, q_learning, nash_q)
    show("Whole tournaments", rows)


if __name__ == "__main__":
    main()
