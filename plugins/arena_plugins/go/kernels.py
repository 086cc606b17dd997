"""The compiled searches that Go offers to agents, through `spec.kernels`."""

import arena
from arena_plugins.go.guided import GuidedGoSearch
from arena_plugins.go.searches import InformedSearch, PlainSearch

guided_search = GuidedGoSearch


def playout_search(seat: arena.Seat, plain: bool, resign: bool) -> PlainSearch:
    return (PlainSearch if plain else InformedSearch)(seat, resign)
