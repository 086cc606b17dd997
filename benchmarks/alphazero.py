"""Positions a second on one core: the bare network, a match's search, self-play, and KataGo.

KataGo is timed if KATAGO holds its command line, as in docs/gtp.md but with no limit on visits.
"""

import os
import time
from itertools import cycle

import numpy as np
import torch

import arena
from arena_plugins.alphazero.evaluator import Evaluator, Predictor
from arena_plugins.alphazero.player import BATCH
from arena_plugins.alphazero.recipes import Recipe
from arena_plugins.alphazero.selfplay import SelfPlay

KATAGO_VISITS = 600


def rate(run, seconds):
    """`run` returns how many positions it evaluated."""
    count, start = 0, time.process_time()
    while time.process_time() < start + seconds:
        count += run()
    return count / (time.process_time() - start)


def beside_bare(run, network, planes):
    """The rates of `run` and of the network alone, taken in turns so that noise hits both."""
    evaluate = Evaluator(network.layout, Predictor(network), np.random.default_rng(0))
    rounds = [(rate(run, 0.6), rate(lambda: len(evaluate(planes)[1]), 0.3)) for _ in range(7)]
    return np.mean(rounds[1:], 0)


def positions(game, moves):
    """The first positions of a game that the agent plays against itself."""
    state, agent, states = game.new_state(), arena.make_agent("alphazero", game), []
    for _ in range(moves):
        states.append(state.copy())
        state.step([agent.act(arena.View.of(state, state.to_move[0]))] * 2)
    return states


def katago(game):
    command = f"{os.environ['KATAGO']} -override-config maxVisits={KATAGO_VISITS}"
    agent = arena.make_agent(f"gtp:command='{command}'", game)
    start = time.monotonic()
    agent.act(arena.View.of(game.new_state(), 0))
    seconds = time.monotonic() - start
    agent.close()
    return KATAGO_VISITS / seconds


def main() -> None:
    torch.set_num_threads(1)
    game = arena.make_game("go9")
    agent = arena.make_agent("alphazero:seconds=0.2,resign=false", game)
    network, states = agent.player.network, positions(game, 40)
    planes = np.array([state.observe(state.to_move[0]) for state in states] * 4)
    turns = cycle(states[::2])

    def move():
        before = agent.player.evaluate.positions
        agent.act(arena.View.of(next(turns), 0))
        return agent.player.evaluate.positions - before

    self_play, weights = (
        SelfPlay(
            game, network.layout, Recipe(blocks=network.blocks, channels=network.channels), [0]
        ),
        network.arrays(),
    )
    self_play.play(weights, 2000)
    search = beside_bare(move, network, planes[:BATCH])
    playing = beside_bare(lambda: self_play.play(weights, 480).evaluations, network, planes[:128])

    parameters = sum(weight.numel() for weight in network.parameters())
    print(f"{network.blocks} blocks of {network.channels} channels, {parameters:,} parameters")
    print("                  Positions/s  Bare network  Ratio  Target")
    for name, (ours, bare), target in (("Search", search, 0.8), ("Self-play", playing, 0.7)):
        print(f"{name:17} {ours:11,.0f} {bare:13,.0f} {ours / bare:6.0%} {target:7.0%}")
    if "KATAGO" in os.environ:
        peer = katago(game)
        print(f"KataGo: {peer:,.0f} visits/s; the search has {search[0] / peer:.0f} times as many")


if __name__ == "__main__":
    main()
