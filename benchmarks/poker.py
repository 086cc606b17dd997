"""How near CFR+ comes to an equilibrium, as OpenSpiel judges it. `wide` has its speed."""

from open_spiel.python.algorithms.expected_game_score import policy_value
from open_spiel.python.algorithms.exploitability import exploitability

import arena
from arena_plugins.poker import cfr
from benchmarks.shared.openspiel_peers import their_game
from tests.plugins.poker.test_cfr import as_openspiel_policy, kuhn_observation, tensor

GAMES = ("kuhn-poker", "openspiel:id=leduc_poker")
ITERATIONS = 1_000
AGENT = f"cfr:iterations={ITERATIONS}"


def solve(game: str) -> None:
    """From nothing, the game's tree included."""
    cfr._sequence_form.cache_clear()
    cfr._solution.cache_clear()
    arena.make_agent(AGENT, game)


def main() -> None:
    for name, observe in zip(GAMES, (kuhn_observation, tensor), strict=True):
        game = their_game(arena.make_game(name))
        table = as_openspiel_policy(AGENT, name, game, observe)
        value = policy_value(game.new_initial_state(), [table, table])[0]
        print(
            f"{name}, {ITERATIONS:,} iterations: value {value:.6f}, "
            f"exploitability {exploitability(game, table):.6f} (target 0.001)"
        )


if __name__ == "__main__":
    main()
