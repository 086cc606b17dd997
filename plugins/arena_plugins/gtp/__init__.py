"""The Go Text Protocol, both ways: outside engines as agents, and our agents as engines."""

import arena
from arena_plugins.gtp.agents import GnuGo, Gtp


@arena.hookimpl
def arena_agents() -> list[type[arena.Agent]]:
    return [Gtp, GnuGo]
