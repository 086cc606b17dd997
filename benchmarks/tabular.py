"""Steps a second through `arena.tournament` on one worker, beside a peer on the same game.

Our time includes starting the worker, storing and rating. Neither side's includes its imports.
The peers need the `benchmarks` extra. Arguments pick sections: `dilemma`, `thompson`,
`q-learning`, `nash-q`.
"""

import sys
import tempfile
import time
import warnings
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import count
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

import arena

PEER_SECONDS = 1.0


class Comparison(NamedTuple):
    work: str
    ours: float
    peer: str
    theirs: float
    target: float


def our_rate(game: str, agents: Sequence[str], repetitions: int, rounds: int = 1) -> float:
    players = arena.make_game(game).spec.players
    with tempfile.TemporaryDirectory() as folder:
        db = Path(folder, "arena.db")
        # This imports the engine, and fills the cache of compiled kernels on disk.
        arena.tournament(game, agents, repetitions=1, rounds=1, workers=1, db=db)
        start = time.perf_counter()
        result = arena.tournament(
            game, agents, repetitions=repetitions, rounds=rounds, seed=1, workers=1, db=db
        )
        seconds = time.perf_counter() - start
        replays = (arena.load_replay(int(match), db=db) for match in result.results.match)
        return sum(len(replay.record.actions) for replay in replays) / players / seconds


def peer_rate(steps: Iterator[None]) -> float:
    next(steps)
    start = time.perf_counter()
    for done in count(1):
        next(steps)
        if (seconds := time.perf_counter() - start) > PEER_SECONDS:
            return done / seconds
    raise AssertionError


def dilemma() -> Iterator[Comparison]:
    import axelrod

    ours = ["tit-for-tat", "grim", "random", "constant:action=0", "constant:action=1"]
    kinds = (axelrod.TitForTat, axelrod.Grudger, axelrod.Random)
    theirs = [kind() for kind in (*kinds, axelrod.Cooperator, axelrod.Defector)]
    # We play 20 seatings, and Axelrod 15 pairs with self-play; the totals of turns are equal.
    for turns, repetitions in ((200, 120), (4_000, 6)):
        peer = axelrod.Tournament(
            theirs, turns=turns, repetitions=repetitions * 20 // 15, noise=0.05, seed=1
        )
        start = time.perf_counter()
        peer.play(progress_bar=False)
        rate = 20 * repetitions * turns / (time.perf_counter() - start)
        mine = our_rate("prisoners-dilemma:noise=0.05", ours, repetitions, turns)
        yield Comparison(f"noisy dilemma, {turns:,} turns a match", mine, "Axelrod", rate, 2)


def thompson() -> Iterator[Comparison]:
    for arms, repetitions in ((10, 50), (1_000, 15)):
        mine = our_rate(f"bandit:arms={arms}", ["thompson", "thompson"], repetitions)
        work = f"Thompson sampling, {arms:,} arms"
        yield Comparison(work, mine, "NumPy loop", peer_rate(numpy_pulls(arms)), 2)
        yield Comparison(work, mine, "MABWiser", peer_rate(mabwiser_pulls(arms)), 30)


def numpy_pulls(arms: int) -> Iterator[None]:
    rng = np.random.default_rng(1)
    while True:
        means, successes, failures = rng.random(arms), np.ones(arms), np.ones(arms)
        for _ in range(10_000):
            arm = rng.beta(successes, failures).argmax()
            if rng.random() < means[arm]:
                successes[arm] += 1
            else:
                failures[arm] += 1
            yield


def mabwiser_pulls(arms: int) -> Iterator[None]:
    from mabwiser.mab import MAB, LearningPolicy

    rng = np.random.default_rng(1)
    means, bandit = rng.random(arms), MAB(list(range(arms)), LearningPolicy.ThompsonSampling())
    bandit.fit([], [])
    while True:
        arm = bandit.predict()
        bandit.partial_fit([arm], [int(rng.random() < means[arm])])
        yield


