import shlex
import sys
from pathlib import Path

import pytest

import arena
from arena_plugins.go.notation import parse_vertex


class Fake:
    """Enters fake_engine.py, and reads back what it was sent."""

    def __init__(self, folder):
        self._log = folder / "commands"

    def command(self, arguments=""):
        script = Path(__file__).with_name("fake_engine.py")
        start = shlex.join([sys.executable, "-IS", str(script), "--log", str(self._log)])
        return f"{start} {arguments}"

    def __call__(self, arguments="", label="engine"):
        return f'gtp:command="{self.command(arguments)}",label={label}'

    @property
    def heard(self):
        log = self._log.with_suffix(".log")
        return log.read_text().splitlines() if log.exists() else []


@pytest.fixture
def fake(tmp_path):
    return Fake(tmp_path)


@pytest.fixture
def script():
    """Makes an agent that plays the listed vertices, and then passes."""

    def make(moves=""):
        class Script(arena.Agent):
            def __init__(self, seat):
                super().__init__(seat)
                self.moves = iter(moves.split())

            def act(self, view):
                return parse_vertex(next(self.moves, "pass"), self.seat.game.facts["size"])

        return Script

    return make
