"""The time and size of `arena report` over 100,000 matches.

Name cases to run only those: python -m benchmarks.report crowd go9 bandit
"""

import math
import tempfile
from pathlib import Path

import arena
from arena.store import Matches, open_database
from benchmarks.shared.commands import ARENA
from benchmarks.shared.parts import chosen
from benchmarks.shared.timing import command_seconds

MATCHES = 100_000
CASES = {
    "crowd": ("rock-paper-scissors", [f"random:label=bot-{n}" for n in range(200)], 20),
    "go9": ("go9", [f"random:label=bot-{n}" for n in range(20)], 1),
    "bandit": ("bandit", ["thompson", "ucb1", "moss", "epsilon-greedy", "random"], 1),
}


def fill(db: Path, game: str, agents: list[str], rounds: int) -> int:
    """Plays one repetition, and stores it again under others until there are enough matches."""
    played = arena.tournament(game, agents, repetitions=1, rounds=rounds, seed=1, db=db)
    repetitions = math.ceil(MATCHES / played.matches)
    with open_database(db) as connection:
        matches = Matches(connection)
        first = [
            (tuple(map(int, seating.split(","))), matches.get(match).record)
            for match, seating in connection.execute("SELECT id, seating FROM matches").fetchall()
        ]
        copies = ((again, *match) for again in range(1, repetitions) for match in first)
        matches.add(played.tournaments[0], copies)
    return repetitions * played.matches


def main() -> None:
    for name in chosen(CASES) or CASES:
        with tempfile.TemporaryDirectory() as scratch:
            db, site = Path(scratch, "arena.db"), Path(scratch, "site")
            matches = fill(db, *CASES[name])
            seconds = command_seconds(ARENA, "report", "--db", db, "--out", site)
            megabytes = sum(file.stat().st_size for file in site.rglob("*.*")) / 1e6
            replays = len(list(site.rglob("match-*.html")))
        print(
            f"{name}: {matches:,} matches, {replays} replays, "
            f"{seconds:.1f} s (target under 10), "
            f"{megabytes:.1f} MB (target under 50)"
        )


if __name__ == "__main__":
    main()
