"""The Go Text Protocol, both ways: outside engines as agents, and our agents as engines."""

import click

import arena
from arena_plugins.gtp.agents import GnuGo, Gtp
from arena_plugins.gtp.command import gtp


@arena.hookimpl
def arena_agents() -> list[type[arena.Agent]]:
    return [Gtp, GnuGo]


@arena.hookimpl
def arena_commands() -> list[click.Command]:
    return [gtp]
