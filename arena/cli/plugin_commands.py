"""The commands that packages add, through the entry-point group `arena.commands`.

They do not use the plugins' hooks, so that `arena --help` need not load every game and agent.
"""

from __future__ import annotations

from importlib.metadata import EntryPoint, entry_points

import click

from arena.errors import ArenaError, describe


def added_commands() -> dict[str, EntryPoint]:
    """The entry point of each added command, by the command's name."""
    return {point.name: point for point in entry_points(group="arena.commands")}


def load_command(point: EntryPoint) -> click.Command:
    """Loads a command. If that fails, returns a stand-in that reports the cause."""
    try:
        if not isinstance(command := point.load(), click.Command):
            raise TypeError(f"{point.value} is not a click command")
    except (Exception, SystemExit) as error:
        return BrokenCommand(point.name, describe(error))
    return command


class BrokenCommand(click.Command):
    """Stands in for a command that failed to load, so that `arena --help` still works."""

    def __init__(self, name: str, cause: str) -> None:
        super().__init__(name, help="Failed to load: `arena plugins` shows why.")
        self.cause = cause

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        raise ArenaError(f"the command {self.name} failed to load: {self.cause}")
