"""Simulations a second of `mcts` through the Agent interface, beside OpenSpiel's C++ MCTSBot.

Both get the same position and one core. Name parts to run only those: go, board_games,
plain_games, compilation.
"""

import os
import re
import sys
import time
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pyspiel

import arena
from arena_plugins.hex import Hex
from arena_plugins.hex.rules import RULES as HEX_RULES
from arena_plugins.search.guided import guided_search
from benchmarks.shared.openspiel_peers import mcts_bot, their_game
from benchmarks.shared.parts import run_named
from benchmarks.shared.timing import command_seconds, show

GO_CASES = [(9, 0, 13), (9, 30, None), (13, 0, None), (19, 0, 40), (19, 120, None)]
"""The board's size, the moves played, and the target."""
BOARD_CASES = [
    ("connect-four", 0, 10_000),
    ("connect-four", 0, 100_000),
    ("connect-four", 12, 1000),
    ("hex", 0, 10_000),
    ("hex", 40, 1000),
    ("hex:size=5", 0, 50_000),
    ("hex:size=19", 0, 2000),
    ("othello", 0, 2000),
    ("othello", 30, 5000),
    ("othello", 48, 200),
]
"""The game, the moves played, and the simulations for a move."""
TUTORIAL = Path(__file__).parents[1] / "docs/tutorials/compiled-game.md"


class HexWithoutPlayout(Hex):
    """Hex as a newcomer might leave it: it searches the board for a win after every move."""

    rules = HEX_RULES._replace(playout=None)


def position(game, moves):
    """A position from a quick game between two searches, and the actions that led to it."""
    state, actions = game.new_state(np.random.default_rng(0)), []
    agent = arena.make_agent("mcts:simulations=100,resign=false", game)
    for _ in range(moves):
        actions.append(agent.act(arena.View.of(state, state.to_move[0])))
        state.step([actions[-1]] * 2)
    return state, actions


def simulation_rate(search, simulations):
    """Times a short search, then one sized to take about a second."""
    for _ in range(2):
        run = search(simulations)
        start = time.process_time()
        run()
        speed = simulations / (time.process_time() - start)
        simulations = int(speed)
    return speed


def ours(game, state, plain):
    def search(simulations):
        seat = state.to_move[0]
        agent = arena.make_agent(f"mcts:plain={plain},simulations={simulations}", game, seat)
        return lambda: agent.act(arena.View.of(state, seat))

    return simulation_rate(search, 2000)


def their_position(theirs, actions):
    state = theirs.new_initial_state()
    for action in actions:
        state.apply_action(action)
    return state


def openspiel(game, actions):
    theirs = their_game(game)
    state = their_position(theirs, actions)
    return simulation_rate(
        lambda simulations: partial(mcts_bot(theirs, simulations).step, state), 100
    )


def guided_overhead(game, trees, batch, batches=200):
    """Microseconds for each leaf."""
    rng = np.random.default_rng(0)
    search = guided_search(game.spec, rng, trees=trees, batch=batch)
    for tree in range(trees):
        search.set_root(tree, game.new_state())
    logits, values = rng.normal(0, 2, (batch, game.spec.actions)), rng.uniform(-0.3, 0.3, batch)
    leaves, start = 0, time.process_time()
    for _ in range(batches):
        count = search.select(np.arange(batch) % trees)
        search.back_up(logits[:count], values[:count])
        leaves += count
    return 1e6 * (time.process_time() - start) / leaves


def go() -> None:
    """OpenSpiel's playouts also fill eyes, so they are longer."""
    rows = []
    for size, moves, target in GO_CASES:
        game = arena.make_game(f"go:size={size}")
        state, actions = position(game, moves)
        default, plain = (ours(game, state, plain) for plain in (False, True))
        peer = openspiel(game, actions)
        rows.append(
            {"Board": f"{size}x{size}", "Moves played": moves, "Default": default, "Plain": plain}
            | {"OpenSpiel": peer, "Plain over OpenSpiel": plain / peer, "Target": target}
        )
    show("Simulations a second in Go", rows)
    for trees, batch in ((1, 16), (64, 64)):
        cost = guided_overhead(arena.make_game("go9"), trees, batch)
        print(f"Guided search on 9x9, {trees} trees in batches of {batch}: {cost:.1f} µs a leaf")


