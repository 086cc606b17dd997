"""The searches that a compiled game offers to agents through `spec.kernels`."""

from importlib import import_module

import arena
from arena_plugins.compiled.loading import load_rules
from arena_plugins.search.compiled_guided import CompiledGuidedSearch
from arena_plugins.search.compiled_uct import CompiledSearch
from arena_plugins.search.guided import GuidedSettings

guided_search = CompiledGuidedSearch


def playout_search(seat: arena.Seat, plain: bool, resign: bool) -> CompiledSearch:
    """The search that `mcts` uses. It never resigns."""
    return CompiledSearch(seat, plain)


def warm_up(game: arena.GameSpec) -> None:
    """Compiles the searches that the game offers, or loads them from the cache."""
    searches = import_module(game.kernels)
    for plain in (False, True):
        searches.playout_search(arena.Seat(0, game), plain, False)
    if load_rules(game.compiled_rules).rules.planes:
        searches.guided_search(game, GuidedSettings()).root_table()
