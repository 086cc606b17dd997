"""Go as a PettingZoo environment beside PettingZoo's own, and an audit of OpenSpiel's games.

`wide` times the other bridges. Name a part to run only it: python -m benchmarks.bridges sweep
"""

import sys
from collections import Counter

import open_spiel.python.games  # noqa: F401
import pettingzoo
import pyspiel

import arena
from arena_plugins.bridges.pettingzoo_env import TurnEnv
from benchmarks.shared.openspiel_audit import audit
from benchmarks.shared.parts import run_named
from benchmarks.shared.peers import pettingzoo_loop
from benchmarks.shared.timing import rate

WRAPPED = (
    "add_noise(epsilon=0.1,seed=1,game=kuhn_poker())",
    "misere(game=negotiation())",
    "misere(game=python_hangman())",
    "misere(game=phantom_ttt())",
    "repeated_game(stage_game=matrix_rps(),num_repetitions=9)",
    "turn_based_simultaneous_game(game=goofspiel())",
    "zerosum(game=python_liars_poker())",
)


def environment() -> None:
    environments = TurnEnv("go9"), pettingzoo.make("aec", "classic/go", board_size=9)
    ours, theirs = (rate(pettingzoo_loop(env)) for env in environments)
    print(
        f"9x9 Go environment steps: {ours:,.0f}/s, PettingZoo's Go {theirs:,.0f}/s, "
        f"{ours / theirs:.1f}x (target 2x)"
    )


def sweep() -> None:
    """Audits every game, then each with a switch flipped, then some that wrap others."""
    kinds = pyspiel.registered_games()
    flipped = [
        f"{kind.short_name}({key}={not value})"
        for kind in kinds
        for key, value in kind.parameter_specification.items()
        if isinstance(value, bool) and kind.default_loadable and key != "ansi_color_output"
    ]
    is_sound = True
    for title, names in ("games", pyspiel.registered_names()), ("variants", [*flipped, *WRAPPED]):
        counts: Counter[str] = Counter()
        for name in names:
            try:
                faults = audit(name)
            except arena.UsageError as error:
                counts[f"refused: {str(error).replace(name, 'NAME')[:44]}"] += 1
            else:
                counts.update([f"{name}: {fault}" for fault in faults] or ["passed"])
                is_sound &= not faults
        print(f"{len(names)} {title}:", *counts.most_common(), sep="\n  ")
    if not is_sound:
        sys.exit("Some games have faults.")


if __name__ == "__main__":
    run_named(environment, sweep)
