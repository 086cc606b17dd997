"""The `arena` command. Each subcommand imports the engine only when it runs."""

from __future__ import annotations

import logging
import os
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from io import TextIOWrapper
from keyword import iskeyword
from typing import Final, NoReturn

import click

from arena.cli.help import CommandGroup
from arena.display.escaping import printable
from arena.display.notices import discard_output, say
from arena.errors import ArenaError, UsageError, describe, did_you_mean, with_notes

COMMANDS: Final = {
    "tournament": "arena.cli.tournament",
    "resume": "arena.cli.tournament",
    "play": "arena.cli.play",
    "compare": "arena.cli.compare",
    "import": "arena.cli.importing",
    "leaderboard": "arena.cli.leaderboard",
    "population": "arena.cli.population",
    "history": "arena.cli.history",
    "replay": "arena.cli.replay",
    "report": "arena.cli.report",
    "feedback": "arena.cli.feedback",
    "serve": "arena.cli.serve",
    "invite": "arena.cli.invite",
    "submit": "arena.cli.submit",
    "train": "arena.cli.train",
    "games": "arena.cli.catalogue",
    "agents": "arena.cli.catalogue",
    "plugins": "arena.cli.catalogue",
    "new": "arena.cli.new",
    "check": "arena.cli.check",
}
"""For each command's name, the module that defines it."""
_RATING_COMMANDS: Final = (
    "tournament",
    "resume",
    "compare",
    "import",
    "leaderboard",
    "population",
    "report",
    "feedback",
    "serve",
)


class _MainGroup(CommandGroup):
    """Loads the engine's and the plugins' commands on demand, and prints errors as one line."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        from arena.cli.plugin_commands import added_commands

        return [*COMMANDS, *sorted(added_commands().keys() - COMMANDS.keys())]

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command:
        if cmd_name in COMMANDS:
            function = f"{cmd_name}_" if iskeyword(cmd_name) else cmd_name
            command: click.Command = getattr(import_module(COMMANDS[cmd_name]), function)
            return command
        from arena.cli.plugin_commands import added_commands, load_command

        if point := added_commands().get(cmd_name):
            return load_command(point)
        hint = did_you_mean(cmd_name, self.list_commands(ctx))
        raise click.UsageError(f"there is no command '{printable(cmd_name)}'. {hint}", ctx)

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        if args and args[0] in _RATING_COMMANDS:
            # Ratings solve small matrices. On a busy machine, OpenBLAS's threads wait for each
            # other far longer than that work takes. This must precede NumPy's import.
            os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
        with _errors_as_one_line():  # --help prints during parsing, and printing can fail.
            return super().parse_args(ctx, args)

    def invoke(self, ctx: click.Context) -> None:
        with _errors_as_one_line():
            super().invoke(ctx)
            sys.stdout.flush()


@contextmanager
def _errors_as_one_line() -> Iterator[None]:
    try:
        yield
    except ArenaError as error:
        _fail(with_notes(f"Error: {error}", error), 2 if isinstance(error, UsageError) else 1)
    except KeyboardInterrupt as interrupt:
        _fail(with_notes("Interrupted", interrupt), 130)
    except BrokenPipeError:  # The reader, such as `head`, has closed the pipe.
        discard_output(sys.stdout)
        sys.exit(0)
    except (click.ClickException, click.exceptions.Exit, click.Abort):
        raise
    except Exception as error:
        if os.environ.get("ARENA_DEBUG"):
            raise
        if isinstance(error, OSError) and error.strerror:
            # A full disk, say, is no fault of the code, so no line of code is named.
            where = f": {error.filename}" if error.filename else ""
            _fail(f"Error: {error.strerror}{where}", 1)
        _fail(f"Error: {describe(error)}", 1)


class _StderrHandler(logging.Handler):
    """Prints the engine's log messages on standard error."""

    def emit(self, record: logging.LogRecord) -> None:
        say(record.getMessage())


def _fail(message: str, status: int) -> NoReturn:
    try:
        sys.stdout.flush()
    except OSError:
        discard_output(sys.stdout)
    say(message)
    sys.exit(status)


@click.group(cls=_MainGroup, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="arena-tournament", prog_name="arena")
def main() -> None:
    """Tournaments for game-playing and learning agents.

    Start with: arena tournament --game go9
    """
    log = logging.getLogger("arena")
    log.handlers, log.propagate = [_StderrHandler()], False
    log.setLevel(logging.INFO)
    if isinstance(sys.stdout, TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    # A shell makes its background jobs ignore SIGINT. Restore it, so that `kill -INT` stops us.
    signal.signal(signal.SIGINT, signal.default_int_handler)
