"""The pluggy hooks through which every game, agent and extra command arrives."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING

import pluggy

if TYPE_CHECKING:
    import click

    from arena.agent import Agent
    from arena.game import Game

hookspec = pluggy.HookspecMarker("arena")
hookimpl = pluggy.HookimplMarker("arena")


@hookspec
def arena_games() -> Iterable[type[Game]]:
    """The plugin's games."""
    return ()


@hookspec
def arena_agents() -> Iterable[type[Agent]]:
    """The plugin's agents."""
    return ()


@hookspec
def arena_commands() -> Iterable[click.Command]:
    """Commands that the plugin adds to `arena`."""
    return ()
