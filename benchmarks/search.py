"""Simulations a second of `mcts` through the Agent interface, beside OpenSpiel's C++ MCTSBot.

Both get the same position and about a second of one core. OpenSpiel's playouts also fill eyes,
so they are longer. The last part is the overhead of a network-guided search, with no network.
"""

import time
from functools import partial

import numpy as np

import arena
from arena_plugins.search.guided import guided_search
from benchmarks.shared.openspiel_peers import mcts_bot, their_game
from benchmarks.shared.timing import show

CASES = [(9, 0, 13), (9, 30, None), (13, 0, None), (19, 0, 40), (19, 120, None)]
"""The board's size, the moves played, and the target."""


def position(game, moves):
    """A position from a quick game between two searches, and the actions that led to it."""
    state, actions = game.new_state(), []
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


def openspiel(game, actions):
    theirs = their_game(game)
    state = theirs.new_initial_state()
    for action in actions:
        state.apply_action(action)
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


def main() -> None:
    rows = []
    for size, moves, target in CASES:
        game = arena.make_game(f"go:size={size}")
        state, actions = position(game, moves)
        default, plain = (ours(game, state, plain) for plain in (False, True))
        peer = openspiel(game, actions)
        rows.append(
            {"Board": f"{size}x{size}", "Moves played": moves, "Default": default, "Plain": plain}
            | {"OpenSpiel": peer, "Plain over OpenSpiel": plain / peer, "Target": target}
        )
    show("Simulations a second", rows)
    for trees, batch in ((1, 16), (64, 64)):
        cost = guided_overhead(arena.make_game("go9"), trees, batch)
        print(f"Guided search on 9x9, {trees} trees in batches of {batch}: {cost:.1f} µs a leaf")


if __name__ == "__main__":
    main()
