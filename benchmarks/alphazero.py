"""Positions a second on one core: the bare network, a match's search, self-play, and KataGo.

KataGo is timed if KATAGO holds its command line, as in docs/how-to/go-engine.md but with no limit
on visits.
"""

import os
import time
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from itertools import cycle
from multiprocessing import get_context
from unittest.mock import patch

import numpy as np
import torch

import arena
from arena_plugins.alphazero.evaluator import Inputs, LeafEvaluator, Predictor
from arena_plugins.alphazero.mix import Board
from arena_plugins.alphazero.player import BATCH
from arena_plugins.alphazero.recipes import AlphaZeroRecipe
from arena_plugins.alphazero.selfplay import SelfPlayActor
from benchmarks.shared.timing import rate, show

KATAGO_VISITS = 600
TURNS = 30
OLDER_PROCESSORS = {"AVX2": ("haswell", "AVX2"), "AVX-VNNI": ("alderlake", "AVX2_VNNI")}
"""Each instruction set's name in LLVM and in oneDNN."""


def beside_bare(run, evaluator, network, planes):
    """The rates of `run` and of the network alone, taken in turns so that noise hits both."""
    rng = np.random.default_rng(0)
    search = network.layout.search(rng, batch=len(planes))
    bare = LeafEvaluator(network.layout, Predictor(network), search, rng)

    def evaluated(by, call):
        while True:
            before = by.positions
            call()
            yield by.positions - before

    ours, alone = evaluated(evaluator, run), evaluated(bare, lambda: bare(planes))
    return np.mean([(rate(ours, 0.6), rate(alone, 0.3)) for _ in range(7)][1:], 0)


def positions(game, moves, simulations=100):
    """The first positions of a game that the agent plays against itself."""
    agent = arena.make_agent(f"alphazero:resign=false,simulations={simulations}", game)
    state, states = game.new_state(), []
    for _ in range(moves):
        states.append(state.copy())
        state.step([agent.act(arena.View.of(state, state.to_move[0]))] * 2)
    return states


def precisions():
    """The bare network in the processor's integers and in float32, by processor time."""
    for size, batch in ((9, BATCH), (13, 16), (19, 8)):
        game = arena.make_game(f"go{size}")
        network = arena.make_agent("alphazero", game).player.network
        planes = np.array(
            [state.observe(state.to_move[0]) for state in positions(game, 2 * batch, 1)]
        )
        inputs = Inputs(planes[::2].transpose(0, 2, 3, 1).astype(np.uint8), np.zeros(batch, "f4"))
        integers = Predictor(network)
        network.layout = replace(network.layout, binary=False)  # Such planes stay in float32.
        seconds = {integers: 0.0, Predictor(network): 0.0}
        values = [predict(inputs)[1] for predict in seconds]
        for predict in [*seconds] * TURNS:
            start = time.process_time()
            predict(inputs)
            seconds[predict] += time.process_time() - start
        ours, floats = (TURNS * batch / spent for spent in seconds.values())
        yield {
            "Board": f"{size}x{size}",
            "Integers": ours,
            "Float32": floats,
            "Ratio": ours / floats,
            "Mean error of a value": float(np.abs(values[0] - values[1]).mean()),
        }


def precisions_without_avx512():
    torch.set_num_threads(1)
    with patch("arena_plugins.alphazero.evaluator.has_quick_int8", return_value=False):
        return list(precisions())


def precisions_held_to(llvm, onednn):
    """`precisions` in a process whose compilers may use only an older processor's instructions."""
    limits = {
        "NUMBA_CPU_NAME": llvm,
        "NUMBA_CPU_FEATURES": "",
        "ONEDNN_MAX_CPU_ISA": onednn,
        "MKL_ENABLE_INSTRUCTIONS": "AVX2",
        "ATEN_CPU_CAPABILITY": "avx2",
    }
    with patch.dict(os.environ, limits), ProcessPoolExecutor(1, get_context("spawn")) as process:
        return process.submit(precisions_without_avx512).result()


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
    recipe, weights = (
        AlphaZeroRecipe(blocks=network.blocks, channels=network.channels),
        network.arrays(),
    )
    self_play = SelfPlayActor([Board(network.layout, [game])], recipe, [0])
    self_play.play(weights, 2000)

    def move():
        agent.act(arena.View.of(next(turns), 0))

    search = beside_bare(move, agent.player.evaluate, network, planes[:BATCH])
    playing = beside_bare(
        lambda: self_play.play(weights, 480), self_play.boards[0].evaluate, network, planes[:128]
    )
    rows = [
        {
            "Work": work,
            "Positions/s": ours,
            "Bare network": bare,
            "Ratio": ours / bare,
            "Target": target,
        }
        for work, (ours, bare), target in (("Search", search, 0.8), ("Self-play", playing, 0.7))
    ]
    if "KATAGO" in os.environ:
        rows.append({"Work": "KataGo's visits", "Positions/s": katago(game)})
    parameters = sum(weight.numel() for weight in network.parameters())
    show(f"{network.blocks} blocks of {network.channels} channels, {parameters:,} parameters", rows)
    show("Positions a second in the bare network", list(precisions()))
    capabilities = torch.cpu.get_capabilities()
    if capabilities.get("avx512_vnni") and capabilities.get("avx_vnni"):
        for name, limits in OLDER_PROCESSORS.items():
            show(f"The same, held to {name}", precisions_held_to(*limits))


if __name__ == "__main__":
    main()
