"""What the bridges cost, beside each library's own way of doing the same work.

Name parts to run only those: python -m benchmarks.bridges gym sb3 axelrod environment sweep
"""

import sys
import tempfile
from collections import Counter
from pathlib import Path
from time import process_time

import numpy as np

import arena


def rate(work) -> float:
    """The best of three, in the units that `work` returns, a second."""
    rates = []
    for _ in range(3):
        start = process_time()
        rates.append(work() / (process_time() - start))
    return max(rates)


def compare(title: str, ours, peer_name: str, peer, target: str) -> None:
    mine, theirs = rate(ours), rate(peer)
    print(f"{title}: {mine:,.0f}/s, {peer_name} {theirs:,.0f}/s, {mine / theirs:.2f}x ({target})")


def gym() -> None:
    import gymnasium

    env, game = gymnasium.make("CartPole-v1"), arena.make_game("gym:id=CartPole-v1")

    def bare() -> int:
        steps = 0
        for seed in range(300):
            env.reset(seed=seed)
            steps += 1
            while not any(env.step(env.action_space.sample())[2:4]):
                steps += 1
        return steps

    def ours() -> int:
        return len(arena.play(game, ["random"], rounds=300).actions)

    compare("CartPole steps, random", ours, "Gymnasium's loop", bare, "the same environment runs")


def sb3() -> None:
    import stable_baselines3
    import torch
    from stable_baselines3.common.evaluation import evaluate_policy

    torch.set_num_threads(1)
    game = arena.make_game("gym:id=CartPole-v1")
    for algorithm in (stable_baselines3.PPO, stable_baselines3.DQN):
        model = algorithm("MlpPolicy", "CartPole-v1", seed=0)
        with tempfile.TemporaryDirectory() as folder:
            model.save(path := Path(folder, "model.zip"))
            agent = arena.make_agent(f"sb3:path={path}", game)

        def ours(agent=agent) -> int:
            return len(arena.play(game, [agent], rounds=50).actions)

        def theirs(model=model) -> int:
            return sum(evaluate_policy(model, model.env, 50, return_episode_rewards=True)[1])

        compare(
            f"CartPole steps, {algorithm.__name__}", ours, "evaluate_policy", theirs, "target 2x"
        )


def axelrod() -> None:
    import axelrod as library

    names, turns = ("Prober", "GTFT"), 20_000

    def ours() -> int:
        agents = [f"axelrod:strategy={name}" for name in names]
        return len(arena.play("prisoners-dilemma:noise=0.05", agents, turns).actions) // 2

    def theirs() -> int:
        match = library.Match([getattr(library, name)() for name in names], turns, noise=0.05)
        match.play()
        match.final_score()
        return turns

    compare("Noisy dilemma turns", ours, "axelrod.Match", theirs, "the same strategies run")


def environment() -> None:
    import pettingzoo

    from arena_plugins.bridges.pettingzoo_env import TurnEnv

    def random_games(env) -> int:
        rng, steps = np.random.default_rng(0), 0
        for seed in range(5):
            env.reset(seed=seed)
            for _ in env.agent_iter():
                seen, _, terminated, truncated, _ = env.last()
                legal = np.flatnonzero(seen["action_mask"])
                env.step(None if terminated or truncated else legal[rng.integers(len(legal))])
                steps += 1
        return steps

    ours, theirs = TurnEnv("go9"), pettingzoo.make("aec", "classic/go", board_size=9)
    compare(
        "9x9 Go environment steps",
        lambda: random_games(ours),
        "PettingZoo's Go",
        lambda: random_games(theirs),
        "target 2x",
    )


def sweep() -> None:
    import open_spiel.python.games  # noqa: F401
    import pyspiel

    counts: Counter[str] = Counter()
    for name in pyspiel.registered_names():
        try:
            game = arena.make_game("openspiel", id=name)
        except arena.UsageError as error:
            counts[f"refused: {str(error).replace(name, 'NAME')[:44]}"] += 1
        else:
            forfeit = arena.play(game, ["random"] * game.spec.players).forfeit
            counts["forfeited" if forfeit else "played to the end"] += 1
    print(f"OpenSpiel's {counts.total()} games:", *counts.most_common(), sep="\n  ")


def main() -> None:
    for part in (gym, sb3, axelrod, environment, sweep):
        if part.__name__ in sys.argv[1:] or not sys.argv[1:]:
            part()


if __name__ == "__main__":
    main()
