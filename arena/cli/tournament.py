"""`arena tournament` and `arena resume`."""

from __future__ import annotations

import os
import re
import shlex
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, Final

import click

import arena
from arena.cli import flags
from arena.display.output import print_result
from arena.errors import UsageError

_QUOTE_IT: Final = (
    "If that came from braces or a glob, put them in quotes, or the shell expands them"
)


class _TakesPatterns(click.Command):
    """A command that explains the stray arguments which an unquoted pattern leaves."""

    allow_extra_args = True

    def invoke(self, context: click.Context) -> Any:
        if context.args:
            raise UsageError(f"unexpected argument {context.args[0]!r:.80}. {_QUOTE_IT}")
        return super().invoke(context)


@click.command(cls=_TakesPatterns)
@click.argument("file", required=False, type=click.Path(path_type=Path))
@click.option(
    "--game",
    metavar="GAME",
    multiple=True,
    help="The game, as name[:key=value,...] or a .py file. `arena games` lists the names. "
    "Repeat the flag, or use braces or a glob, to play a suite of games.",
)
@flags.agents
@flags.roster
@flags.settings()
@flags.execution
@flags.rating
@flags.db
@flags.table_format
@click.pass_context
def tournament(context: click.Context, /, file: Path | None, **arguments: Any) -> None:
    """Play a tournament, store it and print the standings.

    The game supplies a default for every setting that you leave out, and for the entrants. FILE
    is a TOML file whose keys are the flags' names. A flag overrides the same key in the file,
    except that --agent adds to the file's entrants.
    """
    try:
        arguments = flags.with_file(context, file, arguments)
    except UsageError as error:
        if str(file).lower().endswith(".toml") or not (arguments["agents"] or arguments["game"]):
            raise
        raise UsageError(f"{str(error).rstrip('.')}. {_QUOTE_IT}") from None
    if not arguments["game"]:
        raise UsageError(
            "name a game with --game or in a tournament file; `arena games` lists them"
        )
    _play(arena.tournament, **arguments)


@click.command(cls=_TakesPatterns)
@click.argument("number", metavar="[ID]", required=False)
@flags.agents
@flags.roster
@click.option(
    "--drop", multiple=True, metavar="LABEL", help="Take an entrant out of the standings."
)
@click.option(
    "--repetitions", type=int, help="Extend the tournament to this many repetitions in total."
)
@click.option(
    "--budget",
    type=int,
    metavar="MATCHES",
    help="Raise the schedule's budget to this many matches in total.",
)
@click.option("--self-play", is_flag=True, help="Add each entrant's matches against itself.")
@flags.execution
@flags.rating
@flags.db
@flags.table_format
def resume(number: str | None, **arguments: Any) -> None:
    """Finish a tournament, or add entrants to it.

    Only the missing matches are played. Without ID, the latest tournament is resumed. If an
    entrant's files have changed, its new version replaces the old one and replays its matches.
    """
    if number is not None and not re.fullmatch(r"[0-9]{1,30}", number):
        advice = _advice(number, arguments["db"])
        if arguments["agents"] and not number.lower().endswith(".toml"):
            advice += f". {_QUOTE_IT}"
        raise UsageError(f"resume takes a tournament's number, not {number!r:.80}. {advice}")
    _play(arena.resume, tournament=None if number is None else int(number), **arguments)


def _advice(typed: str, db: str | None) -> str:
    """Says how to find a tournament's number, to a user who gave `resume` something else.

    If that was a tournament file, its game and database lead to the exact command.
    """
    from arena.entrants.suites import games_of
    from arena.store.database import open_database, resume_command
    from arena.store.tournaments import Tournaments
    from arena.tournaments.tournament_file import read_tournament_file

    stated = read_tournament_file(Path(typed)) if os.path.isfile(typed) else {}
    if "game" not in stated:
        return "`arena history` lists them"
    titles = [game.title for game in games_of(stated["game"])]
    name = titles[0] if len(titles) == 1 else "that suite"
    with open_database(db or stated.get("db")) as connection:
        if played := [t for t in Tournaments(connection).all() if t.conditions.title in titles]:
            command = resume_command(connection, played[-1].suite or played[-1].id)
            return f"For the latest tournament of {name}, run `{command}`"
    return f"No tournament of {name} has begun: run `arena tournament {shlex.quote(typed)}`"


def _play(run: Callable[..., Any], /, table_format: str, **arguments: Any) -> None:
    try:
        result = run(progress=True, **arguments)
    except arena.UnfinishedError as error:
        with suppress(BrokenPipeError):  # A closed pipe must not hide the real error.
            print_result(error.result, table_format)
        raise
    if isinstance(result, arena.Leaderboard) and result.schedule == "compare":
        result = arena.Comparison.of(result)
    print_result(result, table_format)
