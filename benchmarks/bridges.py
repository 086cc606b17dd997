"""Go as a PettingZoo environment beside PettingZoo's own, and how many OpenSpiel games play.

`wide` times the other bridges. Name a part to run only it: python -m benchmarks.bridges sweep
"""

from collections import Counter

import open_spiel.python.games  # noqa: F401
import pettingzoo
import pyspiel

import arena
from arena_plugins.bridges.pettingzoo_env import TurnEnv
from benchmarks.shared.peers import pettingzoo_loop
from benchmarks.shared.timing import rate, run_named


def environment() -> None:
    environments = TurnEnv("go9"), pettingzoo.make("aec", "classic/go", board_size=9)
    ours, theirs = (rate(pettingzoo_loop(env)) for env in environments)
    print(
        f"9x9 Go environment steps: {ours:,.0f}/s, PettingZoo's Go {theirs:,.0f}/s, "
        f"{ours / theirs:.1f}x (target 2x)"
    )


def sweep() -> None:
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
    run_named(environment, sweep)


if __name__ == "__main__":
    main()
