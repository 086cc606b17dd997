"""`arena games`, `arena agents` and `arena plugins`: what is installed."""

from __future__ import annotations

import inspect
import re
import textwrap
from collections.abc import Mapping, Sequence
from importlib.metadata import distribution
from typing import Any

import click

from arena import options, specs
from arena.agent import Agent
from arena.cli import flags
from arena.cli.plugin_commands import BrokenCommand, added_commands, load_command
from arena.display.escaping import printable, printable_lines
from arena.display.output import print_table, print_tables
from arena.display.tables import Column, Table
from arena.entrants.agents import agent_parameters
from arena.entrants.registry import Plugin, name_of, registry
from arena.errors import ArenaError
from arena.game import GameSpec

_MAX_WIDTH = 100
_LISTING = [Column("Name", "name"), Column("Description", "about")]
_FACT_NAMES = {
    "actions": "Number of actions",
    "score_range": "Lowest and highest score in a round",
    "ranking": "Ranked by",
    "searchable": "Agents may search copies of the state",
    "default_move_time": "Default seconds for a move",
}
_OPTION_COLUMNS = [
    Column("Option", "option"),
    Column("Default", "default"),
    Column("Allowed values", "takes"),
    Column("Description", "about"),
]


@click.command()
@click.argument("name", required=False)
@flags.table_format
def games(name: str | None, table_format: str) -> None:
    """List the games, or describe the actions, observations and options of the game NAME."""
    if name is None:
        rows = [
            _listed(key, game, options.parameters(game), game.presets.get(key, {}))
            for key, game in sorted(registry().games.items())
        ]
        _print_listing("games", rows, table_format)
        return
    target = specs.parse(name)[0].lower()
    facts = _game_facts(name)
    if target in registry().games or not facts:
        plugin = registry().game(target)
    else:
        from arena.entrants.games import make_game

        plugin = type(make_game(name))
    known = options.parameters(plugin)
    if facts.pop("takes_random_opening", False):
        from arena.entrants.games import game_parameters

        known = game_parameters(plugin)
    _describe(name, plugin, known, plugin.presets.get(target, {}), facts, table_format)


@click.command()
@click.argument("name", required=False)
@click.option("--game", metavar="GAME", help="List only the agents that can play this game.")
@flags.table_format
def agents(name: str | None, game: str | None, table_format: str) -> None:
    """List the agents, or describe the options of the agent NAME."""
    if name is not None:
        agent = registry().agent(name)
        _describe(name, agent, agent_parameters(agent), {}, {}, table_format)
        return
    listed = sorted(registry().agents.items())
    if game is not None:
        from arena.entrants.games import make_game

        spec = make_game(game).spec
        listed = [(key, agent) for key, agent in listed if _may_play(agent, spec)]
    rows = [_listed(key, agent, agent_parameters(agent), {}) for key, agent in listed]
    _print_listing("agents", rows, table_format)


@click.command()
@flags.table_format
def plugins(table_format: str) -> None:
    """List the plugins, schedules and added commands, and why any failed to load."""
    from arena.standings.installed_schedules import built_in_plugin, installed_schedules

    installed_schedules()  # Looking them up fills in each plugin's schedules and their errors.
    rows = [
        _plugin_row(each.entry_point.name, each)
        for each in (*registry().plugins, built_in_plugin())
    ]
    for name, point in sorted(added_commands().items()):
        command = load_command(point)
        errors = [command.cause] if isinstance(command, BrokenCommand) else []
        rows.append(_plugin_row(f"arena {name}", Plugin(point, errors=errors)))
    columns = [
        Column("Plugin", "plugin"),
        Column("Package", lambda row: f"{row['package']} {row['version']}"),
        Column("Games", lambda row: ", ".join(row["games"])),
        Column("Agents", lambda row: ", ".join(row["agents"])),
        Column("Schedules", lambda row: ", ".join(row["schedules"])),
    ]
    if any(row["error"] for row in rows):
        columns.append(Column("Failed to load", "error"))
    print_table(Table(columns, rows), table_format)


def _plugin_row(name: str, plugin: Plugin) -> dict[str, Any]:
    package = plugin.entry_point.dist or distribution("arena-tournament")
    return {
        "plugin": name,
        "package": package.name,
        "version": package.version,
        "games": plugin.games,
        "agents": plugin.agents,
        "schedules": plugin.schedules,
        "error": "; ".join(plugin.errors) or None,
    }


