"""The commands that packages add, through the entry-point group `arena.commands`.

They are apart from the plugins' hooks, so that help need not load every game and agent.
"""

from __future__ import annotations

from importlib.metadata import EntryPoint, entry_points

import click

from arena.errors import ArenaError, describe


def added_commands() -> dict[str, EntryPoint]:
    """By name."""
    return {point.name: point for point in entry_points(group="arena.commands")}


def load_command(point: EntryPoint) -> click.Command:
    """The command, or one that says why it failed to load."""
    try:
        if not isinstance(command := point.load(), click.Command):
            raise TypeError(f"{point.value} is not a click command")
    except (Exception, SystemExit) as error:
        return BrokenCommand(point.name, describe(error))
    return command


class BrokenCommand(click.Command):
    """Stands in for a command that failed to load, which must not spoil the help."""

    def __init__(self, name: str, cause: str) -> None:
        super().__init__(name, help="Failed to load: see `arena plugins`.")
        self.cause = cause

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        raise ArenaError(f"the command {self.name} failed to load: {self.cause}")
