"""Writes the two pages of the reference that come from the code: `make docs`."""

import inspect
import json
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from pathlib import Path
from typing import Any

import click
from click.testing import CliRunner

from arena.cli import main
from arena.entrants.registry import registry

REFERENCE = Path(__file__).with_name("reference")
NOTICE = "<!-- `make docs` writes this page from the code. -->"

Row = tuple[str, ...]


class Tables:
    """A page's tables. A row that an earlier table has becomes a link to that one."""

    def __init__(self, *header: str) -> None:
        self._header = header
        self._first_seen: dict[Row, str] = {}

    def under(self, heading: str, rows: Iterable[Row]) -> Iterator[str]:
        """Yields the paragraphs that give the rows of one section."""
        homes = {row: self._first_seen.setdefault(row, heading) for row in rows}
        if new := [row for row, home in homes.items() if home == heading]:
            yield "\n".join(map(table_line, [self._header, ["---"] * len(self._header), *new]))
        repeated = sorted((row for row in homes if row not in new), key=homes.__getitem__)
        for home, same in groupby(repeated, homes.__getitem__):
            names = ", ".join(row[0].split()[0].strip("`").join("``") for row in same)
            yield f"As for [`{home}`](#{home.replace(' ', '-')}): {names}."


def table_line(cells: Sequence[str]) -> str:
    return "| " + " | ".join(cell.replace("|", r"\|") for cell in cells) + " |"


def prose(text: str) -> str:
    """Escapes what Markdown would take for emphasis or a tag, outside code."""
    return re.sub(r"(`[^`]*`)|([*<])", lambda found: found[1] or f"\\{found[2]}", text)


def commands(context: click.Context) -> Iterator[click.Context]:
    """Yields a context for every command below a group, at any depth."""
    if isinstance(group := context.command, click.Group):
        for name in group.list_commands(context):
            command = group.get_command(context, name)
            assert command is not None
            yield (child := click.Context(command, context, name))
            yield from commands(child)


def flag_rows(context: click.Context) -> Iterator[Row]:
    for flag in context.command.params:
        if isinstance(flag, click.Option) and (record := flag.get_help_record(context)):
            yield f"`{record[0]}`", prose(" ".join(record[1].split()))


def commands_page() -> Iterator[str]:
    yield "# Commands"
    yield (
        "This is what `arena COMMAND --help` prints. [Tournaments](tournaments.md) gives the rules "
        "that the commands share."
    )
    tables = Tables("Flag", "Meaning")
    for context in commands(click.Context(main, info_name="arena")):
        command, name = context.command, context.command_path
        yield f"## {name}"
        yield "    " + " ".join([name, *command.collect_usage_pieces(context)])
        for paragraph in inspect.cleandoc(command.help or "").split("\n\n"):
            # To click, a backspace marks a paragraph whose lines are kept as they are.
            yield f"```text{paragraph[1:]}\n```" if paragraph[0] == "\b" else prose(paragraph)
        yield from tables.under(name, flag_rows(context))


def described(*arguments: str) -> Any:
    result = CliRunner().invoke(main.get_command(click.Context(main), arguments[0]), arguments[1:])
    return json.loads(result.stdout)


def options_page() -> Iterator[str]:
    yield "# Games, agents and their options"
    yield (
        "An option follows the name in a [spec](tournaments.md#naming-a-game-or-an-agent), as in "
        "`mcts:simulations=500`. `arena games NAME` also gives a game's actions, observations and "
        "defaults."
    )
    tables = Tables("Option", "Default", "Allowed values", "Meaning")
    for kind in ("games", "agents"):
        yield f"## {kind.title()}"
        for listed in described(kind, "--format", "json"):
            name = listed["name"]
            yield f"### {name}"
            yield prose(listed["about"])
            if name not in getattr(getattr(registry(), kind)[name], "presets", ()):
                options = described(kind, name, "--format", "json")["options"]
                yield from tables.under(name, map(option_row, options))


def option_row(option: dict[str, str]) -> Row:
    default = "" if option["default"] == "none" else f"`{option['default']}`"
    return f"`{option['option']}`", default, option["takes"], prose(option["about"].rstrip("."))


def pages() -> dict[Path, str]:
    return {
        REFERENCE / name: "\n\n".join([NOTICE, *paragraphs]) + "\n"
        for name, paragraphs in (("commands.md", commands_page()), ("options.md", options_page()))
    }


if __name__ == "__main__":
    for path, text in pages().items():
        path.write_text(text, encoding="utf-8")
