"""`arena games`, `arena agents` and `arena plugins`: what is installed."""

from __future__ import annotations

import inspect
from collections.abc import Mapping, Sequence
from importlib.metadata import EntryPoint
from typing import Any

import click

from arena import options, specs
from arena.agent import Agent
from arena.cli import flags
from arena.cli.plugin_commands import BrokenCommand, added_commands, load_command
from arena.display.output import print_table, print_tables
from arena.display.tables import Column, Table, printable_lines
from arena.entrants.agents import agent_parameters
from arena.entrants.registry import name_of, registry
from arena.errors import ArenaError
from arena.game import GameSpec

_LISTING = [
    Column("Name", "name"),
    Column("Options", lambda row: ", ".join(row["options"])),
    Column("About", "about"),
]
_OPTIONS = [
    Column("Option", "option"),
    Column("Default", "default"),
    Column("Takes", "takes"),
    Column("About", "about"),
]


@click.command()
@click.argument("name", required=False)
@flags.table_format
def games(name: str | None, table_format: str) -> None:
    """List the games, or describe one's actions, observations and options."""
    if name is None:
        rows = [
            _listed(key, game, options.parameters(game), game.presets.get(key, {}))
            for key, game in sorted(registry().games.items())
        ]
        print_table(Table(_LISTING, rows), table_format)
        return
    target = specs.parse(name)[0].lower()
    facts = _game_facts(name)
    if target in registry().games or not facts:
        plugin = registry().game(target)
    else:
        from arena.entrants.games import make_game

        plugin = type(make_game(name))
    _describe(
        name,
        plugin,
        options.parameters(plugin),
        plugin.presets.get(target, {}),
        facts,
        table_format,
    )


@click.command()
@click.argument("name", required=False)
@click.option("--game", metavar="GAME", help="Only those that can play this game.")
@flags.table_format
def agents(name: str | None, game: str | None, table_format: str) -> None:
    """List the agents, or describe one's options."""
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
    print_table(Table(_LISTING, rows), table_format)


@click.command()
@flags.table_format
def plugins(table_format: str) -> None:
    """List the plugins and added commands, and why any failed to load."""
    rows = [
        _plugin_row(each.entry_point.name, each.entry_point, each.errors, each.games, each.agents)
        for each in registry().plugins
    ]
    for name, point in sorted(added_commands().items()):
        command = load_command(point)
        errors = [command.cause] if isinstance(command, BrokenCommand) else []
        rows.append(_plugin_row(f"arena {name}", point, errors))
    columns = [
        Column("Plugin", "plugin"),
        Column("Package", lambda row: f"{row['package']} {row['version']}"),
        Column("Games", lambda row: ", ".join(row["games"])),
        Column("Agents", lambda row: ", ".join(row["agents"])),
    ]
    if any(row["error"] for row in rows):
        columns.append(Column("Failed to load", "error"))
    print_table(Table(columns, rows), table_format)


def _plugin_row(
    name: str,
    point: EntryPoint,
    errors: Sequence[str],
    games: Sequence[str] = (),
    agents: Sequence[str] = (),
) -> dict[str, Any]:
    return {
        "plugin": name,
        "package": point.dist and point.dist.name,
        "version": point.dist and point.dist.version,
        "games": games,
        "agents": agents,
        "error": "; ".join(errors) or None,
    }


def _listed(
    name: str, plugin: type, known: Mapping[str, options.Parameter], preset: Mapping[str, Any]
) -> dict[str, Any]:
    about = (inspect.getdoc(plugin) or "").partition("\n\n")[0].replace("\n", " ")
    if preset:
        about = specs.format_spec(name_of(plugin), preset)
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
    if table_format in ("table", "markdown"):
        click.echo(printable_lines(f"{name}: {about}") + "\n")
    notes = [f"{key.replace('_', ' ').capitalize()}: {value}" for key, value in facts.items()]
    document = {"name": name, "about": about, "options": rows, **facts}
    print_tables([Table(_OPTIONS, rows, notes=notes)], table_format, document)


def _game_facts(name: str) -> dict[str, Any]:
    """A game's public facts and defaults; none if it needs options or an extra to be made."""
    from arena.entrants.games import make_game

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
    }


def _may_play(agent: type[Agent], game: GameSpec) -> bool:
    known = agent_parameters(agent).items()
    defaults = {key: p.default for key, p in known if p.default is not options.REQUIRED}
    try:
        return not agent.refusal(game, defaults)
    except ArenaError:
        return False
    except KeyError:  # It has accepted the game, and gone on to a required option.
        return True
