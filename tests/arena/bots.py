"""Writes small bots, and plays them."""

import os
import textwrap

import arena
from tests.arena.toys import sql

GAME = "prisoners-dilemma"


def write(path, act="return 0", top="", name="Bot"):
    """A bot whose `act` is on line 5 if `top` has one line."""
    path.parent.mkdir(parents=True, exist_ok=True)
    body = textwrap.indent(textwrap.dedent(act).strip(), " " * 8)
    top = textwrap.dedent(top)
    path.write_text(
        f"import arena\n{top}\nclass {name}(arena.Agent):\n    def act(self, view):\n{body}\n"
    )
    return path


def play(*agents, **settings):
    settings = {"repetitions": 1, "rounds": 3, "seed": 1, "workers": 1} | settings
    return arena.tournament(GAME, agents, **settings)


def alone(bot, pulls=1, **settings):
    """The record of one match that a bot plays by itself."""
    settings = {"repetitions": 1, "seed": 1, "workers": 1} | settings
    arena.tournament(f"bandit:pulls={pulls}", [bot], **settings)
    return latest_record()


def latest_record():
    [(match,)] = sql(os.environ["ARENA_DB"], "SELECT max(match) FROM results")
    return arena.load_replay(match).record
