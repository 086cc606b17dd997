"""Every game with every agent that can play it, and every command, at the usual size and larger.

Words pick out the rows that contain them all: python -m benchmarks.wide mcts openspiel
`agents` and `commands` pick a whole part.
"""

import sys
import tempfile
from pathlib import Path

import torch

from benchmarks.wide import agents, commands


def is_wanted(part: str, *names: str) -> bool:
    return all(
        word == part if word in ("agents", "commands") else word in " ".join(names)
        for word in sys.argv[1:]
    )


def main() -> None:
    torch.set_num_threads(1)
    with tempfile.TemporaryDirectory() as scratch:
        for part in (agents, commands):
            part.run(Path(scratch), is_wanted)


if __name__ == "__main__":
    main()
