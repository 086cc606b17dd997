"""DQN's training speed beside Stable-Baselines3, and scoring beside the bare emulator.

Name parts to run only those: python -m benchmarks.atari training scoring
"""

import sys
import time
from collections import defaultdict
from contextlib import closing

import ale_py
import gymnasium
import numpy as np
import stable_baselines3
import torch
from PIL import Image
from stable_baselines3.common.vec_env import DummyVecEnv, VecFrameStack

import arena
from arena.processes import usable_cores
from arena_plugins.dqn.agent import DQN

SECONDS = 4
WARMUP = 128
EPSILON = 0.01
REPLAY = 20_000


def our_training(workers: int, **options: object) -> float:
    """Steps a second once learning has begun."""
    game = arena.make_game("atari:rom=pong")
    options |= {"warmup": WARMUP, "replay": REPLAY, "exploration_steps": 0, "epsilon": EPSILON}
    training = arena.Training(game, "pong", 1, workers, "cpu")
    with closing(DQN.trainer(training, defaultdict(lambda: None, options))) as trainer:
        before, start = trainer.advance(0).steps, time.perf_counter()
        while time.perf_counter() < start + SECONDS:
            steps = trainer.advance(0).steps
        return (steps - before) / (time.perf_counter() - start)


def peer_pong() -> gymnasium.Env:
    """Grey 84x84 frames, with less work than Stable-Baselines3's own wrappers do."""
    return gymnasium.wrappers.TransformObservation(
        gymnasium.make("ALE/Pong-v5", obs_type="grayscale"),
        lambda screen: np.asarray(Image.fromarray(screen).resize((84, 84), Image.BOX))[..., None],
        gymnasium.spaces.Box(0, 255, (84, 84, 1), np.uint8),
    )


def peer_training(workers: int, environments: int) -> float:
    """Its defaults: the 2015 network, and a batch of 32 for every four steps."""
    torch.set_num_threads(workers)
    model = stable_baselines3.DQN(
        "CnnPolicy",
        VecFrameStack(DummyVecEnv([peer_pong] * environments), 4),
        buffer_size=REPLAY,
        learning_starts=WARMUP,
        train_freq=max(1, 4 // environments),
        gradient_steps=max(1, environments // 4),
        exploration_initial_eps=EPSILON,
        exploration_final_eps=EPSILON,
        device="cpu",
        seed=1,
    )
    before, start = model.learn(WARMUP + 32).num_timesteps, time.perf_counter()
    while time.perf_counter() < start + SECONDS:
        model.learn(128, reset_num_timesteps=False)
    return (model.num_timesteps - before) / (time.perf_counter() - start)


def report(name: str, ours: float, peer: float, target: str) -> None:
    print(f"  {name:32} {ours:6,.0f}  peer {peer:6,.0f}  {ours / peer:5.2f}x  (target {target})")


def training() -> None:
    for workers in sorted({1, usable_cores()}):
        print(f"Training on Pong with {workers} of the cores, in steps a second")
        default, batched = peer_training(workers, 1), peer_training(workers, 16)
        paper = our_training(workers, recipe="paper")
        report("same network, batch and ratio", paper, max(default, batched), "1.5x")
        report("each one's defaults", our_training(workers), default, "5x")


def scoring() -> None:
    print("Episodes with `random`, in steps a second; the peer only acts, and never looks")
    for rom in ("pong", "breakout", "seaquest"):
        game, ale = arena.make_game(f"atari:rom={rom}"), ale_py.ALEInterface()
        ale.setInt("frame_skip", 4)
        ale.loadROM(ale_py.roms.get_rom_path(rom))
        codes = ale.getMinimalActionSet()
        arena.play(game, ["random"])
        ours, bare = [], []
        for seed in range(9):
            start = time.perf_counter()
            record = arena.play(game, ["random"], seed=seed)
            ours.append(len(record.actions) / (time.perf_counter() - start))
            ale.reset_game()
            moves = iter(np.random.default_rng(seed).choice(codes, 27_000).tolist())
            start, first = time.perf_counter(), ale.getFrameNumber()
            while not ale.game_over():
                ale.act(next(moves))
            bare.append((ale.getFrameNumber() - first) / 4 / (time.perf_counter() - start))
        report(rom, np.median(ours), np.median(bare), "0.85x")


def main() -> None:
    ale_py.ALEInterface.setLoggerMode(ale_py.LoggerMode.Error)
    for part in (training, scoring):
        if part.__name__ in sys.argv[1:] or not {"training", "scoring"} & set(sys.argv):
            part()


if __name__ == "__main__":
    main()
