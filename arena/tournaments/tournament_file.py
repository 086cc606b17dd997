"""Tournament files: TOML with the flags' names as keys."""

from __future__ import annotations

import os
import re
import tomllib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from datetime import date
from pathlib import Path
from typing import Any, Final

from arena import options, specs
from arena.display.tables import Format
from arena.entrants.agents import agent_parameters
from arena.entrants.entrant import Entrant, check_size
from arena.entrants.games import choose_game
from arena.entrants.patterns import expand_spec
from arena.entrants.registry import registry
from arena.entrants.sources import split_path
from arena.entrants.suites import expand_games
from arena.entrants.sweeps import expand_entrants
from arena.entrants.text_files import read_text
from arena.errors import UsageError, did_you_mean
from arena.matches.settings import Settings
from arena.standings.ratings import Rating
from arena.tournaments.entrant_loader import names_a_path
from arena.tournaments.execution import ExecutionOptions

_FLAGS: Final = {
    **options.parameters(Settings),
    **options.parameters(ExecutionOptions),
    **{
        name: options.Parameter(name, kind, None, options.Option())
        for name, kind in {"db": str, "roster": str, "rating": Rating, "format": Format}.items()
    },
}


def read_tournament_file(
    path: Path, more_flags: Mapping[str, options.Parameter] | None = None
) -> dict[str, Any]:
    """The arguments of `arena tournament` that a file gives, with its paths made absolute."""
    flags = {**_FLAGS, **(more_flags or {})}
    text = read_text(path, "tournament file")
    try:
        document = tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        hint = " In a path, write / for \\." if "\\" in text else ""
        raise UsageError(f"{path} is not valid TOML: {error}.{hint}") from None

    folder, arguments = Path(os.path.expanduser(path)).resolve().parent, {}
    for key, value in document.items():
        name = options.option_name(key)
        with _errors_with_line_number(path, text, key):
            if name in arguments:
                raise UsageError(f"{key} is given twice")
            arguments[name] = _read(name, value, folder, flags)
    if "format" in arguments:
        arguments["table_format"] = arguments.pop("format")
    return arguments


def _read(name: str, value: Any, folder: Path, flags: Mapping[str, options.Parameter]) -> Any:
    if name == "game":
        games = value if isinstance(value, list) and value else [value]
        named = expand_games([_spec_from(game, "the game", folder) for game in games], folder)
        return [choose_game(game, folder).spec_string for game in named]
    if name == "agents":
        if not isinstance(value, list) or not value:
            raise UsageError('agents must be a list, such as ["mcts", "bots/"]')
        check_size(len(value))
        entrants: list[Entrant] = []
        for agent in value:
            entrants += _entrants_with_error_note(agent, folder)
            check_size(len(entrants))
        return entrants
    if name not in flags:
        keys = ["game", "agents", *(flag.replace("_", "-") for flag in flags)]
        typed = name.replace("_", "-")
        raise UsageError(f"there is no key '{typed}'. {did_you_mean(typed, keys)}")
    if isinstance(value, date):  # TOML reads a date without quotes as one, and no flag does.
        value = value.isoformat()
    if isinstance(value, str) and flags[name].kind in (int, float, bool, int | None):
        raise UsageError(f"{name} must be {flags[name].expected}, not text in quotes")
    converted = flags[name].convert(value, folder)
    return str(folder / os.path.expanduser(converted)) if name in ("db", "roster") else converted


def _spec_from(value: Any, what: str, folder: Path) -> str:
    """Reads a game or an agent as a spec, from a string or from a table of `name` and options."""
    if isinstance(value, Mapping) and isinstance(value.get("name"), str):
        value = _with_options(
            value["name"], {k: v for k, v in value.items() if k != "name"}, folder
        )
    if not isinstance(value, str):
        raise UsageError(f"{what} must be text in quotes, or a table with a name and options")
    target = specs.parse(expand_spec(value, folder)[0])[0]
    if "\\" in target and not os.path.exists(folder / target):  # A path as Windows writes it.
        return value.replace("\\", "/", target.count("\\"))
    return value


def _with_options(spec: str, given: Mapping[str, Any], folder: Path) -> str:
    """A spec with more options. One that has braces cannot be parsed yet, so they are appended."""
    first = expand_spec(spec, folder)[0]
    target, own = specs.parse(first)
    if first == spec:
        return specs.format_spec(target, {**own, **given})
    return spec + specs.format_spec("", given).replace(":", "," if own else ":", 1)


def _entrants_with_error_note(agent: Any, folder: Path) -> list[Entrant]:
    try:
        spec = _spec_from(agent, "an agent", folder)
        return [_checked(entrant) for entrant in expand_entrants([spec], folder=folder)]
    except UsageError as error:
        error.add_note(str(agent.get("name") if isinstance(agent, Mapping) else agent))
        raise


def _checked(entrant: Entrant) -> Entrant:
    folder, target = entrant.folder, str(entrant.agent)
    if names_a_path(target, folder):
        split_path(target, folder)
    else:
        # Check the options now, while an error can still be given its line in the file.
        known = agent_parameters(registry().agent(target), entrant.options)
        options.convert(target, known, entrant.options, folder, facts=None)
    return entrant


@contextmanager
def _errors_with_line_number(path: Path, text: str, key: str) -> Iterator[None]:
    """Adds the file's name and the line of `key` to any usage error."""
    try:
        yield
    except UsageError as error:
        found = re.search(
            rf"""^[ \t\[]*["']?{re.escape(key)}["']?[ \t]*[=.\]]""", text, re.MULTILINE
        )
        place = found.start() if found else 0
        # A list may span lines. A note on the error says which of its items is at fault.
        for item in getattr(error, "__notes__", ()):
            place = max(place, text.find(item, place))
        line = text.count("\n", 0, place) + 1
        raise UsageError(f"{path}, line {line}: {error}") from None
