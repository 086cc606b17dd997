"""The Go Text Protocol (GTP): enters outside engines as agents, and serves agents as engines."""

import arena
from arena_plugins.gtp.agents import GnuGo, Gtp


@arena.hookimpl
def arena_agents() -> list[type[arena.Agent]]:
    return [Gtp, GnuGo]
