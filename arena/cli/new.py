"""`arena new agent` and `arena new game`."""

from __future__ import annotations

from typing import Literal

import click

from arena.cli.help import CommandGroup
from arena.display.escaping import printable

_package = click.option(
    "--package", is_flag=True, help="Write an installable plugin with a test, in the folder NAME."
)


@click.group(cls=CommandGroup)
def new() -> None:
    """Write a starter file for an agent or a game of your own."""


@new.command()
@click.argument("name")
@click.option(
    "--game", metavar="GAME", help="Explain this game's actions and observations in the file."
)
@click.option(
    "--language",
    type=click.Choice(["python", "cpp", "java", "javascript"], case_sensitive=False),
    default="python",
    help="Write the agent in this language.  [default: python]",
)
@_package
def agent(name: str, game: str | None, language: str, package: bool) -> None:
    """Write a short working agent for you to edit, as NAME.py, .cpp, .java or .js."""
    _start("agent", name, game, package, language=language)


@new.command()
@click.argument("name")
@click.option(
    "--compiled",
    is_flag=True,
    help="Write a two-player board game whose rules are compiled, so that searches run far faster.",
)
@_package
def game(name: str, compiled: bool, package: bool) -> None:
    """Write NAME.py, a short working game for you to edit."""
    _start("game", name, None, package, compiled)


def _start(
    kind: Literal["agent", "game"],
    name: str,
    game: str | None,
    package: bool,
    compiled: bool = False,
    language: str = "python",
) -> None:
    from arena.entrants.scaffold import write_starter

    starter = write_starter(kind, name, game, package=package, compiled=compiled, language=language)
    for file in starter.files:
        click.echo(f"Wrote {file}")
    click.echo("\nNext:")
    for command in starter.commands.splitlines():
        click.echo(printable(f"  {command}"))
