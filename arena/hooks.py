"""The pluggy hooks through which every game, agent and schedule arrives."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING

import pluggy

if TYPE_CHECKING:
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
def arena_schedules() -> Iterable[type]:
    """The plugin's schedules, which are subclasses of `arena.Schedule`."""
    return ()
