"""Other libraries doing our work in their own way. A unit is one seat's move, unless stated."""

import random
from collections.abc import Sequence
from itertools import count
from typing import Any

import numpy as np

from benchmarks.shared.timing import Work

AXELROD_NAMES = {
    "tit-for-tat": "TitForTat",
    "grim": "Grudger",
    "random": "Random",
    "generous-tit-for-tat": "GTFT",
    "win-stay-lose-shift": "WinStayLoseShift",
    "constant:action=0": "Cooperator",
    "constant:action=1": "Defector",
}


def axelrod_match(strategy: str, noise: float, turns: int = 2_000) -> Work:
    import axelrod

    while True:
        match = axelrod.Match([getattr(axelrod, strategy)() for _ in "ab"], turns, noise=noise)
        match.play()
        match.final_score()
        yield 2 * turns


def axelrod_tournament(agents: Sequence[str], turns: int, repetitions: int, noise: float) -> Work:
    """A round robin with its results, self-play included. A unit is a match."""
    import axelrod

    players = [getattr(axelrod, AXELROD_NAMES[agent])() for agent in agents]
    yield 0
    while True:
        options = {"turns": turns, "repetitions": repetitions, "noise": noise, "seed": 1}
        axelrod.Tournament(players, **options).play(progress_bar=False)
        yield repetitions * len(players) * (len(players) + 1) // 2


def trueskill_games(players: int) -> Work:
    """A unit is one game rated."""
    import trueskill

    ratings, rng = [trueskill.Rating()] * players, random.Random(1)
    while True:
        winner, loser = rng.sample(range(players), 2)
        ratings[winner], ratings[loser] = trueskill.rate_1vs1(ratings[winner], ratings[loser])
        yield 1


def random_opponents(rng: np.random.Generator, players: int, games: int):
    """Each game's first player and its second, who is never the same one."""
    first = rng.integers(players, size=games)
    return first, (first + rng.integers(1, players, size=games)) % players


def evalica_games(players: int, games: int) -> Work:
    """Its Rust solver fits the model of our Elo ratings. A unit is one game rated."""
    import evalica

    rng = np.random.default_rng(1)
    first, second = random_opponents(rng, players, games)
    winners = [(evalica.Winner.X, evalica.Winner.Y)[won] for won in rng.integers(2, size=games)]
    columns = first.tolist(), second.tolist(), winners
    while True:
        evalica.bradley_terry(*columns)
        yield games


def kaggle_steps(bot: str, steps: int = 1_000) -> Work:
    """A bot's file plays itself at rock-paper-scissors. A unit is a step of both."""
    from kaggle_environments import make

    game = make("rps", {"episodeSteps": steps + 1})
    yield 0
    while True:
        game.run([bot] * 2)
        assert len(game.steps) == steps + 1
        yield steps


def gymnasium_loop(name: str) -> Work:
    import gymnasium

    env = gymnasium.make(name)
    for seed in count():
        env.reset(seed=seed)
        steps = 1
        while not any(env.step(env.action_space.sample())[2:4]):
            steps += 1
        yield steps


def pettingzoo_loop(env: Any) -> Work:
    """Random play in any environment of turns."""
    choice = random.Random(1).choice
    for seed in count():
        env.reset(seed=seed)
        moves = 0
        for _ in env.agent_iter():
            seen, _, terminated, truncated, _ = env.last()
            is_over = terminated or truncated
            env.step(None if is_over else choice(seen["action_mask"].nonzero()[0].tolist()))
            moves += not is_over
        yield moves


def bare_emulator(rom: str) -> Work:
    """It only acts, and never reads the screen."""
    import ale_py

    ale_py.ALEInterface.setLoggerMode(ale_py.LoggerMode.Error)
    ale, choice = ale_py.ALEInterface(), random.Random(1).choice
    ale.setInt("frame_skip", 4)
    ale.loadROM(ale_py.roms.get_rom_path(rom))
    codes = ale.getMinimalActionSet()
    while True:
        ale.reset_game()
        while not ale.game_over():
            ale.act(choice(codes))
            yield 1


def grey_atari(rom: str, environments: int = 1) -> Any:
    """Four grey 84x84 frames, with less work than Stable-Baselines3's own wrappers do."""
    import ale_py
    import gymnasium
    from PIL import Image
    from stable_baselines3.common.vec_env import DummyVecEnv, VecFrameStack

    def shrink(screen):
        return np.asarray(Image.fromarray(screen).resize((84, 84), Image.BOX))[..., None]

    def make():
        env = gymnasium.make(f"ALE/{rom.title()}-v5", obs_type="grayscale")
        space = gymnasium.spaces.Box(0, 255, (84, 84, 1), np.uint8)
        return gymnasium.wrappers.TransformObservation(env, shrink, space)

    ale_py.ALEInterface.setLoggerMode(ale_py.LoggerMode.Error)
    return VecFrameStack(DummyVecEnv([make] * environments), 4)


def sb3_playing(model: Any) -> Work:
    seen = model.env.reset()
    while True:
        seen = model.env.step(model.predict(seen, deterministic=True)[0])[0]
        yield 1


def sb3_learning(model: Any) -> Work:
    """A unit is a step, once learning has begun."""
    model.learn(model.learning_starts + 32)
    yield 0
    while True:
        before = model.num_timesteps
        yield model.learn(128, reset_num_timesteps=False).num_timesteps - before
