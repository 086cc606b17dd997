"""The time for `arena import` to read, store and rate a million rows, or 10,000 SGF files."""

import shutil
import tempfile
from pathlib import Path
from string import ascii_lowercase

import numpy as np

from benchmarks.shared.commands import ARENA
from benchmarks.shared.parts import run_named
from benchmarks.shared.peers import random_opponents
from benchmarks.shared.timing import command_seconds, show

ROWS, FILES, PLAYERS, MOVES = 1_000_000, 10_000, 200, 250
POINTS = [x + y for x in ascii_lowercase[:19] for y in ascii_lowercase[:19]]


def pairs(rng: np.random.Generator, games: int, players: int = PLAYERS) -> list[list[int]]:
    return np.column_stack(random_opponents(rng, players, games)).tolist()


def write_games(path: Path, games: list[list[int]], rng: np.random.Generator) -> None:
    results = rng.choice(["1-0", "0-1", "1/2-1/2"], len(games)).tolist()
    with path.open("w") as file:
        file.write("date,white,black,result\n")
        for row, (a, b) in enumerate(games):
            file.write(f"2024-01-{row % 28 + 1:02},player {a},player {b},{results[row]}\n")


def sgf(rng: np.random.Generator, black: int, white: int, moves: int = MOVES) -> str:
    """Each move has the time left, as on KGS and CGOS."""
    nodes = "".join(
        f";{'BW'[move % 2]}[{POINTS[point]}]{'BW'[move % 2]}L[{900 - 3 * move}]\n"
        for move, point in enumerate(rng.permutation(361)[:moves].tolist())
    )
    return (
        f"(;GM[1]FF[4]CA[UTF-8]SZ[19]KM[6.5]PB[player {black}]PW[player {white}]"
        f"RE[{'BW'[rng.integers(2)]}+Resign]\n{nodes})"
    )


def timed(name: str, path: Path) -> dict[str, object]:
    command = (ARENA, "import", path, "--db", f"{path}.db")
    return {
        "Input": name,
        "Seconds": command_seconds(*command),
        "Seconds to import it again": command_seconds(*command),
    }


def tables() -> None:
    rng = np.random.default_rng(0)
    with tempfile.TemporaryDirectory() as folder:
        games, seats = Path(folder, "games.csv"), Path(folder, "seats.csv")
        write_games(games, pairs(rng, ROWS), rng)
        scores = rng.integers(100, size=(ROWS // 2, 2)).tolist()
        with seats.open("w") as file:
            file.write("match,agent,score\n")
            for row, (a, b) in enumerate(pairs(rng, ROWS // 2)):
                file.write(
                    f"{row},player {a},{scores[row][0]}\n{row},player {b},{scores[row][1]}\n"
                )
        rows = [timed("A row for each game", games), timed("A row for each player", seats)]
    show(f"{ROWS:,} rows, {PLAYERS} players", rows)


def records() -> None:
    rng = np.random.default_rng(0)
    with tempfile.TemporaryDirectory() as folder:
        (games := Path(folder, "games")).mkdir()
        for number, pair in enumerate(pairs(rng, FILES)):
            (games / f"{number}.sgf").write_text(sgf(rng, *pair))
        archive = Path(shutil.make_archive(str(games), "zip", games))
        rows = [timed("A folder", games), timed("A zip file", archive)]
    show(f"{FILES:,} SGF files of {MOVES} moves, {PLAYERS} players", rows)


if __name__ == "__main__":
    run_named(tables, records)
