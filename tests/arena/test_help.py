"""Help and descriptions are whole sentences that fit an 80-column terminal."""

import inspect
import re

import click
import pytest
from click.testing import CliRunner

from arena import options
from arena.cli import main
from arena.entrants.agents import agent_parameters
from arena.entrants.registry import registry


def commands(command=main, path=()):
    yield path, command
    if isinstance(command, click.Group):
        context = click.Context(command)
        for name in command.list_commands(context):
            yield from commands(command.get_command(context, name), (*path, name))


def shown(*arguments):
    """What the command prints on a narrow terminal, without its white space."""
    terminal = {"COLUMNS": "80", "TERM": "xterm"}
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("click.testing._NamedTextIOWrapper.isatty", lambda _: True)
        # `main` would redirect the engine's log for the rest of the tests.
        patch.setattr(main, "callback", None)
        result = CliRunner().invoke(main, arguments, env=terminal, terminal_width=80)
    assert result.exit_code == 0, result.output
    text = click.unstyle(result.stdout)
    assert max(map(len, text.splitlines())) <= 80, text
    return squeezed(text)


def squeezed(text):
    return re.sub(r"[\s\x08]", "", text)


def first_paragraph(text):
    return inspect.cleandoc(text).partition("\n\n")[0]


def test_every_command_and_flag_is_described_in_whole_sentences():
    for path, command in commands():
        text = shown(*path, "--help")
        assert squeezed(command.help) in text
        for flag in command.params:
            if isinstance(flag, click.Option):
                sentence = (flag.help or "").partition("[default")[0].strip()
                assert re.fullmatch(r"[A-Z]\S*( \S+){2,}\.", sentence), (path, flag.name)
                assert squeezed(sentence) in text
        if path:
            summary = re.split(r"(?<=\.)\s", first_paragraph(command.help))[0]
            assert squeezed(summary) in shown(*path[:-1], "--help")


@pytest.mark.parametrize("kind", ["agents", "games"])
def test_every_built_in_is_described_whole(kind):
    listing = shown(kind)
    for name, plugin in getattr(registry(), kind).items():
        about, text = inspect.getdoc(plugin), shown(kind, name)
        assert squeezed(about) in text
        if name not in getattr(plugin, "presets", ()):
            assert squeezed(name + first_paragraph(about)) in listing
        known = agent_parameters(plugin) if kind == "agents" else options.parameters(plugin)
        for key, parameter in known.items():
            assert parameter.option.help, (name, key)
            assert squeezed(key + parameter.option.help.rstrip(".")) in text
