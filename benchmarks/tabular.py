"""Steps a second through `arena.tournament` on one worker, beside a peer on the same game.

Our time includes starting the worker, storing and rating. Neither side's includes its imports.
Name parts to run only those: python -m benchmarks.tabular dilemma thompson q_learning nash_q
"""

import tempfile
from collections.abc import Sequence
from pathlib import Path
from time import perf_counter

import arena
from benchmarks.shared import bandit_peers, openspiel_peers, peers
from benchmarks.shared.timing import rate, run_named, show

GAMES = (
    ("rock-paper-scissors", 40, 5_000),
    ("gridworld", 5, 5_000),
    ("gridworld:size=7", 1, 5_000),
)
"""Each with its repetitions and rounds."""
rows = []


def our_rate(game: str, agents: Sequence[str], repetitions: int, rounds: int = 1) -> float:
    players = arena.make_game(game).spec.players
    with tempfile.TemporaryDirectory() as folder:
        db = Path(folder, "arena.db")
        # This imports the engine, and fills the cache of compiled kernels on disk.
        arena.tournament(game, agents, repetitions=1, rounds=1, workers=1, db=db)
        start = perf_counter()
        result = arena.tournament(
            game, agents, repetitions=repetitions, rounds=rounds, seed=1, workers=1, db=db
        )
        seconds = perf_counter() - start
        replays = (arena.load_replay(int(match), db=db) for match in result.results.match)
        return sum(len(replay.record.actions) for replay in replays) / players / seconds


def note(work: str, ours: float, peer: str, theirs: float, target: int) -> None:
    rates = {"Steps/s": ours, "Peer": peer, "Its steps/s": theirs}
    rows.append({"Work": work, **rates, "Ratio": ours / theirs, "Target": target})


def dilemma() -> None:
    field = list(peers.AXELROD_NAMES)
    # We play 20 seatings, and Axelrod 15 pairs with self-play; the totals of turns are equal.
    for turns, repetitions in ((200, 120), (4_000, 6)):
        theirs = turns * rate(peers.axelrod_tournament(field, turns, repetitions * 20 // 15, 0.05))
        ours = our_rate("prisoners-dilemma:noise=0.05", field, repetitions, turns)
        note(f"Noisy dilemma, {turns:,} turns a match", ours, "Axelrod", theirs, 2)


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
            note(f"{agent}, {name}", ours, peer, rate(work) / 2, target)


def q_learning() -> None:
    learners("q-learning", 10, *GAMES, ("traveler", 5, 40_000))


def nash_q() -> None:
    # OpenSpiel's Nash-Q enumerates supports, so it cannot finish one step of the traveler's game.
    learners("nash-q", 100, *GAMES)


def main() -> None:
    run_named(dilemma, thompson, q_learning, nash_q)
    show("Whole tournaments", rows)


if __name__ == "__main__":
    main()
