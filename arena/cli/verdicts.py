"""Prints whether a bot or a game passed its check, for `arena check` and `arena submit`."""

import click

from arena.display.escaping import printable


def show_verdict(passed: bool, text: str) -> None:
    """Prints `ok` or `FAILED` in colour, and the text beside it."""
    word, colour = ("ok", "green") if passed else ("FAILED", "red")
    click.echo(click.style(f"{word:8}", colour) + printable(text))


def show_source(line: str) -> None:
    """Prints the line of code that was at fault, if there is one."""
    if line:
        click.secho(printable(f"      {line:.200}"), dim=True)
