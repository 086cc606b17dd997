"""Flags that several commands share."""

from collections.abc import Callable, Collection, Mapping
from pathlib import Path
from typing import Any, Final, TypeVar, get_args

import click
from click.core import ParameterSource

from arena import options, specs
from arena.display.tables import FORMATS
from arena.matches.settings import Settings
from arena.tournaments.execution import ExecutionOptions

Function = TypeVar("Function", bound=Callable[..., Any])

_SETTINGS: Final = options.parameters(Settings)
_EXECUTION: Final = options.parameters(ExecutionOptions)

db = click.option(
    "--db",
    metavar="PATH",
    help="Use this database file.  [default: $ARENA_DB, or else leaderboards/arena.db]",
)
table_format = click.option(
    "--format",
    "table_format",
    type=click.Choice(FORMATS, case_sensitive=False),
    default="table",
    help="Print the result in this format.  [default: table]",
)
rating = click.option(
    "--rating",
    type=click.Choice(["trueskill", "online", "elo"], case_sensitive=False),
    default="trueskill",
    help="Choose how skill is rated: trueskill fits TrueSkill to all results at once, online "
    "updates it match by match, and elo fits Elo ratings.  [default: trueskill]",
)
pooled_game = click.option("--game", metavar="GAME", help="Combine every tournament of this game.")
tournament_or_latest = click.option(
    "--tournament", type=int, metavar="ID", help="Use this tournament.  [default: the latest]"
)
like = click.option(
    "--like",
    type=int,
    metavar="ID",
    help="Combine every tournament with the same game, rules and time limits as this one.",
)
plot = click.option(
    "--plot",
    type=click.Path(dir_okay=False, path_type=Path),
    help="Also save a figure in this .pdf, .svg or .png file.",
)
agents = click.option(
    "--agent",
    "agents",
    multiple=True,
    metavar="AGENT",
    help="Enter an agent, given as name[:key=value,...], a bot's file, or a folder or archive of "
    "submissions. Repeat the flag for each one. Braces and globs, in quotes, enter one for each "
    "value: 'mcts:simulations={100,400}'.",
)
roster = click.option(
    "--roster",
    metavar="FILE",
    help="A class list as CSV, with a column `name` and optionally `id`. Submissions are labelled "
    "with these names, and everyone on it gets a row with a status.",
)


def settings(without: Collection[str] = ()) -> Callable[[Function], Function]:
    """Adds a flag for each setting of a tournament, except those named."""
    return of_parameters({name: each for name, each in _SETTINGS.items() if name not in without})


def execution(command: Function) -> Function:
    """Adds the flags that say where matches run."""
    return of_parameters(_EXECUTION)(command)


def with_file(
    context: click.Context,
    file: Path | None,
    arguments: dict[str, Any],
    more_flags: Mapping[str, options.Parameter] | None = None,
) -> dict[str, Any]:
    """A command's arguments together with a tournament file's. Typed flags win, and agents add."""
    if file is None:
        return arguments
    from arena.tournaments.tournament_file import read_tournament_file

    typed = {
        key: value
        for key, value in arguments.items()
        if context.get_parameter_source(key) is not ParameterSource.DEFAULT
    }
    stated = read_tournament_file(file, more_flags)
    agents = [*stated.get("agents", ()), *arguments["agents"]]
    return arguments | stated | typed | {"agents": agents}


def of_parameters(parameters: Mapping[str, options.Parameter]) -> Callable[[Function], Function]:
    """Adds a flag for each of these parameters."""

    def add_flags(command: Function) -> Function:
        for parameter in reversed(list(parameters.values())):
            command = _flag(parameter)(command)
        return command

    return add_flags


def _flag(parameter: options.Parameter) -> Callable[[Function], Function]:
    """A flag that is None unless it is typed, so that the engine supplies the default."""
    name, help_text = f"--{parameter.name.replace('_', '-')}", parameter.option.help
    if parameter.kind is bool:
        return click.option(name, is_flag=True, help=help_text)
    if parameter.default not in (None, options.REQUIRED):
        help_text += f"  [default: {specs.format_value(parameter.default)}]"
    kind = next((k for k in (parameter.kind, *get_args(parameter.kind)) if k in (int, float)), str)
    return click.option(name, type=kind, help=help_text)
