"""Finds the installed plugins, and keeps going when one is broken."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cache
from importlib.metadata import EntryPoint, entry_points
from typing import Any, TypeVar

import pluggy

from arena import hooks
from arena.agent import Agent
from arena.errors import UsageError, describe, did_you_mean
from arena.game import Game

T = TypeVar("T")


@dataclass
class Plugin:
    """One entry point of the group `arena`, and what it gave."""

    entry_point: EntryPoint
    games: list[str] = field(default_factory=list)
    agents: list[str] = field(default_factory=list)
    errors: list[str] = field(default_factory=list)


class Registry:
    """The games and agents of some entry points."""

    def __init__(self, points: Iterable[EntryPoint]) -> None:
        self.games: dict[str, type[Game]] = {}
        """By name, and by the name of each preset."""
        self.agents: dict[str, type[Agent]] = {}
        self.plugins: list[Plugin] = []
        for point in sorted(points, key=lambda point: point.value):
            plugin = Plugin(point)
            self.plugins.append(plugin)
            try:
                self._load(plugin)
            except (Exception, SystemExit) as error:
                plugin.errors.append(describe(error))

    def game(self, name: str) -> type[Game]:
        """The game with this name or preset."""
        return self._find("game", name, self.games)

    def agent(self, name: str) -> type[Agent]:
        """The agent with this name."""
        return self._find("agent", name, self.agents)

    def holds(self, plugin: type) -> bool:
        """Whether a class is an installed game or agent."""
        name = name_of(plugin).lower()
        return plugin in (self.games.get(name), self.agents.get(name))

    def unknown(self, kind: str, name: str, known: Iterable[str]) -> UsageError:
        """The error for a name that is none of those known."""
        message = f"there is no {kind} '{name:.80}'. {did_you_mean(name, known)}"
        if any(plugin.errors for plugin in self.plugins):
            message += " A plugin failed to load: see `arena plugins`."
        return UsageError(message)

    def _load(self, plugin: Plugin) -> None:
        # A manager for each plugin, so that a fault in one hook call cannot hide the others.
        manager = pluggy.PluginManager("arena")
        manager.add_hookspecs(hooks)
        manager.register(plugin.entry_point.load())
        manager.check_pending()
        for games in manager.hook.arena_games():
            for game in games:
                for name in (_checked_name(game, Game), *game.presets):
                    _claim(name, game, self.games, plugin.games, plugin)
        for agents in manager.hook.arena_agents():
            for agent in agents:
                _claim(_checked_name(agent, Agent), agent, self.agents, plugin.agents, plugin)

    def _find(self, kind: str, name: str, known: Mapping[str, T]) -> T:
        if name.lower() in known:
            return known[name.lower()]
        raise self.unknown(kind, name, known)


@cache
def registry() -> Registry:
    """What is installed."""
    return Registry(entry_points(group="arena"))


def name_of(plugin: type) -> str:
    """A class's own name; a subclass does not answer to its parent's."""
    return str(vars(plugin).get("name") or plugin.__name__)


def _checked_name(plugin: Any, base: type) -> str:
    if not (isinstance(plugin, type) and issubclass(plugin, base)):
        raise TypeError(f"{plugin!r} is not a subclass of arena.{base.__name__}")
    if not re.fullmatch(r"[\w.+-]+", name := name_of(plugin)):
        raise ValueError(f"the name {name!r} cannot be typed: use letters, digits and dashes")
    return name


def _claim(name: str, claimant: T, known: dict[str, T], own: list[str], plugin: Plugin) -> None:
    holder = known.setdefault(name.lower(), claimant)
    if holder is claimant:
        own.append(name)
    else:
        plugin.errors.append(f"the name '{name}' is taken by {holder.__module__}")
