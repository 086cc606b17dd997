"""Follows the docs as a reader would: saves each file, runs each command, compares each output."""

import re
import shlex
from pathlib import Path

import pytest

import arena
import arena.testing
from tests.arena.scratch import scratch_shell

DOCS = Path(__file__).parents[2] / "docs"
BLOCK = re.compile(r"^```(\w+)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
FILE_NAME = re.compile(r"# (\S+\.(?:py|toml|csv))\n")


@pytest.mark.parametrize(
    "page", ["tutorial-agent", "tutorial-game", "tutorial-compiled", "class-contest", "api"]
)
def test_the_examples_run_as_written(page, tmp_path, monkeypatch):
    shell = scratch_shell(tmp_path / "environment")
    (tmp_path / "work").mkdir()
    monkeypatch.chdir(tmp_path / "work")
    blocks = BLOCK.findall((DOCS / f"{page}.md").read_text(encoding="utf-8"))
    assert blocks
    for language, text in blocks:
        if named := FILE_NAME.match(text):
            Path(named[1]).parent.mkdir(parents=True, exist_ok=True)
            Path(named[1]).write_text(text, encoding="utf-8")
        elif language == "python":
            printed = shell(f"python -c {shlex.quote(text)}")
        elif language == "sh":
            commands = text.splitlines()
            printed = "".join(shell(line, status=line.endswith("# fails")) for line in commands)
        else:
            for line in text.splitlines():
                assert line.removesuffix("...") in printed


def names_in_the_reference():
    text = BLOCK.sub("", (DOCS / "api.md").read_text(encoding="utf-8"))
    return set(re.findall(r"`(\w+)[`(]", text))


def test_the_reference_has_every_export():
    assert {*arena.__all__, *arena.testing.__all__} - names_in_the_reference() == set()


@pytest.mark.parametrize(
    "base", [arena.Agent, arena.Game, arena.State, arena.GameSpec, arena.Trainer]
)
def test_the_reference_has_all_that_a_plugin_can_define(base):
    members = {name for name in [*vars(base), *base.__annotations__] if not name.startswith("_")}
    assert members - names_in_the_reference() == set()
