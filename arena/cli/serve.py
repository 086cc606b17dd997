"""`arena serve`."""

from __future__ import annotations

import signal
from pathlib import Path
from typing import Any

import click

import arena
from arena import options
from arena.cli import flags
from arena.display.notices import say
from arena.errors import UsageError
from arena.matches.settings import SCHEDULE_SETTINGS
from arena.server.server_options import ServerOptions

_OPTIONS = options.parameters(ServerOptions)
_NOT_FOR_A_LADDER = ("repetitions", *SCHEDULE_SETTINGS)


@click.command()
@click.argument("file", required=False, type=click.Path(path_type=Path))
@click.option(
    "--game",
    metavar="GAME",
    multiple=True,
    help="The game, as name[:key=value,...] or a .py file. It is needed only the first time.",
)
@flags.agents
@flags.of_parameters(_OPTIONS)
@flags.settings(without=_NOT_FOR_A_LADDER)
@flags.execution
@flags.rating
@flags.db
@click.pass_context
def serve(context: click.Context, /, file: Path | None, **arguments: Any) -> None:
    """Run a live ladder that people upload bots to, watch and play against.

    Run again, it goes on with the database's ladder. The agents are the house bots, and --trust
    applies to them alone: uploads are always confined. FILE is a TOML file whose keys are the
    flags' names.
    """
    arguments = flags.with_file(context, file, arguments, _OPTIONS)
    for name in (*_NOT_FOR_A_LADDER, "roster", "table_format"):
        if arguments.pop(name, None) is not None:
            say(f"A ladder has no {name.removeprefix('table_')}, so that key is ignored.")
    games = arguments.pop("game")
    if len(games) > 1:
        raise UsageError("a ladder has one game")
    # A service manager's stop then closes the database as Ctrl-C does, and leaves it as one file.
    before = signal.signal(signal.SIGTERM, signal.default_int_handler)
    context.call_on_close(lambda: signal.signal(signal.SIGTERM, before))
    arena.serve(games[0] if games else None, **arguments)