def learners(agent: str, target: int, *games: tuple[str, int, int]) -> Iterator[Comparison]:
    for name, repetitions, rounds in games:
        game, work = arena.make_game(name), f"{agent}, {name}"
        mine = our_rate(name, [agent, agent], repetitions, rounds)
        environments = {"OpenSpiel's learners on our game": OurEnvironment(game)}
        if game.spec.payoffs is not None:
            environments["OpenSpiel"] = their_environment(game.spec.payoffs)
        for peer, environment in environments.items():
            yield Comparison(
                work, mine, peer, peer_rate(openspiel_steps(agent, environment)), target
            )


def their_environment(payoffs: np.ndarray) -> Any:
    import pyspiel
    from open_spiel.python.rl_environment import Environment

    legal = ~np.isnan(payoffs[0]).all(axis=0)
    return Environment(pyspiel.create_matrix_game(*payoffs[:, legal][:, :, legal].tolist()))


class OurEnvironment:
    """Our State as OpenSpiel's learners want it. It costs them less than their own does."""

    def __init__(self, game: arena.Game) -> None:
        from open_spiel.python.rl_environment import StepType, TimeStep

        self.game, self.rng = game, np.random.default_rng(1)
        self.kinds, self.time_step = StepType, TimeStep

    def action_spec(self) -> dict[str, int]:
        return {"num_actions": self.game.spec.actions}

    def reset(self) -> Any:
        self.state = self.game.new_state(self.rng)
        return self.told((0, 0), self.kinds.FIRST)

    def step(self, actions: Sequence[int]) -> Any:
        rewards = self.state.step(actions, self.rng)
        return self.told(rewards, self.kinds.MID if self.state.to_move else self.kinds.LAST)

    def told(self, rewards: Sequence[float], kind: Any) -> Any:
        seen = {
            "info_state": [self.state.observe(seat) for seat in (0, 1)],
            "legal_actions": [list(self.state.legal_actions(seat)) for seat in (0, 1)],
            "current_player": -2,
        }
        return self.time_step(seen, rewards, (1, 1), kind)


def openspiel_steps(agent: str, environment: Any) -> Iterator[None]:
    from open_spiel.python.algorithms import tabular_multiagent_qlearner as joint
    from open_spiel.python.algorithms.tabular_qlearner import QLearner

    actions, is_joint = environment.action_spec()["num_actions"], agent == "nash-q"
    players: list[Any] = [
        joint.MultiagentQLearner(seat, 2, [actions] * 2, joint.TwoPlayerNashSolver())
        if is_joint
        else QLearner(seat, actions)
        for seat in (0, 1)
    ]
    while True:
        told, played = environment.reset(), [None, None]
        while True:
            answers = [each.step(told, played) if is_joint else each.step(told) for each in players]
            if told.last():
                break
            played = [answer.action for answer in answers]
            told = environment.step(played)
            yield


GAMES = (
    ("rock-paper-scissors", 40, 5_000),
    ("gridworld", 5, 5_000),
    ("gridworld:size=7", 1, 5_000),
)
SECTIONS: dict[str, Callable[[], Iterator[Comparison]]] = {
    "dilemma": dilemma,
    "thompson": thompson,
    "q-learning": partial(learners, "q-learning", 10, *GAMES, ("traveler", 5, 40_000)),
    # OpenSpiel's Nash-Q enumerates supports, so it cannot finish one step of the traveler's game.
    "nash-q": partial(learners, "nash-q", 100, *GAMES),
}


def main() -> None:
    warnings.simplefilter("ignore")  # The peers warn at every degenerate table.
    comparisons = [row for name in sys.argv[1:] or SECTIONS for row in SECTIONS[name]()]
    columns = [
        arena.Column("Work", "work"),
        arena.Column("Ours, steps/s", "ours", ",.0f"),
        arena.Column("Peer", "peer"),
        arena.Column("Peer, steps/s", "theirs", ",.0f"),
        arena.Column("Ratio", "ratio", ",.1f"),
        arena.Column("Target", "target", ",.0f"),
    ]
    rows = [row._asdict() | {"ratio": row.ours / row.theirs} for row in comparisons]
    arena.print_table(arena.Table(columns, rows))


if __name__ == "__main__":
    main()
