"""Games whose rules are written in plain Python and run compiled.

docs/reference/compiled-games.md describes how to write one.

`rules` and `game` are what a game's author uses, and import no numba. `compiler` turns the rules'
functions into kernels, and `state` makes an `arena.State` from those. `uncompiled` runs the same
functions as Python, and `mistakes` words their errors. The searches are in `arena_plugins.search`.
"""

from arena_plugins.compiled.game import CompiledGame
from arena_plugins.compiled.rules import Position, Rules

__all__ = ["CompiledGame", "Position", "Rules"]
