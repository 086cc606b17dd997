"""CFR+ through the `cfr` agent, tree building included, beside OpenSpiel's C++ solver."""

from time import process_time

import pyspiel
from open_spiel.python.algorithms.expected_game_score import policy_value
from open_spiel.python.algorithms.exploitability import exploitability

import arena
from tests.plugins.poker.test_cfr import as_openspiel_policy, kuhn_observation, tensor

CASES = (
    ("kuhn-poker", "kuhn_poker", kuhn_observation, 1_000),
    ("openspiel:id=leduc_poker", "leduc_poker", tensor, 1_000),
)
PEER_SECONDS = 2


def peer_seconds(game, iterations: int) -> float:
    """From as many iterations as fit in a few seconds."""
    solver, start, done = pyspiel.CFRPlusSolver(game), process_time(), 0
    while done < iterations and process_time() - start < PEER_SECONDS:
        solver.evaluate_and_update_policy()
        done += 1
    return (process_time() - start) * iterations / done


def main() -> None:
    arena.make_agent("cfr:iterations=1", "openspiel:id=matrix_rps")  # Loads the kernels.
    for ours, name, observe, iterations in CASES:
        game, agent = pyspiel.load_game(name), f"cfr:iterations={iterations}"
        start = process_time()
        arena.make_agent(agent, ours)
        seconds, peer = process_time() - start, peer_seconds(game, iterations)
        table = as_openspiel_policy(agent, ours, game, observe)
        value = policy_value(game.new_initial_state(), [table, table])[0]
        print(
            f"{ours}, {iterations:,} iterations: {seconds:.4f} s, OpenSpiel {peer:.3f} s, "
            f"{peer / seconds:.0f}x (target 2x); value {value:.6f}, "
            f"exploitability {exploitability(game, table):.6f} (target 0.001)"
        )


if __name__ == "__main__":
    main()
