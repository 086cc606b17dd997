"""Every game with every agent that can play it, every command and every page, small and large.

Words pick out the rows that contain them all: python -m benchmarks.wide mcts openspiel
`agents`, `commands` and `pages` pick a whole part. It fails if anything installed has no row.
"""

import argparse
import sys
import tempfile
from pathlib import Path

import click
import torch

from arena.cli import main as arena_command
from arena.entrants.registry import registry
from benchmarks.wide import agents, commands, pages
from benchmarks.wide.rows import Request

PARTS = {"agents": agents, "commands": commands, "pages": pages}


def without_a_row() -> list[str]:
    games = registry().games.keys() - agents.games_played()
    installed = set(arena_command.list_commands(click.Context(arena_command)))
    typed = installed - commands.commands_typed() - pages.COMMANDS
    found = {"game": games, "agent": agents.without_a_game(), "command": typed}
    return [f"the {kind} {name}" for kind, names in found.items() for name in sorted(names)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("words", nargs="*")
    parser.add_argument("--repeats", type=int, default=3, help="how often each row is timed")
    options = parser.parse_args()
    if options.repeats < 1:
        parser.error("--repeats must be at least 1")
    torch.set_num_threads(1)
    words = [word for word in options.words if word not in PARTS]
    for name in [name for name in PARTS if name in options.words] or PARTS:
        with tempfile.TemporaryDirectory() as scratch:
            PARTS[name].run(Request(words, options.repeats, Path(scratch)))
    if missing := without_a_row():
        sys.exit(f"There is no row for {', '.join(missing)}.")


if __name__ == "__main__":
    main()
