"""DQN's training speed on Pong, beside Stable-Baselines3. `wide` times play."""

import time
from collections import defaultdict
from contextlib import closing

import numpy as np
import stable_baselines3
import torch

import arena
from arena.runtime.processes import usable_cores
from arena_plugins.dqn.agent import DQN
from benchmarks.shared.parts import run_named
from benchmarks.shared.peers import grey_atari, sb3_learning
from benchmarks.shared.timing import Repeated, rate, show

SECONDS = 4
WARMUP = 128
EPSILON = 0.01
REPLAY = 20_000
REPEATS = 3
SAME_WORK, DEFAULTS = "The same network, batch and update ratio", "Each one's defaults"


def our_training(workers: int, **options: object) -> float:
    """Returns the steps of the game played in a second, once learning has begun."""
    game = arena.make_game("atari:rom=pong")
    options |= {"warmup": WARMUP, "replay": REPLAY, "exploration_steps": 0, "epsilon": EPSILON}
    training = arena.Training(game, "pong", 1, workers, "cpu")
    with closing(DQN.trainer(training, defaultdict(lambda: None, options))) as trainer:
        # The first updates compile code, and wait for a child process to start.
        while (before := trainer.advance(0).steps) < 2 * WARMUP:
            continue
        start = time.perf_counter()
        while time.perf_counter() < start + SECONDS:
            steps = trainer.advance(0).steps
        return (steps - before) / (time.perf_counter() - start)


def peer_training(workers: int, environments: int) -> float:
    """Times Stable-Baselines3's defaults: the 2015 network, and a batch of 32 every four steps."""
    torch.set_num_threads(workers)
    model = stable_baselines3.DQN(
        "CnnPolicy",
        grey_atari("pong", environments),
        buffer_size=REPLAY,
        learning_starts=WARMUP,
        train_freq=max(1, 4 // environments),
        gradient_steps=max(1, environments // 4),
        exploration_initial_eps=EPSILON,
        exploration_final_eps=EPSILON,
        device="cpu",
        seed=1,
    )
    return rate(sb3_learning(model), SECONDS)


def beside_the_peer(workers: int) -> dict[str, tuple[float, float]]:
    default, batched = peer_training(workers, 1), peer_training(workers, 16)
    return {
        SAME_WORK: (our_training(workers, recipe="paper"), max(default, batched)),
        DEFAULTS: (our_training(workers), default),
    }


def peers() -> None:
    rows = []
    for workers in sorted({1, usable_cores()}):
        runs = [beside_the_peer(workers) for _ in range(REPEATS)]
        for work, target in ((SAME_WORK, 1.5), (DEFAULTS, 5)):
            ours, peer = np.transpose([run[work] for run in runs])
            rates = {"Steps/s": ours, "Stable-Baselines3": peer, "Ratio": ours / peer}
            cells = {name: Repeated(values.tolist()) for name, values in rates.items()}
            rows.append({"Training": work, "Cores": workers, **cells, "Target": target})
    show("Training DQN on Pong", rows)


def second_core() -> None:
    gains = Repeated([our_training(2) / our_training(1) for _ in range(2 * REPEATS + 1)])
    show("Steps with two cores, over steps with one", [{"Ratio": gains, "Target": 1.7}])


if __name__ == "__main__":
    run_named(peers, second_core)
