"""Do the built-in searches keep to a short game clock? Plays 200 games of go9 at `5+0.05`."""

import sys
import tempfile
from pathlib import Path

import arena

CLOCK = "5+0.05"


def main(games: int = 200) -> None:
    field = ["mcts", "alphazero"]
    with tempfile.TemporaryDirectory() as folder:
        db = Path(folder, "arena.db")
        board = arena.tournament("go9", field, clock=CLOCK, repetitions=games // 2, db=db)
    print(board)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