def side_by_side(label, game, theirs, moves, simulations, target):
    """A row of both searches' rates, with the same number of simulations for each move."""
    state, actions = position(game, moves)
    seat = state.to_move[0]
    agent = arena.make_agent(f"mcts:plain=true,simulations={simulations}", game, seat)
    searches = [
        lambda: agent.act(arena.View.of(state, seat)),
        partial(mcts_bot(theirs, simulations).step, their_position(theirs, actions)),
    ]
    rates = []
    for search in searches:
        done, start = 0, time.process_time()
        while (seconds := time.process_time() - start) < 0.4:
            search()
            done += simulations
        rates.append(done / seconds)
    row = {"Game": label, "Moves played": moves, "Simulations": simulations}
    row |= {"arena": rates[0], "OpenSpiel": rates[1]}
    return row | {"Ratio": rates[0] / rates[1], "Target": target}


def board_games() -> None:
    games = {name: arena.make_game(name) for name, *_ in BOARD_CASES}
    rows = [
        side_by_side(name, games[name], their_game(games[name]), moves, simulations, 5)
        for name, moves, simulations in BOARD_CASES
    ]
    show("Plain UCT in the built-in board games, in simulations a second", rows)


def write_tutorial_game(folder):
    [code] = re.findall(r"```python\n(# gomoku.py.*?)```", TUTORIAL.read_text(), re.DOTALL)
    (path := Path(folder, "gomoku.py")).write_text(code)
    return path


def plain_games() -> None:
    """Games that are written with no thought for speed."""
    rows = []
    with TemporaryDirectory() as folder:
        path = str(write_tutorial_game(folder))
        for size, line, moves, simulations in [
            (9, 5, 0, 5000),
            (15, 5, 10, 2000),
            (6, 4, 0, 20_000),
        ]:
            game = arena.make_game(path, size=size, line=line)
            theirs = pyspiel.load_game("gomoku", {"size": size, "connect": line})
            label = f"gomoku.py:size={size},line={line}"
            rows.append(side_by_side(label, game, theirs, moves, simulations, 2))
    for size in (7, 11):
        game, label = HexWithoutPlayout(size), f"hex:size={size}, without its playout"
        rows.append(side_by_side(label, game, their_game(game), 0, 5000, None))
    show("Plain UCT in plainly written games, in simulations a second", rows)


def compilation() -> None:
    """Whole commands, each first with an empty cache and then again."""
    with TemporaryDirectory() as folder:
        warm_up = "import sys, arena; g = arena.make_game(sys.argv[1]); g.new_state(0); g.warm_up()"
        tournament = ["-m", "arena", "tournament", "--game", "go9", "--seed", 1]
        cases = [
            (
                "The tutorial's rules and both searches",
                ["-c", warm_up, write_tutorial_game(folder)],
                15,
            ),
            ("arena tournament --game go9", [*tournament, "--db", Path(folder, "arena.db")], 35),
        ]
        rows = []
        for number, (work, arguments, target) in enumerate(cases):
            os.environ["NUMBA_CACHE_DIR"] = str(Path(folder, f"cache-{number}"))
            cold, warm = (command_seconds(sys.executable, *arguments) for _ in range(2))
            rows.append({"Work": work, "Cold": cold, "Cached": warm, "Target, cold": target})
        del os.environ["NUMBA_CACHE_DIR"]
    show("Seconds", rows)


if __name__ == "__main__":
    run_named(go, board_games, plain_games, compilation)
