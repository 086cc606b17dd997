"""Finds a schedule by name, among the built-in ones and those of the installed plugins."""

from __future__ import annotations

from functools import cache
from importlib.metadata import EntryPoint

from arena.entrants.registry import Plugin, Registry, registry
from arena.errors import UsageError
from arena.schedule import Schedule
from arena.store import StoredTournament


@cache
def built_in_plugin() -> Plugin:
    """The plugin that holds the built-in schedules.

    It is not among the package's entry points, since every command that names a game loads those.
    """
    return Registry([EntryPoint("schedules", "arena.tournaments.schedules", "arena")]).plugins[0]


@cache
def installed_schedules() -> dict[str, type[Schedule]]:
    """Every schedule, by its name in lower case. No plugin can replace a built-in one."""
    known = dict(_built_in_schedules())
    for plugin in registry().plugins:
        plugin.register_schedules(Schedule, known)
    return known


def find_schedule(name: str) -> type[Schedule]:
    """The schedule with this name. Other plugins are loaded only if it is not built in."""
    if found := _built_in_schedules().get(name) or installed_schedules().get(name):
        return found
    raise registry().unknown("schedule", name, installed_schedules())


def stored_schedule(tournament: StoredTournament) -> type[Schedule] | None:
    """A stored tournament's schedule, or None if its plugin is no longer installed."""
    try:
        return find_schedule(tournament.settings.schedule)
    except UsageError:
        return None


@cache
def _built_in_schedules() -> dict[str, type[Schedule]]:
    known: dict[str, type[Schedule]] = {}
    built_in_plugin().register_schedules(Schedule, known)
    return known