def _print_listing(command: str, rows: Sequence[Mapping[str, Any]], table_format: str) -> None:
    notes = [] if table_format == "csv" else [f"`arena {command} NAME` lists the options of one."]
    print_table(Table(_LISTING, rows, notes=notes), table_format)


def _listed(
    name: str, plugin: type, known: Mapping[str, options.Parameter], preset: Mapping[str, Any]
) -> dict[str, Any]:
    about = (inspect.getdoc(plugin) or "").partition("\n\n")[0].replace("\n", " ")
    if preset:
        about = f"Short for {specs.format_spec(name_of(plugin), preset)}."
    return {"name": name, "about": about, "options": _defaults(known, preset)}


def _defaults(known: Mapping[str, options.Parameter], preset: Mapping[str, Any]) -> dict[str, str]:
    values = options.with_defaults(known, preset)
    return {
        key: "(required)" if value is options.REQUIRED else specs.format_value(value)
        for key, value in values.items()
    }


def _describe(
    name: str,
    plugin: type,
    known: Mapping[str, options.Parameter],
    preset: Mapping[str, Any],
    facts: Mapping[str, Any],
    table_format: str,
) -> None:
    about, defaults = inspect.getdoc(plugin) or "", _defaults(known, preset)
    rows = [
        {"option": key, "default": defaults[key], "takes": p.expected, "about": p.option.help}
        for key, p in known.items()
    ]
    notes = [_fact_line(key, value) for key, value in facts.items()]
    if table_format == "table":
        click.echo(_as_manual_page(f"{name}: {about}", rows, notes))
        return
    if table_format == "markdown":
        click.echo(printable_lines(f"{name}: {about}") + "\n")
    document = {"name": name, "about": about, "options": rows, **facts}
    print_tables([Table(_OPTION_COLUMNS, rows, notes=notes)], table_format, document)


def _fact_line(key: str, value: Any) -> str:
    if isinstance(value, bool):
        value = "yes" if value else "no"
    elif isinstance(value, list):
        value = "; ".join(value)
    elif value is None:
        value = "unbounded"
    return f"{_FACT_NAMES.get(key, key.replace('_', ' ').capitalize())}: {value}"


def _as_manual_page(about: str, rows: Sequence[Mapping[str, str]], facts: Sequence[str]) -> str:
    """Lays a description out like `--help`, wrapped at spaces to the terminal's width."""
    page = click.HelpFormatter(max_width=_MAX_WIDTH)
    for paragraph in printable_lines(about).split("\n\n"):
        page.write_paragraph()
        # An indented line is a row of a list, so it keeps its own line and wraps in its column.
        for part in re.split(r"\n(?= )", paragraph):
            first_column = re.match(r" +(.*?  +)?", part)
            indent = " " * first_column.end() if first_column else ""
            page.write(textwrap.fill(part, page.width, subsequent_indent=indent))
            page.write("\n")
    if rows:
        with page.section("Options"):
            page.write_dl([_option_entry(row) for row in rows])
    else:
        page.write("\nIt has no options.\n")
    if facts:
        with page.section("Facts"):
            for fact in facts:
                page.write_text(printable(fact))
    return page.getvalue().rstrip()


def _option_entry(row: Mapping[str, str]) -> tuple[str, str]:
    default = "required" if row["default"] == "(required)" else f"default: {row['default']}"
    sentence = f"{row['about'].rstrip('.')}. " if row["about"] else ""
    return printable(row["option"]), printable(f"{sentence}[{row['takes']}; {default}]")


def _game_facts(name: str) -> dict[str, Any]:
    """A game's public facts and defaults. Empty if it needs an option or a missing library."""
    from arena.entrants.games import make_game
    from arena.matches.openings import takes_random_opening

    try:
        game = make_game(name)
    except ArenaError:
        if name.lower() not in registry().games:
            raise
        return {}
    shown = ("players", "actions", "observation_shape", "score_range", "ranking", "searchable")
    return {key: getattr(game.spec, key) for key in shown} | {
        "default_agents": list(game.default_agents),
        "default_rounds": game.default_rounds,
        "default_repetitions": game.default_repetitions,
        "default_move_time": game.default_move_time,
        "takes_random_opening": takes_random_opening(game.spec),
    }


def _may_play(agent: type[Agent], game: GameSpec) -> bool:
    known = agent_parameters(agent).items()
    defaults = {key: p.default for key, p in known if p.default is not options.REQUIRED}
    try:
        return not agent.refusal(game, defaults)
    except ArenaError:
        return False
    except KeyError:  # It accepted the game, and then looked up an option that has no default.
        return True
